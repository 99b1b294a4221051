"""Platt scaling of confidences, fitted on reviewed answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from autoeqa_allennlp.common.arrays import Floats

MIN_CLASS_COUNT = 5
"""A review needs this many right and this many wrong answers. Errors alone are a biased sample."""
_PRIOR_STRENGTH = 2.0
_EPSILON = 1e-4


@dataclass(frozen=True)
class Calibration:
    """logit(calibrated) = `slope` * logit(confidence) + `intercept`. The default is the identity.

    # Parameters

    slope, intercept : `float`
        The slope is positive, so the order of answers does not change.
    """

    slope: float = 1.0
    intercept: float = 0.0

    def refit(self, confidences: Sequence[float], is_right: Sequence[bool]) -> Calibration:
        """Returns this calibration followed by one that is regularised towards the identity.

        # Parameters

        confidences : `Sequence[float]`
            Of answers that were given with this calibration.
        is_right : `Sequence[bool]`
            The reviewer's judgement of each. See `MIN_CLASS_COUNT`.
        """
        from scipy.optimize import minimize

        if min(sum(is_right), len(is_right) - sum(is_right)) < MIN_CLASS_COUNT:
            return self
        logits, signs = compute_logits(np.array(confidences)), np.where(is_right, 1, -1)

        def compute_loss(weights: Floats) -> float:
            log_loss = np.logaddexp(0, -signs * (weights[0] * logits + weights[1])).sum()
            return log_loss + _PRIOR_STRENGTH / 2 * ((weights - [1, 0]) ** 2).sum()

        slope, intercept = minimize(compute_loss, [1, 0], bounds=[(0.1, None), (None, None)]).x
        return Calibration(float(slope * self.slope), float(slope * self.intercept + intercept))

    def __call__(self, confidence: float) -> float:
        if self == Calibration():
            return confidence
        return compute_sigmoid(self.slope * compute_logits(confidence) + self.intercept)


def compute_sigmoid(logit: float) -> float:
    """Returns the probability of `logit`, without overflow."""
    return float(np.exp(-np.logaddexp(0, -logit)))


def compute_logits[Value: (float, Floats)](probabilities: Value) -> Value:
    """Returns the log-odds of `probabilities`, which are clipped to keep them finite."""
    clipped = np.clip(probabilities, _EPSILON, 1 - _EPSILON)
    return np.log(clipped / (1 - clipped))
