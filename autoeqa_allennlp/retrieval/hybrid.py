"""The default retriever: BM25 fused with sentence embeddings, so that paraphrases are found."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from more_itertools import flatten

from autoeqa_allennlp.common.arrays import Floats
from autoeqa_allennlp.common.languages import detect_language
from autoeqa_allennlp.documents.sentences import split_sentences
from autoeqa_allennlp.retrieval.embeddings import SentenceEncoder
from autoeqa_allennlp.retrieval.retrievers import BM25, Index, extract_terms

_LEXICAL_WEIGHT = 0.4
_MIN_COSINE = 0.3
"""A passage that shares no term with the query is unrelated unless its cosine is higher."""


@dataclass(frozen=True)
class Hybrid:
    """Scores a passage by its relevance, from 0 to 1, whatever the corpus's size.

    It is the weighted mean of the embeddings' cosine, and BM25's score as a fraction of its bound.
    The cosine is the highest of the passage's and its sentences', so that length does not lower it.
    """

    def __call__(self, passages: Sequence[str]) -> Index:
        encoder, compute_bm25 = SentenceEncoder(), BM25()(passages)
        texts = [[text, *(text[i:j] for i, j in split_sentences(text))] for text in passages]
        vectors = encoder.embed_passages(list(flatten(texts)))
        first_rows = np.cumsum([0, *map(len, texts[:-1])])
        extract = partial(extract_terms, language=detect_language(passages))
        frequencies = Counter(term for text in passages for term in set(extract(text)))

        def compute_idf(term: str) -> float:
            count = frequencies[term]
            return math.log1p((len(first_rows) - count + 0.5) / (count + 0.5))

        def compute_relevance(query: str) -> Floats:
            coverage = compute_bm25(query) / sum(map(compute_idf, extract(query)))
            cosines = vectors @ encoder.embed_texts([query])[0]
            cosines = np.maximum.reduceat(cosines, first_rows).clip(0, 1)
            relevance = _LEXICAL_WEIGHT * coverage + (1 - _LEXICAL_WEIGHT) * cosines
            return np.where((coverage > 0) | (cosines > _MIN_COSINE), relevance, 0)

        return compute_relevance
