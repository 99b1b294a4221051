// The review sheet: UTF-8 CSV (RFC 4180) with a byte-order mark, and one row for each question.
const SHEET_COLUMNS = ["id", "question", "answer", "answer_start", "is_impossible", "review", "source", "passage"];
// The rule of `_format_cell` in formats/writers.py, with the white space of Python's `str.lstrip`.
const FORMULA_PATTERN = /^[\p{White_Space}\x1c-\x1f]*[=+\-@]/u;

// Text is always quoted, so that no reader trims it or splits it at another delimiter.
function formatCell(value) {
  if (typeof value !== "string" || !value) return String(value ?? "");
  return `"${FORMULA_PATTERN.test(value) ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

function serializePassages(item) {
  const objects = item.passages.map(({ textIndex, jsonMembers }) =>
    "{" + [`"text":${JSON.stringify(texts[textIndex])}`, ...jsonMembers].join() + "}");
  return `[${objects.join()}]`;
}

// Returns the cells of `item` by column name. A missing cell is empty.
function buildSheetRow(item) {
  const review = getReview(item);
  const passage = item.hasSources ? "" : texts[item.passages[0].textIndex];
  const cells = { id: item.id, question: item.question, review: review?.status, passage };
  if (item.hasSources) cells.passages = serializePassages(item);
  if (review) cells.is_impossible = !review.span;
  if (review?.span) {
    cells.answer = getSpanText(item, review.span);
    cells.answer_start = review.span[0] + (FORMULA_PATTERN.test(passage) ? 1 : 0);
    cells.source = findPassage(item, review.span).source;
  }
  return cells;
}

function downloadSheet() {
  const columns = questions.some((item) => item.hasSources) ? [...SHEET_COLUMNS, "passages"] : SHEET_COLUMNS;
  const lines = questions.map(buildSheetRow).map((cells) => columns.map((name) => formatCell(cells[name])).join() + "\r\n");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([`\ufeff${columns.join()}\r\n`, ...lines], { type: "text/csv;charset=utf-8" }));
  link.download = "review.csv";
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000); // the download reads it asynchronously
}
