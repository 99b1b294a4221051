"""Limits the decoder's input to the tokens around the answer.

A decoder that reads the whole passage learns nothing from a random mark, so q gets no gradient.
With a short context, the choice of phrase decides what it can copy from the first step on.
"""

import torch
from torch import Tensor

from autoeqa_allennlp.data.batching import CandidateInput


def compute_context_ranges(candidates: CandidateInput, indices: Tensor, size: int) -> Tensor:
    """Returns the range of passage tokens around each phrase. Shape: (samples, batch, 2)

    The range is centred on the phrase, and shifted or cut to stay inside its sentence.

    # Parameters

    candidates : `CandidateInput`
        The phrases and their sentences.
    indices : `Tensor`
        The sampled candidates. Shape: (samples, batch)
    size : `int`
        How many tokens a range has besides its phrase, if the sentence is long enough.
    """
    rows = torch.arange(indices.size(1), device=indices.device)
    start, end = candidates.spans[rows, indices].unbind(dim=-1)
    sentences = candidates.sentence_spans[rows, candidates.sentence_indices[rows, indices]]
    first, last = sentences.unbind(dim=-1)
    length = end - start + size
    start = (start - size // 2).minimum(last - length).maximum(first)
    return torch.stack([start, (start + length).minimum(last)], dim=-1)
