"""Excel workbooks, with each cell as Excel displays it.

This uses openpyxl's parsers below `load_workbook`, which pads every gap between rows and between
columns, and drops the escape of a literal `_x1024_` from shared strings.
"""

import io
import logging
import warnings
from collections.abc import Iterator
from typing import IO, Any
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils import get_column_letter
from openpyxl.utils.datetime import MAC_EPOCH
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import FORMULA_TAG, ROW_TAG, WorkSheetParser
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from xlfmt import format_value

from autoeqa_allennlp.errors import InputError
from autoeqa_allennlp.formats import limits, tables
from autoeqa_allennlp.formats.records import FileOptions, Record

logger = logging.getLogger(__name__)

_MAX_SHEET_ROWS = 1_048_576
"""Excel's own limit."""
_MAX_ELEMENT_TAGS = 500_000
_MAX_NUMBER_FORMAT_CHARACTERS = 255
_NUMBER_FORMATS = BUILTIN_FORMATS | {
    # As Excel displays them in US English; openpyxl's table differs.
    14: "m/d/yyyy",
    22: "m/d/yyyy h:mm",
    44: '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)',
    47: "mm:ss.0",
}

SparseRow = dict[int, str | None]
"""The non-blank cells by column number. None is a formula whose value was not saved."""


def read_workbook(stream: IO[bytes], name: str, options: FileOptions) -> Iterator[Record]:
    """Yields the records of every sheet that has the required columns, and logs the other sheets.

    # Parameters

    stream : `IO[bytes]`
        The .xlsx file.
    name : `str`
        Its name, for messages.
    options : `FileOptions`
        The custom column names and the required fields.
    """
    has_header, skipped_sheets = False, []
    try:
        workbook = _Workbook(stream, name)
        for title, part_name in workbook.sheet_parts:
            sheet_name = f"{name}, sheet {title}"
            rows = workbook.read_rows(part_name, sheet_name)
            row_count = 0
            for row_count, (location, row) in enumerate(rows, start=1):
                if tables.is_header(_get_texts(row), options):
                    has_header = True
                    tables.log_title_rows(location, row_count - 1, options)
                    yield from _build_records(location, row, rows, options)
                    break
            else:
                if row_count:
                    skipped_sheets.append(sheet_name)
    except InputError:
        raise
    except Exception as error:  # openpyxl and zipfile raise a dozen types for damaged content
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"{name}: not a valid .xlsx workbook ({cause}).") from error
    if not has_header:
        raise InputError(tables.describe_missing_header(name, options))
    for sheet_name in skipped_sheets if options.log_skipped else ():
        logger.warning("Skipped %s", tables.describe_missing_header(sheet_name, options))


def _get_texts(row: SparseRow) -> list[str]:
    return [text or "" for text in row.values()]


def _build_records(
    location: str,
    header_row: SparseRow,
    rows: Iterator[tuple[str, SparseRow]],
    options: FileOptions,
) -> Iterator[Record]:
    """A cell under no header, such as a note, gets a column that is named after its letter."""
    header = tables.Header(location, _get_texts(header_row), options)
    columns = dict.fromkeys(header_row)
    for location, row in rows:
        if header.is_replaced_by(texts := _get_texts(row)):
            header, columns = tables.Header(location, texts, options), dict.fromkeys(row)
            continue
        for column in sorted(row.keys() - columns.keys()):
            columns[column] = None
            header.names.append(f"Column {get_column_letter(column)}")
            limits.check_column_count(location, len(columns))
        cells = [row.get(column, "") for column in columns]
        error_message = None
        for field in options.required_fields:
            if cells[header.field_indices[field]] is None:
                error_message = f"`{field}` is a formula with no value. Save the file in Excel."
        yield header.build_record(location, [cell or "" for cell in cells], error_message)


class _BoundedArchive(ZipFile):
    """Limits the parts that openpyxl parses whole, such as the styles."""

    def read(self, name: Any, pwd: bytes | None = None) -> bytes:
        if self.getinfo(name).file_size > limits.ALWAYS_ALLOWED_BYTES:
            raise ValueError(f"{name} exceeds the limit of {limits.ALWAYS_ALLOWED_BYTES:,} bytes")
        return super().read(name, pwd)


