// The words and sentences of a passage. A punctuation mark or an emoji counts as a word.
const segmentCache = new Map();

// Returns the spans of the "word" or "sentence" segments of `passage`, without white space.
function getSegments(passage, granularity) {
  const key = [granularity, passage.textIndex, passage.start].join();
  if (segmentCache.has(key)) return segmentCache.get(key);
  const spans = [];
  let offset = passage.start;
  for (const { segment } of new Intl.Segmenter("en", { granularity }).segment(texts[passage.textIndex])) {
    const length = countCodePoints(segment.trim());
    const start = offset + segment.length - segment.trimStart().length;
    if (length) spans.push([start, start + length]);
    offset += countCodePoints(segment);
  }
  segmentCache.set(key, spans);
  return spans;
}

// Returns the span of the words of `passage` that overlap the given span, or null if none does.
function snapToWords(passage, [start, end]) {
  const words = getSegments(passage, "word").filter(([i, j]) => i < end && start < j);
  return start < end && words.length ? [words[0][0], words.at(-1)[1]] : null;
}

// Returns the segment of `passages` that follows `span` (`direction` 1) or precedes it (-1).
function findAdjacentSegment(passages, [start, end], granularity, direction) {
  const segments = passages.flatMap((passage) => getSegments(passage, granularity));
  return direction > 0 ? segments.find(([, j]) => j > end) : segments.findLast(([i]) => i < start);
}
