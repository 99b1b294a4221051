import json
from unittest import mock

import pytest
from allennlp.training import GradientDescentTrainer
from killing import train_until_killed
from support import PASSAGE, QUESTION, TEST, have_same_weights, read_lines, recover, train

from autoeqa_allennlp import AutoEQA

OVERRIDES = {
    "train_data_path": str(TEST),
    "data_loader.batch_size": 4,
    "model.encoder.dropout": 0.1,
    "trainer.num_epochs": 3,
    "trainer.checkpointer.save_every_num_seconds": 0,
}
TRAINER = "allennlp.training.gradient_descent_trainer"
STEP = f"{TRAINER}.GradientDescentTrainer.rescale_gradients"
KILL_POINTS = {
    "before any checkpoint": (STEP, 1),
    "within the first epoch": (STEP, 3),
    "while the trainer's state is written": ("pathlib.Path.replace", 2, "training_state_*"),
    "while the weights are written": ("pathlib.Path.replace", 2, "model_state_*"),
    "while the older checkpoint is removed": ("pathlib.Path.unlink", 2, "*_state_*"),
    "in the second validation": (f"{TRAINER}.GradientDescentTrainer._validation_loss", 2),
    "before the first best.th": (f"{TRAINER}.hardlink_or_copy", 1),
    "before the last best.th": (f"{TRAINER}.hardlink_or_copy", 3),
    "while the archive is written": ("tarfile.TarFile.add", 2),
}


def read_last_validation_loss(run):
    return json.loads((run / "metrics_epoch_2.json").read_bytes())["validation_loss"]


@pytest.fixture(scope="module")
def uninterrupted_run(tmp_path_factory):
    return train("tiny", tmp_path_factory.mktemp("uninterrupted_run") / "run", OVERRIDES)


@pytest.mark.parametrize("kill_point", KILL_POINTS)
def test_a_killed_run_recovers_to_the_same_model(kill_point, uninterrupted_run, tmp_path):
    run = tmp_path / "run"
    train_until_killed(run, OVERRIDES, *KILL_POINTS[kill_point])
    recover("tiny", run, OVERRIDES)

    assert have_same_weights(run, uninterrupted_run)
    steps, expected_steps = (
        [point["step"] for point in read_lines(path / "diagnostics.jsonl")]
        for path in (run, uninterrupted_run)
    )
    assert steps == expected_steps
    assert read_last_validation_loss(run) == read_last_validation_loss(uninterrupted_run)
    assert not list(run.glob("*.th"))
    recovered, expected = (
        AutoEQA.load(directory / "model.tar.gz") for directory in (run, uninterrupted_run)
    )
    assert recovered.answer(QUESTION, PASSAGE, 3) == expected.answer(QUESTION, PASSAGE, 3)


def test_a_run_with_two_workers_recovers_to_the_weights_of_a_run_with_none(tiny_run, tmp_path):
    overrides = {"data_loader.num_workers": 2, "trainer.checkpointer.save_every_num_seconds": 0}
    train_until_killed(tmp_path / "run", overrides, STEP, 4)
    recover("tiny", tmp_path / "run", overrides)
    assert have_same_weights(tmp_path / "run", tiny_run)


def test_a_finished_run_has_one_copy_of_its_weights_and_nothing_to_recover(uninterrupted_run):
    before = {path: path.stat().st_mtime_ns for path in uninterrupted_run.iterdir()}
    assert not list(uninterrupted_run.glob("*.th"))
    with pytest.raises(SystemExit, match="0"):
        recover("tiny", uninterrupted_run, OVERRIDES)
    assert {path: path.stat().st_mtime_ns for path in uninterrupted_run.iterdir()} == before


def test_a_keyboard_interrupt_keeps_the_checkpoint(uninterrupted_run, tmp_path):
    run, validation = tmp_path / "run", GradientDescentTrainer._validation_loss

    def interrupt_second_epoch(trainer, epoch):
        if epoch == 1:
            raise KeyboardInterrupt
        return validation(trainer, epoch)

    with (
        mock.patch.object(GradientDescentTrainer, "_validation_loss", interrupt_second_epoch),
        pytest.raises(KeyboardInterrupt),
    ):
        train("tiny", run, OVERRIDES)
    assert (run / "model.tar.gz").exists()
    recover("tiny", run, OVERRIDES)
    assert have_same_weights(run, uninterrupted_run)
