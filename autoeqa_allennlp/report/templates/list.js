// The list of questions: search, order, filters, pagination, progress and the active row.
const PAGE_SIZE = 50;
const normalizeText = (text) => text.normalize().toLowerCase().replace(/\s+/g, " ");
const searchableTexts = texts.map(normalizeText);
for (const item of questions) item.searchable = normalizeText([item.id, item.question, ...item.references].join(" "));
const reviewedItems = new Set();
let matches = [];
let rows = [];
let activeRow = null;

const findRow = (node) => rows.find((row) => row.element.contains(node));

function renderNextPage() {
  const newRows = matches.slice(rows.length, rows.length + PAGE_SIZE).map((item) => new QuestionRow(item));
  rows.push(...newRows);
  getById("questions").append(...newRows.map((row) => row.element));
  getById("more").hidden = rows.length >= matches.length;
}

function refreshList() {
  const query = normalizeText(getById("search").value.trim());
  const isInText = searchableTexts.map((text) => text.includes(query));
  const verdict = getById("verdict").value;
  const isUnreviewedOnly = getById("unreviewed").checked;
  const order = getById("order").value;
  const [sign, key] = [order[0] === "+" ? 1 : -1, order.slice(1)];
  matches = questions
    .filter((item) => !verdict || item.verdict === verdict)
    .filter((item) => item.searchable.includes(query) || item.passages.some((passage) => isInText[passage.textIndex]))
    .filter((item) => !isUnreviewedOnly || !reviewedItems.has(item))
    .sort((a, b) => (a[key] === null) - (b[key] === null) || sign * (a[key] - b[key]));
  getById("count").textContent = `${formatCount(matches.length)} of ${formatCount(questions.length)}`;
  activateRow(null);
  rows = [];
  getById("questions").replaceChildren();
  renderNextPage();
}

// Rereads the reviews of the questions with `questionHash`, or all if it is null. A reviewed row
// stays in the filtered list until the next `refreshList`, so that its review can be undone.
function refreshReviews(questionHash) {
  const isAffected = (item) => questionHash === null || item.questionHash === questionHash;
  for (const item of questions.filter(isAffected)) {
    if (getReview(item)) reviewedItems.add(item);
    else reviewedItems.delete(item);
  }
  for (const row of rows) if (isAffected(row.item)) row.render();
  const reviewedCount = reviewedItems.size;
  getById("progress").textContent = `${formatCount(reviewedCount)} of ${formatCount(questions.length)} reviewed`;
  getById("progress-bar").value = reviewedCount / (questions.length || 1);
}

// Makes `row`, which may be null, the target of the keys.
function activateRow(row) {
  if (selection?.row !== row) setSelection(null, null);
  activeRow?.element.classList.remove("active");
  activeRow = row;
  row?.element.classList.add("active");
}

// Focuses the next row (`direction` 1) or the previous one (-1); the first if none is active.
function focusAdjacentRow(direction) {
  const index = activeRow ? rows.indexOf(activeRow) + direction : 0;
  if (index === rows.length) renderNextPage();
  const row = rows[index];
  if (!row) return;
  clearSelection();
  activateRow(row);
  row.element.focus({ preventScroll: true });
  const { top, bottom } = row.element.getBoundingClientRect();
  const minTop = getById("toolbar").offsetHeight;
  if (top < minTop || bottom > innerHeight) scrollBy(0, top - minTop);
}
