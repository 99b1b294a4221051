"""Keeps the model's schedules and its random state in step with training."""

import datetime
import logging
import math
import time
from typing import Any

import torch
from allennlp.training import GradientDescentTrainer
from allennlp.training.callbacks import TrainerCallback

from autoeqa_allennlp.common.distributed import get_rank

logger = logging.getLogger(__name__)

_TIMED_STEPS = range(2, 10)
"""The first steps are slow while memory and kernels are set up."""
_MIN_REPORTED_SECONDS = 120


def count_training_steps(trainer: GradientDescentTrainer) -> int:
    """Returns the number of optimizer steps in all epochs of `trainer`."""
    epoch_steps = math.ceil(len(trainer.data_loader) / trainer._num_gradient_accumulation_steps)
    return epoch_steps * trainer._num_epochs


@TrainerCallback.register("autoeqa_progress")
class ProgressCallback(TrainerCallback):
    """Sets the model's `step` and `progress`, and logs an early estimate of a long run's duration.

    Each step's random state follows from the seed, the step and the rank, so a recovered run draws
    the same numbers as an uninterrupted one.

    # Parameters

    serialization_dir : `str`
        The run directory, which the trainer supplies.
    """

    def __init__(self, serialization_dir: str) -> None:
        super().__init__(serialization_dir)
        self._seed = torch.initial_seed()
        self._step = 0
        self._timestamps: list[float] = []

    def state_dict(self) -> dict[str, Any]:
        return {"seed": self._seed, "step": self._step}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._seed, self._step = state_dict["seed"], state_dict["step"]

    def on_start(self, trainer: GradientDescentTrainer, **kwargs: Any) -> None:
        self._step_count = count_training_steps(trainer)
        self._prepare_step(trainer)

    def on_batch(
        self, trainer: GradientDescentTrainer, *args: Any, is_training: bool, **kwargs: Any
    ) -> None:
        if not is_training:
            return
        self._step += 1
        self._prepare_step(trainer)
        if len(self._timestamps) < _TIMED_STEPS.stop:
            self._timestamps.append(time.monotonic())
            if len(self._timestamps) == _TIMED_STEPS.stop:
                self._log_duration(trainer.cuda_device)

    def _prepare_step(self, trainer: GradientDescentTrainer) -> None:
        trainer.model.step, trainer.model.progress = self._step, self._step / self._step_count
        seed = hash((self._seed, self._step, get_rank()))
        torch.default_generator.manual_seed(seed)
        if trainer.cuda_device.type == "cuda":
            torch.cuda.manual_seed(seed)

    def _log_duration(self, device: torch.device) -> None:
        elapsed = self._timestamps[-1] - self._timestamps[_TIMED_STEPS.start - 1]
        seconds = elapsed / len(_TIMED_STEPS) * (self._step_count - self._step)
        if seconds >= _MIN_REPORTED_SECONDS:
            duration = datetime.timedelta(minutes=round(seconds / 60))
            logger.warning("Training will take about %s on this %s.", duration, device.type.upper())
