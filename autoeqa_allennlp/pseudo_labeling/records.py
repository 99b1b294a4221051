"""A pseudo-label as a line of JSON."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from autoeqa_allennlp.errors import AutoEQAError
from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.inference.scored_spans import ScoredSpans

LabelRecord = dict[str, Any]

_MAX_SPAN_COUNT = 32
_MIN_RELATIVE_PROBABILITY = 1e-3
"""A span is stored if its probability is at least this fraction of the best span's."""


def compute_example_id(example: Example) -> str:
    """Returns an id that depends only on the question and the passage of `example`."""
    return hashlib.sha256(ascii((example.question, example.passage)).encode()).hexdigest()[:16]


def build_label_record(example: Example, label: ScoredSpans, source: str) -> LabelRecord:
    """Returns the stored form of a label: its most probable spans, best first.

    # Parameters

    example : `Example`
        The question that was labelled.
    label : `ScoredSpans`
        The teacher's output.
    source : `str`
        `"teacher"` or `"true_answer"`.
    """
    order = np.argsort(-label.probabilities, kind="stable")[:_MAX_SPAN_COUNT]
    threshold = _MIN_RELATIVE_PROBABILITY * label.probabilities.max(initial=0)
    spans = []
    for index in order[label.probabilities[order] > threshold]:
        start, end = label.offsets[index].tolist()
        if not 0 <= start < end <= len(example.passage):
            raise AutoEQAError(
                f"The teacher's span ({start}, {end}) for {example.question!r} is empty or outside"
                f" its passage of {len(example.passage):,} characters."
            )
        probability = float(f"{label.probabilities[index]:.5g}")
        text = example.passage[start:end]
        spans.append({"text": text, "start": start, "end": end, "probability": probability})
    return {
        "example_id": compute_example_id(example),
        "id": example.id,
        "question": example.question,
        "source": source,
        "spans": spans,
    }


def parse_label(example: Example, record: LabelRecord) -> ScoredSpans:
    """Returns the spans of `record`, which is the stored label of `example`."""
    offsets = [(span["start"], span["end"]) for span in record["spans"]]
    probabilities = [span["probability"] for span in record["spans"]]
    return ScoredSpans.from_offsets(example.passage, offsets, probabilities)


def serialize_records(records: Iterable[LabelRecord]) -> bytes:
    """Returns `records` as JSON Lines in UTF-8."""
    lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    return "".join(lines).encode(errors="backslashreplace")


def read_label_records(path: Path) -> dict[str, LabelRecord]:
    """Returns the records in `path` by example id, less a last line that a kill cut short."""
    lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
    return {record["example_id"]: record for record in map(json.loads, lines)}
