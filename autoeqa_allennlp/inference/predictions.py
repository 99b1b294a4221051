"""Turns a reader's output into answers that are cut from the user's passage."""

from bisect import bisect_right
from dataclasses import dataclass, replace

import numpy as np

from autoeqa_allennlp.common.arrays import Ints, Span
from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.formats.prediction import NO_ANSWER, Prediction, ScoredSpan
from autoeqa_allennlp.inference.answer_units import classify_span, fit_spans
from autoeqa_allennlp.inference.calibration import compute_sigmoid
from autoeqa_allennlp.inference.relevance import compute_no_answer_logit, weight_by_relevance
from autoeqa_allennlp.inference.review import Review
from autoeqa_allennlp.inference.scored_spans import ScoredSpans


@dataclass(frozen=True)
class ReaderOutput:
    """What a model computes for one question.

    # Parameters

    spans : `ScoredSpans`
        The distribution over answers, given that there is one.
    sentences : `Ints`
        The passage's character ranges. Shape: (sentences, 2)
    no_answer_logit : `float`
        The log-odds that the passage has no answer.
    threshold : `float`
        The model abstains if the probability of no answer is higher.
    """

    spans: ScoredSpans
    sentences: Ints
    no_answer_logit: float
    threshold: float = 0.5

    @property
    def no_answer_probability(self) -> float:
        return compute_sigmoid(self.no_answer_logit)


def build_prediction(
    example: Example, output: ReaderOutput, review: Review | None = None
) -> Prediction:
    """Returns the result that `example` asks for.

    # Parameters

    example : `Example`
        Supplies `top_k`, `allow_no_answer`, `answer_type` and the boundaries of several passages.
    output : `ReaderOutput`
        A model's output.
    review : `Review | None`
        Of a fine-tuned model.
    """
    review = review or Review()
    reviewed = review.find_answer(example)
    if reviewed and example.answer_type is None:
        return _build_reviewed_prediction(example, output, reviewed[0])
    if not output.spans.confidence or (reviewed == [] and example.allow_no_answer):
        return replace(NO_ANSWER, no_answer_probability=1.0 if example.allow_no_answer else None)
    spans, logit, threshold = output.spans, output.no_answer_logit, output.threshold
    if example.is_retrieved:
        spans = weight_by_relevance(spans, example)
        logit, threshold = compute_no_answer_logit(spans, example, logit), 0.5
    probability = compute_sigmoid(logit + review.no_answer_offset)
    factor = 1 - probability if example.is_retrieved else 1.0
    spans, answer_type = fit_spans(example, spans, output.sentences)
    prediction = rank_answers(example.passage, output.sentences, spans, example.top_k)
    calibrate = review.calibration
    answers = (replace(a, confidence=calibrate(factor * a.confidence)) for a in prediction.answers)
    prediction = replace(prediction, answers=tuple(answers), answer_type=answer_type)
    if example.allow_no_answer:
        prediction = NO_ANSWER if probability > threshold else prediction
        prediction = replace(prediction, no_answer_probability=probability)
    return localize_offsets(prediction, example)


def _build_reviewed_prediction(example: Example, output: ReaderOutput, span: Span) -> Prediction:
    spans = ScoredSpans.from_offsets(example.passage, [span], [1.0])
    prediction = replace(
        rank_answers(example.passage, output.sentences, spans),
        answer_type=classify_span(example.passage, span, output.sentences),
        no_answer_probability=0.0 if example.allow_no_answer else None,
    )
    return localize_offsets(prediction, example)


def rank_answers(passage: str, sentences: Ints, spans: ScoredSpans, top_k: int = 1) -> Prediction:
    """Returns the most probable answers. Each is shown as the most probable of its spans.

    # Parameters

    passage : `str`
        The text that the offsets index.
    sentences : `Ints`
        Its sentences' character ranges. Shape: (sentences, 2)
    spans : `ScoredSpans`
        A model's output.
    top_k : `int`
        The maximum number of answers.
    """
    confidences = spans.sum_by_answer()
    best = np.argsort(-confidences, kind="stable")[: min(top_k, np.count_nonzero(confidences))]
    if not len(best):
        return NO_ANSWER

    def cut_span(offsets: Ints, confidence: float) -> ScoredSpan:
        start, end = offsets.tolist()
        return ScoredSpan(passage[start:end], start, end, min(float(confidence), 1.0))

    order = np.lexsort((-spans.probabilities, spans.answer_indices))
    shown = order[np.searchsorted(spans.answer_indices[order], best)]
    sentence = spans.find_sentence_indices(sentences)[shown[0]]
    return Prediction(
        answers=tuple(map(cut_span, spans.offsets[shown], confidences[best], strict=True)),
        sentence=cut_span(sentences[sentence], spans.sum_by_sentence(sentences)[sentence]),
    )


def localize_offsets(prediction: Prediction, example: Example) -> Prediction:
    """If `example` has several passages, makes `prediction`'s offsets relative to their own."""
    sources = example.sources
    if not sources or prediction.sentence is None:
        return prediction

    def localize_span(span: ScoredSpan) -> ScoredSpan:
        index = bisect_right(sources, span.start, key=lambda source: source.start) - 1
        start, end = span.start - sources[index].start, span.end - sources[index].start
        return replace(
            span, start=start, end=end, passage_index=index, passage_id=sources[index].id
        )

    answers = tuple(map(localize_span, prediction.answers))
    return replace(prediction, answers=answers, sentence=localize_span(prediction.sentence))
