"""A start/end reader that trains on soft labels: a fine-tuned stock model, or a small student."""

import shutil
import tempfile
from os import PathLike
from pathlib import Path
from typing import Any, Self

import torch
from allennlp.common import FromParams, Params
from allennlp.data import Vocabulary
from allennlp.models import Model
from more_itertools import flatten
from torch import Tensor

from autoeqa_allennlp.common.archive_assets import (
    ASSET_DIRECTORY,
    ENCODER_DIRECTORY,
    ONNX_DIRECTORY,
)
from autoeqa_allennlp.common.arrays import batch_by_length
from autoeqa_allennlp.common.run_directories import WEIGHTS_NAMES
from autoeqa_allennlp.data.fields import ExampleMetadata
from autoeqa_allennlp.data.start_end_reader import WindowBatch
from autoeqa_allennlp.encoder import question_answering
from autoeqa_allennlp.models.encoder_model import EncoderModel
from autoeqa_allennlp.modules.tensor_ops import compute_masked_log_softmax
from autoeqa_allennlp.start_end.onnx_reader import OnnxBackend
from autoeqa_allennlp.start_end.reader import discount_spans, read_windows


class StartEndEncoder(question_answering.StartEndEncoder, FromParams):
    pass


@Model.register("autoeqa_start_end")
class StartEndModel(EncoderModel):
    """It needs no candidates and no prior. Its dataset reader is `autoeqa_start_end`.

    # Parameters

    encoder : `StartEndEncoder`
        The network and its head.
    """

    def __init__(self, vocab: Vocabulary, encoder: StartEndEncoder, **kwargs: Any) -> None:
        super().__init__(vocab, **kwargs)
        self.encoder = encoder
        self._onnx_backend: OnnxBackend | None = None

    def train(self, mode: bool = True) -> Self:
        if mode:  # the weights are about to change
            self._onnx_backend = None
        return super().train(mode)

    def forward(self, metadata: list[ExampleMetadata], batch: WindowBatch) -> dict[str, Any]:
        """Returns `loss` if `batch` has targets, and in evaluation the answers.

        # Parameters

        metadata : `list[ExampleMetadata]`
            Each question's example.
        batch : `WindowBatch`
            Their windows.
        """
        output: dict[str, Any] = {}
        if batch.targets is not None:
            output["loss"] = self._compute_loss(batch, batch.targets)
        if self.training:
            return output
        examples = [item.example for item in metadata]
        onnx_backend = self._onnx_backend if self.device.type == "cpu" else None
        outputs = read_windows(onnx_backend or self.encoder.compute_logits, examples, batch.windows)
        output["spans"] = list(map(discount_spans, outputs))
        return output | {"predictions": self._build_predictions(examples, outputs)}

    def save_assets(self, asset_directory: Path) -> None:
        super().save_assets(asset_directory)
        self.encoder.save_config(asset_directory / ENCODER_DIRECTORY)

    def save_final_assets(self, asset_directory: Path) -> None:
        shutil.rmtree(asset_directory / ONNX_DIRECTORY, ignore_errors=True)
        with tempfile.TemporaryDirectory(dir=asset_directory.parent) as temporary_directory:
            if self.encoder.try_save_onnx(directory := Path(temporary_directory, ONNX_DIRECTORY)):
                directory.move_into(asset_directory)

    @classmethod
    def _load(
        cls,
        config: Params,
        serialization_dir: str | PathLike[str],
        weights_file: str | PathLike[str] | None = None,
        cuda_device: int = -1,
    ) -> Model:
        model = super()._load(config, serialization_dir, weights_file, cuda_device)
        directory = Path(serialization_dir, ASSET_DIRECTORY, ONNX_DIRECTORY)
        own_weights = [Path(serialization_dir, name) for name in WEIGHTS_NAMES]
        has_own_weights = weights_file is None or Path(weights_file) in own_weights
        if cuda_device < 0 and has_own_weights and directory.exists():
            model._onnx_backend = OnnxBackend(directory)
        return model

    def _compute_loss(self, batch: WindowBatch, targets: Tensor) -> Tensor:
        """The cross-entropy of each window's start and end, summed over a question's windows."""
        windows = list(flatten(batch.windows))
        loss = targets.new_zeros(())
        # One autocast scope casts each weight once, for all groups of similar length.
        with self.encoder.get_autocast():
            for indices in batch_by_length(windows, self.encoder.max_batch_tokens // 2):
                group = [windows[index] for index in indices]
                # Shape: (windows, 2, tokens)
                logits = self.encoder(group)
                lengths = torch.tensor(list(map(len, group)))
                mask = torch.arange(logits.size(-1)) < lengths[:, None, None]
                log_p = compute_masked_log_softmax(logits, mask.to(logits.device))
                loss = loss - (targets[list(indices), :, : logits.size(-1)] * log_p).sum()
        return loss / (2 * len(batch.windows))
