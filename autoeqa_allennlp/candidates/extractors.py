"""Finds the phrases of a passage that could be answers. They may overlap each other."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, product
from typing import Protocol

import numpy as np

from autoeqa_allennlp.candidates.grammar import get_articles
from autoeqa_allennlp.common.arrays import Ints, Span
from autoeqa_allennlp.parsing.parse import Parse

_CLOSING_BY_OPENING = {"(": ")", "[": "]", "“": "”", '"': '"'}
_PREMODIFIERS = frozenset({"amod", "compound", "nummod", "nmod", "quantmod", "advmod", "poss"})


class Extractor(Protocol):
    """Proposes candidate phrases. Its results are cached by its `compute_fingerprint`."""

    def __call__(self, parses: Sequence[Parse]) -> Iterable[Iterable[Span]]:
        """Returns ranges of word indices for each passage.

        # Parameters

        parses : `Sequence[Parse]`
            One parse for each passage.
        """


@dataclass(frozen=True)
class Entities:
    """spaCy's named entities."""

    def __call__(self, parses: Sequence[Parse]) -> Iterable[Iterable[Span]]:
        return (parse.entities for parse in parses)


@dataclass(frozen=True)
class DependencyPhrases:
    """Constituents that are derived from the dependency tree.

    # Parameters

    max_words : `int`
        The maximum length of a phrase, not counting punctuation.
    """

    max_words: int = 16

    def __call__(self, parses: Sequence[Parse]) -> Iterable[Iterable[Span]]:
        for parse in parses:
            spans = [
                *_find_headed_spans(parse),
                *_find_premodifier_spans(parse),
                *_find_contiguous_spans(parse),
                *_find_quoted_spans(parse),
            ]
            cumulative_counts = np.cumsum([0, *(pos != "PUNCT" for pos in parse.pos)]).tolist()
            yield [
                (i, j)
                for i, j in spans
                if cumulative_counts[j] - cumulative_counts[i] <= self.max_words
            ]


def find_phrases(extractors: Sequence[Extractor], parses: Sequence[Parse]) -> list[Ints]:
    """Returns the distinct word ranges of each passage, sorted. Shape of each: (phrases, 2)

    # Parameters

    extractors : `Sequence[Extractor]`
        Their results are merged.
    parses : `Sequence[Parse]`
        One parse for each passage.
    """
    spans_by_passage = zip(*(extractor(parses) for extractor in extractors), strict=True)
    return [
        _merge_spans(parse, groups) for parse, groups in zip(parses, spans_by_passage, strict=True)
    ]


def trim_span(parse: Parse, span: Span) -> Span:
    """Returns `span` without punctuation, conjunctions and "'s" at its ends. It may be empty.

    # Parameters

    parse : `Parse`
        The parsed text.
    span : `Span`
        A range of word indices.
    """
    start, end = span
    while start < end and _is_trimmed(parse, start):
        start += 1
    while start < end and (_is_trimmed(parse, end - 1) or parse.tags[end - 1] == "POS"):
        end -= 1
    words = parse.words[start:end]
    for opener, closer in _CLOSING_BY_OPENING.items():
        if opener in words and parse.words[end : end + 1] == [closer]:
            opened, closed = words.count(opener), words.count(closer)
            if opened > closed or (opener == closer and opened % 2):
                return start, end + 1
    return start, end


def _merge_spans(parse: Parse, groups: Iterable[Iterable[Span]]) -> Ints:
    sentence_indices, articles = parse.sentence_indices.tolist(), get_articles(parse)
    spans = {trim_span(parse, span) for span in set().union(*groups)}
    spans = {(i, j) for i, j in spans if i < j and sentence_indices[i] == sentence_indices[j - 1]}
    # "the tower" and "tower" are one answer: keep the longer one.
    spans -= {(i + 1, j) for i, j in spans if parse.lower[i] in articles}
    spans = {(i, j) for i, j in spans if j - i > 1 or parse.lower[i] not in articles}
    if not spans:
        spans = {(word, word + 1) for word in range(len(parse))}
    return np.array(sorted(spans), dtype=np.int32).reshape(-1, 2)


def _is_trimmed(parse: Parse, word: int) -> bool:
    return parse.pos[word] in ("PUNCT", "CCONJ") or parse.tags[word] == "HYPH"


def _find_headed_spans(parse: Parse) -> Iterator[Span]:
    """Each word with all its dependents, and with only the nearer ones on either side."""
    for word, children in enumerate(parse.children):
        if parse.pos[word] in ("ADP", "AUX", "PART", "SCONJ"):
            if children:
                yield parse.subtrees[word]
            continue
        starts = [parse.subtrees[child][0] for child in children if child < word]
        ends = [parse.subtrees[child][1] for child in children if child > word]
        yield from product([word, *starts], [word + 1, *ends])


def _find_premodifier_spans(parse: Parse) -> Iterator[Span]:
    """ "red brick" in "red brick tower", and "Ada" in "Ada's tower"."""
    for word, children in enumerate(parse.children):
        modifiers = [c for c in children if c < word and parse.deps[c] in _PREMODIFIERS]
        for child in modifiers:
            yield parse.subtrees[child][0], word


def _find_contiguous_spans(parse: Parse) -> Iterator[Span]:
    """Names, numbers, and words that are written without a space between them."""
    chunk_indices = np.cumsum(np.not_equal(parse.starts, [0, *parse.ends[:-1]])).tolist()
    names = [pos == "PROPN" for pos in parse.pos]
    numbers = [pos in ("NUM", "SYM") for pos in parse.pos]
    for keys in chunk_indices, names, numbers:
        start = 0
        for key, group in groupby(keys):
            end = start + len(list(group))
            if key and end - start > 1:
                yield start, end
            start = end


def _find_quoted_spans(parse: Parse) -> Iterator[Span]:
    """The words between quotation marks or brackets."""
    opened: dict[str, int] = {}
    for index, word in enumerate(parse.words):
        if word in opened:
            yield opened.pop(word) + 1, index
        elif word in _CLOSING_BY_OPENING:
            opened[_CLOSING_BY_OPENING[word]] = index
