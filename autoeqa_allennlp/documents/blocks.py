"""The one model that every document format is read into."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import zip_longest


class BlockKind(Enum):
    HEADING = auto()
    PARAGRAPH = auto()
    LIST_ITEM = auto()
    TABLE_ROW = auto()


@dataclass(frozen=True)
class Block:
    """A unit of a document, as plain text.

    # Parameters

    kind : `BlockKind`
        Its role.
    text : `str`
        Its words, without markup. A list item starts with its number or a hyphen.
    location : `str`
        Such as "line 3" or "page 2"; empty if the format has no positions.
    level : `float`
        Of a heading: a lower level contains the higher ones that follow it.
    """

    kind: BlockKind
    text: str
    location: str = ""
    level: float = 0


def collapse_spaces(text: str) -> str:
    """Returns `text` on one line, with single spaces."""
    return " ".join(text.split())


def build_table_rows(
    rows: Sequence[Sequence[str]], locations: Sequence[str], has_header: bool = True
) -> Iterator[Block]:
    """Yields each row as a sentence that carries the column headers: "Plan: Basic; Price: $5."

    # Parameters

    rows : `Sequence[Sequence[str]]`
        The cells of a table.
    locations : `Sequence[str]`
        Each row's location.
    has_header : `bool`
        Whether the first row names the columns. A table of one row has no header.
    """
    start = int(has_header and len(rows) > 1)
    header = rows[0] if start else []
    for row, location in zip(rows[start:], locations[start:], strict=True):
        pairs = zip_longest(header, row, fillvalue="")
        cells = [f"{name.rstrip(':')}: {cell}" if name else cell for name, cell in pairs if cell]
        if text := "; ".join(cells):
            period = "" if text.endswith((".", "?", "!")) else "."
            yield Block(BlockKind.TABLE_ROW, text + period, location)
