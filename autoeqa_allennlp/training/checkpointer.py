"""Checkpoints that survive a kill at any moment."""

import os
import time
from pathlib import Path
from typing import Any

import torch
from allennlp.common.file_utils import hardlink_or_copy
from allennlp.training import Checkpointer, Trainer
from allennlp.training.trainer import TrainerCheckpoint

from autoeqa_allennlp.common.atomic_write import open_atomically
from autoeqa_allennlp.common.distributed import gather_objects
from autoeqa_allennlp.common.migration import migrate_trainer_state
from autoeqa_allennlp.errors import AutoEQAError


@Checkpointer.register("autoeqa")
class AtomicCheckpointer(Checkpointer):
    """Saves after each epoch and at an interval, and keeps the latest checkpoint only.

    # Parameters

    serialization_dir : `str`
        The run directory, which the trainer supplies.
    save_every_num_seconds : `float`
        The interval within an epoch.
    """

    def __init__(self, serialization_dir: str, save_every_num_seconds: float = 480) -> None:
        super().__init__(serialization_dir)
        self._interval = save_every_num_seconds

    def maybe_save_checkpoint(
        self, trainer: Trainer, num_epochs_completed: int, num_batches_in_epoch_completed: int
    ) -> bool:
        # Every node saves its own copy, so all follow the first process's clock.
        is_due = gather_objects(time.time() - self._last_save_time >= self._interval)[0]
        if is_due or num_batches_in_epoch_completed == 0:
            self.save_checkpoint(trainer)
            return True
        return False

    def save_checkpoint(self, trainer: Trainer) -> None:
        checkpoint = trainer.get_checkpoint_state()
        if checkpoint is not None:
            position = _get_position(checkpoint.trainer_state)
            paths = self._training_state_path(*position), self._model_state_path(*position)
            # A checkpoint is found by its model file, so that is written last and removed first.
            _save_state(checkpoint.trainer_state, paths[0])
            _save_state(checkpoint.model_state, paths[1])
            older_paths = set(Path(self._serialization_dir).glob("*_state_e*_b*.th"))
            for path in sorted(older_paths.difference(map(Path, paths))):
                path.unlink()
        self._last_save_time = time.time()

    def load_checkpoint(self) -> TrainerCheckpoint | None:
        checkpoint = super().load_checkpoint()
        if len(set(gather_objects(checkpoint and _get_position(checkpoint.trainer_state)))) > 1:
            raise AutoEQAError(
                "The nodes have different checkpoints. Copy one node's run directory to the"
                " others, and use `--recover` again."
            )
        if checkpoint is None:
            return None
        state = checkpoint.trainer_state
        migrate_trainer_state(state)
        # The trainer writes best.th after the epoch's checkpoint, and a kill may fall in between.
        best_path, (epoch, batch) = Path(self._serialization_dir, "best.th"), _get_position(state)
        is_node_primary = self._rank % int(os.environ.get("ALLENNLP_PROCS_PER_NODE", "1")) == 0
        if is_node_primary and batch == 0 and state["metric_tracker"]["is_best_so_far"]:
            best_path.unlink(missing_ok=True)
            hardlink_or_copy(self._model_state_path(epoch, 0), best_path)
        if epoch:
            state["best_model_filename"] = str(best_path)
        return checkpoint


def _get_position(trainer_state: dict[str, Any]) -> tuple[int, int]:
    return trainer_state["epochs_completed"], trainer_state["batches_in_epoch_completed"]


def _save_state(state: Any, path: str) -> None:
    with open_atomically(path, "wb") as stream:
        torch.save(state, stream)
