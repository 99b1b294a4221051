"""Marks the answer for the decoder, by interpolating between BERT's two segment embeddings."""

import torch
from torch import Tensor

from autoeqa_allennlp.data.batching import DecoderInput


def compute_soft_segments(weights: Tensor, spans: Tensor, inputs: DecoderInput) -> Tensor:
    """Returns each token's weight of segment 1. Shape: (tokens,)

    A passage token has the total weight of the spans that contain it, and a question token has 1.

    # Parameters

    weights : `Tensor`
        A distribution over the spans, soft or one-hot. Shape: (batch, spans)
    spans : `Tensor`
        Ranges of passage tokens. Shape: (batch, spans, 2)
    inputs : `DecoderInput`
        The packed row that the result is for.
    """
    start, end = spans.unbind(dim=-1)
    differences = weights.new_zeros(len(weights), inputs.passage_indices.size(1) + 1)
    differences = differences.scatter_add(1, start, weights).scatter_add(1, end, -weights)
    passage_segments = differences.cumsum(dim=1)[:, :-1]

    indices = torch.cat([inputs.passage_indices, inputs.step_indices], dim=1).flatten()
    segments = torch.cat([passage_segments, torch.ones_like(inputs.step_indices)], dim=1).flatten()
    return segments.new_zeros(len(inputs.token_ids)).index_add(
        0, indices.clamp(min=0), segments * (indices >= 0)
    )
