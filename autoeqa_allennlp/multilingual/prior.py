"""p(a | Q, c) from Universal Dependencies, entities and shared stems."""

from dataclasses import dataclass

import numpy as np

from autoeqa_allennlp.candidates.matching import Match
from autoeqa_allennlp.common.arrays import Floats
from autoeqa_allennlp.errors import AutoEQAError
from autoeqa_allennlp.multilingual.features import FEATURES
from autoeqa_allennlp.multilingual.question_types import KINDS, observe_match


@dataclass(frozen=True)
class MultilingualPrior:
    """A log-linear model over `features.FEATURES`, and over the kinds of phrase.

    # Parameters

    weights : `dict[str, float]`
        The weight of each feature key.
    cue_weights : `dict[str, dict[str, float]] | None`
        For each word of a question, the weight of each of `KINDS`. Training learns them.
    """

    weights: dict[str, float]
    cue_weights: dict[str, dict[str, float]] | None = None

    def __post_init__(self) -> None:
        if unknown := sorted(self.weights.keys() - FEATURES.keys()):
            raise AutoEQAError(f"The prior has no feature {unknown}. It has {sorted(FEATURES)}.")

    def __call__(self, match: Match) -> Floats:
        cues, kinds = observe_match(match)
        rows = [(self.cue_weights or {}).get(cue, {}) for cue in cues]
        scores = np.array([sum(row.get(kind, 0) for row in rows) for kind in KINDS], float)[kinds]
        for name in sorted(self.weights):
            scores += self.weights[name] * FEATURES[name](match)
        return scores
