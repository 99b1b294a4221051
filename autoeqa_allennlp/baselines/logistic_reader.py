"""The dataset reader of the `logistic` baseline."""

from collections.abc import Sequence

import numpy as np
import torch
from allennlp.data import DatasetReader, Instance
from allennlp.data.fields import TensorField

from autoeqa_allennlp.baselines.logistic_features import (
    ALL_FEATURES,
    PHRASE_LABELS,
    LogisticFeatures,
    compute_features,
)
from autoeqa_allennlp.data.fields import get_metadata
from autoeqa_allennlp.data.reader import AutoEQAReader, Dataset

_BLANK_PASSAGE_FEATURES = LogisticFeatures(
    np.zeros((1, len(ALL_FEATURES)), np.float16),
    np.zeros((1, len(PHRASE_LABELS)), np.float16),
    np.zeros(1, int),
)


@DatasetReader.register("autoeqa_features")
class FeatureReader(AutoEQAReader):
    """Adds the tensors that `LogisticModel.forward` takes to each instance."""

    def build_instances(
        self, dataset: Dataset, indices: Sequence[int] | None = None
    ) -> list[Instance]:
        instances = super().build_instances(dataset, indices)
        metadata = list(map(get_metadata, instances))
        pairs = [(item.candidates.question, item.candidates.text) for item in metadata]
        results = self.candidate_generator.map_matches(compute_features, pairs)
        for instance, item, result in zip(instances, metadata, results, strict=True):
            features, phrase_types, cues = map(torch.from_numpy, result or _BLANK_PASSAGE_FEATURES)
            mask = np.isfinite(item.candidates.prior_output.log_prior if result else [0])
            if item.targets is not None:
                mask[item.targets.candidate_indices] = True
                instance.add_field("targets", TensorField(item.targets.to_dense(len(mask))))
            instance.add_field("features", TensorField(features))
            instance.add_field("phrase_types", TensorField(phrase_types))
            instance.add_field("cues", TensorField(cues, padding_value=-1))
            instance.add_field("mask", TensorField(mask, padding_value=False))
        return instances
