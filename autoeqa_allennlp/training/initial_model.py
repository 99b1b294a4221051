"""Loads the model that is fine-tuned or exported, in torch."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from allennlp.common import Params
from allennlp.data import DatasetReader, Vocabulary
from allennlp.models import Model

from autoeqa_allennlp._compat.archive_config import read_archive_params
from autoeqa_allennlp.archives import load_predictor, open_model_directory
from autoeqa_allennlp.data.reader import AutoEQAReader
from autoeqa_allennlp.formats.files import expand_path
from autoeqa_allennlp.loading import get_stock_name
from autoeqa_allennlp.models.span_model import SpanModel


@dataclass(frozen=True)
class InitialModel:
    """A model on the CPU, the reader with which it answers, and the config of each."""

    model: SpanModel
    reader: AutoEQAReader
    model_config: Any
    reader_config: Any


@contextmanager
def open_model(name: str) -> Iterator[InitialModel]:
    """Loads a MODEL `name` other than `lexical`. Its assets can be saved only within the block."""
    if stock_name := get_stock_name(name):
        model_config = {"type": "autoeqa_start_end", "encoder": {"name": stock_name}}
        reader_config = {"type": "autoeqa_start_end", "encoder": stock_name}
        model = Model.from_params(Params(model_config).duplicate(), vocab=Vocabulary.empty())
        model.encoder.require_pretrained_head()
        reader = DatasetReader.from_params(Params(reader_config).duplicate())
        yield InitialModel(model, reader, model_config, reader_config)
        return
    with open_model_directory(expand_path(name)) as directory:
        predictor = load_predictor(directory, -1)
        config = read_archive_params(str(directory / "config.json"), {}).as_dict(quiet=True)
        reader_config = config.get("validation_dataset_reader") or config["dataset_reader"]
        yield InitialModel(
            predictor._model, predictor._dataset_reader, config["model"], reader_config
        )
