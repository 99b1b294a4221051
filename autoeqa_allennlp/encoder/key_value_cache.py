"""The keys and values of beam search, so that a step encodes only each beam's newest token.

The beams of a passage share one row of keys and values: its prefix, then the tokens that any of
them has generated. Each beam masks its own part of the row, so reordering beams moves no vectors.
"""

from dataclasses import dataclass, field

import torch
from torch import Tensor

from autoeqa_allennlp.encoder.attention import Projections, compute_padded_attention, gather_rows


class KeyValueCache:
    """Starts with the keys and values of each `[CLS] passage` prefix.

    # Parameters

    layers : `list[Projections]`
        Each layer's projections of the packed row.
    passage_indices : `Tensor`
        The passages' tokens in that row; -1 is padding. Shape: (passages, passage tokens)
    """

    def __init__(self, layers: list[Projections], passage_indices: Tensor) -> None:
        self.layers = layers
        prefix = torch.cat([passage_indices[:, :1] - 1, passage_indices], dim=1)
        # Shape: (passages, cached tokens). A beam's attention mask before its first token.
        self.prefix_mask = prefix >= 0
        self.positions = torch.arange(prefix.size(1), device=prefix.device).expand_as(prefix)
        # Shape, for each layer: (passages, heads, cached tokens, head size)
        self.keys = [gather_rows(layer.key, prefix).transpose(1, 2) for layer in layers]
        self.values = [gather_rows(layer.value, prefix).transpose(1, 2) for layer in layers]

    def start_step(self, previous_mask: Tensor) -> DecodingStep:
        """Returns the attention context of one more token for each beam.

        # Parameters

        previous_mask : `Tensor`
            Each beam's attention mask in the last step. Shape: (passages * beams, cached tokens)
        """
        mask = previous_mask.unflatten(0, (len(self.prefix_mask), -1))
        diagonal = torch.eye(mask.size(1), dtype=torch.bool, device=mask.device)
        # A new token follows all the tokens that it attends to. Shape: (passages, beams)
        positions = mask.sum(dim=2)
        self.positions = torch.cat([self.positions, positions], dim=1)
        mask = torch.cat([mask, diagonal.expand(len(mask), -1, -1)], dim=2)
        return DecodingStep(self, mask, positions)


@dataclass
class DecodingStep:
    """The `AttentionContext` of one step. Running it appends the new tokens to `cache`."""

    cache: KeyValueCache
    # Shape: (passages, beams, cached tokens)
    attention_mask: Tensor
    # Shape: (passages, beams)
    positions: Tensor
    layers: list[Projections] = field(default_factory=list)
    """The new tokens' queries with the prefixes' keys, for copy attention."""

    def compute_attention(self, layer: Projections, dropout: float, window: int | None) -> Tensor:
        index, keys, values = len(self.layers), self.cache.keys, self.cache.values
        self.layers.append(self.cache.layers[index]._replace(query=layer.query))
        shape = self.attention_mask.shape[:2]
        query, key, value = (x.unflatten(0, shape).transpose(1, 2) for x in layer)
        keys[index] = torch.cat([keys[index], key], dim=2)
        values[index] = torch.cat([values[index], value], dim=2)
        mask = self.attention_mask
        if window is not None:
            mask = mask & (self.positions[..., None] - self.cache.positions[:, None] < window)
        return compute_padded_attention(query, keys[index], values[index], mask[:, None], dropout)
