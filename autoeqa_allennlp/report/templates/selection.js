// The selected span, which becomes a review only when it is saved.
// Null, or `{ row, span, isBackward }`. Extending moves the start if `isBackward`, else the end.
let selection = null;

function setSelection(row, span, isBackward = false) {
  if (selection) selection.row.saveButton.disabled = true;
  selection = span ? { row, span, isBackward } : null;
  if (selection) row.saveButton.disabled = false;
  getById("selection-text").textContent = span ? getSpanText(row.item, span) : "";
  highlightSelection();
}

function clearSelection() {
  if (!selection) return;
  getSelection().removeAllRanges();
  setSelection(null, null);
}

function getSelectionRange(span = selection.span) {
  const { row } = selection;
  return convertSpanToRange(row.getPassageElement(findPassage(row.item, span)), span);
}

function highlightSelection() {
  if (selection) CSS.highlights?.set("selection", new Highlight(getSelectionRange()));
  else CSS.highlights?.delete("selection");
}

// Snaps the browser's selection to words, and clips it to the passage in which it starts.
function readNativeSelection() {
  const nativeSelection = getSelection();
  const { anchorNode } = nativeSelection;
  const element = (anchorNode instanceof Text ? anchorNode.parentElement : anchorNode)?.closest?.(".passage");
  if (!element) return;
  const row = findRow(element);
  const span = convertRangeToSpan(element, nativeSelection.getRangeAt(0));
  setSelection(row, span && snapToWords(row.getPassage(element), span), nativeSelection.direction === "backward");
}

// Selects `span` for the keyboard: expands its passage and scrolls its moving end into view.
function revealSelection(row, span, isBackward = false) {
  if (!span) return;
  const passage = findPassage(row.item, span);
  getSelection().removeAllRanges();
  row.expandPassage(passage);
  setSelection(row, snapToWords(passage, span), isBackward);
  if (!selection) return;
  const [start, end] = selection.span;
  const { top, bottom } = getSelectionRange(isBackward ? [start, start + 1] : [end - 1, end]).getBoundingClientRect();
  const minTop = getById("toolbar").offsetHeight;
  const maxBottom = innerHeight - row.actions.offsetHeight;
  scrollBy(0, Math.min(0, top - minTop) + Math.max(0, bottom - maxBottom));
}

// Selects the reviewed answer, or else the predicted one, or else the first word.
function startSelection(row) {
  const { item } = row;
  revealSelection(row, getReview(item)?.span ?? item.predicted ?? findAdjacentSegment(item.passages, [0, 0], "word", 1));
}

// Selects the adjacent segment. From several words, a move by word selects the first or the last.
function moveSelection(granularity, direction) {
  const { row, span } = selection;
  const words = getSegments(findPassage(row.item, span), "word").filter(([i, j]) => span[0] <= i && j <= span[1]);
  if (granularity === "word" && words.length > 1) revealSelection(row, words.at(direction > 0 ? -1 : 0));
  else revealSelection(row, findAdjacentSegment(row.item.passages, span, granularity, direction));
}

// Moves the selection's moving end by one segment, within its passage.
function extendSelection(granularity, direction) {
  const { row, span: [start, end], isBackward } = selection;
  const segments = getSegments(findPassage(row.item, selection.span), granularity);
  const findOffset = (side, origin) => {
    const offsets = segments.map((segment) => segment[side]);
    return (direction > 0 ? offsets.find((i) => i > origin) : offsets.findLast((i) => i < origin)) ?? origin;
  };
  const [withNewStart, withNewEnd] = [[findOffset(0, start), end], [start, findOffset(1, end)]];
  // If the moving end would pass the other one, the other one moves instead.
  const movesStart = isBackward ? withNewStart[0] < end : withNewEnd[1] <= start;
  revealSelection(row, movesStart ? withNewStart : withNewEnd, movesStart);
}

// Selects the first word of the next passage. The first passage follows the last.
function selectNextPassage() {
  const { row, span } = selection;
  const findWordAfter = (offset) => findAdjacentSegment(row.item.passages, [offset, offset], "word", 1);
  revealSelection(row, findWordAfter(findPassage(row.item, span).end) ?? findWordAfter(0));
}
