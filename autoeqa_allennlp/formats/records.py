"""The rows of a data file, in any format, before their values are validated."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from operator import itemgetter
from typing import Any

from autoeqa_allennlp.errors import InputError
from autoeqa_allennlp.parsing.normalization import strip_invisible_characters

FIELDS = ("id", "question", "passage", "answer")
_ALIASES = {"context": "passage", "qid": "id", "answers": "answer"}


@dataclass(frozen=True)
class Record:
    """One row of a table, or one JSON object.

    # Parameters

    location : `str`
        The file and the position in it, for messages.
    values : `Mapping[str, Any]`
        The values by field name.
    columns : `tuple[tuple[str, Any], ...]`
        The (name, value) pairs as the file has them, for copying to the output.
    error_message : `str | None`
        Why the row could not be parsed, if so.
    """

    location: str
    values: Mapping[str, Any]
    columns: tuple[tuple[str, Any], ...] = ()
    error_message: str | None = None

    def build_error(self, cause: str) -> InputError:
        """Returns an error whose message is this record's location followed by `cause`."""
        return InputError(f"{self.location}: {cause}")


@dataclass(frozen=True)
class FileOptions:
    """How to read a data file.

    # Parameters

    encoding : `str`
        The text encoding.
    columns : `Mapping[str, str]`
        The column name for each of `FIELDS` that has a custom one.
    required_fields : `tuple[str, ...]`
        The fields that a table's header must name.
    require_columns : `bool`
        Whether a name in `columns` that the file lacks is an error. If false, the default name
        applies, so that a model trained on custom columns still reads SQuAD.
    prefer_qid : `bool`
        Whether `qid` is the id of a record that has both `id` and `qid`, as for MRQA's scorer.
    log_skipped : `bool`
        Whether to log skipped rows and sheets. False when the same file is read again.
    """

    encoding: str = "utf-8-sig"
    columns: Mapping[str, str] = field(default_factory=dict)
    required_fields: tuple[str, ...] = ("question", "passage")
    require_columns: bool = False
    prefer_qid: bool = False
    log_skipped: bool = True

    def __post_init__(self) -> None:
        if unknown := sorted(set(self.columns).difference(FIELDS)):
            raise InputError(f"`columns` takes the keys {', '.join(FIELDS)}, not {unknown}.")

    def get_field_name(self, column: str) -> str:
        """Returns the name of the field that the column or JSON key `column` holds."""
        return self._match_column(column)[1]

    def find_field_indices(self, column_names: Iterable[str]) -> dict[str, int]:
        """Returns, for each field, the index in `column_names` of the column that holds it."""
        indices: dict[str, int] = {}
        for (_, name), index in sorted(
            (self._match_column(column), index) for index, column in enumerate(column_names)
        ):
            indices.setdefault(name, index)
        return indices

    def build_record(self, location: str, columns: list[tuple[str, Any]]) -> Record:
        """Returns the record at `location`, given its `columns` as (name, value) pairs."""
        values: dict[str, Any] = {}
        matches = [(*self._match_column(column), value) for column, value in columns]
        custom_fields = {name for rank, name, _ in matches if rank == 0} if self.columns else ()
        for rank, name, value in sorted(matches, key=itemgetter(0)):
            # Exports of mixed records fill unused keys with null, which must not hide an alias.
            if values.get(name) is None and (rank == 0 or name not in custom_fields):
                values[name] = value
        return Record(location, values, tuple(columns))

    def _match_column(self, column: str) -> tuple[int, str]:
        """Returns a rank and a field. Custom names rank first, then default names, then aliases."""
        name = normalize_column_name(column)
        for field_name, custom_name in self.columns.items():
            if name == normalize_column_name(custom_name):
                return 0, field_name
        if name == "qid" and self.prefer_qid:
            return 1, "id"
        return (3, _ALIASES[name]) if name in _ALIASES else (2, name)


def check_custom_columns(name: str, columns: Mapping[str, str], column_names: set[str]) -> None:
    """Raises `InputError` if a custom column name is not among the actual ones.

    # Parameters

    name : `str`
        The file, for the message.
    columns : `Mapping[str, str]`
        The custom column name for each field.
    column_names : `set[str]`
        The names that the file has.
    """
    actual_names = set(map(normalize_column_name, column_names))
    for field_name, column in columns.items():
        if normalize_column_name(column) not in actual_names:
            raise InputError(
                f"{name}: --{field_name}-column or the reader's `columns` names `{column}`, but the"
                f" columns are {', '.join(sorted(actual_names))}."
            )


@lru_cache(maxsize=8192)
def normalize_column_name(column: str) -> str:
    """Returns `column` in lower case, without extra white space or invisible characters."""
    return " ".join(strip_invisible_characters(str(column)).lower().split())
