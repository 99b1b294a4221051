"""CSV and TSV, with quoted cells as spreadsheets write them or unquoted as scripts do."""

import csv
import logging
import re
from collections.abc import Iterator
from itertools import chain
from typing import IO

from more_itertools import peekable

from autoeqa_allennlp.errors import InputError
from autoeqa_allennlp.formats import limits, tables
from autoeqa_allennlp.formats.records import FileOptions, Record

logger = logging.getLogger(__name__)

_HEADER_SEARCH_LINES = 100
_HEADER_SEARCH_CHARACTERS = 1_000_000
_MAX_REREAD_LINES = 1_000_000
_MAX_REREAD_CHARACTERS = 100_000_000
_QUOTING_RULE = (
    "A cell that starts with a quotation mark must end with one, and have those inside it doubled."
)


def read_csv(stream: IO[str], name: str, options: FileOptions) -> Iterator[Record]:
    """Yields the records of the CSV in `stream`. `name` and `options` are the file's."""
    return _TableReader(stream, name, options).read_records(delimiters=",;\t|")


def read_tsv(stream: IO[str], name: str, options: FileOptions) -> Iterator[Record]:
    """Yields the records of the TSV in `stream`. `name` and `options` are the file's."""
    return _TableReader(stream, name, options).read_records(delimiters="\t,;|")


