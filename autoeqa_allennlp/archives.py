"""Loads a predictor from an archive or a run directory. Every failure is a one-line error."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from autoeqa_allennlp import _compat
from autoeqa_allennlp.common.archive_assets import ASSET_DIRECTORY, ONNX_DIRECTORY, check_version
from autoeqa_allennlp.common.archive_extraction import extract_archive
from autoeqa_allennlp.common.devices import resolve_cuda_device
from autoeqa_allennlp.common.garbage_collection import suspend_garbage_collection
from autoeqa_allennlp.common.run_directories import has_weights, is_compacted
from autoeqa_allennlp.errors import AutoEQAError, SetupError
from autoeqa_allennlp.inference.review import Review

if TYPE_CHECKING:
    from autoeqa_allennlp.predictors.answers import AnswerPredictor
    from autoeqa_allennlp.start_end.reader import StartEndReader


def load_trained_model(path: Path, cuda_device: int | None) -> AnswerPredictor | StartEndReader:
    """Like `load_predictor`, but on a CPU a finished start/end reader loads without AllenNLP."""
    with open_model_directory(path) as directory:
        asset_directory, cuda_device = directory / ASSET_DIRECTORY, resolve_cuda_device(cuda_device)
        if cuda_device >= 0 or not (asset_directory / ONNX_DIRECTORY).exists():
            return _load_directory(directory, path, cuda_device)
        from autoeqa_allennlp.start_end.onnx_reader import load_onnx_reader

        with _describe_errors(path):
            return load_onnx_reader(asset_directory / ONNX_DIRECTORY, Review.load(asset_directory))


def load_predictor(path: Path, cuda_device: int | None) -> AnswerPredictor:
    """Returns a predictor for a trained model. It runs no code that the archive names.

    # Parameters

    path : `Path`
        A `model.tar.gz` or a run directory.
    cuda_device : `int | None`
        The index of a GPU, -1 for the CPU, or `None` for the first GPU if there is one.
    """
    with open_model_directory(path) as directory:
        return _load_directory(directory, path, resolve_cuda_device(cuda_device))


@contextmanager
def open_model_directory(path: Path) -> Iterator[Path]:
    """Yields the run directory or extracted archive at `path`, without importing AllenNLP."""
    if not (path.is_file() or has_weights(path) or is_compacted(path)):
        if (path / "config.json").exists() and (path / ASSET_DIRECTORY).exists():
            raise AutoEQAError(f"{path} has not finished an epoch. Resume it with `--recover`.")
        raise AutoEQAError(f"{path} is neither a model archive, a trained run, nor `lexical`.")
    with extract_archive(path) as directory:
        check_version(directory / ASSET_DIRECTORY)
        yield directory


def import_allennlp() -> None:
    """Imports AllenNLP through the compatibility layer, and registers AutoEQA's components."""
    if not (find_spec("allennlp") and find_spec("allennlp_models")):
        raise SetupError("AllenNLP")
    _compat.install()
    with suspend_garbage_collection():
        import autoeqa_allennlp.plugin  # noqa: F401


def _load_directory(directory: Path, source: Path, cuda_device: int) -> AnswerPredictor:
    import_allennlp()
    from allennlp.models.archival import load_archive

    from autoeqa_allennlp.predictors.answers import AnswerPredictor

    with _describe_errors(source):
        archive = load_archive(directory, cuda_device)
        return AnswerPredictor(archive.model, archive.validation_dataset_reader)


@contextmanager
def _describe_errors(source: Path) -> Iterator[None]:
    try:
        yield
    except SetupError:
        raise
    except Exception as error:  # any value in the archive can make any constructor fail
        raise AutoEQAError(f"Cannot load the model {source}: {_describe_error(error)}") from error


def _describe_error(error: Exception) -> str:
    if isinstance(error, pickle.UnpicklingError):
        return "its weights file is corrupt or contains pickled objects other than tensors."
    prefix = "" if isinstance(error, AutoEQAError) else f"{type(error).__name__}: "
    return prefix + " ".join(str(error).split())[:500]
