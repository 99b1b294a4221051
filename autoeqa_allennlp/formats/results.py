"""The result of answering one record."""

from dataclasses import dataclass
from typing import Any

from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.formats.prediction import NO_ANSWER, Prediction
from autoeqa_allennlp.formats.records import Record
from autoeqa_allennlp.formats.references import are_all_absent


@dataclass(frozen=True)
class RecordResult:
    """An example and its prediction, or an error.

    # Parameters

    row_number : `int`
        The record's position among the file's records, from 1.
    record : `Record`
        The input record.
    example : `Example | None`
        None if the record is invalid.
    prediction : `Prediction`
        The model's answer.
    error : `str | None`
        The error message, if the record is invalid.
    is_from_documents : `bool`
        Whether its passages were retrieved, so that the output must show them.
    """

    row_number: int
    record: Record
    example: Example | None = None
    prediction: Prediction = NO_ANSWER
    error: str | None = None
    is_from_documents: bool = False

    def get_document_fields(self) -> dict[str, Any]:
        """Returns the best answer's `passage`, `source` and `heading`, if they were retrieved."""
        if not self.is_from_documents:
            return {}
        if not (self.example and self.example.sources and self.prediction.answers):
            return dict.fromkeys(["passage", "source", "heading"])
        index = self.prediction.answers[0].passage_index or 0
        passage, source = self.example.get_passage(index), self.example.sources[index]
        return {"passage": passage, "source": source.id, "heading": source.heading}

    def describe_absent_answer(self) -> str | None:
        """Returns a message if no reference answer occurs in the passage, and otherwise None."""
        references = self.example.references if self.example else None
        if not references or not are_all_absent(references):
            return None
        return (
            f"{self.record.location}: the answer {references[0].text[:80]!r} is not in the passage."
        )


def to_json(question_id: Any, prediction: Prediction) -> dict[str, Any]:
    """Returns the JSON of `prediction`, with `question_id` as its `id` unless that is None."""
    return ({} if question_id is None else {"id": question_id}) | prediction.to_json()
