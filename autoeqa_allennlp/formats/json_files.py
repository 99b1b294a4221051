"""SQuAD's JSON, and JSON Lines in the flat, Hugging Face and MRQA layouts."""

import gc
import json
import sys
from collections.abc import Iterator
from typing import IO, Any

from autoeqa_allennlp.errors import InputError
from autoeqa_allennlp.formats import limits
from autoeqa_allennlp.formats.records import FileOptions, Record

SQUAD_NESTING_KEYS = ("data", "paragraphs", "qas")
"""The keys on the path from a SQuAD file's root to its questions."""

_TOO_DEEP = f"JSON nesting exceeds the limit of {limits.MAX_JSON_DEPTH} levels."
# pandas writes a missing value as NaN.
_DECODER = json.JSONDecoder(parse_constant=lambda name: None if name == "NaN" else float(name))


def parse_json_line(line: str) -> Any:
    """Parses one line of JSON Lines. Raises `InputError`, without a location, if it is invalid.

    # Parameters

    line : `str`
        The line, which may start with a byte-order mark.
    """
    if len(line) > limits.MAX_ROW_CHARACTERS:
        raise InputError(limits.ROW_TOO_LONG)
    try:
        return _parse_json(line)
    except json.JSONDecodeError as error:
        raise InputError(f"broken JSON: {error.msg}.") from error


def read_json(stream: IO[str], name: str, options: FileOptions) -> Iterator[Record]:
    """Yields the records of the JSON document in `stream`. `name` and `options` are the file's."""
    text = stream.read()
    if not text or text.isspace():
        return
    try:
        document = _parse_json(text)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise InputError(f"{name}, line {error.lineno}: broken JSON: {error.msg}.") from error
        # Hugging Face's `to_json` writes JSON Lines under this extension.
        stream.seek(0)
        yield from read_json_lines(stream, name, options)
    else:
        yield from _flatten_records(document, name, options)


def read_json_lines(stream: IO[str], name: str, options: FileOptions) -> Iterator[Record]:
    """Yields the records of the JSON Lines in `stream`. `name` and `options` are the file's."""
    for line_number, line in enumerate(limits.read_bounded_lines(stream), start=1):
        limits.check_row_count(name, line_number)
        if len(line) <= limits.MAX_ROW_CHARACTERS and not line.strip():
            continue
        location = f"{name}, line {line_number}"
        try:
            item = parse_json_line(line)
        except InputError as error:
            yield Record(location, {}, error_message=str(error))
        else:
            is_mrqa_header = isinstance(item, dict) and item.keys() == {"header"}
            if not is_mrqa_header:
                yield from _flatten_records(item, location, options)


def _parse_json(text: str) -> Any:
    try:
        value = _DECODER.decode(text.removeprefix("\ufeff"))
    except json.JSONDecodeError:
        raise
    except RecursionError as error:
        raise InputError(_TOO_DEEP) from error
    except ValueError as error:
        digit_limit = sys.get_int_max_str_digits()
        raise InputError(f"an integer exceeds the limit of {digit_limit:,} digits.") from error
    # Breadth-first: `get_referents` returns the children of all lists and dicts in one C call.
    level = [value]
    for _ in range(limits.MAX_JSON_DEPTH + 1):
        if not (level := gc.get_referents(*level)):
            return value
    raise InputError(_TOO_DEEP)


def _flatten_records(
    item: Any, location: str, options: FileOptions, title: Any = None
) -> Iterator[Record]:
    """Descends SQuAD's nesting from the level of `item`, and yields a record for each question."""
    if isinstance(item, list):
        item = {"data": item}
    if not isinstance(item, dict):
        message = f"expected a JSON object, not {json.dumps(item)[:40]}."
        yield Record(location, {}, error_message=message)
        return
    child_key = next((key for key in SQUAD_NESTING_KEYS if item.get(key) is not None), None)
    record = options.build_record(location, list(item.items()))
    if (
        child_key is None
        or record.values.get("question") is not None
        or all(record.values.get(field) is not None for field in options.required_fields)
    ):
        values = record.values if title is None else {"title": title, **record.values}
        yield Record(location, values, record.columns)
    elif not isinstance(item[child_key], list):
        yield Record(location, {}, error_message=f"`{child_key}` must be a list.")
    else:
        inherited = {key: item[key] for key in item if options.get_field_name(key) == "passage"}
        for index, child in enumerate(item[child_key]):
            if isinstance(child, dict):
                child = inherited | child
            child_location = f"{location}, {child_key}[{index}]"
            yield from _flatten_records(child, child_location, options, item.get("title", title))
