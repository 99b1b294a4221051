"""The DatasetReader of start/end models. It parses nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import torch
from allennlp.data import DatasetReader, Instance
from allennlp.data.fields import Field, MetadataField
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from autoeqa_allennlp.common.arrays import Floats
from autoeqa_allennlp.data.fields import ExampleMetadata
from autoeqa_allennlp.data.reader import AutoEQAReader, Dataset
from autoeqa_allennlp.data.unanswerable import mismatch_passages
from autoeqa_allennlp.encoder.question_answering import load_splitter
from autoeqa_allennlp.errors import AutoEQAError
from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.inference.scored_spans import ScoredSpans
from autoeqa_allennlp.start_end.targets import build_targets
from autoeqa_allennlp.start_end.windows import Window, WindowSplitter


class WindowBatch(NamedTuple):
    """The input of one step."""

    windows: list[list[Window]]
    """For each question."""
    targets: Tensor | None
    """Of all those windows, if the questions have labels. Shape: (windows, 2, tokens)"""


@dataclass(eq=False, repr=False)
class WindowsField(Field):
    """Tokenizes only when it is batched, which keeps a large data set small.

    # Parameters

    example : `Example`
        The question and its passage.
    label : `ScoredSpans | None`
        In training, its label.
    splitter : `WindowSplitter`
        Tokenizes it.
    """

    example: Example
    label: ScoredSpans | None
    splitter: WindowSplitter

    @cached_property
    def _token_count(self) -> int:
        return sum(len(window) for window, _ in self.as_tensor({}))

    def __len__(self) -> int:
        return self._token_count

    def __str__(self) -> str:
        return f"WindowsField of {len(self)} tokens for: {self.example.question}"

    def get_padding_lengths(self) -> dict[str, int]:
        return {}

    def as_tensor(self, padding_lengths: dict[str, int]) -> Any:
        windows = self.splitter(self.example)
        if self.label is None:
            return [(window, None) for window in windows]
        return build_targets(windows, self.label)

    def batch_tensors(self, tensor_list: list[list[tuple[Window, Floats]]]) -> WindowBatch:
        windows = [[window for window, _ in pairs] for pairs in tensor_list]
        if self.label is None:
            return WindowBatch(windows, None)
        rows = [torch.from_numpy(targets.T) for pairs in tensor_list for _, targets in pairs]
        return WindowBatch(windows, pad_sequence(rows, batch_first=True).transpose(1, 2))


@DatasetReader.register("autoeqa_start_end")
class StartEndDatasetReader(AutoEQAReader):
    """Takes the keys of `autoeqa`. Those for candidates serve only teachers and selection.

    # Parameters

    unanswerable_fraction : `float`
        Of the labelled questions, which are also trained on with a wrong passage and no answer.
    """

    def __init__(self, unanswerable_fraction: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if not 0 <= unanswerable_fraction <= 1:
            raise AutoEQAError(
                f"`unanswerable_fraction` must be from 0 to 1, not {unanswerable_fraction}."
            )
        self._unanswerable_fraction = unanswerable_fraction

    def set_encoder(
        self, encoder: str | None, template: str, max_length: int, directory: str | None = None
    ) -> None:
        if encoder is None:
            raise AutoEQAError("The `autoeqa_start_end` reader needs `encoder`.")
        self.encoder, self.template, self.max_length = encoder, template, max_length
        self.requires_english = False
        self._splitter = load_splitter(directory or encoder)

    def save_assets(self, asset_directory: Path) -> None:
        """Writes nothing: the model saves the tokenizer with its config."""

    def build_instances(
        self, dataset: Dataset, indices: Sequence[int] | None = None
    ) -> list[Instance]:
        instances = []
        for index in range(len(dataset.examples)) if indices is None else indices:
            example = dataset.examples[index]
            label = dataset.labels[index] if dataset.labels else None
            metadata = MetadataField(ExampleMetadata(example, index))
            field = WindowsField(example, label, self._splitter)
            instances.append(Instance({"metadata": metadata, "batch": field}))
        return instances

    def _read(self, source: str | PathLike[str] | Dataset) -> Iterator[Instance]:
        if isinstance(source, Dataset) and source.labels:
            added = list(
                mismatch_passages(source.examples, source.labels, self._unanswerable_fraction)
            )
            labels = [*source.labels, *[ScoredSpans.from_offsets("", [], [])] * len(added)]
            source = replace(source, examples=[*source.examples, *added], labels=labels)
        return super()._read(source)
