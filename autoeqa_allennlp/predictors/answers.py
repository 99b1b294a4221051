"""The default predictor: answers with offsets, confidences and the answer's sentence."""

from collections.abc import Sequence
from typing import Any

from allennlp.common.util import JsonDict
from allennlp.data import DatasetReader, Instance
from allennlp.models import Model
from allennlp.predictors import Predictor
from more_itertools import chunked

from autoeqa_allennlp.common.languages import require_english
from autoeqa_allennlp.data.fields import get_metadata
from autoeqa_allennlp.data.reader import AutoEQAReader, Dataset
from autoeqa_allennlp.errors import InputError
from autoeqa_allennlp.formats.examples import Example, build_example
from autoeqa_allennlp.formats.json_files import SQUAD_NESTING_KEYS, parse_json_line
from autoeqa_allennlp.formats.prediction import Prediction
from autoeqa_allennlp.formats.results import to_json
from autoeqa_allennlp.inference.scored_spans import ScoredSpans

_BATCH_SIZE = 64
_LANGUAGE_SAMPLE_SIZE = 8
_FORMAT_HINT = (
    "`allennlp predict` takes one JSON object a line, each with one question. For a SQuAD, MRQA or"
    " spreadsheet file, add `--use-dataset-reader`."
)


@Predictor.register("autoeqa")
class AnswerPredictor(Predictor):
    """Answers questions. `docs/data.md` describes the input and output JSON.

    # Parameters

    model, dataset_reader, frozen
        As for AllenNLP's `Predictor`.
    """

    _dataset_reader: AutoEQAReader

    def __init__(self, model: Model, dataset_reader: DatasetReader, frozen: bool = True) -> None:
        super().__init__(model, dataset_reader, frozen)
        self._line_count, self._first_passages = 0, list[str]()
        self.requires_english = self._dataset_reader.requires_english

    def predict(self, question: str, passage: str, top_k: int = 1) -> JsonDict:
        """Returns the `top_k` best answers to `question` in `passage`."""
        return self.predict_json({"question": question, "passage": passage, "top_k": top_k})

    def predict_examples(self, examples: Sequence[Example]) -> list[Prediction]:
        """Returns one prediction for each of `examples`."""
        instances = self._dataset_reader.build_instances(Dataset(examples))
        return self._run_model(instances, "predictions")

    def score_examples(self, examples: Sequence[Example]) -> list[ScoredSpans]:
        """Returns the model's whole distribution for each of `examples`."""
        return self._run_model(self._dataset_reader.build_instances(Dataset(examples)), "spans")

    def load_line(self, line: str) -> JsonDict:
        self._line_count += 1
        location = f"Record {self._line_count}"
        try:
            item = parse_json_line(line)
        except InputError as error:
            raise InputError(f"{location}: {error} {_FORMAT_HINT}") from None
        if not isinstance(item, dict) or (
            "question" not in item and item.keys() & SQUAD_NESTING_KEYS
        ):
            raise InputError(f"{location}: {_FORMAT_HINT}")
        example = self._build_example(item, location)  # an error can name the line only here
        if self.requires_english and self._line_count <= _LANGUAGE_SAMPLE_SIZE:
            self._first_passages.append(example.passage)
            if self._line_count == _LANGUAGE_SAMPLE_SIZE:
                require_english(self._first_passages, f"Records 1 to {self._line_count}")
        return item

    def predict_json(self, inputs: JsonDict) -> JsonDict:
        return self.predict_batch_json([inputs])[0]

    def predict_batch_json(self, inputs: list[JsonDict]) -> list[JsonDict]:
        return self.predict_batch_instance(self._batch_json_to_instances(inputs))

    def predict_instance(self, instance: Instance) -> JsonDict:
        return self.predict_batch_instance([instance])[0]

    def predict_batch_instance(self, instances: list[Instance]) -> list[JsonDict]:
        ids = [get_metadata(instance).example.id for instance in instances]
        return list(map(to_json, ids, self._run_model(instances, "predictions"), strict=True))

    def _json_to_instance(self, json_dict: JsonDict) -> Instance:
        return self._batch_json_to_instances([json_dict])[0]

    def _batch_json_to_instances(self, json_dicts: list[JsonDict]) -> list[Instance]:
        examples = [self._build_example(item, f"Input {n}") for n, item in enumerate(json_dicts, 1)]
        return self._dataset_reader.build_instances(Dataset(examples))

    def _build_example(self, item: JsonDict, location: str) -> Example:
        reader = self._dataset_reader
        record = reader.file_options.build_record(location, list(item.items()))
        return build_example(record, False, allow_no_answer=reader.allow_no_answer)

    def _run_model(self, instances: list[Instance], output_key: str) -> list[Any]:
        return [
            output[output_key]
            for batch in chunked(instances, _BATCH_SIZE)
            for output in self._model.forward_on_instances(batch)
        ]
