"""Opens a data file and dispatches on its extension."""

import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import IO
from urllib.parse import unquote

from autoeqa_allennlp.errors import InputError
from autoeqa_allennlp.formats import delimited, json_files, limits
from autoeqa_allennlp.formats.records import FileOptions, Record, check_custom_columns

_TEXT_READERS = {
    ".json": json_files.read_json,
    ".jsonl": json_files.read_json_lines,
    ".ndjson": json_files.read_json_lines,
    ".csv": delimited.read_csv,
    ".tsv": delimited.read_tsv,
}
DATA_EXTENSIONS = (*_TEXT_READERS, ".xlsx")


def get_extension(name: str) -> str:
    """Returns the lower-case extension of the file `name`, ignoring a final `.gz`."""
    return Path(name.lower().removesuffix(".gz")).suffix


def expand_path(path: str | PathLike[str]) -> Path:
    """Returns the local file that `path` names, which may be a `file://` URL or start with `~`."""
    name = os.fspath(path)
    if name.lower().startswith("file://"):
        name = unquote(name[len("file://") :].removeprefix("localhost"))
    # `Path.expanduser` raises for a name such as Excel's `~$book.xlsx`.
    return Path(os.path.expanduser(name))  # noqa: PTH111


def read_records(path: str | PathLike[str], options: FileOptions) -> Iterator[Record]:
    """Yields the records of a data file.

    # Parameters

    path : `str | PathLike[str]`
        A local path, or a URL that is downloaded once.
    options : `FileOptions`
        The encoding and column names.
    """
    name, record_count = str(path), 0
    checked_columns = options.columns if options.require_columns else {}
    column_names: set[str] = set()
    is_document = get_extension(name) == ".json"
    with _translate_errors(name, options), _open_binary(name, is_document) as stream:
        for record_count, record in enumerate(_parse_records(stream, name, options), start=1):
            limits.check_row_count(name, record_count)
            if checked_columns:
                column_names.update(column for column, _ in record.columns)
            yield record
    if not record_count:
        raise InputError(f"{name}: the file contains no {options.required_fields[0]}s.")
    check_custom_columns(name, checked_columns, column_names)


def read_text(path: str | PathLike[str], options: FileOptions) -> str:
    """Returns the text of the file at `path`, decoded with `options.encoding`."""
    with open_document(str(path), options) as stream:
        return _decode_stream(stream, str(path), options, newline=None).read()


@contextmanager
def open_document(name: str, options: FileOptions) -> Iterator[IO[bytes]]:
    """Opens the file `name` within the size limits. A decoding error names `options.encoding`."""
    with _translate_errors(name, options), _open_binary(name, is_document=True) as stream:
        yield stream


@contextmanager
def _translate_errors(name: str, options: FileOptions) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise InputError(
            f"{name}: not {options.encoding.removesuffix('-sig').upper()} text. Save it as UTF-8,"
            " or name its encoding: `--encoding cp1252`, or the dataset reader's `encoding`."
        ) from error
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name}: {getattr(error, 'strerror', None) or error}") from error


def _open_binary(name: str, is_document: bool) -> IO[bytes]:
    is_remote = "://" in name and not name.lower().startswith("file://")
    path = _download_file(name) if is_remote else expand_path(name)
    size = stored_size = path.stat().st_size
    if is_compressed := name.lower().endswith(".gz"):
        with gzip.open(path) as stream:  # seeking decompresses in constant memory
            size = stream.seek(limits.get_decompression_limit(stored_size) + 1)
        limits.check_decompressed_size(name, size, stored_size)
    if is_document and size > limits.MAX_DOCUMENT_BYTES:
        raise InputError(
            f"{name}: exceeds the limit of {limits.MAX_DOCUMENT_BYTES:,} bytes. Split it, or save"
            " it as .jsonl."
        )
    return gzip.open(path) if is_compressed else path.open("rb")  # type: ignore[return-value]


def _download_file(url: str) -> Path:
    from cached_path import cached_path

    try:
        return cached_path(url)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{url}: cannot download it ({type(error).__name__}). Fetch it another way, and give"
            " the path of the file."
        ) from error


def _parse_records(stream: IO[bytes], name: str, options: FileOptions) -> Iterator[Record]:
    extension = get_extension(name)
    if extension == ".xlsx":
        from autoeqa_allennlp.formats.workbooks import read_workbook  # openpyxl is slow to import

        return read_workbook(stream, name, options)
    if extension not in _TEXT_READERS:
        raise InputError(f"{name}: the name must end in {', '.join(_TEXT_READERS)} or .xlsx.")
    return _TEXT_READERS[extension](_decode_stream(stream, name, options, ""), name, options)


def _decode_stream(
    stream: IO[bytes], name: str, options: FileOptions, newline: str | None
) -> IO[str]:
    try:
        return io.TextIOWrapper(stream, options.encoding, newline=newline)
    except LookupError as error:
        raise InputError(f"{name}: there is no text encoding {options.encoding!r}.") from error
