"""The SBERT baseline for selecting the answer's sentence."""

from pathlib import Path
from typing import Any

import torch
from allennlp.data import Vocabulary
from allennlp.models import Model
from torch import Tensor

from autoeqa_allennlp.common.archive_assets import ENCODER_DIRECTORY
from autoeqa_allennlp.data.batching import Batch
from autoeqa_allennlp.data.fields import InstanceMetadata
from autoeqa_allennlp.encoder.masked_lm import MaskedLanguageModel
from autoeqa_allennlp.models.encoder_model import EncoderModel
from autoeqa_allennlp.modules.scorer import compute_hierarchical_log_softmax

_TEMPERATURE = 0.05


@Model.register("autoeqa_sentence_similarity")
class SentenceSimilarity(EncoderModel):
    """Scores each sentence by the cosine of its embedding and the question's. It is not trained.

    # Parameters

    encoder : `MaskedLanguageModel`
        A sentence-embedding model with mean pooling.
    """

    def __init__(self, vocab: Vocabulary, encoder: MaskedLanguageModel, **kwargs: Any) -> None:
        super().__init__(vocab, **kwargs)
        self.bert = encoder

    def forward(self, metadata: list[InstanceMetadata], batch: Batch) -> dict[str, Any]:
        inputs, candidates = batch.encoder, batch.candidates
        cosines = []
        for question, passage, spans in zip(
            inputs.question_indices,
            inputs.passage_indices,
            candidates.sentence_spans.tolist(),
            strict=True,
        ):
            texts = [question[question >= 0], *(passage[start:end] for start, end in spans)]
            vectors = self._embed_texts(inputs.token_ids, texts)
            cosines.append(torch.cosine_similarity(vectors[1:], vectors[:1]))
        log_q = compute_hierarchical_log_softmax(
            torch.stack(cosines) / _TEMPERATURE, torch.zeros_like(candidates.log_prior), candidates
        )
        return self._build_output(metadata, self.mix_with_prior(log_q, metadata, batch))

    def save_assets(self, asset_directory: Path) -> None:
        super().save_assets(asset_directory)
        self.bert.save_config(asset_directory / ENCODER_DIRECTORY)

    def _embed_texts(self, row: Tensor, text_indices: list[Tensor]) -> Tensor:
        """The mean hidden state of each text, encoded alone between `row`'s [CLS] and [SEP]."""
        limit = self.bert.max_length - 2
        texts = [torch.hstack([row[0], row[indices[:limit]], row[-1]]) for indices in text_indices]
        token_ids, lengths = torch.cat(texts), list(map(len, texts))
        embeddings = self.bert.embed_tokens(token_ids, torch.zeros_like(token_ids))
        states = self.bert.encode(embeddings, lengths)
        return torch.stack([text.mean(dim=0) for text in states.split(lengths)])
