"""The contents of an AllenNLP instance."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from allennlp.data import Instance
from allennlp.data.fields import Field

from autoeqa_allennlp.candidates.candidates import Candidates
from autoeqa_allennlp.common.arrays import Ints
from autoeqa_allennlp.data.batching import Batch, BatchCollator
from autoeqa_allennlp.data.input_features import InputFeatures
from autoeqa_allennlp.data.targets import Targets
from autoeqa_allennlp.data.tokenization import TokenizedText
from autoeqa_allennlp.formats.examples import Example


@dataclass(frozen=True)
class ExampleMetadata:
    """What every model needs of a question besides tensors."""

    example: Example
    index: int
    """The example's index in its data set."""


@dataclass(frozen=True)
class InstanceMetadata(ExampleMetadata):
    """What a model that chooses among candidates needs."""

    candidates: Candidates
    targets: Targets | None


def get_metadata(instance: Instance) -> InstanceMetadata:
    """Returns the metadata of `instance`, which the `autoeqa` reader made."""
    return instance["metadata"].metadata


@dataclass(eq=False, repr=False)
class InputFeaturesField(Field):
    """Builds its `InputFeatures` only when it is batched, which keeps a large data set small.

    # Parameters

    metadata : `InstanceMetadata`
        Supplies the candidates and the targets.
    question_ids, tokens, selected_sentences
        As for `InputFeatures.build`.
    collator : `BatchCollator`
        Batches the features.
    compute_loss : `bool`
        If true, the passage is cropped to one window, which the decoder reads too.
    """

    metadata: InstanceMetadata
    question_ids: Ints
    tokens: TokenizedText
    selected_sentences: Ints
    collator: BatchCollator
    compute_loss: bool

    def build_features(self) -> InputFeatures:
        """Returns the features, as they are batched."""
        candidates, targets = self.metadata.candidates, self.metadata.targets
        features = InputFeatures.build(
            candidates, self.question_ids, self.tokens, self.selected_sentences, targets
        )
        if self.compute_loss:
            return features.crop_passage(self.collator.get_max_passage_length(self.question_ids))
        return features

    @cached_property
    def _token_count(self) -> int:
        sentences = self.metadata.candidates.passage.sentences[self.selected_sentences]
        count = int(np.diff(self.tokens.find_token_spans(sentences)).sum())
        count += len(self.question_ids) + len(self.collator.template)
        return min(count, self.collator.max_length) if self.compute_loss else count

    def __len__(self) -> int:
        return self._token_count

    def __str__(self) -> str:
        return f"InputFeaturesField of {len(self)} tokens for: {self.metadata.candidates.question}"

    def get_padding_lengths(self) -> dict[str, int]:
        return {}

    def as_tensor(self, padding_lengths: dict[str, int]) -> Any:
        return self.build_features()

    def batch_tensors(self, tensor_list: list[InputFeatures]) -> Batch:
        return self.collator.collate_features(tensor_list, self.compute_loss)
