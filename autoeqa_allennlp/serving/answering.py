"""Turns a request's records into the predictor's JSON."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from autoeqa_allennlp.api import AutoEQA
from autoeqa_allennlp.commands.retrieval import build_retrieved_example
from autoeqa_allennlp.formats.examples import build_example
from autoeqa_allennlp.formats.records import Record
from autoeqa_allennlp.formats.results import RecordResult, to_json
from autoeqa_allennlp.retrieval.library import DEFAULT_PASSAGE_COUNT, Library
from autoeqa_allennlp.serving.vocabulary import VocabularyLimiter

MAX_PASSAGE_ID_CHARACTERS = 2_000
"""Every answer repeats its passage's `id`, so a long one would multiply the response's size."""


class AnswerService:
    """The model and the documents. It is not thread-safe.

    # Parameters

    model : `AutoEQA`
        Answers the questions.
    library : `Library | None`
        The documents, for records that have no passage.
    passage_count : `int`
        How many passages to retrieve for such a record.
    allow_no_answer : `bool`
        The default; a record's own `allow_no_answer` overrides it.
    """

    def __init__(
        self,
        model: AutoEQA,
        library: Library | None = None,
        passage_count: int = DEFAULT_PASSAGE_COUNT,
        allow_no_answer: bool = False,
    ) -> None:
        self._model = model
        self._library = library
        self._passage_count = passage_count
        self._allow_no_answer = allow_no_answer
        self._vocabulary_limiter = VocabularyLimiter()

    def load_components(self) -> None:
        """Answers one question, so that components that load lazily do so before any request."""
        self._model.answer("When was it finished?", "It was finished in 1871.")
        if self._library is not None:
            self._library.search("When was it finished?", self._passage_count)

    def validate_records(self, records: Sequence[Record]) -> list[RecordResult]:
        """Returns each of `records` with its example. Raises `InputError` if one is invalid."""
        return [self._validate_record(number, record) for number, record in enumerate(records, 1)]

    def compute_answers(self, results: Sequence[RecordResult]) -> list[dict[str, Any]]:
        """Returns the JSON of the answer to each of `results`, which `validate_records` built."""
        if not (examples := [result.example for result in results if result.example]):
            return []
        self._vocabulary_limiter.add_texts(t for e in examples for t in (e.question, e.passage))
        predictions = self._model.answer_examples(examples)
        return [
            to_json(example.id, prediction)
            | replace(result, prediction=prediction).get_document_fields()
            for result, example, prediction in zip(results, examples, predictions, strict=True)
        ]

    def _validate_record(self, number: int, record: Record) -> RecordResult:
        settings = 1, self._allow_no_answer
        has_passage = any(record.values.get(name) is not None for name in ("passage", "passages"))
        if self._library is not None and not has_passage:
            example = build_retrieved_example(record, self._library, self._passage_count, *settings)
            return RecordResult(number, record, example, is_from_documents=True)
        example = build_example(record, False, *settings)
        for index, source in enumerate(example.sources or ()):
            if len(json.dumps(source.id, ensure_ascii=False)) > MAX_PASSAGE_ID_CHARACTERS:
                raise record.build_error(
                    f"`passages[{index}].id` exceeds {MAX_PASSAGE_ID_CHARACTERS:,} characters."
                )
        return RecordResult(number, record, example)
