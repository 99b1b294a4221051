"""Learns which question words go with which kinds of phrase, from a teacher's guesses alone.

One guess of a masked LM is weak evidence. Pooled over all questions that start with "wann", the
guesses favour dates. Expectation-maximisation then lets that preference correct the single guesses.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from autoeqa_allennlp.common.arrays import Floats
from autoeqa_allennlp.multilingual.question_types import KINDS, CueWeights

PRIOR_EXPONENT = 0.5
"""The power of the prior in a teacher's distribution."""
_MIN_CUE_COUNT = 4
_ITERATION_COUNT = 3
_L2_PENALTY = 1.0
_SHRINKAGE = 0.8


def learn_cue_weights(cues: Sequence[list[str]], priors: Floats, posteriors: Floats) -> CueWeights:
    """Returns the weights, in the prior's units, of the cues that several questions have.

    # Parameters

    cues : `Sequence[list[str]]`
        Of each question.
    priors : `Floats`
        The prior to the power `PRIOR_EXPONENT`, summed by kind. Shape: (questions, kinds)
    posteriors : `Floats`
        The teacher's distribution, summed likewise.
    """
    from scipy.optimize import minimize
    from scipy.special import log_softmax, softmax

    counts = Counter(cue for question in cues for cue in question)
    names = sorted(cue for cue, count in counts.items() if count >= _MIN_CUE_COUNT)
    if not names:
        return {}
    # Shape: (questions, cues)
    has_cue = np.array([[name in question for name in names] for question in cues], float)
    log_priors, log_posteriors = np.log(priors + 1e-9), np.log(posteriors + 1e-9)

    def compute_loss(values: Floats, targets: Floats) -> tuple[float, Floats]:
        log_p = log_softmax(log_priors + has_cue @ values.reshape(weights.shape), axis=1)
        gradient = (has_cue.T @ (np.exp(log_p) - targets)).ravel() + _L2_PENALTY * values
        return _L2_PENALTY / 2 * (values @ values) - (targets * log_p).sum(), gradient

    weights = np.zeros((len(names), len(KINDS)))
    for _ in range(_ITERATION_COUNT):
        targets = softmax(log_posteriors + has_cue @ weights, axis=1)
        result = minimize(compute_loss, weights.ravel(), (targets,), "L-BFGS-B", jac=True)
        weights = result.x.reshape(weights.shape)
    rows = (weights * _SHRINKAGE / PRIOR_EXPONENT).round(2).tolist()
    return {name: dict(zip(KINDS, row, strict=True)) for name, row in zip(names, rows, strict=True)}
