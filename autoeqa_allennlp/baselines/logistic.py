"""The supervised feature-based baseline, as question answering was done before neural readers."""

from typing import Any

import torch
from allennlp.data import Vocabulary
from allennlp.models import Model
from torch import Tensor, nn

from autoeqa_allennlp.baselines.logistic_features import (
    ALL_FEATURES,
    HASH_BUCKET_COUNT,
    PHRASE_LABELS,
)
from autoeqa_allennlp.data.fields import InstanceMetadata
from autoeqa_allennlp.inference.scored_spans import ScoredSpans
from autoeqa_allennlp.models.span_model import SpanModel
from autoeqa_allennlp.modules.tensor_ops import compute_masked_log_softmax


@Model.register("autoeqa_logistic")
class LogisticModel(SpanModel):
    """A softmax over candidates, of a linear function of their features."""

    def __init__(self, vocab: Vocabulary, **kwargs: Any) -> None:
        super().__init__(vocab, **kwargs)
        self.weights = nn.Parameter(torch.zeros(len(ALL_FEATURES)))
        self.type_detector = nn.Parameter(torch.zeros(HASH_BUCKET_COUNT, len(PHRASE_LABELS)))

    def forward(
        self,
        metadata: list[InstanceMetadata],
        features: Tensor,
        phrase_types: Tensor,
        cues: Tensor,
        mask: Tensor,
        targets: Tensor | None = None,
    ) -> dict[str, Any]:
        """Returns the loss if there are targets, and in evaluation the answers.

        # Parameters

        metadata : `list[InstanceMetadata]`
            Each question's example and candidates.
        features, phrase_types : `Tensor`
            Shape: (batch, candidates, features) and (batch, candidates, types)
        cues : `Tensor`
            Hashed features of the question; -1 is padding. Shape: (batch, cues)
        mask, targets : `Tensor`
            Shape: (batch, candidates)
        """
        # Shape: (batch, types, 1)
        expected_types = (self.type_detector[cues] * (cues >= 0)[..., None]).sum(dim=1)[..., None]
        type_scores = (phrase_types.float() @ expected_types).squeeze(-1)
        log_p = compute_masked_log_softmax(features.float() @ self.weights + type_scores, mask)
        output = {} if targets is None else {"loss": -(targets * log_p).sum(dim=1).mean()}
        if self.training:
            return output
        rows = zip(metadata, log_p.detach().double().exp().cpu().numpy(), strict=True)
        spans = [
            ScoredSpans.from_candidates(item.candidates, row[: len(item.candidates.prior)])
            for item, row in rows
        ]
        return output | self._build_output(metadata, spans)
