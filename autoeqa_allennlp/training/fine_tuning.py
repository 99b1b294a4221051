"""`allennlp train` for a review sheet: continues a model on the corrections. It uses labels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from allennlp.commands.train import TrainModel
from allennlp.common import FromParams, Lazy
from allennlp.data import DataLoader, Vocabulary
from allennlp.nn.parallel import DdpAccelerator
from allennlp.training import NoOpTrainer, Trainer

from autoeqa_allennlp.common.archive_assets import ASSET_DIRECTORY
from autoeqa_allennlp.common.devices import resolve_cuda_device
from autoeqa_allennlp.common.process import configure_process
from autoeqa_allennlp.data.reader import Dataset
from autoeqa_allennlp.errors import AutoEQAError
from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.formats.prediction import Prediction
from autoeqa_allennlp.formats.records import FileOptions
from autoeqa_allennlp.inference.relevance import weight_by_relevance
from autoeqa_allennlp.inference.scored_spans import ScoredSpans
from autoeqa_allennlp.models.autoeqa import AutoEQAModel
from autoeqa_allennlp.models.start_end import StartEndModel
from autoeqa_allennlp.parsing.normalization import normalize_text
from autoeqa_allennlp.predictors.answers import AnswerPredictor
from autoeqa_allennlp.pseudo_labeling.selection import select_most_confident
from autoeqa_allennlp.training.assets import write_assets
from autoeqa_allennlp.training.console import report_message, report_result
from autoeqa_allennlp.training.corrections import read_review_sheet
from autoeqa_allennlp.training.initial_model import open_model
from autoeqa_allennlp.training.review_fitting import (
    count_right_answers,
    extend_review,
    restore_abstention_rate,
)
from autoeqa_allennlp.training.selection import shuffle_passages

_MAX_PROBE_COUNT = 200
"""Unreviewed questions on which the abstention rate is measured."""


@dataclass(frozen=True)
class FineTuningData(FromParams):
    """The config's `fine_tuning` key.

    # Parameters

    min_repeats, max_repeats, target_count : `int`
        The reviewed rows are repeated, within these bounds, to make `target_count` instances.
    pool : `int`
        How many unreviewed questions the initial model labels.
    keep_fraction : `float`
        The fraction of those labels, the most confident, that is trained on. They keep the model
        from forgetting.
    """

    min_repeats: int
    max_repeats: int
    target_count: int
    pool: int
    keep_fraction: float

    def count_repeats(self, reviewed_count: int) -> int:
        """Returns how often an epoch has each of `reviewed_count` rows."""
        count = math.ceil(self.target_count / reviewed_count)
        return max(self.min_repeats, min(count, self.max_repeats))


@TrainModel.register("autoeqa_finetune")
class FineTuning(TrainModel):
    """The model and its reader come from `initial_model`, and are archived with their configs.

    # Parameters

    initial_model : `str | None`
        An archive, a run directory or `hf:NAME`.
    train_data_path : `str | None`
        The review sheet, or any data file. Its rows with an answer are labels.
    dataset_reader : `dict[str, Any]`
        The file's `encoding` and `columns`.
    fine_tuning : `FineTuningData`
        How the rows make an epoch.
    model, validation_data_loader
        Unused in training. AllenNLP needs these keys to load and evaluate the archive.

    The others are AllenNLP's top-level keys; see `TrainModel.from_partial_objects`.
    """

    def __init__(
        self,
        serialization_dir: str,
        local_rank: int,
        initial_model: str | None,
        train_data_path: str | None,
        dataset_reader: dict[str, Any],
        fine_tuning: FineTuningData,
        data_loader: Lazy[DataLoader],
        trainer: Lazy[Trainer],
        model: dict[str, Any],
        validation_data_loader: Lazy[DataLoader],
        ddp_accelerator: DdpAccelerator | None = None,
    ) -> None:
        configure_process()
        if not train_data_path or ddp_accelerator or torch.distributed.is_initialized():
            raise AutoEQAError("Fine-tuning needs `train_data_path`, and runs in one process.")
        options = FileOptions(dataset_reader["encoding"], dataset_reader["columns"])
        self._sheet = read_review_sheet(train_data_path, options)
        for problem in self._sheet.problems:
            report_message(f"Not used: {problem}")
        self._data, self._loader, self._trainer = fine_tuning, data_loader, trainer
        unreviewed = shuffle_passages(_drop_blank_passages(self._sheet.unreviewed))
        self._pool = unreviewed[: fine_tuning.pool]
        device = resolve_cuda_device(trainer._params.params.get("cuda_device"))
        if not initial_model or initial_model == "lexical":
            raise AutoEQAError(
                "Set `initial_model` to an archive, a run directory or hf:NAME, in --overrides."
            )
        with open_model(initial_model) as initial:
            if not isinstance(initial.model, AutoEQAModel | StartEndModel):
                raise AutoEQAError(f"{initial_model} is a baseline, which cannot be fine-tuned.")
            idle_trainer = Trainer(serialization_dir, cuda_device=-1)
            super().__init__(serialization_dir, initial.model, idle_trainer)
            self._reader = initial.reader
            self._predictor = AnswerPredictor(
                self.model.to(device if device >= 0 else "cpu"), self._reader
            )
            if not Path(serialization_dir, ASSET_DIRECTORY).exists():
                readers = ["dataset_reader", "validation_dataset_reader"]
                overrides = dict.fromkeys(readers, initial.reader_config)
                overrides["model"] = initial.model_config
                write_assets(Path(serialization_dir), self.model, [self._reader], overrides)

    def run(self) -> dict[str, Any]:
        reviewed, probes = self._sheet.reviewed, self._pool[:_MAX_PROBE_COUNT]
        before = self._predict_by_weights(reviewed)
        self.model.review = extend_review(self.model.review, reviewed, before)
        if dataset := self._build_dataset():
            probed = self._predict_by_weights(probes)
            metrics = self._train_model(dataset)
            after = self._predict_by_weights(probes)
            self.model.review = restore_abstention_rate(self.model.review, probed, after)
        else:
            report_message("Trained nothing: no row has an answer, so the weights are unchanged.")
            metrics = NoOpTrainer(self.serialization_dir, self.model).train()
        self.model.review.save(Path(self.serialization_dir, ASSET_DIRECTORY))
        count = count_right_answers(reviewed, self._predict_by_weights(reviewed))
        report_message(
            f"Stored {len(reviewed):,} reviewed answers. The weights alone give {count:,} of them"
            f" ({count_right_answers(reviewed, before):,} before)."
        )
        return metrics | {"reviewed": len(reviewed), "reviewed_right_by_weights": count}

    def finish(self, metrics: dict[str, Any]) -> None:
        self.model.save_final_assets(Path(self.serialization_dir, ASSET_DIRECTORY))
        super().finish(metrics)
        report_result(self.serialization_dir)

    def _train_model(self, dataset: Dataset) -> dict[str, Any]:
        if isinstance(self.model, AutoEQAModel):
            self.model.train_on_labels_only()
        self.trainer = TrainModel.from_partial_objects(
            self.serialization_dir,
            local_rank=0,
            dataset_reader=self._reader,
            train_data_path=dataset,
            model=Lazy(lambda **_: self.model),
            data_loader=self._loader,
            trainer=self._trainer,
            vocabulary=Lazy(lambda **_: Vocabulary.empty()),
        ).trainer
        return self.trainer.train()

    def _predict_by_weights(self, examples: Sequence[Example]) -> list[Prediction]:
        """Without the stored answers."""
        review, self.model.review = self.model.review, replace(self.model.review, answers={})
        self.model.eval()
        questions = [replace(e, references=None, allow_no_answer=True) for e in examples]
        predictions = self._predictor.predict_examples(questions)
        self.model.review = review
        return predictions

    def _score_examples(self, examples: Sequence[Example]) -> list[ScoredSpans]:
        pairs = zip(self._predictor.score_examples(examples), examples, strict=True)
        return [weight_by_relevance(spans, e) if e.is_retrieved else spans for spans, e in pairs]

    def _build_dataset(self) -> Dataset | None:
        """`AutoEQAModel` has no output for "no answer", so it does not train on those rows."""
        reviewed = [
            example
            for example in _drop_blank_passages(self._sheet.reviewed)
            if example.references or not isinstance(self.model, AutoEQAModel)
        ]
        if not reviewed:
            return None
        pairs = list(zip(self._pool, self._score_examples(self._pool), strict=True))
        confidences = [label.confidence for _, label in pairs]
        pairs = select_most_confident(
            pairs, [""] * len(pairs), confidences, self._data.keep_fraction
        )
        report_message(
            f"Fine-tuning on {len(reviewed):,} reviewed rows, and on the model's own answers to"
            f" {len(pairs):,} others."
        )
        labeled = [(example, ScoredSpans.from_references(example)) for example in reviewed]
        examples, labels = zip(
            *pairs, *labeled * self._data.count_repeats(len(labeled)), strict=True
        )
        return Dataset(examples, labels, compute_loss=True)


def _drop_blank_passages(examples: Sequence[Example]) -> list[Example]:
    return [example for example in examples if normalize_text(example.passage).text]
