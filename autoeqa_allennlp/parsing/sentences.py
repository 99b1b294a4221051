"""Bounds the length of sentences, on which the cost of the prior and the encoder depends."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from autoeqa_allennlp.parsing.parse import Parse

MAX_SENTENCE_WORDS = 150
MAX_SEGMENT_WORDS = 40
"""For the parts of a longer sentence, and for text without sentence-final punctuation."""


def split_long_sentences(parse: Parse) -> Parse:
    """Returns `parse` with its run-on sentences split into segments, each with a tree of its own.

    # Parameters

    parse : `Parse`
        The parse of one block.
    """
    heads, sentence_starts = list(parse.heads), []
    terminators = [index for index, word in enumerate(parse.words) if word in (".", "!", "?")]
    for start, end in parse.sentences:
        sentence_starts.append(start)
        if end - start > MAX_SEGMENT_WORDS and _is_run_on(parse, terminators, start, end):
            boundaries = list(_find_boundaries(parse, start, end))
            sentence_starts += boundaries
            for first, last in pairwise([start, *boundaries, end]):
                roots = [i for i in range(first, last) if heads[i] == i]
                roots += [i for i in range(first, last) if not first <= heads[i] < last]
                for index in roots:
                    heads[index] = roots[0]
    return replace(parse, heads=heads, sentence_starts=sentence_starts)


def _is_run_on(parse: Parse, terminators: list[int], start: int, end: int) -> bool:
    """Whether the sentence, or the unpunctuated text that it is part of, is over the limit."""
    index = bisect_left(terminators, start)
    previous = terminators[index - 1] if index else -1
    following = terminators[index] if index < len(terminators) else len(parse)
    return max(end - start, following - previous) > MAX_SENTENCE_WORDS


def _find_boundaries(parse: Parse, start: int, end: int) -> Iterator[int]:
    """Yields the word indices that the fewest dependency arcs cross, outside entities."""
    costs = np.zeros(len(parse) + 1, int)
    for index in range(start, end):
        left, right = sorted((index, parse.heads[index]))
        costs[left + 1 : right + 1] += 1
        if parse.pos[index] in ("PUNCT", "NUM") or parse.entity_types[index]:
            costs[index] += end - start
    while end - start > MAX_SEGMENT_WORDS:
        first = start + MAX_SEGMENT_WORDS // 2
        start = first + int(costs[first : start + MAX_SEGMENT_WORDS + 1].argmin())
        yield start
