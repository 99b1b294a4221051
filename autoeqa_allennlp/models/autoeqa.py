"""AutoEQA: BERT selects a phrase, and the same BERT must generate the question from it."""

import math
from pathlib import Path
from typing import Any

import torch
from allennlp.common import Lazy
from allennlp.data import Vocabulary
from allennlp.models import Model
from torch import Tensor, distributed, nn

from autoeqa_allennlp.common.archive_assets import ENCODER_DIRECTORY
from autoeqa_allennlp.data.batching import Batch, DecoderInput
from autoeqa_allennlp.data.fields import InstanceMetadata
from autoeqa_allennlp.encoder.masked_lm import MaskedLanguageModel
from autoeqa_allennlp.metrics.averages import Averages, Statistic
from autoeqa_allennlp.models.encoder_model import EncoderModel
from autoeqa_allennlp.modules.cloze import Cloze
from autoeqa_allennlp.modules.context_window import compute_context_ranges
from autoeqa_allennlp.modules.decoder import DecoderOutput, QuestionDecoder
from autoeqa_allennlp.modules.prior_terms import PriorTerm, TargetCrossEntropy
from autoeqa_allennlp.modules.sampler import GumbelSoftmax, Sampler, encode_one_hot
from autoeqa_allennlp.modules.schedule import Schedule, get_scheduled_value
from autoeqa_allennlp.modules.scorer import PhraseScorer
from autoeqa_allennlp.modules.soft_segments import compute_soft_segments
from autoeqa_allennlp.modules.tensor_ops import compute_masked_log_softmax

Statistics = dict[str, Statistic]


