"""Runs an encoder that was exported to ONNX, on the CPU."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from autoeqa_allennlp.common.arrays import Floats, Ints, pad_sequences

_ERROR_SEVERITY = 3
_QUEUED_BATCHES_PER_THREAD = 4


class TokenBatch(NamedTuple):
    """Sequences that may differ in length. Without `type_ids`, all are in segment 0."""

    token_ids: Sequence[Sequence[int]]
    type_ids: Sequence[Sequence[int]] | None = None

    def build_inputs(self) -> dict[str, Ints]:
        """Returns the padded arrays, by the names that a model of transformers gives them."""
        padded, type_ids = pad_sequences(self.token_ids), self.type_ids
        return {
            "input_ids": padded,
            "attention_mask": pad_sequences([[1] * len(row) for row in self.token_ids]),
            "token_type_ids": pad_sequences(type_ids) if type_ids else np.zeros_like(padded),
        }


class OnnxSession:
    """A model with the inputs of transformers. Like torch, it obeys `$OMP_NUM_THREADS`.

    Each core runs a batch of its own, which is faster than dividing one batch among the cores.

    # Parameters

    path : `Path`
        The `.onnx` file.
    """

    def __init__(self, path: Path) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.log_severity_level, options.intra_op_num_threads = _ERROR_SEVERITY, 1
        self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        self._input_names = [item.name for item in self._session.get_inputs()]
        limit = os.environ.get("OMP_NUM_THREADS", "")
        self._thread_count = (limit.isdecimal() and int(limit)) or os.process_cpu_count() or 1

    def run_batches(self, batches: Iterable[TokenBatch]) -> Iterator[list[Floats]]:
        """Yields the model's outputs for each of `batches`, in order."""
        buffer_size = _QUEUED_BATCHES_PER_THREAD * self._thread_count
        with ThreadPoolExecutor(self._thread_count) as pool:
            yield from pool.map(self._run_batch, batches, buffersize=buffer_size)

    def _run_batch(self, batch: TokenBatch) -> list[Floats]:
        inputs = batch.build_inputs()
        return self._session.run(None, {name: inputs[name] for name in self._input_names})
