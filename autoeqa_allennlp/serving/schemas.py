"""The OpenAPI description of `POST /answer`. Validation is done by `formats/examples.py`."""

from typing import Any

from pydantic import BaseModel, Field

from autoeqa_allennlp.formats.examples import MAX_PASSAGE_CHARACTERS, MAX_QUESTION_CHARACTERS

_PASSAGE_OBJECT = {
    "type": "object",
    "required": ["text"],
    "properties": {"text": {"type": "string"}, "id": {}, "heading": {"type": "string"}},
}
_RECORD = {
    "title": "Record",
    "type": "object",
    "description": "Needs `passage` or `passages`, unless the server has `--documents`.",
    "required": ["question"],
    "properties": {
        "question": {"type": "string", "minLength": 1, "maxLength": MAX_QUESTION_CHARACTERS},
        "passage": {
            "type": "string",
            "maxLength": MAX_PASSAGE_CHARACTERS,
            "description": "Also named `context`.",
        },
        "passages": {
            "type": "array",
            "items": {"oneOf": [{"type": "string"}, _PASSAGE_OBJECT]},
            "description": "Replaces `passage`. Their answers compete.",
        },
        "id": {"description": "Returned as given."},
        "top_k": {"type": "integer", "minimum": 1, "default": 1},
        "allow_no_answer": {"type": "boolean", "description": "Overrides `--allow-no-answer`."},
    },
}
_EXAMPLE = {
    "id": 7,
    "question": "When was the lighthouse finished?",
    "passage": "The lighthouse was finished in 1871.",
}
REQUEST_BODY = {
    "required": True,
    "content": {
        "application/json": {
            "schema": {"oneOf": [_RECORD, {"title": "List", "type": "array", "items": _RECORD}]},
            "examples": {
                "One record": {"value": _EXAMPLE},
                "A list": {"value": [_EXAMPLE, _EXAMPLE | {"id": 8, "top_k": 3}]},
                "With --documents": {"value": {"question": _EXAMPLE["question"]}},
            },
        }
    },
}


class Span(BaseModel):
    """A span such that `passage[start:end] == text`, in Unicode code points."""

    text: str
    start: int
    end: int
    confidence: float
    passage_index: int | None = Field(None, description="With several passages.")
    passage_id: Any = Field(None, description="The `id` of that passage.")


class Answer(BaseModel):
    """The answer to one record."""

    id: Any = Field(None, description="The record's `id`, if it has one.")
    best_span_str: str = Field(description="Empty if there is no answer.", examples=["1871"])
    start: int | None = Field(examples=[31])
    end: int | None = Field(examples=[35])
    confidence: float = Field(examples=[0.93])
    answer_type: str | None = Field(None, description="`phrase`, `sentence` or `steps`.")
    sentence: Span | None = Field(description="The sentence that contains the best answer.")
    answers: list[Span] = Field(description="At most `top_k`, best first.")
    no_answer_probability: float | None = Field(None, description="With `allow_no_answer`.")
    passage_index: int | None = Field(None, description="With several passages.")
    passage_id: Any = Field(None, description="The `id` of that passage.")
    passage: str | None = Field(None, description="The retrieved passage that the offsets index.")
    source: str | None = Field(None, description="The retrieved passage's document.")
    heading: str | None = Field(None, description="The heading of the retrieved passage's section.")


class Error(BaseModel):
    """The cause of a failure."""

    detail: str


RESPONSES: dict[int | str, dict[str, Any]] = {
    200: {"model": Answer | list[Answer], "description": "An answer for each record, in order."},
    400: {"model": Error, "description": "The body is not valid JSON in UTF-8."},
    408: {"model": Error, "description": "Receiving the body timed out."},
    413: {"model": Error, "description": "The body is too large, or has too many records."},
    415: {"model": Error, "description": "The body is not uncompressed `application/json`."},
    422: {"model": Error, "description": "A record is invalid."},
    500: {"model": Error, "description": "The model failed on this request."},
    503: {"model": Error, "description": "The queue is full. See the `Retry-After` header."},
}
