"""Builds a fine-tuned model's `Review` from predictions before and after training."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.formats.prediction import Prediction
from autoeqa_allennlp.inference.calibration import compute_logits
from autoeqa_allennlp.inference.review import Review
from autoeqa_allennlp.metrics.squad import score_answer

_MIN_RIGHT_F1 = 0.5
_MIN_OFFSET_QUESTIONS = 10


def extend_review(
    review: Review, examples: Sequence[Example], predictions: Sequence[Prediction]
) -> Review:
    """Returns `review` with more answers, and recalibrated on them.

    # Parameters

    review : `Review`
        The initial model's.
    examples : `Sequence[Example]`
        The reviewed rows.
    predictions : `Sequence[Prediction]`
        For those, from before training. Later ones would be a memorised sample.
    """
    confidences, is_right = [], []
    extended = replace(review, answers=dict(review.answers))
    for example, prediction in zip(examples, predictions, strict=True):
        extended.add_answer(example)
        if prediction.answers and review.find_answer(example) is None:
            confidences.append(prediction.confidence)
            is_right.append(score_answer(prediction.text, example.references or ())[0] == 1)
    return replace(extended, calibration=review.calibration.refit(confidences, is_right))


def restore_abstention_rate(
    review: Review, before: Sequence[Prediction], after: Sequence[Prediction]
) -> Review:
    """Returns `review` with the offset under which the model abstains as often as before.

    Most training windows have no answer, so fine-tuning alone makes it abstain twice as often.

    # Parameters

    review : `Review`
        The one that both sets of predictions were made with.
    before, after : `Sequence[Prediction]`
        For the same unreviewed questions, with `allow_no_answer`.
    """
    if len(before) < _MIN_OFFSET_QUESTIONS:
        return review
    answered_fraction = np.mean([bool(prediction.answers) for prediction in before])
    old, new = (
        np.quantile(
            compute_logits(np.array([p.no_answer_probability for p in side])), answered_fraction
        )
        for side in (before, after)
    )
    return replace(review, no_answer_offset=review.no_answer_offset + float(old - new))


def count_right_answers(examples: Sequence[Example], predictions: Sequence[Prediction]) -> int:
    """Returns how many of `predictions` have an F1 of at least 0.5 on their `examples`."""
    pairs = zip(examples, predictions, strict=True)
    return sum(score_answer(p.text, e.references or ())[1] >= _MIN_RIGHT_F1 for e, p in pairs)
