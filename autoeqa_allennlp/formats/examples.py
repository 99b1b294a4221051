"""Validates a record's values and builds an `Example` from them."""

import json
import logging
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, cast, get_args

from autoeqa_allennlp.common.arrays import Span
from autoeqa_allennlp.errors import InputError
from autoeqa_allennlp.formats.json_files import parse_json_line
from autoeqa_allennlp.formats.prediction import AnswerType
from autoeqa_allennlp.formats.records import Record
from autoeqa_allennlp.formats.references import Reference, read_references
from autoeqa_allennlp.parsing.normalization import normalize_text

logger = logging.getLogger(__name__)

MAX_PASSAGE_CHARACTERS = 1_000_000
MAX_QUESTION_CHARACTERS = 2_000
_PASSAGE_SEPARATOR = "\n\n"


@dataclass(frozen=True)
class PassageRange:
    """The range of one of a question's several `passages` in `Example.passage`.

    # Parameters

    start : `int`
        The offset of its first character.
    end : `int`
        The offset after its last character.
    id : `Any`
        The `id` that the record gave it, or None.
    heading : `Any`
        The `heading` that the record gave it, or None.
    relevance : `float | None`
        The `hybrid` retriever's score, from 0 to 1.
    """

    start: int
    end: int
    id: Any
    heading: Any = None
    relevance: float | None = None


@dataclass(frozen=True)
class Example:
    """A validated question with its passage.

    # Parameters

    question : `str`
        The question, without surrounding white space.
    passage : `str`
        The passage. Several are concatenated, so that their answers compete.
    id : `Any`
        The record's id, or None.
    references : `tuple[Reference, ...] | None`
        The reference answers: None if unknown, and empty if the passage has no answer.
    top_k : `int`
        The number of answers to predict.
    allow_no_answer : `bool`
        Whether the prediction may be empty.
    sources : `tuple[PassageRange, ...] | None`
        The range of each of several passages.
    answer_type : `AnswerType | None`
        The form of answer to give. With None, the question decides.
    """

    question: str
    passage: str
    id: Any = None
    references: tuple[Reference, ...] | None = None
    top_k: int = 1
    allow_no_answer: bool = False
    sources: tuple[PassageRange, ...] | None = None
    answer_type: AnswerType | None = None

    @property
    def is_retrieved(self) -> bool:
        """Whether it has several passages, each with a `relevance`."""
        return bool(self.sources) and all(s.relevance is not None for s in self.sources or ())

    @property
    def answer_spans(self) -> list[Span]:
        """The character ranges, in `passage`, of the references that occur in it."""
        return [
            (reference.start, reference.start + len(reference.text))
            for reference in self.references or ()
            if reference.start is not None
        ]

    def get_passage(self, index: int | None) -> str:
        """Returns the passage at `index` in `sources`, or all of `passage` if `index` is None."""
        if index is None or self.sources is None:
            return self.passage
        return self.passage[self.sources[index].start : self.sources[index].end]

    def to_json(self) -> dict[str, Any]:
        return {"id": self.id, "question": self.question}


