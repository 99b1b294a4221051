"""Logs learning curves within an epoch."""

import json
import logging
from pathlib import Path
from typing import Any

import torch
from allennlp.training import GradientDescentTrainer
from allennlp.training.callbacks import TrainerCallback

from autoeqa_allennlp.metrics.averages import Averages
from autoeqa_allennlp.training.progress import count_training_steps

logger = logging.getLogger(__name__)


@TrainerCallback.register("autoeqa_diagnostics")
class DiagnosticsCallback(TrainerCallback):
    """Writes the model's statistics to `diagnostics.jsonl`. Training is unaffected by it.

    # Parameters

    serialization_dir : `str`
        The run directory, which the trainer supplies.
    point_count : `int`
        How many lines to write, at equal intervals.
    validate : `bool`
        Whether each line also has the metrics of the validation data.
    """

    def __init__(
        self, serialization_dir: str, point_count: int = 10, validate: bool = False
    ) -> None:
        super().__init__(serialization_dir)
        self._path = Path(serialization_dir, "diagnostics.jsonl")
        self._point_count, self._validate = point_count, validate
        self._averages = Averages()
        self._lines: list[str] = []

    def state_dict(self) -> dict[str, Any]:
        return {"lines": self._lines}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._lines = state_dict["lines"]

    def on_start(self, trainer: GradientDescentTrainer, **kwargs: Any) -> None:
        self._step_count = count_training_steps(trainer)

    def on_batch(
        self,
        trainer: GradientDescentTrainer,
        batch_inputs: Any,
        batch_outputs: list[dict[str, Any]],
        *args: Any,
        is_training: bool,
        is_primary: bool = True,
        **kwargs: Any,
    ) -> None:
        if not is_training:
            return
        for output in batch_outputs:
            self._averages.add_statistics(output.get("statistics", {}))
        step = trainer._total_batches_completed
        if step * self._point_count % self._step_count >= self._point_count:
            return
        point = {"step": step, "training": self._averages.get_metric(reset=True)}
        if self._validate:
            point["validation"] = _compute_validation_metrics(trainer)
        if is_primary:
            self._lines.append(json.dumps(point))
            logger.info("Diagnostics: %s", self._lines[-1])
            self._path.write_text("".join(line + "\n" for line in self._lines))


@torch.no_grad()
def _compute_validation_metrics(trainer: GradientDescentTrainer) -> dict[str, float]:
    model = trainer.model.eval()
    for batch in trainer._validation_data_loader:
        model(**batch)
    metrics = model.get_metrics(reset=True)
    model.train()
    return metrics
