// The keyboard shortcuts. report.html lists them for the reviewer.
const ARROW_STEPS = { arrowleft: ["word", -1], arrowright: ["word", 1], arrowup: ["sentence", -1], arrowdown: ["sentence", 1] };
// Auto-repeat of the other keys would review questions that the reviewer has not read.
const REPEATABLE_KEYS = ["j", "k", ...Object.keys(ARROW_STEPS)];

const advanceAfter = (reviewRow) => () => {
  reviewRow();
  focusAdjacentRow(1);
};

// Returns the function that `key` runs in the current state, if any.
function getKeyAction(key, { shiftKey, target }) {
  if (selection) {
    if (key in ARROW_STEPS) return () => (shiftKey ? extendSelection : moveSelection)(...ARROW_STEPS[key]);
    if (key === "enter" && !target.matches("button, summary")) return advanceAfter(() => selection.row.saveSelection());
    if (key === "escape") return clearSelection;
    if (key === "p") return selectNextPassage;
  }
  if (activeRow) {
    if (key === "a") return advanceAfter(() => activeRow.acceptPrediction());
    if (key === "n") return advanceAfter(() => activeRow.markNoAnswer());
    if (key === "u") return () => activeRow.undoReview();
    if (key === "s") return () => {
      activeRow.element.focus({ preventScroll: true }); // Enter must not press a focused button
      startSelection(activeRow);
    };
  }
  if (key === "j" || key === "k") return () => focusAdjacentRow(key === "j" ? 1 : -1);
  if (key === "d") return downloadSheet;
}

function handleKeyDown(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("#search, select")) return;
  const key = event.key.toLowerCase();
  const action = getKeyAction(key, event);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || REPEATABLE_KEYS.includes(key)) action();
}