class _ElementStream:
    """Yields the XML elements with one tag, and limits the input that is parsed for each."""

    def __init__(self, source: IO[bytes], name: str) -> None:
        self._source = source
        self._name = name
        self._byte_count = self._tag_count = 0

    def read(self, size: int = -1) -> bytes:
        chunk = self._source.read(size)
        self._byte_count += len(chunk)
        self._tag_count += chunk.count(b"<")
        if self._byte_count > limits.MAX_ROW_CHARACTERS or self._tag_count > _MAX_ELEMENT_TAGS:
            raise InputError(
                f"{self._name}: a row exceeds the limit of {limits.MAX_ROW_CHARACTERS:,} bytes or"
                f" {_MAX_ELEMENT_TAGS:,} tags of XML."
            )
        if b"<!ENTITY" in chunk:
            raise ValueError("it declares XML entities")
        return chunk

    def read_elements(self, tag: str) -> Iterator[Element]:
        for _, element in iterparse(self):
            if element.tag == tag:
                yield element
                element.clear()
                self._byte_count = self._tag_count = 0


class _Workbook:
    def __init__(self, stream: IO[bytes], name: str) -> None:
        stored_size = stream.seek(0, io.SEEK_END)
        self._archive = _BoundedArchive(stream)
        # `zipfile` never returns more bytes than a member declares.
        size = sum(member.file_size for member in self._archive.infolist())
        limits.check_decompressed_size(name, size, stored_size)
        reader = ExcelReader(stream, read_only=True, keep_links=False)
        reader.archive = self._archive
        with warnings.catch_warnings(action="ignore"):  # they concern styles and extensions
            reader.read_manifest()
            reader.read_workbook()
            apply_stylesheet(self._archive, reader.wb)
            self.sheet_parts = [
                (sheet.name, link.target) for sheet, link in reader.parser.find_sheets()
            ]
        if len({part for _, part in self.sheet_parts}) < len(self.sheet_parts):
            raise ValueError("two sheets refer to the same part")
        self._character_count = 0
        self._is_1904 = reader.wb.epoch == MAC_EPOCH
        formats = _NUMBER_FORMATS | dict(
            enumerate(reader.wb._number_formats, start=BUILTIN_FORMATS_MAX_SIZE)
        )
        self._number_formats = {
            index: formats.get(style.numFmtId) for index, style in enumerate(reader.wb._cell_styles)
        }
        part = reader.package.find(SHARED_STRINGS)
        self._strings = [] if part is None else self._read_strings(part.PartName[1:], name)

    def read_rows(self, part_name: str, sheet_name: str) -> Iterator[tuple[str, SparseRow]]:
        """Yields the location and the cells of each non-blank row."""
        parser = WorkSheetParser(None, self._strings, data_only=True)
        with self._archive.open(part_name) as source:
            elements = _ElementStream(source, sheet_name).read_elements(ROW_TAG)
            for row_count, element in enumerate(elements, start=1):
                row_number, cells = parser.parse_row(element)
                limits.check_row_count(sheet_name, max(row_count, row_number), _MAX_SHEET_ROWS)
                row: SparseRow = {}
                for cell, node in zip(cells, element, strict=True):
                    if cell["value"] is not None:
                        if (text := self._format_cell(cell["value"], cell["style_id"])).strip():
                            row[cell["column"]] = text
                    elif node.find(FORMULA_TAG) is not None and node.get("t") != "str":
                        row[cell["column"]] = None
                # Many cells can refer to one long shared string.
                self._character_count += sum(map(len, _get_texts(row)))
                if self._character_count > limits.MAX_DECOMPRESSED_BYTES:
                    raise InputError(
                        f"{sheet_name}: the cells exceed the limit of"
                        f" {limits.MAX_DECOMPRESSED_BYTES:,} characters."
                    )
                if row:
                    yield f"{sheet_name}, row {row_number}", row

    def _read_strings(self, part_name: str, name: str) -> list[str]:
        prefix = f"{{{SHEET_MAIN_NS}}}"
        with self._archive.open(part_name) as source:
            return [
                (item.findtext(f"{prefix}t") or "")
                + "".join(run.findtext(f"{prefix}t") or "" for run in item.findall(f"{prefix}r"))
                for item in _ElementStream(source, name).read_elements(f"{prefix}si")
            ]

    def _format_cell(self, value: Any, style_index: int) -> str:
        if isinstance(value, str):
            return unescape(value) if "_x" in value else value  # Excel writes CR as "_x000D_"
        number_format = self._number_formats.get(style_index) or "General"
        if isinstance(value, bool):
            return str(value).upper()
        # Where Excel would hide digits or the whole value, they are kept.
        plain_text = f"{value:.15g}" if isinstance(value, float) else str(value)
        if number_format in ("General", "@") or len(number_format) > _MAX_NUMBER_FORMAT_CHARACTERS:
            return plain_text
        try:
            text = str(format_value(value, number_format, self._is_1904)).strip()
        except ArithmeticError, ValueError:
            return plain_text
        return text if text.strip("#") else plain_text