def build_example(
    record: Record, with_references: bool = True, top_k: int = 1, allow_no_answer: bool = False
) -> Example:
    """Validates `record`, and raises `InputError` with its location if it is invalid.

    # Parameters

    record : `Record`
        The row or JSON object.
    with_references : `bool`
        Whether to read its reference answers.
    top_k : `int`
        The default; the record's own `top_k` overrides it.
    allow_no_answer : `bool`
        The default; the record's own `allow_no_answer` overrides it.
    """
    question = get_question(record)
    passages = record.values.get("passages")
    # Exports of mixed records fill the field that a record does not use with null.
    if passages not in (None, "", []) or (passages == [] and record.values.get("passage") is None):
        passage, sources = _join_passages(record, passages)
    else:
        passage, sources = get_text_field(record, "passage"), None
    _check_length(record, "passage", passage, MAX_PASSAGE_CHARACTERS)

    top_k_text = _get_setting(record, "top_k", top_k).removesuffix(".0")
    if not re.fullmatch(r"0{0,9}[1-9][0-9]{0,17}", top_k_text):
        raise record.build_error(f"`top_k` must be a positive integer, not {top_k_text[:40]}.")
    allow_text = _get_setting(record, "allow_no_answer", allow_no_answer).lower()
    if allow_text not in ("true", "false"):
        raise record.build_error(f"`allow_no_answer` must be true or false, not {allow_text[:40]}.")
    return Example(
        question,
        passage,
        id=record.values.get("id"),
        references=read_references(record, passage) if with_references else None,
        top_k=int(top_k_text),
        allow_no_answer=allow_text == "true",
        sources=sources,
        answer_type=_get_answer_type(record),
    )


def get_question(record: Record) -> str:
    """Returns the validated question of `record`."""
    question = get_text_field(record, "question").strip()
    _check_length(record, "question", question, MAX_QUESTION_CHARACTERS)
    if not normalize_text(question).text:
        raise record.build_error("`question` is empty.")
    return question


def get_text_field(record: Record, name: str) -> str:
    """Returns the field `name` of `record`, and raises `InputError` unless it is text."""
    if record.error_message:
        raise record.build_error(record.error_message)
    return _get_text(record, name, record.values)


def log_repairs(repair_count: int, name: str) -> None:
    """Logs that `repair_count` offsets in the file `name` were repaired, if any were."""
    if repair_count:
        logger.info("%s: repaired %d wrong or missing `answer_start` values.", name, repair_count)


def _get_setting(record: Record, name: str, default: object) -> str:
    value = record.values.get(name)
    return str(default if value in (None, "") else value).strip()


def _get_answer_type(record: Record) -> AnswerType | None:
    """Data sets use this column for their own categories, so other values are ignored."""
    value = _get_setting(record, "answer_type", "").lower()
    return cast(AnswerType, value) if value in get_args(AnswerType) else None


def _get_relevance(item: dict[str, Any]) -> float | None:
    """Another system's `relevance`, on a scale of its own, is ignored."""
    value = item.get("relevance")
    return value if isinstance(value, float) and 0 <= value <= 1 else None


def _join_passages(record: Record, passages: Any) -> tuple[str, tuple[PassageRange, ...]]:
    if isinstance(passages, str):  # a cell of a sheet
        with suppress(InputError):
            passages = parse_json_line(passages)
    if not isinstance(passages, list) or record.values.get("passage"):
        raise record.build_error("`passages` must be a list, and cannot accompany `passage`.")
    items = [item if isinstance(item, dict) else {"text": item} for item in passages]
    texts = [_get_text(record, "text", item, f"passages[{i}].") for i, item in enumerate(items)]
    starts = accumulate((len(text) + len(_PASSAGE_SEPARATOR) for text in texts), initial=0)
    sources = tuple(
        PassageRange(
            start, start + len(text), item.get("id"), item.get("heading"), _get_relevance(item)
        )
        for start, text, item in zip(starts, texts, items, strict=False)
    )
    return _PASSAGE_SEPARATOR.join(texts), sources


def _get_text(record: Record, name: str, values: Any, prefix: str = "") -> str:
    if name not in values:
        other_keys = ", ".join(f"`{key}`" for key in values)
        raise record.build_error(
            f"`{prefix}{name}` is missing" + (f" among {other_keys}." if other_keys else ".")
        )
    if not isinstance(values[name], str):
        found = json.dumps(values[name], default=repr)[:40]
        raise record.build_error(f"`{prefix}{name}` must be text, not {found}.")
    return values[name]


def _check_length(record: Record, name: str, text: str, limit: int) -> None:
    if len(text) > limit:
        raise record.build_error(f"`{name}` has {len(text):,} characters; the limit is {limit:,}.")
