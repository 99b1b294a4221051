"""The base class of all models: from scored spans to predictions and metrics."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from allennlp.common import Params
from allennlp.data import Vocabulary
from allennlp.models import Model

from autoeqa_allennlp.common.archive_assets import get_asset_path
from autoeqa_allennlp.data.fields import InstanceMetadata
from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.formats.prediction import Prediction
from autoeqa_allennlp.inference.abstention import Abstention
from autoeqa_allennlp.inference.predictions import ReaderOutput, build_prediction
from autoeqa_allennlp.inference.review import Review
from autoeqa_allennlp.inference.scored_spans import ScoredSpans
from autoeqa_allennlp.metrics.answers import AnswerScores
from autoeqa_allennlp.metrics.sentences import SentenceAccuracy


class SpanModel(Model):
    """In evaluation mode, `forward` returns `spans` and `predictions`, one for each question.

    # Parameters

    vocab : `Vocabulary`
        Unused: the encoder's tokenizer has its own.
    """

    default_predictor = "autoeqa"

    def __init__(self, vocab: Vocabulary, **kwargs: Any) -> None:
        super().__init__(vocab, **kwargs)
        self.abstention, self.review = Abstention.load(), Review()
        self._answer_scores = AnswerScores()
        self._sentence_accuracy = SentenceAccuracy()

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def save_assets(self, asset_directory: Path) -> None:
        """Writes into `asset_directory` what, besides the weights, loading the model needs."""
        self.abstention.save(asset_directory)
        self.review.save(asset_directory)

    def save_final_assets(self, asset_directory: Path) -> None:
        """Writes into `asset_directory` what is derived from the trained weights."""

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        return self._answer_scores.get_metric(reset) | self._sentence_accuracy.get_metric(reset)

    def _build_output(
        self, metadata: Sequence[InstanceMetadata], spans: Sequence[ScoredSpans]
    ) -> dict[str, Any]:
        outputs = map(self.abstention, [item.candidates for item in metadata], spans, strict=True)
        predictions = self._build_predictions([item.example for item in metadata], list(outputs))
        return {"spans": spans, "predictions": predictions}

    def _build_predictions(
        self, examples: Sequence[Example], outputs: Sequence[ReaderOutput]
    ) -> list[Prediction]:
        """Also updates the metrics."""
        predictions = []
        for example, output in zip(examples, outputs, strict=True):
            predictions.append(build_prediction(example, output, self.review))
            if example.references is not None:
                self._answer_scores(predictions[-1].text, example.references)
                self._sentence_accuracy(output.spans, output.sentences, example)
        return predictions

    @classmethod
    def _load(
        cls, config: Params, serialization_dir: str | PathLike[str], *args: Any, **kwargs: Any
    ) -> Model:
        model = super()._load(config, serialization_dir, *args, **kwargs)
        if asset_directory := get_asset_path(str(serialization_dir), ""):
            model.abstention = Abstention.load(Path(asset_directory))
            model.review = Review.load(Path(asset_directory))
        return model
