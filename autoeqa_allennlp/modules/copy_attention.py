"""Lets the decoder copy tokens from the passage, through BERT's own attention heads."""

import torch
from allennlp.common import Registrable
from torch import Tensor, nn

from autoeqa_allennlp.encoder.attention import Projections, gather_rows


class CopyAttention(nn.Module, Registrable):
    """A distribution over passage tokens, and a gate between copying and generating."""

    default_implementation = "layers_and_heads"

    def forward(
        self,
        hidden_states: Tensor,
        layers: list[Projections],
        query_indices: Tensor,
        passage_indices: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """Returns the distribution (batch, steps, passage tokens) and gate logits (batch, steps).

        # Parameters

        hidden_states : `Tensor`
            The decoder's output at each step. Shape: (batch, steps, hidden size)
        layers : `list[Projections]`
            Each layer's projections of the packed row.
        query_indices : `Tensor`
            The steps among the layers' queries. Shape: (batch, steps)
        passage_indices : `Tensor`
            The passage among the layers' keys; -1 is padding. Shape: (batch, passage tokens)
        """
        raise NotImplementedError


@CopyAttention.register("layers_and_heads")
class HeadMixture(CopyAttention):
    """A learned softmax over all layers and heads mixes their attention on the passage.

    # Parameters

    hidden_size, total_head_count : `int`
        The encoder's width, and its layers times its heads. The model supplies both.
    """

    def __init__(self, hidden_size: int, total_head_count: int) -> None:
        super().__init__()
        self.mixer = nn.Linear(hidden_size, total_head_count)
        self.gate = nn.Linear(hidden_size, 1)
        for parameter in self.parameters():
            nn.init.zeros_(parameter)

    def forward(
        self,
        hidden_states: Tensor,
        layers: list[Projections],
        query_indices: Tensor,
        passage_indices: Tensor,
    ) -> tuple[Tensor, Tensor]:
        # Shape: (batch, steps or passage tokens, layers * heads, head size)
        queries = torch.cat([gather_rows(x.query, query_indices) for x in layers], dim=2)
        keys = torch.cat([gather_rows(x.key, passage_indices) for x in layers], dim=2)
        scores = torch.einsum("bshd,bphd->bhsp", queries * queries.size(-1) ** -0.5, keys)
        # Attention before dropout, normalised over the passage alone.
        scores = scores.masked_fill(passage_indices[:, None, None] < 0, -torch.inf)
        attention = scores.softmax(dim=-1, dtype=torch.float32)
        # Shape: (batch, layers * heads, steps, 1)
        weights = self.mixer(hidden_states).softmax(dim=-1).transpose(1, 2)[..., None]
        return (weights * attention).sum(dim=1), self.gate(hidden_states).squeeze(-1)


def mix_copy_probabilities(log_vocabulary: Tensor, copied: Tensor, gate_logits: Tensor) -> Tensor:
    """Returns log((1 - g) * p_vocabulary + g * p_copy).

    # Parameters

    log_vocabulary : `Tensor`
        log p_vocabulary.
    copied : `Tensor`
        p_copy, of the same shape.
    gate_logits : `Tensor`
        The logit of g, broadcastable to that shape.
    """
    log_sigmoid = nn.functional.logsigmoid
    return torch.logaddexp(
        log_sigmoid(-gate_logits) + log_vocabulary,
        log_sigmoid(gate_logits) + copied.clamp(min=1e-30).log(),
    )
