"""Tokenizes an example into overlapping windows, with offsets into the user's string."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tokenizers import Encoding, Tokenizer

from autoeqa_allennlp.common.arrays import Ints
from autoeqa_allennlp.english.intents import rewrite_question
from autoeqa_allennlp.formats.examples import Example, PassageRange
from autoeqa_allennlp.parsing.normalization import normalize_text

MAX_LENGTH = 384
_MAX_HEADING_CHARACTERS = 100


@dataclass(frozen=True)
class Window:
    """One input sequence: the question, and a part of one passage."""

    token_ids: list[int]
    type_ids: list[int]
    token_indices: Ints
    """The tokens that an answer may contain."""
    word_offsets: Ints
    """For each of those, the range of its word in `Example.passage`. Shape: (tokens, 2)"""

    def __len__(self) -> int:
        return len(self.token_ids)


class WindowSplitter:
    """Each of an example's several passages is read alone, after its heading.

    # Parameters

    tokenizer : `Tokenizer`
        The model's. Its truncation and padding are replaced.
    max_length : `int`
        The maximum token count of a window.
    """

    def __init__(self, tokenizer: Tokenizer, max_length: int) -> None:
        self._tokenizer, self._max_length = tokenizer, max_length
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True  # a "[SEP]" in the user's text stays text

    @classmethod
    def load(cls, path: Path) -> WindowSplitter:
        """Reads the `tokenizer.json` at `path`, which `save` wrote."""
        tokenizer = Tokenizer.from_file(str(path))
        return cls(tokenizer, (tokenizer.truncation or {})["max_length"])

    def save(self, path: Path) -> None:
        """Writes to `path` a `tokenizer.json` that splits a pair into the same windows."""
        self._enable_windows()
        self._tokenizer.save(str(path))

    def __call__(self, example: Example) -> list[Window]:
        question = rewrite_question(example)
        self._tokenizer.no_truncation()
        offsets = self._tokenizer.encode(question, add_special_tokens=False).offsets
        if len(offsets) > (limit := self._max_length // 6):
            question = question[: offsets[limit - 1][1]]
        self._enable_windows()
        sources = example.sources or [PassageRange(0, len(example.passage), None)]
        return [w for source in sources for w in self._split_passage(question, example, source)]

    def _enable_windows(self) -> None:
        self._tokenizer.enable_truncation(
            self._max_length, stride=self._max_length // 3, strategy="only_second"
        )

    def _split_passage(
        self, question: str, example: Example, source: PassageRange
    ) -> Iterator[Window]:
        passage = normalize_text(example.passage[source.start : source.end], source.start)
        if not passage.text:
            return
        heading = normalize_text(str(source.heading or "")).text[:_MAX_HEADING_CHARACTERS]
        prefix = f"{heading}: " if heading else ""
        text, origins = prefix + passage.text, np.array(passage.offsets)
        is_inside_word = _find_word_interiors(text)
        first = self._tokenizer.encode(question, text)
        for encoding in first, *first.overflowing:
            indices, ranges = _find_word_ranges(encoding, text, is_inside_word)
            ranges -= len(prefix)
            if (is_passage := ranges[:, 0] >= 0).any():
                word_offsets = origins[ranges[is_passage] - [0, 1]] + [0, 1]
                yield Window(encoding.ids, encoding.type_ids, indices[is_passage], word_offsets)


def _find_word_interiors(text: str) -> list[bool]:
    """Each offset between two cased letters or digits. Scripts without spaces have no case."""
    is_word = [c.islower() or c.isupper() or c.isdigit() for c in text]
    return [a and b for a, b in zip([False, *is_word], [*is_word, False], strict=True)]


def _find_word_ranges(
    encoding: Encoding, text: str, is_inside_word: list[bool]
) -> tuple[Ints, Ints]:
    """The second sequence's tokens, and for each the characters of its word, without spaces."""
    indices, ranges, sequence_ids = [], [], encoding.sequence_ids
    for index, (start, end) in enumerate(encoding.offsets):
        if sequence_ids[index] != 1:
            continue
        start += text[start : start + 1] == " "
        if start >= end:
            continue
        while is_inside_word[start]:
            start -= 1
        while is_inside_word[end]:
            end += 1
        indices.append(index)
        ranges.append((start, end))
    return np.array(indices, int), np.array(ranges, int).reshape(-1, 2)
