"""Dependency-tree queries that apply to both questions and passages."""

from functools import lru_cache
from zlib import crc32

import numpy as np

from autoeqa_allennlp.common.arrays import Floats, Ints
from autoeqa_allennlp.english.lexicon import ARTICLES, LIGHT_WORDS
from autoeqa_allennlp.parsing.parse import Parse

NOUNS = frozenset({"NOUN", "PROPN"})
VERBS = frozenset({"VERB", "AUX"})
_CONTENT_POS_TAGS = NOUNS | {"VERB", "ADJ", "ADV", "NUM", "X", "INTJ"}
_STEM_LENGTH = 6

_EDGE_LENGTHS = {
    "appos": 0.25,
    "conj": 0.5,
    "compound": 0.5,
    "flat": 0.5,
    "pobj": 0.5,
    "prep": 0.5,
    "agent": 0.5,
}
_MAX_DEPTH = 24


def is_content_word(parse: Parse, word: int) -> bool:
    """Returns whether a word is in an open class and is not a stop word.

    # Parameters

    parse : `Parse`
        The parsed text.
    word : `int`
        The index of the word.
    """
    return parse.pos[word] in _CONTENT_POS_TAGS and (
        parse.language != "en" or not _is_english_function_word(parse, word)
    )


def _is_english_function_word(parse: Parse, word: int) -> bool:
    return parse.lemmas[word] in LIGHT_WORDS or parse.tags[word].startswith("W")


def get_articles(parse: Parse) -> frozenset[str]:
    """Returns the words that answers are compared without. SQuAD's scorer has English ones only."""
    return ARTICLES if parse.language == "en" else frozenset()


@lru_cache(maxsize=100_000)
def compute_stem_id(lemma: str) -> int:
    """Returns a hash of the stem. Two words match if their hashes are equal.

    # Parameters

    lemma : `str`
        In lower case. One that contains digits is not truncated.
    """
    stem = lemma[:_STEM_LENGTH] if lemma.isalpha() else lemma
    return crc32(stem.encode())


def compute_stem_ids(parse: Parse) -> Ints:
    """Returns `compute_stem_id` of each word.

    # Parameters

    parse : `Parse`
        The parsed text.
    """
    return np.array([compute_stem_id(lemma) for lemma in parse.lemmas], dtype=np.int64)


class DependencyTree:
    """Computes path lengths in a dependency tree, for many pairs of words at once.

    # Parameters

    parse : `Parse`
        The parsed text.
    """

    def __init__(self, parse: Parse) -> None:
        paths: list[list[int]] = [[] for _ in parse.heads]
        depths = [0.0] * len(parse)
        for word in parse.topological_order:
            head = parse.heads[word]
            paths[word] = [*paths[head], word][:_MAX_DEPTH]
            if head != word:
                depths[word] = depths[head] + _EDGE_LENGTHS.get(parse.deps[word], 1.0)
        width = max(map(len, paths))
        self.depths = np.array(depths)
        # Shape: (words, width). From the root down to the word, which also pads the row.
        self._paths = np.array([path + path[-1:] * (width - len(path)) for path in paths])

    def compute_distances(self, first: Ints, second: Ints) -> Floats:
        """Returns the weighted path length between each pair of words.

        # Parameters

        first : `Ints`
            Word indices.
        second : `Ints`
            Word indices, each in the same sentence as its counterpart in `first`.
        """
        shared_lengths = (self._paths[first] == self._paths[second]).sum(axis=1)
        common_ancestors = self._paths[first, shared_lengths - 1]
        return self.depths[first] + self.depths[second] - 2 * self.depths[common_ancestors]
