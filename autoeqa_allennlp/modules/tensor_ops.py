"""Masked and span-wise tensor operations that several formulas share."""

import torch
from torch import Tensor, nn

MASKED_LOG_PROBABILITY = -1e4
"""The log-probability of padding. It is finite, so that 0 * log 0 is 0 and never NaN."""


def compute_masked_log_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    """Normalises `scores` along the last dimension, over the entries where `mask` is true."""
    log_probabilities = scores.masked_fill(~mask, -torch.inf).log_softmax(dim=-1)
    return log_probabilities.masked_fill(~mask, MASKED_LOG_PROBABILITY)


def compute_span_sums(values: Tensor, spans: Tensor) -> Tensor:
    """Returns the sum of `values` over each span. Shape: (batch, spans)

    # Parameters

    values : `Tensor`
        Shape: (batch, tokens)
    spans : `Tensor`
        Half-open token ranges. Shape: (batch, spans, 2)
    """
    prefix_sums = nn.functional.pad(values.double().cumsum(dim=1), (1, 0))
    start, end = spans.unbind(dim=-1)
    return (prefix_sums.gather(1, end) - prefix_sums.gather(1, start)).float()


def compute_span_means(values: Tensor, spans: Tensor) -> Tensor:
    """Returns the mean of `values` over each of `spans`, shaped as for `compute_span_sums`."""
    return compute_span_sums(values, spans) / spans.diff().squeeze(-1).clamp(min=1)
