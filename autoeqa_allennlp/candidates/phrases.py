"""The properties of a passage's candidate phrases that do not depend on a question."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from autoeqa_allennlp.candidates.extractors import trim_span
from autoeqa_allennlp.candidates.grammar import (
    DependencyTree,
    compute_stem_ids,
    get_articles,
    is_content_word,
)
from autoeqa_allennlp.common.arrays import Bools, Ints
from autoeqa_allennlp.parsing.parse import Parse


def match_values(column: list[str], values: Iterable[str]) -> Bools:
    """Returns, for each word, whether its entry in `column` is one of `values`.

    # Parameters

    column : `list[str]`
        A field of a `Parse`.
    values : `Iterable[str]`
        The entries to match.
    """
    return np.fromiter(map(frozenset(values).__contains__, column), bool, len(column))


class Phrases:
    """Arrays with one entry for each phrase or, if their name starts with `word_`, for each word.

    # Parameters

    parse : `Parse`
        The parsed passage, which has at least one word.
    spans : `Ints`
        The phrases as sorted ranges of words. Shape: (phrases, 2)
    """

    def __init__(self, parse: Parse, spans: Ints) -> None:
        self.parse, self._articles = parse, get_articles(parse)
        self.tree = DependencyTree(parse)
        self.word_stems = compute_stem_ids(parse)
        self.word_is_content = np.array([is_content_word(parse, i) for i in range(len(parse))])
        self.word_is_punctuation = match_values(parse.pos, ["PUNCT"])

        self.starts, self.ends = spans.astype(np.int64).T
        has_article = match_values(parse.lower, self._articles)[self.starts] & (
            self.ends - self.starts > 1
        )
        self.starts_after_article = self.starts + has_article
        self.sentence_indices = parse.sentence_indices[self.starts]
        self.heads = self._find_heads()
        self.governors = np.array(parse.heads)[self.heads]

    def __len__(self) -> int:
        return len(self.starts)

    def count_words(self, word_mask: Bools) -> Ints:
        """Returns the number of flagged words in each phrase, not counting an initial article.

        # Parameters

        word_mask : `Bools`
            A flag for each word of the passage.
        """
        cumulative_counts = np.concatenate([[0], np.cumsum(word_mask)])
        return cumulative_counts[self.ends] - cumulative_counts[self.starts_after_article]

    def is_preceded_by(self, word_mask: Bools, distance: int = 1) -> Bools:
        """Returns whether the word at `distance` before each phrase is flagged.

        # Parameters

        word_mask : `Bools`
            A flag for each word of the passage.
        distance : `int`
            In words; 1 is the adjacent word.
        """
        return np.concatenate([np.zeros(distance, bool), word_mask])[self.starts]

    def is_followed_by(self, word_mask: Bools, distance: int = 1) -> Bools:
        """Returns whether the word at `distance` after each phrase is flagged.

        # Parameters

        word_mask : `Bools`
            A flag for each word of the passage.
        distance : `int`
            In words; 1 is the adjacent word.
        """
        return np.concatenate([word_mask, np.zeros(distance, bool)])[self.ends + distance - 1]

    @cached_property
    def length(self) -> Ints:
        return self.count_words(~self.word_is_punctuation)

    @cached_property
    def content_word_count(self) -> Ints:
        return self.count_words(self.word_is_content)

    @cached_property
    def is_entity(self) -> Bools:
        """Whether it is an entity, with or without an article."""
        entity_spans = [trim_span(self.parse, span) for span in self.parse.entities]
        entity_end_by_start = np.zeros(len(self.parse) + 1, int)
        for start, end in entity_spans:
            if start < end:
                entity_end_by_start[start + (self.parse.lower[start] in self._articles)] = end
        return entity_end_by_start[self.starts_after_article] == self.ends

    @cached_property
    def splits_entity(self) -> Bools:
        is_inside_entity = np.zeros(len(self.parse) + 1, bool)
        for span in self.parse.entities:
            start, end = trim_span(self.parse, span)
            if start < end:
                is_inside_entity[start + 1 + (self.parse.lower[start] in self._articles) : end] = (
                    True
                )
        return is_inside_entity[self.starts] | is_inside_entity[self.ends]

    @cached_property
    def ends_clause(self) -> Bools:
        is_last = self.ends == len(self.parse)
        return is_last | self.is_followed_by(match_values(self.parse.words, ',.;:()"”'))

    @cached_property
    def _covers_subtree(self) -> tuple[Bools, Bools]:
        """Whether it includes all of its head's dependents on the left, and on the right."""
        trimmed = np.array([trim_span(self.parse, span) for span in self.parse.subtrees])
        left, right = trimmed[self.heads].T
        return self.starts <= left, self.ends >= right

    def _find_heads(self) -> Ints:
        """The word of each phrase that is nearest to the root; in a tie, the last."""
        order = np.lexsort((-np.arange(len(self.parse)), self.tree.depths))
        rank = np.append(np.argsort(order), 0)
        bounds = np.stack([self.starts_after_article, self.ends], axis=1).ravel()
        return order[np.minimum.reduceat(rank, bounds)[::2]]
