// The reviews. Each has its own localStorage entry, so a tab cannot overwrite another's reviews
// with a stale copy. An answer is keyed by the question and its one passage, so that it survives a
// change in the other passages. "No answer" is keyed by the question and all of its passages.
const STORAGE_PREFIX = "autoeqa-review:";
const unsavedValues = new Map(); // the writes that failed; null is a removal
const getAnswerKey = (item, passage) => `${STORAGE_PREFIX}${item.questionHash}:${textHashes[passage.textIndex]}`;
const getNoAnswerKey = (item) => `${STORAGE_PREFIX}${item.questionHash}:${item.passagesHash}`;
const getQuestionHash = (key) => key.slice(STORAGE_PREFIX.length).split(":")[0];

function readValue(key) {
  if (unsavedValues.has(key)) return unsavedValues.get(key);
  try {
    return localStorage.getItem(key);
  } catch {
    return null; // `checkStorage` shows the warning
  }
}

// Returns the stored answer's span if it is in `passage`, and otherwise null.
function readSpan(item, passage) {
  const offsets = readValue(getAnswerKey(item, passage))?.match(/^(\d+),(\d+)$/)?.slice(1);
  const span = offsets?.map((offset) => passage.start + Number(offset));
  return span && span[0] < span[1] && span[1] <= passage.end ? span : null;
}

// Returns `{ status, span }`, or null if `item` is unreviewed. The status is not stored, because a
// regenerated report may have another prediction.
function getReview(item) {
  const spans = item.passages.map((passage) => readSpan(item, passage)).filter(Boolean);
  if (spans.some((span) => span.join() === item.predicted?.join())) return { status: "accepted", span: item.predicted };
  if (spans.length) return { status: "corrected", span: spans[0] };
  return readValue(getNoAnswerKey(item)) ? { status: "no_answer", span: null } : null;
}

// A null `span` means that there is no answer.
function saveReview(item, span) {
  const passage = span && findPassage(item, span);
  replaceEntries(item, span
    ? [[getAnswerKey(item, passage), span.map((offset) => offset - passage.start).join()]]
    : [[getNoAnswerKey(item), "none"]]);
}

const removeReview = (item) => replaceEntries(item, []);

// Replaces the entries of `item` with `entries`, and retries the writes that failed.
function replaceEntries(item, entries) {
  for (const passage of item.passages) unsavedValues.set(getAnswerKey(item, passage), null);
  unsavedValues.set(getNoAnswerKey(item), null);
  for (const [key, value] of entries) unsavedValues.set(key, value);
  let lastError = null;
  for (const [key, value] of unsavedValues) {
    try {
      if (value === null) localStorage.removeItem(key);
      else localStorage.setItem(key, value);
      unsavedValues.delete(key);
    } catch (error) {
      lastError = error;
    }
  }
  showStorageWarning(lastError);
}

function checkStorage() {
  try {
    localStorage.setItem(STORAGE_PREFIX, "");
    localStorage.removeItem(STORAGE_PREFIX);
  } catch (error) {
    showStorageWarning(error);
  }
}

// A null `error` hides the warning.
function showStorageWarning(error) {
  const cause = error?.name === "QuotaExceededError" ? "full" : "unavailable";
  getById("storage-warning").hidden = !error;
  getById("storage-warning").textContent = error
    ? `The browser’s storage is ${cause}, so new reviews are not saved. Download the sheet before you close or reload this page.`
    : "";
}
