"""Generates questions by beam search. The passage is encoded once, and cached."""

from typing import NamedTuple

import torch
from allennlp.nn.beam_search import BeamSearch
from torch import Tensor

from autoeqa_allennlp.data.batching import DecoderInput
from autoeqa_allennlp.data.template import Template
from autoeqa_allennlp.encoder.key_value_cache import KeyValueCache
from autoeqa_allennlp.encoder.masked_lm import MaskedLanguageModel
from autoeqa_allennlp.modules.decoder import QuestionDecoder
from autoeqa_allennlp.modules.tensor_ops import MASKED_LOG_PROBABILITY

MAX_GENERATED_TOKENS = 32
_BeamState = dict[str, Tensor]


class Hypothesis(NamedTuple):
    """One generated question."""

    token_ids: list[int]
    log_probability: float


@torch.no_grad()
def generate_questions(
    bert: MaskedLanguageModel,
    decoder: QuestionDecoder,
    template: Template,
    inputs: DecoderInput,
    segments: Tensor,
    beam_size: int,
) -> list[list[Hypothesis]]:
    """Returns `beam_size` questions for each passage, the most probable first.

    # Parameters

    bert, inputs, segments
        As for `QuestionDecoder.forward`. The questions in `inputs` are ignored.
    decoder : `QuestionDecoder`
        Predicts each next token.
    template : `Template`
        Supplies the ids of the start and end tokens.
    beam_size : `int`
        The number of beams.
    """
    embeddings = bert.embed_tokens(inputs.token_ids, segments)
    _, layers = bert.decode(embeddings, inputs.lengths, inputs.prefix_lengths)
    cache = KeyValueCache(layers, inputs.passage_indices)

    def take_step(last_ids: Tensor, state: _BeamState) -> tuple[Tensor, _BeamState]:
        step = cache.start_step(state["attention_mask"])
        generated = torch.cat([state["generated"], last_ids[:, None]], dim=1)
        log_p = decoder.predict_next_token(bert, inputs, last_ids, step)
        state = {"attention_mask": step.attention_mask.flatten(0, 1), "generated": generated}
        return block_repeated_trigrams(log_p, generated), state

    start_ids = inputs.passage_indices.new_full((len(inputs.lengths),), template.mask_id)
    state = {"attention_mask": cache.prefix_mask, "generated": start_ids[:, None][:, :0]}
    search = BeamSearch(template.sep_id, MAX_GENERATED_TOKENS, beam_size, min_steps=1)
    sequences, scores = (result.tolist() for result in search.search(start_ids, state, take_step))
    return [
        [
            Hypothesis([token_id for token_id in token_ids if token_id != template.sep_id], score)
            for token_ids, score in zip(*beams, strict=True)
        ]
        for beams in zip(sequences, scores, strict=True)
    ]


def block_repeated_trigrams(log_p: Tensor, generated: Tensor) -> Tensor:
    """Masks, in place, each token that would repeat a trigram of its beam.

    AllenNLP's own constraint synchronises with the GPU twice for each beam.

    # Parameters

    log_p : `Tensor`
        The next token's log-probabilities. Shape: (beams, vocabulary)
    generated : `Tensor`
        The tokens so far. Shape: (beams, steps)
    """
    repeats = (generated[:, :-2] == generated[:, -2:-1]) & (generated[:, 1:-1] == generated[:, -1:])
    return log_p.scatter_add_(1, generated[:, 2:], repeats * MASKED_LOG_PROBABILITY)
