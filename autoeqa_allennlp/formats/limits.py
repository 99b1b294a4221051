"""Size limits that bound the time and memory that reading a file takes. See `docs/data.md`."""

from collections.abc import Iterator
from functools import partial
from typing import IO

from autoeqa_allennlp.errors import InputError

MAX_DECOMPRESSED_BYTES = 2_000_000_000
MAX_COMPRESSION_RATIO = 250
"""Prose compresses 3 to 30 times. Only a very short pattern, repeated, exceeds this ratio."""
ALWAYS_ALLOWED_BYTES = 32_000_000
MAX_DOCUMENT_BYTES = 500_000_000
"""For a `.json`, text or Markdown file, which is held in memory whole."""
MAX_ROW_CHARACTERS = 10_000_000
MAX_ROW_COUNT = 2_000_000
MAX_COLUMN_COUNT = 4_096
MAX_JSON_DEPTH = 100

ROW_TOO_LONG = f"the row exceeds the limit of {MAX_ROW_CHARACTERS:,} characters."


def get_decompression_limit(compressed_size: int) -> int:
    """Returns the number of bytes that a file of `compressed_size` bytes may decompress to."""
    by_ratio = max(ALWAYS_ALLOWED_BYTES, MAX_COMPRESSION_RATIO * compressed_size)
    return min(by_ratio, MAX_DECOMPRESSED_BYTES)


def check_decompressed_size(name: str, size: int, compressed_size: int) -> None:
    """Refuses the file `name` if its `compressed_size` bytes decompress to too large a `size`."""
    if size > (limit := get_decompression_limit(compressed_size)):
        raise InputError(
            f"{name}: decompresses to more than {limit:,} bytes, the limit for a file of"
            f" {compressed_size:,} bytes."
        )


def check_row_count(name: str, row_count: int, limit: int = MAX_ROW_COUNT) -> None:
    """Refuses the file or sheet `name` if `row_count` exceeds `limit`."""
    if row_count > limit:
        raise InputError(f"{name}: exceeds the limit of {limit:,} rows.")


def check_column_count(location: str, column_count: int) -> None:
    """Refuses the row at `location` if `column_count` exceeds `MAX_COLUMN_COUNT`."""
    if column_count > MAX_COLUMN_COUNT:
        raise InputError(
            f"{location}: the table exceeds the limit of {MAX_COLUMN_COUNT:,} columns."
        )


def read_bounded_lines(stream: IO[str]) -> Iterator[str]:
    """Yields the lines of `stream`, each truncated to just over `MAX_ROW_CHARACTERS`."""
    # One more character allows for a byte-order mark, which concatenated files have mid-stream.
    size = MAX_ROW_CHARACTERS + 2
    read_line = partial(stream.readline, size)
    for line in iter(read_line, ""):
        yield line.removeprefix("\ufeff")
        while len(line) == size and not line.endswith(("\n", "\r")):
            line = read_line()
