"""p(a | Q, c): the probability that each phrase is the answer, without the encoder."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from autoeqa_allennlp.candidates.matching import Match
from autoeqa_allennlp.common.arrays import Floats


class Prior(Protocol):
    """Scores candidate phrases. Its results are cached by its `compute_fingerprint`."""

    def __call__(self, match: Match) -> Floats:
        """Returns each phrase's log-probability, up to a constant.

        # Parameters

        match : `Match`
            The question and the passage.
        """


@dataclass(frozen=True)
class UniformPrior:
    """Gives all phrases the same probability."""

    def __call__(self, match: Match) -> Floats:
        return np.zeros(len(match.phrases))
