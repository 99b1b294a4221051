"""The stages of `allennlp train`: split the data, then for each round label it and train on it."""

import random
import shutil
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import torch
from allennlp.commands.train import TrainModel
from allennlp.common import Lazy, Params
from allennlp.data import DataLoader, DatasetReader, Vocabulary
from allennlp.models import Model
from allennlp.nn.parallel import DdpAccelerator
from allennlp.training import NoOpTrainer, Trainer

from autoeqa_allennlp.common import archive_assets
from autoeqa_allennlp.common.distributed import gather_objects, get_world_size
from autoeqa_allennlp.common.migration import migrate_config
from autoeqa_allennlp.common.process import configure_process, release_memory
from autoeqa_allennlp.data.reader import AutoEQAReader, Dataset
from autoeqa_allennlp.data.training_options import Supervision
from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.inference.abstention import DEFAULT_FALSE_ABSTENTION_RATE, Abstention
from autoeqa_allennlp.models.autoeqa import AutoEQAModel
from autoeqa_allennlp.models.span_model import SpanModel
from autoeqa_allennlp.multilingual.prior import MultilingualPrior
from autoeqa_allennlp.pseudo_labeling.generated_questions import generate_examples
from autoeqa_allennlp.pseudo_labeling.labelers import (
    ArchiveLabeler,
    MaskedLMLabeler,
    PriorLabeler,
    PseudoLabeler,
)
from autoeqa_allennlp.pseudo_labeling.stage import LabelingStage, PseudoLabeling
from autoeqa_allennlp.training.assets import resolve_source_archive, write_assets
from autoeqa_allennlp.training.config_checks import check_components
from autoeqa_allennlp.training.console import report_message, report_result
from autoeqa_allennlp.training.question_words import learn_question_words
from autoeqa_allennlp.training.selection import remove_answers, shuffle_passages
from autoeqa_allennlp.training.shorthands import expand_shorthands
from autoeqa_allennlp.training.splits import HoldOut, Splits, load_splits

_PLACEHOLDER_DATASET = Dataset([Example("What?", "Text.")], compute_loss=True)


