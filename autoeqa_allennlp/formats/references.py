"""Reference answers: their layouts in data files, and their offsets in the passage."""

import ast
import json
import re
import string
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from autoeqa_allennlp.errors import InputError
from autoeqa_allennlp.formats.json_files import parse_json_line
from autoeqa_allennlp.formats.records import Record

_NO_OFFSET = ""
"""The `answer_start` of an answer whose layout has none, like that of an empty cell."""
_MAX_LITERAL_CHARACTERS = 100_000
_NUMPY_TOKEN = re.compile(
    r"""(?P<value>'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[\d.]++|[]}])(?P<gap>\s++(?=['"\d[{]))?"""
    r"|\b(?:array|list|np\.\w+)(?=\()|,\s*+(?:dtype=[^)]*+|shape=\([^)]*+\))"
)
_IGNORED_BY_SCORER = re.compile(rf"[{re.escape(string.punctuation)}]|\b(?:a|an|the)\b")


@dataclass(frozen=True)
class Reference:
    """A reference answer.

    # Parameters

    text : `str`
        The answer.
    start : `int | None`
        Its character offset in the passage, or None if it does not occur there verbatim.
    is_repaired : `bool`
        Whether `start` replaces a wrong or missing `answer_start`.
    is_absent : `bool`
        Whether the passage lacks it even ignoring case, punctuation and articles, so that no
        prediction could match it.
    """

    text: str
    start: int | None
    is_repaired: bool = False
    is_absent: bool = False


def read_references(record: Record, passage: str) -> tuple[Reference, ...] | None:
    """Returns the references: None if they are unknown, and empty if the passage has no answer.

    A value in an unknown layout becomes an absent reference, so it never prevents a prediction.

    # Parameters

    record : `Record`
        The record whose `answer` field is read.
    passage : `str`
        The text in which the answers are located.
    """
    if str(record.values.get("is_impossible")).strip().lower() in ("true", "1"):
        return ()
    answers = record.values.get("answer")
    if isinstance(answers, str) and answers.strip() not in passage:
        answers = _parse_literal(answers)
    if answers == {"text": [], "answer_start": []}:  # Hugging Face's form of `is_impossible`
        return ()
    detected_starts = _get_detected_starts(record.values.get("detected_answers"))
    references = [
        _locate_reference(text, detected_starts.get(text, start), passage)
        for text, start in _flatten_answers(answers, record.values.get("answer_start", _NO_OFFSET))
        if text.strip()
    ]
    return tuple(references) or None


def are_all_absent(references: Sequence[Reference] | None) -> bool:
    """Returns whether there are `references`, and the passage contains none of them."""
    return bool(references) and all(reference.is_absent for reference in references or ())


def _parse_literal(cell: str) -> Any:
    """Parses a list or dict that JSON, Python or NumPy printed. Returns other text unchanged."""
    if not cell.lstrip().startswith(("[", "{")) or len(cell) > _MAX_LITERAL_CHARACTERS:
        return cell
    try:
        return parse_json_line(cell)
    except InputError:
        # NumPy omits the commas between items, and wraps nested lists in `array(..., dtype=...)`.
        source = _NUMPY_TOKEN.sub(lambda m: (m["value"] or "") + ("," if m["gap"] else ""), cell)
    try:
        with warnings.catch_warnings(action="ignore"):  # invalid escape sequences
            return ast.literal_eval(source.strip())
    except MemoryError, RecursionError, SyntaxError, TypeError, ValueError:
        return cell


def _flatten_answers(answers: Any, start: Any) -> Iterator[tuple[str, Any]]:
    """Yields each answer's text and its `answer_start`, for which `start` is the default."""
    match answers:
        case str():
            yield answers, start
        case None:
            pass
        case {"text": list(texts)}:
            starts = answers.get("answer_start")
            for text, offset in zip_longest(texts, starts if isinstance(starts, list) else []):
                yield from _flatten_answers(text, offset if starts else _NO_OFFSET)
        case {"text": text}:
            yield from _flatten_answers(text, answers.get("answer_start"))
        case list() | tuple():
            starts = start if isinstance(start, list) else [start] * len(answers)
            for answer, offset in zip_longest(answers, starts):
                match answer:
                    case [str(text), int(paired_offset)]:
                        yield text, paired_offset
                    case _:
                        yield from _flatten_answers(answer, offset)
        case _ if answers == answers:  # NaN is pandas' missing value
            yield json.dumps(answers, default=str, skipkeys=True), start


def _get_detected_starts(detected_answers: Any) -> dict[str, Any]:
    """Returns the offsets in MRQA's `detected_answers`, as MRQA or Hugging Face lays them out."""
    try:
        if isinstance(detected_answers, dict):
            pairs = zip(detected_answers["text"], detected_answers["char_spans"], strict=True)
            return {text: spans["start"][0] for text, spans in pairs}
        return {answer["text"]: answer["char_spans"][0][0] for answer in detected_answers or ()}
    except LookupError, TypeError, ValueError:
        return {}


def _locate_reference(text: str, start: Any, passage: str) -> Reference:
    """Selects the occurrence of `text` that is nearest to `start`."""
    try:
        given_start = -1 if start == _NO_OFFSET else int(float(start))
    except OverflowError, TypeError, ValueError:
        given_start = -1
    needs_repair = start != _NO_OFFSET and not (
        given_start >= 0 and passage.startswith(text, given_start)
    )
    text, origin = text.strip(), max(given_start, 0)
    nearby = {passage.find(text, origin), passage.rfind(text, 0, origin + len(text))} - {-1}
    if not nearby:
        return Reference(
            text,
            None,
            is_absent=_normalize_for_scoring(text) not in _normalize_for_scoring(passage),
        )
    return Reference(text, min(sorted(nearby), key=lambda i: abs(i - origin)), needs_repair)


def _normalize_for_scoring(text: str) -> str:
    return " ".join(_IGNORED_BY_SCORER.sub("", text.lower()).split())
