"""The output formats. Each writes one result for every input record, in order."""

import csv
import json
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import IO, Any

from more_itertools import peekable

from autoeqa_allennlp.formats.records import Record
from autoeqa_allennlp.formats.results import RecordResult, to_json

Writer = Callable[[IO[str], Iterable[RecordResult], Iterable[Record]], None]
"""Takes a stream, the lazily computed results, and their records for a preliminary pass."""

_ANSWER_COLUMNS = ("predicted_answer", "confidence", "sentence", "start", "end", "error")
_FORMULA_PREFIXES = ("=", "+", "-", "@")


def write_json_lines(
    stream: IO[str], results: Iterable[RecordResult], records: Iterable[Record]
) -> None:
    """Writes `results` to `stream` as the predictor's JSON, one a line. `records` is unused."""
    for result in results:
        item = to_json(result.record.values.get("id"), result.prediction)
        item |= result.get_document_fields()
        stream.write(json.dumps(item | _get_error_field(result), ensure_ascii=False) + "\n")


def write_csv(stream: IO[str], results: Iterable[RecordResult], records: Iterable[Record]) -> None:
    """Writes to `stream` the columns of `records`, followed by the answers in `results`."""
    columns = list({column: None for record in records for column in _get_cells(record)})
    names = [name for name, _ in columns]
    results = peekable(results)
    document_columns = results.peek().get_document_fields() if results else {}
    for name in *_ANSWER_COLUMNS, *document_columns:
        while name in names:
            name = f"autoeqa_{name}"
        names.append(name)
    write_row = _create_csv_writer(stream)
    write_row(names)
    for result in results:
        cells, answer = _get_cells(result.record), result.prediction
        sentence = answer.sentence and answer.sentence.text
        confidence = None if result.error else round(answer.confidence, 4)
        start, end = _get_cell_offsets(result)
        answer_cells = answer.text, confidence, sentence, start, end, result.error
        write_row([*map(cells.get, columns), *answer_cells, *result.get_document_fields().values()])


def write_squad(
    stream: IO[str], results: Iterable[RecordResult], records: Iterable[Record]
) -> None:
    """Writes `results` to `stream` as a SQuAD file. `records` is unused."""
    data = [
        {
            "title": title,
            "paragraphs": [
                {"context": passage, "qas": [_build_squad_question(result) for result in paragraph]}
                for passage, paragraph in groupby(article, _get_answer_passage)
            ],
        }
        for title, article in groupby(results, lambda r: r.record.values.get("title") or "")
    ]
    json.dump({"version": "1.1", "data": data}, stream, ensure_ascii=False)


def write_predictions(
    stream: IO[str], results: Iterable[RecordResult], records: Iterable[Record]
) -> None:
    """Writes `results` to `stream` as {id: answer}, if the ids in `records` are distinct."""
    seen: set[str] = set()
    for row_number, record in enumerate(records, start=1):
        if (record_id := _get_id(record, row_number)) in seen:
            raise record.build_error(
                f"the id {record_id} is repeated, and this format has one answer for each id."
            )
        seen.add(record_id)
    answers = {_get_id(r.record, r.row_number): r.prediction.text for r in results}
    json.dump(answers, stream, ensure_ascii=False)


WRITERS: dict[str, Writer] = {
    "jsonl": write_json_lines,
    "csv": write_csv,
    "squad": write_squad,
    "predictions": write_predictions,
}


def _write_csv_rows(stream: IO[str], rows: list[dict[str, Any]]) -> None:
    write_row = _create_csv_writer(stream)
    for cells in (*rows[:1], *map(dict.values, rows)):
        write_row(cells)


def _write_json_rows(stream: IO[str], rows: list[dict[str, Any]]) -> None:
    stream.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


TABLE_WRITERS = {".csv": _write_csv_rows, ".jsonl": _write_json_rows}


def _create_csv_writer(stream: IO[str]) -> Callable[[Iterable[Any]], object]:
    stream.write("\ufeff")  # without it, Excel does not decode the file as UTF-8
    writer = csv.writer(stream)
    return lambda cells: writer.writerow(map(_format_cell, cells))


def _get_error_field(result: RecordResult) -> dict[str, str]:
    return {"error": result.error} if result.error else {}


def _get_id(record: Record, row_number: int) -> str:
    given_id = record.values.get("id")
    return f"row-{row_number}" if given_id in (None, "") else str(given_id)


def _get_cells(record: Record) -> dict[tuple[str, int], Any]:
    """Keyed by column name and occurrence index, because a sheet may repeat a name."""
    seen: Counter[str] = Counter()
    cells = {}
    for name, value in record.columns:
        cells[name, seen[name]] = value
        seen[name] += 1
    return cells


def _get_cell_offsets(result: RecordResult) -> tuple[int | None, int | None]:
    """Returns the answer's offsets in the passage cell as written, counting its apostrophe."""
    if result.example is None or not result.prediction.answers:
        return None, None
    passage, best = _get_answer_passage(result), result.prediction.answers[0]
    has_cell = result.is_from_documents or not result.example.sources
    shift = len(_format_cell(passage)) - len(passage) if has_cell else 0
    return best.start + shift, best.end + shift


def _format_cell(value: Any) -> str:
    """A leading apostrophe prevents a spreadsheet from evaluating the cell as a formula."""
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value, ensure_ascii=False)
    return f"'{value}" if value.lstrip().startswith(_FORMULA_PREFIXES) else value


def _get_answer_passage(result: RecordResult) -> str:
    if result.example is None:
        passage = result.record.values.get("passage")
        return passage if isinstance(passage, str) else ""
    answers = result.prediction.answers
    return result.example.get_passage(answers[0].passage_index if answers else None)


def _build_squad_question(result: RecordResult) -> dict[str, Any]:
    answer = result.prediction
    return {
        "id": _get_id(result.record, result.row_number),
        "question": result.record.values.get("question", ""),
        "answers": [{"text": answer.text, "answer_start": answer.start}] if answer.answers else [],
        "confidence": answer.confidence,
        **_get_error_field(result),
    }
