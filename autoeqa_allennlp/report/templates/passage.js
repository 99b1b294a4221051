// A passage's elements, and the conversion between DOM ranges and spans. Each child of a
// `.passage` is a chunk: a run of text, or a button that replaces collapsed text.
const CONTEXT_CHARACTERS = 160;
const MAX_WORD_CHARACTERS = 30;
const chunkSpans = new WeakMap();

// `spansByClass` are highlighted. Unless `isExpanded`, text far from all of them is collapsed.
function renderPassage(passage, spansByClass, isExpanded) {
  const characters = Array.from(texts[passage.textIndex]);
  const getCharacters = (start, end) => characters.slice(start - passage.start, end - passage.start);
  const findWordBoundary = (offset) =>
    offset + Math.max(0, getCharacters(offset, offset + MAX_WORD_CHARACTERS).indexOf(" "));
  const createChunk = (tag, className, start, end, text = getCharacters(start, end).join("")) => {
    const chunk = createElement(tag, className, text);
    chunkSpans.set(chunk, [start, end]);
    return chunk;
  };
  const offsets = Object.values(spansByClass).flat(2).filter((i) => passage.start < i && i < passage.end);
  const boundaries = [...new Set([passage.start, passage.end, ...offsets])].sort((a, b) => a - b);
  const chunks = boundaries.slice(1).flatMap((end, index) => {
    const start = boundaries[index];
    const classes = Object.keys(spansByClass).filter((name) => spansByClass[name].some(([i, j]) => i <= start && end <= j));
    if (classes.length) return createChunk("mark", classes.join(" "), start, end);
    const from = start === passage.start && end < passage.end ? start : findWordBoundary(start + CONTEXT_CHARACTERS);
    const to = end === passage.end ? end : findWordBoundary(Math.max(start, end - CONTEXT_CHARACTERS));
    if (isExpanded || to - from < CONTEXT_CHARACTERS) return createChunk("span", "", start, end);
    const expandButton = createChunk("button", "expand", from, to, "…");
    expandButton.title = expandButton.ariaLabel = "Show the rest";
    return [createChunk("span", "", start, from), expandButton, createChunk("span", "", to, end)];
  });
  return createElement("p", "passage", ...chunks);
}

// Returns the span of the part of `range` that is inside the passage's `element`, or null.
function convertRangeToSpan(element, range) {
  const spans = [...element.children].filter((chunk) => range.intersectsNode(chunk)).map((chunk) => {
    const [start, end] = chunkSpans.get(chunk);
    const getOffset = (node, index, fallback) =>
      node === chunk.firstChild && !chunk.matches(".expand") ? start + countCodePoints(node.data.slice(0, index)) : fallback;
    return [getOffset(range.startContainer, range.startOffset, start), getOffset(range.endContainer, range.endOffset, end)];
  });
  return spans.length ? [spans[0][0], spans.at(-1)[1]] : null;
}

// Returns the DOM range of the span in the passage's `element`.
function convertSpanToRange(element, [start, end]) {
  const chunks = [...element.children];
  const getPoint = (chunk, offset) => {
    const characters = Array.from(chunk.textContent).slice(0, offset - chunkSpans.get(chunk)[0]);
    return [chunk.firstChild, characters.join("").length];
  };
  const range = new Range();
  range.setStart(...getPoint(chunks.find((chunk) => chunkSpans.get(chunk)[1] > start), start));
  range.setEnd(...getPoint(chunks.find((chunk) => chunkSpans.get(chunk)[1] >= end), end));
  return range;
}
