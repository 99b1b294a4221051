"""The CPU path of start/end models: ONNX Runtime, without torch, transformers or AllenNLP."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from autoeqa_allennlp.common.arrays import Floats
from autoeqa_allennlp.common.onnx_session import OnnxSession, TokenBatch
from autoeqa_allennlp.inference.review import Review
from autoeqa_allennlp.start_end.reader import StartEndReader
from autoeqa_allennlp.start_end.windows import Window, WindowSplitter

MODEL_NAME = "model.onnx"
TOKENIZER_NAME = "tokenizer.json"


class OnnxBackend:
    """Runs each window alone: it needs no padding, and its quantization depends on no other.

    # Parameters

    directory : `Path`
        What `StartEndEncoder.save_onnx` wrote. It is read once.
    """

    def __init__(self, directory: Path) -> None:
        self._session = OnnxSession(directory / MODEL_NAME)

    def __call__(self, windows: Iterable[Window]) -> Iterator[Floats]:
        batches = (TokenBatch([window.token_ids], [window.type_ids]) for window in windows)
        return map(np.concatenate, self._session.run_batches(batches))


def load_onnx_reader(directory: Path, review: Review) -> StartEndReader:
    """Returns the reader that `StartEndEncoder.save_onnx` wrote into `directory`, with `review`."""
    splitter = WindowSplitter.load(directory / TOKENIZER_NAME)
    return StartEndReader(splitter, OnnxBackend(directory), review)