@TrainModel.register("autoeqa")
class AutoEQATraining(TrainModel):
    """Runs AllenNLP's own `TrainModel` once for each round.

    The constructor checks the config and reads the data, which is all that `--dry-run` does.

    # Parameters

    hold_out : `HoldOut | None`
        Takes validation questions from the training file if `validation_data_path` is null.
    pseudo_labeling : `PseudoLabeling | None`
        The labelling stage. With `None`, only true answers under `supervision` are labels.
    false_abstention_rate : `float`
        As for `Abstention.fit`.

    The others are AllenNLP's top-level keys; see `TrainModel.from_partial_objects`.
    """

    def __init__(
        self,
        serialization_dir: str,
        local_rank: int,
        dataset_reader: DatasetReader,
        train_data_path: str,
        model: Lazy[Model],
        data_loader: Lazy[DataLoader],
        trainer: Lazy[Trainer],
        vocabulary: Lazy[Vocabulary] = Lazy(Vocabulary),  # noqa: B008
        datasets_for_vocab_creation: list[str] | None = None,
        validation_dataset_reader: DatasetReader | None = None,
        validation_data_loader: Lazy[DataLoader] | None = None,
        validation_data_path: str | None = None,
        test_data_path: str | None = None,
        evaluate_on_test: bool = False,
        batch_weight_key: str = "",
        ddp_accelerator: DdpAccelerator | None = None,
        hold_out: HoldOut | None = None,
        pseudo_labeling: PseudoLabeling | None = None,
        false_abstention_rate: float = DEFAULT_FALSE_ABSTENTION_RATE,
    ) -> None:
        configure_process()
        # Until the last round starts, an interrupted run has no weights to archive.
        idle_trainer = Trainer(serialization_dir, cuda_device=-1)
        super().__init__(
            serialization_dir, None, idle_trainer, None, evaluate_on_test, batch_weight_key
        )
        self._run_directory, self._is_node_primary = Path(serialization_dir), local_rank == 0
        self._seeds = random.getrandbits(32), torch.initial_seed()
        self._reader, self._labeling = dataset_reader, pseudo_labeling
        self._validation_reader = validation_dataset_reader or dataset_reader
        self._test_data_path, self._false_abstention_rate = test_data_path, false_abstention_rate
        trainer_config = trainer._params.params
        is_trained = trainer_config.get("type") != "no_op"
        if is_trained:
            report_message(f"Training on {train_data_path} (`train_data_path`).")
        uses_gpu = torch.cuda.is_available() and trainer_config.get("cuda_device") != -1
        data_loader._constructor_extras["trains_on_gpu"] = uses_gpu
        self._build_round = partial(
            TrainModel.from_partial_objects,
            local_rank=local_rank,
            dataset_reader=dataset_reader,
            model=model,
            data_loader=data_loader,
            trainer=trainer,
            vocabulary=vocabulary,
            datasets_for_vocab_creation=datasets_for_vocab_creation,
            validation_dataset_reader=validation_dataset_reader,
            validation_data_loader=validation_data_loader,
            ddp_accelerator=ddp_accelerator,
        )

        # A trial build reports a mistake in the config now, and not after the labelling.
        with tempfile.TemporaryDirectory() as directory:
            trial = self._build_round(
                directory,
                train_data_path=_PLACEHOLDER_DATASET,
                validation_data_path=_PLACEHOLDER_DATASET,
            )
        self._device, student = trial.trainer.cuda_device, trial.model
        self._has_labels = is_trained and bool(pseudo_labeling or dataset_reader.supervision)
        check_components(student, dataset_reader, self._validation_reader, self._has_labels)
        if isinstance(student, AutoEQAModel) and student.decoder is None:
            _replace_decoder_metric(trainer_config)

        self._teacher, self._splits = None, Splits([], [], [])
        if is_trained:
            supervision = dataset_reader.supervision
            if pseudo_labeling is not None:
                construct = pseudo_labeling.teacher.construct
                self._teacher = construct(reader=dataset_reader, device=self._device)
                if self._teacher.uses_answers:
                    supervision = supervision or Supervision(marked_only=True)
            self._splits = load_splits(
                dataset_reader,
                train_data_path,
                supervision,
                self._validation_reader,
                validation_data_path,
                hold_out or HoldOut(),
            )
        self._add_generated_questions()
        self._learn_question_words()
        self._final_teacher = self._find_final_teacher()
        if self._is_node_primary and not self._get_asset_directory().exists():
            if teacher := self._final_teacher:
                self._write_assets(teacher.model, [teacher.reader], teacher.config_overrides)
            else:
                readers = [dataset_reader, self._validation_reader]
                self._write_assets(student, readers, resolve_source_archive(model._params.params))

    @classmethod
    def from_params(cls, params: Params, *args: Any, **extras: Any) -> TrainModel:
        """Expands shorthands, and for `--recover` migrates an earlier format version's config."""
        asset_directory = Path(extras["serialization_dir"], archive_assets.ASSET_DIRECTORY)
        if asset_directory.exists():
            version = archive_assets.check_version(asset_directory)
            params = Params(migrate_config(params.as_dict(quiet=True), version))
            params.params.pop("evaluation", None)  # as `allennlp train` does
        expand_shorthands(params.params)
        return super().from_params(params, *args, **extras)

    def run(self) -> dict[str, Any]:
        if self._final_teacher is not None:
            return self._save_teacher(self._final_teacher)
        round_count = self._labeling.rounds if self._labeling else 1
        for number in range(1, round_count):
            directory = self._get_round_directory(number)
            if not all(gather_objects((directory / "metrics.json").exists())):
                self._train_intermediate_round(number, directory)
        last = self.prepare_round(round_count, self._run_directory, self._test_data_path)
        self.model, self.trainer = last.model, last.trainer
        self.evaluation_data_loader = last.evaluation_data_loader
        return self.trainer.train()

    def finish(self, metrics: dict[str, Any]) -> None:
        self.model.save_final_assets(self._get_asset_directory())
        super().finish(metrics)
        report_result(self.serialization_dir)

    def _add_generated_questions(self) -> None:
        examples = self._splits.training
        missing_count = self._labeling.min_question_count - len(examples) if self._labeling else 0
        if missing_count > 0 and (generated := generate_examples(examples, missing_count)):
            report_message(f"Added {len(generated):,} generated questions to {len(examples):,}.")
            examples.extend(generated)

    def _learn_question_words(self) -> None:
        """A recovered run has them among its assets."""
        prior, teacher = self._reader.candidate_generator.prior, self._teacher
        is_new = not self._get_asset_directory().exists()
        if not (teacher and is_new and isinstance(prior, MultilingualPrior)) or prior.cue_weights:
            return
        cue_weights = learn_question_words(self._reader, teacher, self._splits.training)
        readers = [self._reader, self._validation_reader]
        for reader in readers + ([teacher.reader] if isinstance(teacher, MaskedLMLabeler) else []):
            reader.set_cue_weights(cue_weights)

    def _find_final_teacher(self) -> MaskedLMLabeler | None:
        """The teacher, if the labels are too few for a student to surpass it."""
        if self._labeling is None or not isinstance(self._teacher, MaskedLMLabeler):
            return None
        label_count = len(self._splits.training) * self._labeling.keep_fraction
        has_true_answers = self._reader.supervision is not None
        is_enough = has_true_answers or label_count >= self._labeling.min_label_count
        return None if is_enough else self._teacher

    def _save_teacher(self, teacher: MaskedLMLabeler) -> dict[str, Any]:
        report_message(
            f"Trained nothing: {len(self._splits.whole_file):,} questions are too few for a student"
            f" to surpass its teacher, so the model is the teacher, {teacher.model.bert.name}."
        )
        self.model = teacher.model
        if not self._is_node_primary:
            return {}
        return NoOpTrainer(str(self._run_directory), self.model).train()

    def _write_assets(
        self, model: SpanModel, readers: list[AutoEQAReader], config_overrides: dict[str, Any]
    ) -> None:
        if isinstance(model, AutoEQAModel):
            pairs = [(e.question, e.passage) for e in shuffle_passages(self._splits.whole_file)]
            model.abstention = Abstention.fit(
                self._reader.candidate_generator, pairs, self._false_abstention_rate
            )
        write_assets(self._run_directory, model, readers, config_overrides)

    def _train_intermediate_round(self, number: int, directory: Path) -> None:
        """Leaves a run directory that loads as a model. `metrics.json` marks it as complete."""
        directory.mkdir(exist_ok=True)
        training = self.prepare_round(number, directory)
        metrics = training.run()
        if self._is_node_primary:
            shutil.copy(self._run_directory / "config.json", directory)
            asset_directory = self._get_asset_directory()
            shutil.copytree(asset_directory, directory / asset_directory.name, dirs_exist_ok=True)
            training.finish(metrics)
            for checkpoint in directory.glob("*_state_e*_b*.th"):
                checkpoint.unlink()
        gather_objects(None)  # the next round's teacher is complete

    def prepare_round(
        self, number: int, directory: Path, test_data_path: str | None = None
    ) -> TrainModel:
        """Labels the data of one round, and returns AllenNLP's model and trainer for it.

        # Parameters

        number : `int`
            The round, from 1. The earlier ones must be complete.
        directory : `Path`
            Where its trainer writes.
        test_data_path : `str | None`
            A file to evaluate after training.
        """
        training = Dataset(self._splits.training, compute_loss=True)
        validation = Dataset(self._splits.validation, compute_loss=True)
        if self._has_labels:
            training, validation = self._label_round(number)
            release_memory()  # the teacher's
        # A round draws the same random numbers whether or not earlier stages ran in this process.
        random.seed(self._seeds[0] + number)
        torch.manual_seed(self._seeds[1] + number)
        return self._build_round(
            str(directory),
            train_data_path=training.repeat_to_size(get_world_size()),
            validation_data_path=validation.repeat_to_size(get_world_size()),
            test_data_path=test_data_path,
        )

    def _label_round(self, number: int) -> tuple[Dataset, Dataset]:
        """Returns the training and the validation data."""
        teacher: PseudoLabeler | None = self._teacher
        self._teacher = None  # its memory is free while the student trains
        if number > 1:
            teacher = ArchiveLabeler(str(self._get_round_directory(number - 1)), self._device)
        path = self._run_directory / "pseudo_labels" / f"round_{number}.jsonl"
        keep_fraction = self._labeling.keep_fraction if self._labeling else 1.0
        stage = LabelingStage(self._reader, path, keep_fraction, self._is_node_primary)
        dataset = stage.label_examples(self._splits.training, teacher)
        report_message(
            f"Round {number} trains on {len(dataset.examples):,} of"
            f" {len(self._splits.training):,} labelled questions: {path}"
        )
        return dataset, self._label_validation_data(teacher)

    def _label_validation_data(self, teacher: PseudoLabeler | None) -> Dataset:
        """Its targets come from a trained teacher or the prior, never from a true answer."""
        examples = self._splits.validation
        if self._labeling is None:
            return Dataset(examples, compute_loss=True)
        if not isinstance(teacher, ArchiveLabeler):
            teacher = PriorLabeler(self._validation_reader)
        return Dataset(examples, teacher(remove_answers(examples)), compute_loss=True)

    def _get_round_directory(self, number: int) -> Path:
        return self._run_directory / f"round_{number}"

    def _get_asset_directory(self) -> Path:
        return self._run_directory / archive_assets.ASSET_DIRECTORY


def _replace_decoder_metric(trainer_config: dict[str, Any]) -> None:
    """A model without a decoder has no `question_nll` to select its checkpoint by."""
    if trainer_config.get("validation_metric") == "-question_nll":
        trainer_config["validation_metric"] = "-loss"
