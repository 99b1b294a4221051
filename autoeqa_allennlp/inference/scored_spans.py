"""A distribution over character spans: what every model and every teacher outputs."""

import string
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from autoeqa_allennlp.candidates.candidates import Candidates
from autoeqa_allennlp.common.arrays import Floats, Ints, Span
from autoeqa_allennlp.english.lexicon import ARTICLES
from autoeqa_allennlp.formats.examples import Example

_REMOVE_PUNCTUATION = str.maketrans("", "", string.punctuation)


@dataclass(frozen=True)
class ScoredSpans:
    """Spans of one passage with their probabilities. They need not be candidate phrases.

    # Parameters

    offsets : `Ints`
        Half-open character ranges of the passage. Shape: (spans, 2)
    probabilities : `Floats`
        Each span's probability of being the answer.
    answer_indices : `Ints`
        Spans whose texts differ only in case, articles or punctuation share an index.
    """

    offsets: Ints
    probabilities: Floats
    answer_indices: Ints

    @classmethod
    def from_candidates(cls, candidates: Candidates, probabilities: Floats) -> ScoredSpans:
        """Pairs each phrase of `candidates` with its entry in `probabilities`."""
        passage = candidates.passage
        return cls(passage.phrases, probabilities, passage.phrase_answer_indices)

    @classmethod
    def from_offsets(
        cls, passage: str, offsets: Sequence[Span], probabilities: Sequence[float]
    ) -> ScoredSpans:
        """Pairs each character range in `offsets` of `passage` with its `probabilities` entry."""
        indices: dict[str, int] = {}
        texts = [_normalize_answer(passage[start:end]) for start, end in offsets]
        return cls(
            np.array(offsets, np.int32).reshape(-1, 2),
            np.array(probabilities, float),
            np.array([indices.setdefault(text, len(indices)) for text in texts], np.int32),
        )

    @classmethod
    def from_references(cls, example: Example) -> ScoredSpans:
        """Gives equal probability to each true answer of `example` that occurs in its passage."""
        spans = example.answer_spans
        return cls.from_offsets(example.passage, spans, [1 / len(spans) for _ in spans])

    def __len__(self) -> int:
        return len(self.probabilities)

    @property
    def confidence(self) -> float:
        """The probability of the most probable answer."""
        return float(self.sum_by_answer().max(initial=0))

    def sum_by_answer(self) -> Floats:
        """Returns the total probability of each answer index."""
        return np.bincount(self.answer_indices, self.probabilities).astype(float)

    def scale_probabilities(self, factors: Floats) -> ScoredSpans:
        """Returns these spans, with the same total probability in proportion to `factors`."""
        weights = self.probabilities * factors
        return replace(self, probabilities=weights * (self.probabilities.sum() / weights.sum()))

    def merge_into(
        self, passage: str, regions: Ints, replacements: Ints, weight: float = 1.0
    ) -> ScoredSpans:
        """Returns the distribution in which each region's spans are merged into one.

        # Parameters

        passage : `str`
            The text that the offsets index.
        regions : `Ints`
            Disjoint ranges in ascending order. A span is in the one that has its last character.
        replacements : `Ints`
            The span that each region becomes. Shape: (regions, 2)
        weight : `float`
            The factor on the merged spans' probabilities, before normalization.
        """
        ends = self.offsets[:, 1]
        indices = np.searchsorted(regions[:-1, 1], ends)
        is_inside = (regions[indices, 0] < ends) & (ends <= regions[indices, 1])
        totals = np.bincount(indices, self.probabilities * is_inside, len(regions))
        offsets = np.concatenate([replacements, self.offsets[~is_inside]])
        weights = np.concatenate([weight * totals, self.probabilities[~is_inside]])
        return ScoredSpans.from_offsets(
            passage, offsets.tolist(), (weights / weights.sum()).tolist()
        )

    def find_sentence_indices(self, sentences: Ints) -> Ints:
        """Returns the index of the range in `sentences` in which each span starts."""
        return np.searchsorted(sentences[1:, 0], self.offsets[:, 0], side="right")

    def sum_by_sentence(self, sentences: Ints) -> Floats:
        """Returns the total probability of each character range in `sentences`."""
        indices = self.find_sentence_indices(sentences)
        return np.bincount(indices, self.probabilities, len(sentences)).astype(float)


def _normalize_answer(text: str) -> str:
    words = text.lower().translate(_REMOVE_PUNCTUATION).split()
    return "".join(word for word in words if word not in ARTICLES)
