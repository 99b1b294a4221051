"""Resolves a MODEL argument. It means the same in every command, in the API and as a teacher."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Protocol

from autoeqa_allennlp.archives import load_trained_model
from autoeqa_allennlp.common.devices import resolve_cuda_device
from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.formats.files import expand_path
from autoeqa_allennlp.formats.prediction import Prediction
from autoeqa_allennlp.inference.lexical import LexicalPredictor
from autoeqa_allennlp.inference.scored_spans import ScoredSpans

_STOCK_PREFIX = "hf:"


class LoadedModel(Protocol):
    """What every kind of model can do."""

    @property
    def requires_english(self) -> bool:
        """Whether it has English rules. An `hf:` reader's language is unknown."""

    def predict_examples(self, examples: Sequence[Example]) -> list[Prediction]:
        """Returns one prediction for each of `examples`."""

    def score_examples(self, examples: Sequence[Example]) -> list[ScoredSpans]:
        """Returns the model's distribution for each of `examples`."""


def load_model(model: str | PathLike[str], cuda_device: int | None) -> LoadedModel:
    """Loads a model. Only a name that starts with `hf:` may reach the model hub.

    # Parameters

    model : `str | PathLike[str]`
        An archive, a run directory, `"lexical"`, or `"hf:NAME"` for a model of transformers.
    cuda_device : `int | None`
        The index of a GPU, -1 for the CPU, or `None` for the first GPU if there is one.
    """
    if model == "lexical":
        return LexicalPredictor()
    if name := get_stock_name(model):
        from autoeqa_allennlp.start_end.stock import load_stock_reader

        return load_stock_reader(name, resolve_cuda_device(cuda_device))
    return load_trained_model(expand_path(model), cuda_device)


def get_stock_name(model: str | PathLike[str]) -> str | None:
    """Returns the hub name or directory in `model` if it starts with `hf:`, and otherwise None."""
    if not (isinstance(model, str) and model.startswith(_STOCK_PREFIX)):
        return None
    name = model.removeprefix(_STOCK_PREFIX)
    return str(expand_path(name)) if expand_path(name).is_dir() else name


def list_model_files(model: str) -> list[Path]:
    """Returns the paths that `model` names, which no output may replace."""
    path = expand_path(model.removeprefix(_STOCK_PREFIX))
    is_stock_directory = model.startswith(_STOCK_PREFIX) and path.is_dir()
    return list(path.iterdir()) if is_stock_directory else [path]
