"""Lexical retrievers, which rank passages by the terms that they share with a query."""

import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np

from autoeqa_allennlp.common.arrays import Floats
from autoeqa_allennlp.common.languages import detect_language, load_stemmer
from autoeqa_allennlp.english.lexicon import QUERY_STOP_WORDS
from autoeqa_allennlp.parsing.normalization import normalize_unicode, strip_invisible_characters

# A character of Chinese or Japanese, which have no spaces, or a word with its vowel signs.
_WORD = re.compile(
    r"[\u3040-\u30ff\u3400-\u9fff]|(?:[^\W\u3040-\u9fff]|[\u0900-\u0963\u0970-\u0dff])+"
)

Index = Callable[[str], Floats]
"""Maps a query to each passage's score, which is 0 if they are unrelated."""


class Retriever(Protocol):
    """Builds an `Index` of `passages`."""

    def __call__(self, passages: Sequence[str]) -> Index: ...


@dataclass(frozen=True)
class BM25:
    """Okapi BM25, computed by bm25s.

    # Parameters

    k1 : `float`
        The term-frequency saturation.
    b : `float`
        The strength of length normalization.
    """

    k1: float = 0.9
    b: float = 0.4

    def __call__(self, passages: Sequence[str]) -> Index:
        import bm25s

        logging.getLogger("bm25s").setLevel(logging.WARNING)  # it enables its own debug logging
        extract = partial(extract_terms, language=detect_language(passages))
        model = bm25s.BM25(k1=self.k1, b=self.b)
        model.index(list(map(extract, passages)), create_empty_token=False, show_progress=False)
        return lambda query: model.get_scores_from_ids(model.get_tokens_ids(extract(query)))


@dataclass(frozen=True)
class TfIdf:
    """The cosine similarity of tf-idf vectors, computed by scikit-learn."""

    def __call__(self, passages: Sequence[str]) -> Index:
        from sklearn.feature_extraction.text import TfidfVectorizer

        extract = partial(extract_terms, language=detect_language(passages))
        vectorizer = TfidfVectorizer(analyzer=extract, sublinear_tf=True)
        # Shape: (terms, passages)
        vectors = vectorizer.fit_transform(passages).T.tocsr()
        return lambda query: (vectorizer.transform([query]) @ vectors).toarray()[0]


def get_top_indices(scores: Floats, count: int) -> list[int]:
    """Returns the indices of the `count` highest positive `scores`, in stable descending order."""
    threshold = np.partition(scores, -count)[-count] if count < len(scores) else 0
    (indices,) = np.nonzero((scores >= threshold) & (scores > 0))
    return indices[np.argsort(-scores[indices], kind="stable")[:count]].tolist()


def extract_terms(text: str, language: str = "en") -> list[str]:
    """Returns the stems of `text` in `language`. With none it is its own term, so that no index is
    empty."""
    words = _WORD.findall(normalize_unicode(strip_invisible_characters(text)).lower())
    if language == "en":
        words = [word for word in words if word not in QUERY_STOP_WORDS]
    stemmer = load_stemmer(language)
    return (stemmer.stemWords(words) if stemmer else words) or [f" {text}"]
