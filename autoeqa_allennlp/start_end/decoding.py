"""Turns the start and end logits of a question's windows into a distribution over spans."""

from collections.abc import Iterator, Sequence

import numpy as np

from autoeqa_allennlp.common.arrays import Floats, Span
from autoeqa_allennlp.documents.sentences import split_sentences
from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.inference.predictions import ReaderOutput
from autoeqa_allennlp.inference.scored_spans import ScoredSpans
from autoeqa_allennlp.start_end.windows import Window

_MAX_ANSWER_TOKENS = 40
_SPANS_PER_WINDOW = 50


def decode_logits(
    example: Example, windows: Sequence[Window], logits: Sequence[Floats]
) -> ReaderOutput:
    """Returns the best spans, which share one softmax over all windows.

    # Parameters

    example : `Example`
        The question and its passage.
    windows : `Sequence[Window]`
        Its windows. A blank passage has none.
    logits : `Sequence[Floats]`
        For each window, the start and the end logits. Shape: (2, at least its tokens)
    """
    scores: dict[Span, float] = {}
    for window, window_logits in zip(windows, logits, strict=True):
        for span, score in _find_best_spans(window, window_logits):
            scores[span] = max(score, scores.get(span, -np.inf))
    # SQuAD 2.0's convention: the first token stands for no answer in its window.
    null_score = min((float(item[:, 0].sum()) for item in logits), default=0.0)
    offsets = sorted(scores)
    values = np.array([scores[span] for span in offsets])
    probabilities = np.exp(values - np.logaddexp.reduce(values)).tolist()
    return ReaderOutput(
        ScoredSpans.from_offsets(example.passage, offsets, probabilities),
        split_sentences(example.passage),
        no_answer_logit=null_score - float(values.max(initial=-np.inf)),
    )


def _find_best_spans(window: Window, logits: Floats) -> Iterator[tuple[Span, float]]:
    starts, ends = logits[:, window.token_indices]
    ends = np.pad(ends, (0, _MAX_ANSWER_TOKENS - 1), constant_values=-np.inf)
    # Shape: (first token, length)
    scores = starts[:, None] + np.lib.stride_tricks.sliding_window_view(ends, _MAX_ANSWER_TOKENS)
    count = min(_SPANS_PER_WINDOW, np.isfinite(scores).sum())
    first, length = np.divmod(np.argpartition(-scores, count - 1, None)[:count], _MAX_ANSWER_TOKENS)
    offsets = (
        window.word_offsets[first, 0].tolist(),
        window.word_offsets[first + length, 1].tolist(),
    )
    return zip(zip(*offsets, strict=True), scores[first, length].tolist(), strict=True)
