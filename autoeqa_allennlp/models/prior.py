"""The prior alone, as an AllenNLP model."""

from typing import Any

import torch
from allennlp.data import Vocabulary
from allennlp.models import Model

from autoeqa_allennlp.data.fields import InstanceMetadata
from autoeqa_allennlp.inference.lexical import score_by_prior
from autoeqa_allennlp.models.span_model import SpanModel


@Model.register("autoeqa_prior")
class PriorModel(SpanModel):
    """Answers with the reader's prior. It has nothing to train."""

    def __init__(self, vocab: Vocabulary, **kwargs: Any) -> None:
        super().__init__(vocab, **kwargs)
        # AllenNLP's predictors find a model's device from its first parameter.
        self.device_marker = torch.nn.Parameter(torch.zeros(0))

    def forward(self, metadata: list[InstanceMetadata]) -> dict[str, Any]:
        return self._build_output(metadata, [score_by_prior(item.candidates) for item in metadata])
