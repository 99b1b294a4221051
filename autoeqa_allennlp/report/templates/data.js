// The report's data. A span is [start, end] in code points of the concatenated passages.
// Users' text reaches the page as text nodes only.
const getById = (id) => document.getElementById(id);
const { texts, textHashes, questions } = JSON.parse(getById("data").textContent);
const formatCount = (count) => count.toLocaleString("en");
const countCodePoints = (text) => Array.from(text).length;

function createElement(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

// Returns the passage of `item` that contains all of the span, or undefined.
function findPassage(item, [start, end]) {
  return item.passages.find((passage) => passage.start <= start && end <= passage.end);
}

function getSpanText(item, span) {
  const { textIndex, start } = findPassage(item, span);
  return Array.from(texts[textIndex]).slice(span[0] - start, span[1] - start).join("");
}