@Model.register("autoeqa")
class AutoEQAModel(EncoderModel):
    """The encoder q(a | Q, c) and the decoder p(Q | a, c). `docs/method.md` has the formulas.

    # Parameters

    encoder : `MaskedLanguageModel`
        The network that q and p share.
    scorer : `Lazy[PhraseScorer]`
        Turns its hidden states into q.
    decoder : `Lazy[QuestionDecoder] | None`
        Turns them into p. `None` trains on `prior_terms` alone.
    sampler : `Sampler | None`
        The gradient estimator. By default Gumbel-softmax.
    decoder_weight : `float | Schedule`
        The weight of the reconstruction loss.
    decoder_share : `float`
        The fraction of training steps that run the decoder, which doubles a step's cost.
    decoder_context : `float | Schedule | None`
        How many tokens of the answer's sentence the decoder reads, besides the answer. With
        `None` it reads the whole passage.
    prior_terms : `dict[str, PriorTerm] | None`
        The losses on q alone, by the names under which they are logged.
    mark_keywords : `bool`
        Whether to add a learned vector to passage tokens that are keywords of the question.
    cloze : `Cloze | None`
        Adds the masked LM's own guess to q.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        encoder: MaskedLanguageModel,
        scorer: Lazy[PhraseScorer],
        decoder: Lazy[QuestionDecoder] | None = None,
        sampler: Sampler | None = None,
        decoder_weight: float | Schedule = 1.0,
        decoder_share: float = 1.0,
        decoder_context: float | Schedule | None = None,
        prior_terms: dict[str, PriorTerm] | None = None,
        mark_keywords: bool = False,
        cloze: Cloze | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        if decoder is not None or cloze is not None:
            encoder.require_pretrained_head()
        self.bert = encoder
        self.scorer = scorer.construct(hidden_size=encoder.hidden_size)
        self.decoder: Any = decoder and decoder.construct(
            hidden_size=encoder.hidden_size,
            total_head_count=encoder.layer_count * encoder.head_count,
        )
        self.sampler = sampler or GumbelSoftmax()
        self.prior_terms: Any = nn.ModuleDict(prior_terms)
        self.keyword_mark = (
            nn.Parameter(torch.zeros(encoder.embedding_size)) if mark_keywords else None
        )
        self.cloze = cloze
        variant_ids = encoder.group_token_variants() if cloze and cloze.merge_variants else None
        self.register_buffer("variant_ids", variant_ids, persistent=False)
        is_word = encoder.flag_word_tokens() if cloze and cloze.words_only else None
        self.register_buffer("is_word", is_word, persistent=False)
        self.step, self.progress = 0, 0.0
        """The steps and the fraction of training that are complete, from `autoeqa_progress`."""
        self.register_buffer("questions_seen", torch.tensor(0))
        self._decoder_weight, self._decoder_share = decoder_weight, decoder_share
        self._decoder_context = decoder_context
        self._training_averages, self._validation_averages = Averages(), Averages()

    def forward(self, metadata: list[InstanceMetadata], batch: Batch) -> dict[str, Any]:
        """Returns `loss` and `statistics` if `batch` asks for them, and in evaluation the answers.

        # Parameters

        metadata : `list[InstanceMetadata]`
            Each question's example and candidates.
        batch : `Batch`
            Their tensors.
        """
        # Shape: (batch, candidates)
        log_q = self.combine_scores(*self.score_candidates(batch), batch)
        output: dict[str, Any] = {}
        if batch.compute_loss:
            output["loss"], output["statistics"] = self._compute_loss(log_q, batch)
            self._get_averages().add_statistics(output["statistics"])
        if self.training:
            self._count_questions(len(metadata))
            return output
        spans = self.mix_with_prior(log_q, metadata, batch, int(self.questions_seen))
        return output | self._build_output(metadata, spans)

    def score_candidates(self, batch: Batch) -> tuple[Tensor, Tensor | None]:
        """Returns the scorer's log-probabilities and the cloze scores of `batch`'s candidates."""
        inputs = batch.encoder
        embeddings = self.bert.embed_tokens(inputs.token_ids, inputs.segments)
        if self.keyword_mark is not None:
            embeddings = embeddings + inputs.is_keyword[:, None] * self.keyword_mark
        states = self.bert.encode(embeddings, inputs.lengths)
        cloze_scores = self.cloze and self.cloze(
            self.bert, states, inputs, batch.candidates.spans, self.variant_ids, self.is_word
        )
        return self.scorer(states, inputs, batch.candidates), cloze_scores

    def combine_scores(self, scores: Tensor, cloze_scores: Tensor | None, batch: Batch) -> Tensor:
        """Returns log q(a | Q, c), from the `scores` and `cloze_scores` of `batch`."""
        if cloze_scores is None:
            return scores
        return compute_masked_log_softmax(scores + cloze_scores, batch.candidates.mask)

    def decode_samples(self, samples: Tensor, batch: Batch) -> DecoderOutput:
        """Returns the decoder's output for each sampled answer. Shape: (samples, batch, steps)

        # Parameters

        samples : `Tensor`
            Weights over the candidates. Shape: (samples, batch, candidates)
        batch : `Batch`
            A batch with a decoder input.
        """
        output = self.decoder(self.bert, *self.mark_answers(samples, batch))
        return DecoderOutput(*(tensor.unflatten(0, samples.shape[:2]) for tensor in output))

    def mark_answers(self, samples: Tensor, batch: Batch) -> tuple[DecoderInput, Tensor]:
        """Returns the decoder's input and segments for each of `samples` of `batch`."""
        assert batch.decoder is not None
        inputs, candidates = batch.decoder.repeat_batch(len(samples)), batch.candidates
        spans = candidates.spans.repeat(len(samples), 1, 1)
        if self._decoder_context is not None:
            progress = self.progress if self.training else 1.0
            size = round(get_scheduled_value(self._decoder_context, progress))
            ranges = compute_context_ranges(candidates, samples.argmax(dim=-1), size).flatten(0, 1)
            inputs = inputs.crop_passages(ranges.tolist())
            spans = spans.clamp(ranges[:, None, :1], ranges[:, None, 1:]) - ranges[:, None, :1]
        return inputs, compute_soft_segments(samples.flatten(0, 1), spans, inputs)

    def train_on_labels_only(self) -> None:
        """Replaces the losses with the cross-entropy to the targets, for fine-tuning."""
        self.prior_terms = nn.ModuleDict({"teacher": TargetCrossEntropy()})
        self._decoder_share = 0.0

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        if self.training and not reset:  # reading them at each step would wait for the GPU
            return {}
        return super().get_metrics(reset) | self._get_averages().get_metric(reset)

    def save_assets(self, asset_directory: Path) -> None:
        super().save_assets(asset_directory)
        self.bert.save_config(asset_directory / ENCODER_DIRECTORY)

    def _compute_loss(self, log_q: Tensor, batch: Batch) -> tuple[Tensor, Statistics]:
        loss = self._sum_optional_parameters() + log_q.new_zeros(len(log_q))
        statistics = {"entropy": _sum_over_questions(-(log_q.exp() * log_q).sum(dim=1))}
        for name, term in self.prior_terms.items():
            term_loss = term(log_q, batch)
            loss = loss + term.get_weight(self.progress) * term_loss
            statistics[f"{name}_loss"] = _sum_over_questions(term_loss)
        if self._is_decoder_step():
            decoder_loss, decoder_statistics = self._reconstruct_questions(log_q, batch)
            loss = loss + get_scheduled_value(self._decoder_weight, self.progress) * decoder_loss
            statistics |= decoder_statistics | {"decoder_loss": _sum_over_questions(decoder_loss)}
        return loss.mean(), statistics

    def _reconstruct_questions(self, log_q: Tensor, batch: Batch) -> tuple[Tensor, Statistics]:
        """Training decodes samples of q. Validation decodes its best phrase, and one other."""
        assert batch.decoder is not None
        mask, statistics = batch.candidates.mask, {}
        if self.training:
            samples = self.sampler(log_q, self.progress)
        else:
            best, counts = log_q.argmax(dim=1), mask.sum(dim=1)
            other = (best + counts // 2) % counts
            samples = encode_one_hot(torch.stack([best, other]), log_q.size(1))
        output = self.decode_samples(samples, batch)
        # Shape: (samples, batch)
        log_likelihoods = output.log_probabilities.sum(dim=-1)
        if self.training:
            loss = self.sampler.compute_loss(log_q, mask, samples, log_likelihoods)
        else:
            loss = -log_likelihoods[0]
            statistics["swap_gap"] = _sum_over_questions(log_likelihoods[0] - log_likelihoods[1])
        token_count = (batch.decoder.step_indices >= 0).sum()
        statistics["question_nll"] = Statistic(-log_likelihoods[0].detach().sum(), token_count)
        statistics["copy_gate"] = Statistic(output.copy_gate[0].sum(), token_count)
        return loss, statistics

    def _is_decoder_step(self) -> bool:
        """It depends on the step alone, so that all processes agree."""
        before, after = (math.ceil(n * self._decoder_share) for n in (self.step, self.step + 1))
        return self.decoder is not None and (after > before or not self.training)

    def _sum_optional_parameters(self) -> Tensor | float:
        """Zero. Distributed training needs a gradient even for heads that a step does not use."""
        if not (self.training and distributed.is_initialized()):
            return 0.0
        always_used = set(self.bert.model.base_model.parameters())
        return sum(0 * p.sum() for p in self.parameters() if p not in always_used)

    def _count_questions(self, count: int) -> None:
        total = torch.full_like(self.questions_seen, count)
        if distributed.is_initialized():
            distributed.all_reduce(total)
        self.questions_seen += total

    def _get_averages(self) -> Averages:
        return self._training_averages if self.training else self._validation_averages


def _sum_over_questions(values: Tensor) -> Statistic:
    return Statistic(values.detach().sum(), len(values))
