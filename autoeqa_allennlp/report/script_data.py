"""The JSON from which the page's script renders the questions and writes the review sheet."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from autoeqa_allennlp.formats.examples import Example, PassageRange
from autoeqa_allennlp.formats.results import RecordResult
from autoeqa_allennlp.report.statistics import ScoredRow

_HASH_BYTES = 12


def build_script_data(
    rows: Sequence[ScoredRow], results: Sequence[RecordResult], is_scored: bool
) -> dict[str, Any]:
    """Returns the `questions`, and the distinct passage `texts` to which they refer by index.

    # Parameters

    rows : `Sequence[ScoredRow]`
        The valid records.
    results : `Sequence[RecordResult]`
        The results from which `rows` were built.
    is_scored : `bool`
        Whether to include each row's F1 and verdict.
    """
    predictions = {result.row_number: result.prediction for result in results}
    text_indices: dict[str, int] = {}
    questions = [
        {
            "number": row.row_number,
            "id": _format_value(row.example.id),
            "questionHash": _compute_hash(row.example.question),
            "passagesHash": _compute_hash(sorted(_get_passage_texts(row.example))),
            "question": row.example.question,
            "hasSources": row.example.sources is not None,
            "passages": _build_passages(row.example, text_indices),
            "answer": row.answer,
            "answerType": predictions[row.row_number].to_json().get("answer_type"),
            "confidence": round(row.confidence, 4),
            "predicted": row.predicted_span,
            "references": list({r.text: None for r in row.example.references or ()}),
            "true": row.example.answer_spans,
            "f1": row.f1 if is_scored else None,
            "verdict": _get_verdict(row) if is_scored else None,
        }
        for row in rows
    ]
    return {
        "texts": list(text_indices),
        "textHashes": list(map(_compute_hash, text_indices)),
        "questions": questions,
    }


def _get_ranges(example: Example) -> Sequence[PassageRange]:
    if example.sources is None:
        return [PassageRange(0, len(example.passage), None)]
    return example.sources


def _get_passage_texts(example: Example) -> list[str]:
    return [example.passage[source.start : source.end] for source in _get_ranges(example)]


def _compute_hash(content: str | list[str]) -> str:
    """Returns a part of a review's storage key. Changing it orphans users' stored reviews."""
    return hashlib.blake2b(json.dumps(content).encode(), digest_size=_HASH_BYTES).hexdigest()


def _build_passages(example: Example, text_indices: dict[str, int]) -> list[dict[str, Any]]:
    """Returns the passages of `example`, and adds their new texts to `text_indices`."""
    return [
        {
            "textIndex": text_indices.setdefault(text, len(text_indices)),
            "start": source.start,
            "end": source.end,
            "source": _format_value(source.id),
            "heading": _format_value(source.heading),
            "jsonMembers": _serialize_members(source),
        }
        for source, text in zip(_get_ranges(example), _get_passage_texts(example), strict=True)
    ]


def _serialize_members(source: PassageRange) -> list[str]:
    """Returns `"name":value` for each field, because JavaScript would round a 64-bit `id`."""
    return [
        f'"{name}":{json.dumps(value, ensure_ascii=False)}'
        for name, value in asdict(source).items()
        if name not in ("start", "end") and not _is_missing(value)
    ]


def _format_value(value: Any) -> str:
    return "" if _is_missing(value) else str(value)


def _is_missing(value: Any) -> bool:
    return value is None or value != value  # NaN is pandas' missing value


def _get_verdict(row: ScoredRow) -> str | None:
    if row.em is None:
        return None
    return "exact" if row.em else "partial" if row.f1 else "wrong"