class _TableReader:
    """Parses row by row, so that a stray quotation mark affects only its own line."""

    _header: tables.Header
    _delimiter: str
    _padded_quote: re.Pattern[str]
    _is_padded: bool
    """Whether the header has a space after every delimiter."""

    def __init__(self, stream: IO[str], name: str, options: FileOptions) -> None:
        csv.field_size_limit(2 * limits.MAX_ROW_CHARACTERS)
        self._lines = peekable(limits.read_bounded_lines(stream))
        self._name = name
        self._options = options
        self._line_number = 1
        """Of the first line of the current row."""
        self._reread_lines = self._reread_characters = 0

    def read_records(self, delimiters: str) -> Iterator[Record]:
        if not self._find_header(delimiters):
            return
        ambiguous_rows = []
        for row_count, first_line in enumerate(self._lines, start=1):
            limits.check_row_count(self._name, row_count)
            if len(first_line) > limits.MAX_ROW_CHARACTERS:
                raise InputError(f"{self._get_location()}: {limits.ROW_TOO_LONG}")
            if not first_line.strip(f"{self._delimiter} \r\n"):
                self._line_number += 1
                continue
            location = self._get_location()
            cells, lines, error_message = self._read_row(first_line)
            self._line_number += len(lines)
            column_count = len(self._header.names)
            if not "".join(cells).strip():
                continue
            limits.check_column_count(location, len(cells))
            if self._header.is_replaced_by(cells):
                self._header = tables.Header(location, cells, self._options)
                continue
            if len(lines) > 1 and any("\t" in cell and "\n" in cell for cell in cells):
                ambiguous_rows.append(location)
            if not "".join(cells[column_count:]).strip():
                cells = cells[:column_count]
            elif not error_message:
                error_message = (
                    f"{len(cells)} cells under {column_count} columns. Is a quotation mark missing?"
                )
            yield self._header.build_record(location, cells, error_message)
        if ambiguous_rows and self._delimiter == "\t" and self._options.log_skipped:
            logger.warning(
                "%s: a quotation mark opens a cell that contains tabs and line breaks (%d such"
                " row(s)). If those lines are rows, remove the quotation mark.",
                ambiguous_rows[0],
                len(ambiguous_rows),
            )

    def _get_location(self) -> str:
        return f"{self._name}, line {self._line_number}"

    def _find_header(self, delimiters: str) -> bool:
        """Consumes the header and the lines above it. Returns false if the file is blank."""
        top: list[str] = []
        for line in self._lines:
            top.append(line)
            if len(top) == _HEADER_SEARCH_LINES or sum(map(len, top)) > _HEADER_SEARCH_CHARACTERS:
                break
        for index in range(len(top)):
            self._line_number = index + 1
            for delimiter in delimiters:
                lines = (line[:_HEADER_SEARCH_CHARACTERS] for line in top[index:])
                reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
                if tables.is_header(names := next(reader), self._options):
                    self._header = tables.Header(self._get_location(), names, self._options)
                    self._delimiter = delimiter
                    self._padded_quote = re.compile(f'{re.escape(delimiter)} +"(?!")')
                    padding_count = top[index].count(f"{delimiter} ")
                    self._is_padded = 0 < padding_count == top[index].count(delimiter)
                    title_count = sum(bool(line.strip(f"{delimiter} \r\n")) for line in top[:index])
                    tables.log_title_rows(self._get_location(), title_count, self._options)
                    self._lines.prepend(*top[index + reader.line_num :])
                    self._line_number += reader.line_num
                    return True
        if any(line.strip() for line in top):
            raise InputError(tables.describe_missing_header(self._name, self._options))
        return False

    def _read_row(self, first_line: str) -> tuple[list[str], list[str], str | None]:
        """Returns a row's cells, the lines that it spans, and its error message, if any."""
        # Otherwise a leading space is part of the cell, and counts in its offsets.
        skip_spaces = self._is_padded or bool(
            self._padded_quote.search(self._delimiter + first_line)
        )
        lines: list[str] = []
        reader = csv.reader(
            self._consume_lines(first_line, lines),
            delimiter=self._delimiter,
            skipinitialspace=skip_spaces,
            strict=True,
        )
        try:
            cells = next(reader)
            if len(lines) == 1 or not all(map(self._is_question_row, filter(str.strip, lines))):
                return cells, lines, None
        except csv.Error:
            pass
        self._push_back_lines(lines[1:])
        cells = self._split_line(first_line)
        is_balanced = first_line.count('"') % 2 == 0
        if self._delimiter == "\t" or (is_balanced and len(cells) == len(self._header.names)):
            return cells, [first_line], None
        return cells, [first_line], f"invalid quoting. {_QUOTING_RULE}"

    def _consume_lines(self, first_line: str, consumed: list[str]) -> Iterator[str]:
        character_count = 0
        for line in chain([first_line], self._lines):
            consumed.append(line)
            character_count += len(line)
            if character_count > limits.MAX_ROW_CHARACTERS or len(consumed) > _MAX_REREAD_LINES:
                raise InputError(f"{self._get_location()}: {limits.ROW_TOO_LONG} {_QUOTING_RULE}")
            yield line

    def _push_back_lines(self, lines: list[str]) -> None:
        """The totals are limited, because rereading could take quadratic time."""
        self._reread_lines += len(lines)
        self._reread_characters += sum(map(len, lines))
        if (
            self._reread_lines > _MAX_REREAD_LINES
            or self._reread_characters > _MAX_REREAD_CHARACTERS
        ):
            raise InputError(f"{self._get_location()}: invalid quoting. {_QUOTING_RULE}")
        self._lines.prepend(*lines)

    def _split_line(self, line: str) -> list[str]:
        """Splits one line, unquoting only the cells that are validly quoted within it."""
        delimiter = self._delimiter
        cell = rf'(?: *+"((?:[^"]++|"")*+)" *+|([^{delimiter}]*+))[{delimiter}]'
        matches = re.findall(cell, line.rstrip("\r\n") + delimiter)
        return [quoted.replace('""', '"') or unquoted for quoted, unquoted in matches]

    def _is_question_row(self, line: str) -> bool:
        """Returns whether `line` on its own is a row with a question in the question column."""
        cells = line.split(self._delimiter)
        index = self._header.field_indices.get("question", len(cells))
        return len(cells) > max(index, 1) and cells[index].rstrip().endswith("?")
