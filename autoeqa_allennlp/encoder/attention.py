"""Self-attention over packed sequences, registered as an attention backend of transformers.

The model sees one long row of tokens, so its linear layers do no work on padding. Only attention
needs the sequence boundaries.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers import AttentionInterface

ATTENTION_IMPLEMENTATION = "autoeqa_packed"
_WIDTH_MULTIPLE = 8


class Projections(NamedTuple):
    """One layer's queries, keys and values, each of shape (tokens, heads, head size)."""

    query: Tensor
    key: Tensor
    value: Tensor


class AttentionContext(Protocol):
    """Defines which tokens of the packed row attend to which. Each layer calls it once."""

    def compute_attention(self, layer: Projections, dropout: float, window: int | None) -> Tensor:
        """Returns the attention output, of shape (tokens, heads, head size).

        # Parameters

        layer : `Projections`
            The calling layer's projections.
        dropout : `float`
            The dropout probability of the attention weights.
        window : `int | None`
            In a layer with local attention, the distance from which on tokens are masked.
        """


class _Bucket(NamedTuple):
    """Sequences that are padded to the same width."""

    # Shape: (sequences, width). Indices into the packed row.
    token_indices: Tensor
    # Shape: (sequences, 1, width or 1, width)
    attention_mask: Tensor


@dataclass
class PackedAttention:
    """The `AttentionContext` of whole sequences."""

    buckets: list[_Bucket]
    # Shape: (tokens,). Each token's index in the concatenation of the padded buckets.
    output_indices: Tensor
    recorded_layers: list[Projections] | None = None
    """If it is a list, each layer appends its projections."""

    @classmethod
    def from_lengths(
        cls,
        lengths: Sequence[int],
        prefix_lengths: Sequence[int] | None,
        row_length: int,
        bucket_by_width: bool,
        device: torch.device,
    ) -> PackedAttention:
        """Builds the indices and masks of one packed row.

        # Parameters

        lengths : `Sequence[int]`
            The token count of each sequence.
        prefix_lengths : `Sequence[int] | None`
            The bidirectional prefix of each sequence. `None` makes all tokens bidirectional.
        row_length : `int`
            The token count of the row, with its trailing padding.
        bucket_by_width : `bool`
            Whether a sequence's padding depends on its own length only, and not on its batch.
        device : `torch.device`
            The device of the result.
        """
        sizes = np.array(lengths)
        offsets = sizes.cumsum() - sizes
        widths = -(-sizes // _WIDTH_MULTIPLE) * _WIDTH_MULTIPLE
        if not bucket_by_width:
            widths[:] = widths.max()
        buckets, output_indices, padded_count = [], np.zeros(row_length, np.int64), 0
        for width in np.unique(widths).tolist():
            (members,) = np.nonzero(widths == width)
            is_token = np.arange(width) < sizes[members, None]
            token_indices = offsets[members, None] + np.arange(width) * is_token
            output_indices[token_indices[is_token]] = padded_count + np.flatnonzero(is_token)
            padded_count += is_token.size
            mask = copy_to_device(is_token, device)[:, None, None, :]
            if prefix_lengths is not None:
                prefixes = copy_to_device(np.array(prefix_lengths)[members], device)
                mask = mask & _build_semi_diagonal_mask(prefixes, width)[:, None]
            buckets.append(_Bucket(copy_to_device(token_indices, device), mask))
        return cls(buckets, copy_to_device(output_indices, device))

    def compute_attention(self, layer: Projections, dropout: float, window: int | None) -> Tensor:
        if self.recorded_layers is not None:
            self.recorded_layers.append(layer)
        outputs = []
        for token_indices, mask in self.buckets:
            # Shape: (sequences, heads, width, head size)
            query, key, value = (_select_rows(x, token_indices).transpose(1, 2) for x in layer)
            if window is not None and mask.size(-1) > window:
                mask = mask & _build_local_mask(mask, window)
            outputs.append(compute_padded_attention(query, key, value, mask, dropout))
        padded = outputs[0] if len(outputs) == 1 else torch.cat(outputs)
        return padded.index_select(0, self.output_indices)


def gather_rows(rows: Tensor, indices: Tensor) -> Tensor:
    """Returns `rows[indices]`, with a faster backward pass.

    # Parameters

    rows : `Tensor`
        Shape: (rows, ...)
    indices : `Tensor`
        Of any shape. Padding (-1) selects the first row.
    """
    return _select_rows(rows, indices.clamp(min=0))


def copy_to_device(array: np.ndarray, device: torch.device) -> Tensor:
    """Returns `array` as a tensor on `device`, without synchronising with the device."""
    return torch.from_numpy(array).to(device, non_blocking=True)


def compute_padded_attention(
    query: Tensor, key: Tensor, value: Tensor, attention_mask: Tensor, dropout: float
) -> Tensor:
    """Returns scaled dot-product attention, of shape (sequences * width, heads, head size).

    # Parameters

    query, key, value : `Tensor`
        Shape: (sequences, heads, width, head size)
    attention_mask : `Tensor`
        True where a query may attend to a key. Shape: (sequences, 1, queries or 1, keys)
    dropout : `float`
        The dropout probability of the attention weights.
    """
    if query.is_cuda or not query.requires_grad:
        output = functional.scaled_dot_product_attention(query, key, value, attention_mask, dropout)
    else:  # the fused kernel's backward pass is slow on a CPU
        bias = torch.zeros_like(attention_mask, dtype=query.dtype)
        bias.masked_fill_(~attention_mask, -torch.inf)
        scores = (query * query.size(-1) ** -0.5) @ key.transpose(2, 3) + bias
        output = functional.dropout(scores.softmax(dim=-1), dropout) @ value
    return output.transpose(1, 2).flatten(0, 1)


def _select_rows(rows: Tensor, indices: Tensor) -> Tensor:
    return rows.index_select(0, indices.flatten()).unflatten(0, indices.shape)


def _build_semi_diagonal_mask(prefix_lengths: Tensor, width: int) -> Tensor:
    """Every token attends to the prefix, and causally to the rest. Shape: (batch, query, key)"""
    index = torch.arange(width, device=prefix_lengths.device)
    return (index < prefix_lengths[:, None, None]) | (index <= index[:, None])


def _build_local_mask(mask: Tensor, window: int) -> Tensor:
    """Padding also attends to the first token, or its softmax would be over nothing."""
    index = torch.arange(mask.size(-1), device=mask.device)
    is_padding = ~mask[:, :, -1, :, None]
    return ((index - index[:, None]).abs() < window) | (is_padding & (index == 0))


def _dispatch_to_context(
    module: torch.nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    attention_context: AttentionContext,
    dropout: float = 0.0,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    layer = Projections(*(x.squeeze(0).transpose(0, 1) for x in (query, key, value)))
    return attention_context.compute_attention(layer, dropout, sliding_window).unsqueeze(0), None


AttentionInterface.register(ATTENTION_IMPLEMENTATION, _dispatch_to_context)
