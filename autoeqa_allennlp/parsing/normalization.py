"""Splits a user's string into normalized blocks, with offsets into the original string."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from more_itertools import split_after

# spaCy's tokenizer is quadratic in a word's length, and its parser's memory grows with a block's.
MAX_WORD_CHARACTERS = 100
MAX_BLOCK_CHARACTERS = 8_000

# Control characters, soft hyphens, zero-width and direction marks, and lone surrogates.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069"
    "\ufeff\ud800-\udfff]"
)
_WORD = re.compile(rf"\S{{1,{MAX_WORD_CHARACTERS}}}")
_NORMALIZED = re.compile(rf"{_WORD.pattern}(?: {_WORD.pattern})*")
# A blank line, or the start of a heading or list item. A single line break may be line wrapping.
_BREAK = re.compile(
    r"(?P<blank_line>\n[^\S\n]*(?=\n))"
    r"|^[^\S\n]*(?:[-*•]|(?P<number>\d{1,2})[.)]|#+(?=[^\S\n](?P<heading>.*)))[^\S\n]",
    re.MULTILINE,
)
_SENTENCE_END = re.compile(r".*[.!?]\s", re.DOTALL)
_WORD_END = re.compile(r".*\s", re.DOTALL)


@dataclass(frozen=True)
class NormalizedText:
    """Text without invisible characters, and with single spaces between its words.

    # Parameters

    text : `str`
        The normalized text.
    offsets : `Sequence[int]`
        For each character of `text`, its index in the original string.
    """

    text: str
    offsets: Sequence[int]


def split_blocks(text: str) -> Iterator[NormalizedText]:
    """Yields paragraphs, headings and list items, split at `MAX_BLOCK_CHARACTERS`.

    # Parameters

    text : `str`
        The original string.
    """
    for paragraph in _split_paragraphs(text):
        for start, end in split_range(text, *paragraph, MAX_BLOCK_CHARACTERS):
            block = normalize_text(text[start:end], start)
            if block.text:
                yield block


def split_range(text: str, start: int, end: int, max_length: int) -> Iterator[tuple[int, int]]:
    """Yields consecutive ranges that end after a sentence or, failing that, after a word.

    # Parameters

    text : `str`
        The original string.
    start : `int`
        The offset at which the first range starts.
    end : `int`
        The offset at which the last range ends.
    max_length : `int`
        The maximum number of characters in a range.
    """
    while end - start > max_length:
        limit = start + max_length
        match = _SENTENCE_END.match(text, start, limit) or _WORD_END.match(text, start, limit)
        boundary = match.end() if match else limit
        yield start, boundary
        start = boundary
    yield start, end


def normalize_text(text: str, offset: int = 0) -> NormalizedText:
    """Returns `text` as one normalized block.

    # Parameters

    text : `str`
        The original string, or a slice of it.
    offset : `int`
        The index of `text` in the original string.
    """
    if text.isprintable() and _NORMALIZED.fullmatch(text):
        return NormalizedText(text, range(offset, offset + len(text)))
    invisible_indices = {match.start() for match in _INVISIBLE.finditer(text)}
    positions = [offset + i for i in range(len(text)) if i not in invisible_indices]
    words, offsets = [], []
    for match in _WORD.finditer(strip_invisible_characters(text)):
        words.append(match.group())
        offsets += positions[match.start() : match.end()]
        offsets.append(offsets[-1])
    return NormalizedText(" ".join(words), offsets[:-1])


def normalize_question(question: str) -> str:
    """Returns a question with normalized spacing, an initial capital and final punctuation.

    # Parameters

    question : `str`
        The question as the user typed it.
    """
    question = normalize_text(question).text
    if question.isupper():
        question = question.lower()
    return question[:1].upper() + question[1:] + ("" if question.endswith(("?", ".")) else "?")


def strip_invisible_characters(text: str) -> str:
    """Returns `text` without control, zero-width and direction characters.

    # Parameters

    text : `str`
        Any string.
    """
    return _INVISIBLE.sub("", text)


def normalize_unicode(word: str) -> str:
    """Returns `word` in Unicode normalization form C.

    # Parameters

    word : `str`
        Any string.
    """
    return unicodedata.normalize("NFC", word)


def _split_paragraphs(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    # Numbers are judged together with the others between the same two blank lines.
    for breaks in split_after(_BREAK.finditer(text), lambda match: match["blank_line"]):
        number_counts = Counter(int(match["number"]) for match in breaks if match["number"])
        for match in breaks:
            if match["number"] and not _is_list_marker(match, start, number_counts):
                continue
            yield start, match.start()
            start = match.end()
            if match["heading"]:  # a heading ends with its line
                yield start, match.end("heading")
                start = match.end("heading")
    yield start, len(text)


def _is_list_marker(match: re.Match[str], paragraph_start: int, counts: Counter[int]) -> bool:
    """Whether a number at the start of a line is a list marker, and not part of a wrapped line."""
    text, number = match.string, int(match["number"])
    if not _WORD.search(text, paragraph_start, match.start()):
        return True
    if number == 1:
        preceding_text = text[max(match.start() - MAX_WORD_CHARACTERS, 0) : match.start()]
        if counts[1] > 1 or preceding_text.rstrip().endswith((":", ".", "!", "?")):
            return True
    return number - 1 in counts or number + 1 in counts
