"""q(a | Q, c): the encoder's distribution over candidate phrases."""

import torch
from allennlp.common import Registrable
from torch import Tensor, nn

from autoeqa_allennlp.data.batching import CandidateInput, EncoderInput
from autoeqa_allennlp.encoder.attention import gather_rows
from autoeqa_allennlp.modules.tensor_ops import (
    MASKED_LOG_PROBABILITY,
    compute_masked_log_softmax,
    compute_span_means,
)


class PhraseScorer(nn.Module, Registrable):
    """Turns the encoder's hidden states into q(a)."""

    default_implementation = "bilinear"

    def forward(
        self, hidden_states: Tensor, inputs: EncoderInput, candidates: CandidateInput
    ) -> Tensor:
        """Returns log q(a). Shape: (batch, candidates)

        # Parameters

        hidden_states : `Tensor`
            The encoder's output. Shape: (tokens, hidden size)
        inputs : `EncoderInput`
            The input that was encoded.
        candidates : `CandidateInput`
            The phrases to score.
        """
        raise NotImplementedError


@PhraseScorer.register("bilinear")
class BilinearScorer(PhraseScorer):
    """score(x, Q) = v(x)' W v(Q) / sqrt(d), with v a mean of hidden states; q(a) = q(s) q(a | s).

    If the template has mask tokens, their hidden states are half of v(Q).

    # Parameters

    hidden_size : `int`
        d, which the model supplies.
    endpoints : `bool`
        Whether v(phrase) concatenates its mean, first and last hidden state. Sentences then have
        a W of their own.
    similarity : `float`
        W is initialised to this multiple of the identity. At 0 the untrained q is uniform; above
        0 it prefers text that resembles the question.
    hierarchical : `bool`
        If false, q is one softmax over all candidates, and sentences have no score.
    """

    def __init__(
        self,
        hidden_size: int,
        endpoints: bool = False,
        similarity: float = 0.0,
        hierarchical: bool = True,
    ) -> None:
        super().__init__()
        self._endpoints, self._hierarchical = endpoints, hierarchical
        identity = torch.eye(hidden_size).repeat(3 + hierarchical if endpoints else 1, 1, 1)
        self.weight = nn.Parameter(similarity * identity)

    def forward(
        self, hidden_states: Tensor, inputs: EncoderInput, candidates: CandidateInput
    ) -> Tensor:
        # Shape: (batch, matrices, hidden size)
        queries = torch.einsum("wij,bj->bwi", self.weight, _pool_question(hidden_states, inputs))
        # The score is linear in v(x), so score each token first and pool scalars, not vectors.
        # Shape: (matrices, batch, passage tokens)
        token_scores = torch.einsum(
            "bwi,bpi->wbp",
            queries * hidden_states.size(-1) ** -0.5,
            gather_rows(hidden_states, inputs.passage_indices),
        )
        phrase_scores = compute_span_means(token_scores[0], candidates.spans)
        if self._endpoints:
            start, end = candidates.spans.unbind(dim=-1)
            phrase_scores = phrase_scores + token_scores[1].gather(1, start)
            phrase_scores = phrase_scores + token_scores[2].gather(1, (end - 1).clamp(min=0))
        if not self._hierarchical:
            return compute_masked_log_softmax(phrase_scores, candidates.mask)
        sentence_scores = compute_span_means(token_scores[-1], candidates.sentence_spans)
        return compute_hierarchical_log_softmax(sentence_scores, phrase_scores, candidates)


def compute_hierarchical_log_softmax(
    sentence_scores: Tensor, phrase_scores: Tensor, candidates: CandidateInput
) -> Tensor:
    """Returns log q(s) + log q(a | s). A sentence without a candidate gets no probability.

    # Parameters

    sentence_scores : `Tensor`
        Shape: (batch, sentences)
    phrase_scores : `Tensor`
        Shape: (batch, candidates)
    candidates : `CandidateInput`
        Gives each candidate's sentence, and the padding.
    """
    sentence, mask = candidates.sentence_indices, candidates.mask
    phrase_scores = phrase_scores.masked_fill(~mask, MASKED_LOG_PROBABILITY)
    floor = torch.full_like(sentence_scores, MASKED_LOG_PROBABILITY)
    maxima = floor.scatter_reduce(1, sentence, phrase_scores.detach(), "amax")
    shifted = phrase_scores - maxima.gather(1, sentence)
    totals = torch.zeros_like(floor).scatter_add(1, sentence, shifted.exp() * mask)

    log_sentence = compute_masked_log_softmax(sentence_scores, totals > 0).gather(1, sentence)
    log_phrase = shifted - totals.gather(1, sentence).clamp(min=1).log()
    return (log_sentence + log_phrase).masked_fill(~mask, MASKED_LOG_PROBABILITY)


def _pool_question(hidden_states: Tensor, inputs: EncoderInput) -> Tensor:
    """v(Q). Shape: (batch, hidden size)"""
    is_token = inputs.question_indices >= 0
    states = gather_rows(hidden_states, inputs.question_indices) * is_token[..., None]
    mean = states.sum(dim=1) / is_token.sum(dim=1, keepdim=True)
    if not inputs.mask_indices.numel():
        return mean
    first_window = gather_rows(inputs.window_indices, inputs.question_indices[:, 0])
    mask_states = gather_rows(hidden_states, gather_rows(inputs.mask_indices, first_window))
    return (mean + mask_states.mean(dim=1)) / 2
