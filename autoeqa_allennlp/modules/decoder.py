"""p(Q | a, c): BERT generates the question, token by token, from the marked passage."""

from typing import NamedTuple

import torch
from allennlp.common import Lazy, Registrable
from torch import Tensor, nn

from autoeqa_allennlp.data.batching import DecoderInput
from autoeqa_allennlp.encoder.attention import gather_rows
from autoeqa_allennlp.encoder.key_value_cache import DecodingStep
from autoeqa_allennlp.encoder.masked_lm import MaskedLanguageModel
from autoeqa_allennlp.modules.copy_attention import CopyAttention, mix_copy_probabilities


class DecoderOutput(NamedTuple):
    """Both have the shape (batch, steps), and are 0 for padding."""

    log_probabilities: Tensor
    """Of each target token."""
    copy_gate: Tensor
    """The probability of copying."""


class QuestionDecoder(nn.Module, Registrable):
    """Scores and generates questions with the encoder's weights."""

    default_implementation = "copy_bert"

    def forward(
        self, bert: MaskedLanguageModel, inputs: DecoderInput, segments: Tensor
    ) -> DecoderOutput:
        """Scores the target questions under teacher forcing.

        # Parameters

        bert : `MaskedLanguageModel`
            The shared network.
        inputs : `DecoderInput`
            The passages and questions.
        segments : `Tensor`
            From `compute_soft_segments`. Shape: (tokens,)
        """
        raise NotImplementedError

    def predict_next_token(
        self, bert: MaskedLanguageModel, inputs: DecoderInput, last_ids: Tensor, step: DecodingStep
    ) -> Tensor:
        """Returns log-probabilities of shape (passages * beams, vocabulary).

        # Parameters

        bert, inputs
            As for `forward`.
        last_ids : `Tensor`
            Each beam's newest token. Shape: (passages * beams,)
        step : `DecodingStep`
            The cached keys and values that the beams attend to.
        """
        raise NotImplementedError


@QuestionDecoder.register("copy_bert")
class CopyBert(QuestionDecoder):
    """The pretrained masked-LM head predicts each next token.

    # Parameters

    hidden_size, total_head_count : `int`
        The encoder's width, and its layers times its heads. The model supplies both.
    copy_attention : `Lazy[CopyAttention] | None`
        If given, a gate mixes the head's distribution with copying from the passage.
    """

    def __init__(
        self,
        hidden_size: int,
        total_head_count: int,
        copy_attention: Lazy[CopyAttention] | None = None,
    ) -> None:
        super().__init__()
        self.copy_attention = copy_attention and copy_attention.construct(
            hidden_size=hidden_size, total_head_count=total_head_count
        )

    def forward(
        self, bert: MaskedLanguageModel, inputs: DecoderInput, segments: Tensor
    ) -> DecoderOutput:
        embeddings = bert.embed_tokens(inputs.token_ids, segments)
        states, layers = bert.decode(embeddings, inputs.lengths, inputs.prefix_lengths)
        states, targets = gather_rows(states, inputs.step_indices), inputs.target_ids[..., None]
        log_p = bert.predict_tokens(states).gather(-1, targets).squeeze(-1)
        copy_gate, is_step = torch.zeros_like(log_p), inputs.step_indices >= 0
        if self.copy_attention is not None:
            passage = inputs.passage_indices
            attention, gate = self.copy_attention(states, layers, inputs.step_indices, passage)
            is_target = gather_rows(inputs.token_ids, passage)[:, None, :] == targets
            log_p = mix_copy_probabilities(log_p, (attention * is_target).sum(dim=-1), gate)
            copy_gate = gate.detach().sigmoid()
        return DecoderOutput(log_p * is_step, copy_gate * is_step)

    def predict_next_token(
        self, bert: MaskedLanguageModel, inputs: DecoderInput, last_ids: Tensor, step: DecodingStep
    ) -> Tensor:
        passage = inputs.passage_indices
        embeddings = bert.embed_tokens(last_ids, torch.ones_like(last_ids))
        states = bert(embeddings, step.positions.flatten(), step)
        # Shape: (passages, beams)
        beam_indices = torch.arange(len(last_ids), device=last_ids.device).view(len(passage), -1)
        states = gather_rows(states, beam_indices)
        log_p = bert.predict_tokens(states)
        if self.copy_attention is not None:
            attention, gate = self.copy_attention(states, step.layers, beam_indices, passage)
            token_ids = gather_rows(inputs.token_ids, passage).long()[:, None].expand_as(attention)
            copied = torch.zeros_like(log_p).scatter_add(2, token_ids, attention)
            log_p = mix_copy_probabilities(log_p, copied, gate[..., None])
        return log_p.flatten(0, 1)
