"""A parsed text as plain columns, one entry for each word."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise

import numpy as np

from autoeqa_allennlp.common.arrays import Ints, Span


@dataclass(frozen=True)
class Parse:
    """A dependency parse. Punctuation marks count as words; white space does not.

    # Parameters

    words : `list[str]`
        The text of each word.
    lemmas : `list[str]`
        Lemmas, in lower case.
    pos : `list[str]`
        Universal part-of-speech tags.
    tags : `list[str]`
        The treebank's own tags; in English, Penn's.
    deps : `list[str]`
        Dependency labels.
    entity_types : `list[str]`
        Entity labels; empty outside entities.
    heads : `list[int]`
        The index of each word's head. A sentence's root is its own head.
    starts : `list[int]`
        The offset of each word's start in the user's unchanged string.
    ends : `list[int]`
        The offset of each word's end.
    sentence_starts : `list[int]`
        The index of each sentence's first word.
    entity_starts : `list[int]`
        The index of each entity's first word.
    paragraph_starts : `list[int]`
        The index of the first word of each paragraph, heading and list item.
    language : `str`
        An ISO 639-1 code. Outside English, `deps` has the labels of Universal Dependencies.
    """

    words: list[str]
    lemmas: list[str]
    pos: list[str]
    tags: list[str]
    deps: list[str]
    entity_types: list[str]
    heads: list[int]
    starts: list[int]
    ends: list[int]
    sentence_starts: list[int]
    entity_starts: list[int]
    paragraph_starts: list[int]
    language: str = "en"

    def __len__(self) -> int:
        return len(self.words)

    @classmethod
    def concatenate(cls, parts: Sequence[Parse], offsets: Sequence[Sequence[int]]) -> Parse:
        """Returns the parse of a whole text.

        # Parameters

        parts : `Sequence[Parse]`
            The parses of its blocks, in order.
        offsets : `Sequence[Sequence[int]]`
            For each block, the index of each of its characters in the whole text.
        """
        first_word_indices = np.cumsum([0, *map(len, parts)]).tolist()

        def join_labels(column: str) -> list[str]:
            return list(chain.from_iterable(getattr(part, column) for part in parts))

        def join_indices(column: str) -> list[int]:
            pairs = zip(parts, first_word_indices, strict=False)
            return [
                i + first_word_index
                for part, first_word_index in pairs
                for i in getattr(part, column)
            ]

        parts_with_offsets = list(zip(parts, offsets, strict=True))
        return cls(
            words=join_labels("words"),
            lemmas=join_labels("lemmas"),
            pos=join_labels("pos"),
            tags=join_labels("tags"),
            deps=join_labels("deps"),
            entity_types=join_labels("entity_types"),
            heads=join_indices("heads"),
            starts=[
                part_offsets[i] for part, part_offsets in parts_with_offsets for i in part.starts
            ],
            ends=[
                part_offsets[i - 1] + 1
                for part, part_offsets in parts_with_offsets
                for i in part.ends
            ],
            sentence_starts=join_indices("sentence_starts"),
            entity_starts=join_indices("entity_starts"),
            paragraph_starts=join_indices("paragraph_starts"),
            language=parts[0].language if parts else "en",
        )

    @cached_property
    def lower(self) -> list[str]:
        return [word.lower() for word in self.words]

    @cached_property
    def sentences(self) -> list[Span]:
        return list(pairwise([*self.sentence_starts, len(self)]))

    @cached_property
    def sentence_indices(self) -> Ints:
        """For each word, the index of its sentence."""
        return np.searchsorted(self.sentence_starts, np.arange(len(self)), side="right") - 1

    @cached_property
    def sentence_paragraph_indices(self) -> Ints:
        return np.searchsorted(self.paragraph_starts, self.sentence_starts, side="right") - 1

    @cached_property
    def entities(self) -> list[Span]:
        spans = []
        for start, limit in pairwise([*self.entity_starts, len(self)]):
            end = next((i for i in range(start, limit) if not self.entity_types[i]), limit)
            spans.append((start, end))
        return spans

    @cached_property
    def children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in self.heads]
        for word, head in enumerate(self.heads):
            if head != word:
                children[head].append(word)
        return children

    @cached_property
    def topological_order(self) -> list[int]:
        """All words, each after its head."""
        order = [word for word, head in enumerate(self.heads) if word == head]
        for word in order:
            order.extend(self.children[word])
        return order

    @cached_property
    def subtrees(self) -> list[Span]:
        """For each word, the range that it and all its descendants cover."""
        spans = [(word, word + 1) for word in range(len(self))]
        for word in reversed(self.topological_order):
            (start, end), (left, right) = spans[word], spans[self.heads[word]]
            spans[self.heads[word]] = min(start, left), max(end, right)
        return spans

    def find_child(self, word: int, *deps: str) -> int | None:
        """Returns the index of the first matching dependent, or `None`.

        # Parameters

        word : `int`
            The index of the head.
        deps : `str`
            The dependency labels to match.
        """
        return next((child for child in self.children[word] if self.deps[child] in deps), None)

    def get_character_span(self, span: Span) -> Span:
        """Converts a range of words to a range of characters.

        # Parameters

        span : `Span`
            A non-empty range of word indices.
        """
        return self.starts[span[0]], self.ends[span[1] - 1]
