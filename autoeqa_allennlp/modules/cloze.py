"""The masked LM's own guess: how well a phrase fills the mask tokens of the template."""

from dataclasses import dataclass

import torch
from allennlp.common import FromParams
from torch import Tensor

from autoeqa_allennlp.data.batching import EncoderInput
from autoeqa_allennlp.encoder.attention import gather_rows
from autoeqa_allennlp.encoder.masked_lm import MaskedLanguageModel
from autoeqa_allennlp.modules.tensor_ops import compute_span_sums

PROBABILITY_FLOOR = 1e-6
"""Smaller probabilities of the masked LM are uninformative."""


@dataclass(frozen=True)
class Cloze(FromParams):
    """A score for each phrase, with no trainable parameters.

    # Parameters

    anywhere : `float`
        The weight of log p(a mask is one of the phrase's tokens), averaged over the masks.
    at_end : `float`
        The weight of log p(the last mask is the phrase's last token).
    at_start : `float`
        The weight of log p(the first mask is the phrase's first token).
    words_only : `bool`
        Whether to ignore tokens without a letter or digit, which XLM-R predicts for most masks.
    merge_variants : `bool`
        Whether tokens that differ only in case or a leading space count as one. After a line
        break, a model predicts "River" where the passage has " river".
    """

    anywhere: float
    at_end: float
    at_start: float = 0.0
    words_only: bool = False
    merge_variants: bool = False

    def __call__(
        self,
        bert: MaskedLanguageModel,
        hidden_states: Tensor,
        inputs: EncoderInput,
        spans: Tensor,
        variant_ids: Tensor | None,
        is_word: Tensor | None,
    ) -> Tensor:
        """Returns the scores. Shape: (batch, candidates)

        # Parameters

        bert : `MaskedLanguageModel`
            Supplies the masked-LM head.
        hidden_states : `Tensor`
            Its output for `inputs`. Shape: (tokens, hidden size)
        inputs : `EncoderInput`
            The input that was encoded.
        spans : `Tensor`
            The candidates' ranges of passage tokens. Shape: (batch, candidates, 2)
        variant_ids : `Tensor | None`
            With `merge_variants`, the result of `bert.group_token_variants`.
        is_word : `Tensor | None`
            With `words_only`, the result of `bert.flag_word_tokens`.
        """
        # Shape: (windows, vocabulary, masks)
        mask_states = gather_rows(hidden_states, inputs.mask_indices)
        predictions = bert.predict_tokens(mask_states).exp().transpose(1, 2)
        windows = gather_rows(inputs.window_indices, inputs.passage_indices)
        token_ids = gather_rows(inputs.token_ids, inputs.passage_indices)
        if variant_ids is not None:
            predictions = torch.zeros_like(predictions).index_add(1, variant_ids, predictions)
            token_ids = variant_ids[token_ids]
        # Shape: (masks, batch, passage tokens)
        probabilities = predictions[windows, token_ids].permute(2, 0, 1)
        if is_word is not None:
            probabilities = probabilities * is_word[token_ids]
        at_start = probabilities[0].gather(1, spans[..., 0])
        anywhere = torch.stack([compute_span_sums(row, spans) for row in probabilities])
        at_end = probabilities[-1].gather(1, (spans[..., 1] - 1).clamp(min=0))
        return (
            self.anywhere * (anywhere + PROBABILITY_FLOOR).log().mean(dim=0)
            + self.at_start * (at_start + PROBABILITY_FLOOR).log()
            + self.at_end * (at_end + PROBABILITY_FLOOR).log()
        )
