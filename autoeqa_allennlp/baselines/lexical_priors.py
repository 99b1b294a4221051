"""The paper's untrained baselines, each implemented as a prior."""

import zlib
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from autoeqa_allennlp.candidates.matching import Match
from autoeqa_allennlp.common.arrays import Floats
from autoeqa_allennlp.retrieval.retrievers import TfIdf

_SCORE_SCALE = 50.0
"""A score difference of this size leaves the other phrases a negligible probability."""


@dataclass(frozen=True)
class RandomPhrase:
    """A random phrase, seeded by the question, so that its answer is the same in any batch."""

    def __call__(self, match: Match) -> Floats:
        seed = zlib.crc32(ascii(match.question.parse.words).encode())
        return np.random.default_rng(seed).gumbel(size=len(match.phrases))


@dataclass(frozen=True)
class TfIdfSentence:
    """The sentence with the highest tf-idf cosine to the question. Its phrases score equally."""

    def __call__(self, match: Match) -> Floats:
        passage, sentence = match.passage, match.phrases.sentence_indices
        index = TfIdf()([" ".join(passage.words[i:j]) for i, j in passage.sentences])
        cosines = index(" ".join(match.question.parse.words))
        return (_SCORE_SCALE * cosines)[sentence] - np.log(np.bincount(sentence)[sentence])


@dataclass(frozen=True)
class SlidingWindow:
    """SQuAD's baseline (Rajpurkar et al. 2016, after Richardson et al. 2013).

    It keeps the phrases whose sentence, less the phrase, has the most words and bigrams of the
    question. Of those it takes the one that, with the question, gives the highest window score.
    """

    def __call__(self, match: Match) -> Floats:
        words, question_words, phrases = (
            match.passage.lower,
            match.question.parse.lower,
            match.phrases,
        )
        counts, question_bigrams = Counter(words), set(pairwise(question_words))
        inverse_counts = np.array([np.log1p(1 / counts[word]) for word in words])
        # Shape: (2, words + 1). Running counts of the question's words, and of its bigrams.
        hits = (
            [word in question_words for word in words],
            [p in question_bigrams for p in pairwise([*words, ""])],
        )
        cumulative_hits = np.pad(np.cumsum(hits, axis=1), ((0, 0), (1, 0)))

        first, last = np.array(match.passage.sentences)[phrases.sentence_indices].T
        phrase_hits = cumulative_hits[0, phrases.ends] - cumulative_hits[0, phrases.starts]
        phrase_hits += (
            cumulative_hits[1, phrases.ends]
            - cumulative_hits[1, np.maximum(phrases.starts - 1, first)]
        )
        overlap = (cumulative_hits[:, last] - cumulative_hits[:, first]).sum(axis=0) - phrase_hits

        scores = np.zeros(len(phrases))
        for i in np.flatnonzero(overlap == overlap.max()):
            bag_of_words = {*question_words, *words[phrases.starts[i] : phrases.ends[i]]}
            word_scores = inverse_counts[first[i] : last[i]] * [
                w in bag_of_words for w in words[first[i] : last[i]]
            ]
            scores[i] = _SCORE_SCALE * (
                1 + np.convolve(word_scores, np.ones(len(bag_of_words))).max()
            )
        return scores
