"""Aligns a label's character spans with the candidates of the model that is being trained."""

from dataclasses import dataclass

import numpy as np

from autoeqa_allennlp.candidates.candidates import Passage
from autoeqa_allennlp.common.arrays import Floats, Ints
from autoeqa_allennlp.inference.scored_spans import ScoredSpans


@dataclass(frozen=True)
class Targets:
    """A sparse distribution over the candidates of one passage."""

    candidate_indices: Ints
    probabilities: Floats

    @classmethod
    def from_label(cls, label: ScoredSpans, passage: Passage) -> Targets:
        """Moves each span of `label` to the phrase of `passage` with the highest Jaccard index."""
        starts, ends = passage.phrases.T
        # Shape: (label spans, 1)
        label_starts, label_ends = label.offsets.T[..., None]
        intersection = np.minimum(ends, label_ends) - np.maximum(starts, label_starts)
        union = np.maximum(ends, label_ends) - np.minimum(starts, label_starts)
        indices, inverse = np.unique((intersection / union).argmax(axis=1), return_inverse=True)
        return cls(indices, np.bincount(inverse, label.probabilities).astype(np.float32))

    @property
    def best_index(self) -> int:
        """The index of the most probable candidate."""
        return int(self.candidate_indices[self.probabilities.argmax()])

    def to_dense(self, candidate_count: int) -> Floats:
        """Returns a probability for each of the passage's `candidate_count` candidates."""
        dense = np.zeros(candidate_count, np.float32)
        dense[self.candidate_indices] = self.probabilities
        return dense
