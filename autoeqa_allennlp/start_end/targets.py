"""Turns a label's character spans into start and end targets for each window."""

from collections.abc import Sequence

import numpy as np

from autoeqa_allennlp.common.arrays import Floats
from autoeqa_allennlp.inference.scored_spans import ScoredSpans
from autoeqa_allennlp.start_end.windows import Window

_MAX_WINDOW_COUNT = 5


def build_targets(windows: Sequence[Window], label: ScoredSpans) -> list[tuple[Window, Floats]]:
    """Returns the windows to train on, each with its targets of the shape (2, tokens).

    Of a long passage it takes the window with the most of the label, and those nearest to it.

    # Parameters

    windows : `Sequence[Window]`
        All windows of one question.
    label : `ScoredSpans`
        The probability that is not on a span inside a window goes to its first token.
    """
    targets = [_build_window_targets(window, label) for window in windows]
    best = np.argmin([item[0, 0] for item in targets])
    indices = sorted(range(len(windows)), key=lambda index: abs(index - best))
    return [(windows[index], targets[index]) for index in sorted(indices[:_MAX_WINDOW_COUNT])]


def _build_window_targets(window: Window, label: ScoredSpans) -> Floats:
    (word_starts, word_ends), (starts, ends) = window.word_offsets.T, label.offsets.T
    is_inside = (starts >= word_starts[0]) & (ends <= word_ends[-1])
    first = np.searchsorted(word_ends, starts[is_inside], side="right")
    last = np.searchsorted(word_starts, ends[is_inside]) - 1
    probabilities = label.probabilities[is_inside] / max(label.probabilities.sum(), 1)
    targets = np.zeros((2, len(window)), np.float32)
    for row, indices in zip(targets, (first, last), strict=True):
        np.add.at(row, window.token_indices[indices], probabilities)
    targets[:, 0] = max(1 - probabilities.sum(), 0)
    return targets
