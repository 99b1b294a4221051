"""The lexical prior: what classic QA systems knew of English."""

import json
from dataclasses import dataclass, field

import numpy as np

from autoeqa_allennlp.candidates.matching import Match
from autoeqa_allennlp.common.arrays import Floats
from autoeqa_allennlp.common.resources import get_resource_path
from autoeqa_allennlp.english.features import FEATURES
from autoeqa_allennlp.english.matching import EnglishMatch
from autoeqa_allennlp.errors import AutoEQAError


def load_default_weights() -> dict[str, float]:
    """Returns the shipped weights of `LexicalPrior`."""
    return json.loads(get_resource_path("training_config/prior_weights.json").read_bytes())


@dataclass(frozen=True)
class LexicalPrior:
    """A log-linear model over `features.FEATURES`.

    # Parameters

    weights : `dict[str, float]`
        The weight of each feature key. A feature without a weight is not computed.
    """

    weights: dict[str, float] = field(default_factory=load_default_weights)

    def __post_init__(self) -> None:
        if unknown := sorted(self.weights.keys() - FEATURES.keys()):
            raise AutoEQAError(f"The prior has no feature {unknown}. It has {sorted(FEATURES)}.")

    def __call__(self, match: Match) -> Floats:
        if not isinstance(match, EnglishMatch):
            raise AutoEQAError("The `lexical` prior is for English. Use `multilingual`.")
        scores = np.zeros(len(match.phrases))
        for name in sorted(self.weights):
            scores += self.weights[name] * FEATURES[name](match)
        return scores
