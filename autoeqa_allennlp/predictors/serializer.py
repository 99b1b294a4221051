"""The output of `allennlp evaluate --predictions-output-file`."""

import json
from typing import Any

from allennlp.evaluation import Serializer

from autoeqa_allennlp.formats.results import to_json


@Serializer.register("autoeqa")
class PredictionSerializer(Serializer):
    """Writes the predictor's record, one line for each question.

    Batches are sorted by length, so a question without an id gets `row-N`.
    """

    def __call__(
        self, batch: dict[str, Any], output_dict: dict[str, Any], *args: Any, **kwargs: Any
    ) -> str:
        ids = [
            f"row-{item.index + 1}" if item.example.id in (None, "") else item.example.id
            for item in batch["metadata"]
        ]
        records = map(to_json, ids, output_dict["predictions"], strict=True)
        return "\n".join(map(json.dumps, records))
