// Registers the event handlers and renders the first page.
getById("search").oninput = refreshList;
for (const id of ["order", "verdict", "unreviewed"]) getById(id).onchange = refreshList;
getById("more").onclick = renderNextPage;
getById("download").onclick = downloadSheet;
getById("keys").open = matchMedia("(min-width: 40rem)").matches;
getById("questions").addEventListener("focusin", ({ target }) => activateRow(findRow(target)));
getById("questions").addEventListener("mousedown", ({ target, button, shiftKey }) => {
  // Otherwise a drag that starts inside the selection would be a drag-and-drop of its text.
  if (button === 0 && !shiftKey && target.matches(".passage > :not(.expand)")) clearSelection();
});
document.addEventListener("keydown", handleKeyDown);
document.addEventListener("selectionchange", readNativeSelection);
addEventListener("storage", ({ key }) => refreshReviews(key && getQuestionHash(key))); // another tab's write
addEventListener("beforeunload", (event) => {
  if (unsavedValues.size) event.preventDefault();
});

checkStorage();
refreshReviews(null);
refreshList();
