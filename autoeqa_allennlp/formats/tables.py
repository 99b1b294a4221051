"""Header detection and record construction, shared by CSV, TSV and .xlsx. Cells stay text."""

import logging
from collections.abc import Collection, Sequence
from itertools import zip_longest

from autoeqa_allennlp.errors import InputError
from autoeqa_allennlp.formats.limits import check_column_count
from autoeqa_allennlp.formats.records import FileOptions, Record, normalize_column_name

logger = logging.getLogger(__name__)

_COLUMN_NAME_SLACK = 16
"""A cell that is longer than the custom names by more than this cannot name a field."""


class Header:
    """A table's header row, which maps the cells of the following rows to fields.

    # Parameters

    location : `str`
        The file and the row, for messages.
    names : `list[str]`
        The header's cells.
    options : `FileOptions`
        The custom column names and the required fields.
    """

    def __init__(self, location: str, names: list[str], options: FileOptions) -> None:
        check_column_count(location, len(names))
        self.names = names
        self.field_indices = options.find_field_indices(names)
        self._options = options
        normalized_names = list(map(normalize_column_name, names))
        self._normalized_names = {"", *normalized_names}
        for field in options.required_fields:
            if normalized_names.count(name := normalized_names[self.field_indices[field]]) > 1:
                raise InputError(f"{location}: two columns are named `{name}`.")

    def is_replaced_by(self, cells: Collection[str]) -> bool:
        """Returns whether the row of `cells` is another header, as in concatenated exports."""
        if not is_header(cells, self._options):
            return False
        # One matching cell is weak evidence: a `type` column may hold the word "question".
        return len(self._options.required_fields) > 1 or self._normalized_names.issuperset(
            map(normalize_column_name, cells)
        )

    def build_record(
        self, location: str, cells: Sequence[str], error_message: str | None = None
    ) -> Record:
        """Returns the record of the `cells` at `location`, invalid if it has an `error_message`."""
        columns = tuple(zip_longest(self.names, cells, fillvalue=""))
        values = {field: columns[index][1] for field, index in self.field_indices.items()}
        return Record(location, values, columns, error_message)


def is_header(cells: Collection[str], options: FileOptions) -> bool:
    """Returns whether `cells` name all of `options.required_fields`."""
    max_length = _COLUMN_NAME_SLACK + sum(map(len, options.columns.values()))
    names = [cell for cell in cells if len(cell.strip()) <= max_length]
    return len(names) >= len(options.required_fields) and set(options.required_fields).issubset(
        map(options.get_field_name, names)
    )


def log_title_rows(location: str, row_count: int, options: FileOptions) -> None:
    """Logs the `row_count` non-empty rows above the header at `location`, if `options` ask to."""
    if row_count and options.log_skipped:
        logger.info("%s: skipped %d row(s) above this header.", location, row_count)


def describe_missing_header(name: str, options: FileOptions) -> str:
    """Returns the message for the table `name`, which lacks `options.required_fields`."""
    fields = options.required_fields
    columns = " and ".join(f"`{options.columns.get(field, field)}`" for field in fields)
    flags = " and ".join(f"`--{field}-column`" for field in fields)
    return (
        f"{name}: no row names the columns {columns}. Name yours with {flags}, or the dataset"
        " reader's `columns`."
    )
