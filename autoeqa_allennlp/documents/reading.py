"""Finds documents, and reads the passages of each by its format."""

import logging
import mimetypes
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from tqdm import tqdm

from autoeqa_allennlp.documents.blocks import Block
from autoeqa_allennlp.documents.converters import read_docx, read_markdown, read_plain_text
from autoeqa_allennlp.documents.html import read_html_page
from autoeqa_allennlp.documents.passages import SourcedPassage, build_passages
from autoeqa_allennlp.documents.pdf import read_pdf
from autoeqa_allennlp.errors import InputError
from autoeqa_allennlp.formats.examples import get_text_field
from autoeqa_allennlp.formats.files import (
    DATA_EXTENSIONS,
    expand_path,
    get_extension,
    open_document,
    read_records,
    read_text,
)
from autoeqa_allennlp.formats.records import FileOptions, check_custom_columns
from autoeqa_allennlp.parsing.normalization import strip_invisible_characters

logger = logging.getLogger(__name__)

_TEXT_READERS = {
    ".txt": read_plain_text,
    ".md": read_markdown,
    ".markdown": read_markdown,
    ".html": read_html_page,
    ".htm": read_html_page,
}
_BINARY_READERS = {".pdf": read_pdf, ".docx": read_docx}
PROSE_EXTENSIONS = (*_TEXT_READERS, *_BINARY_READERS)
_ASSET_TYPES = "image/", "audio/", "video/", "font/", "text/css", "text/javascript"
"""Files that accompany documents. They are skipped without an error."""
_MAX_UNSPLIT_CHARACTERS = 5000
"""A record's passage is split only if it is longer than this."""


@dataclass(frozen=True)
class Corpus:
    """The distinct passages of some documents, and a message for each that could not be read."""

    passages: list[SourcedPassage]
    errors: list[str]


def find_files(paths: Iterable[str | PathLike[str]], excluded: Collection[Path] = ()) -> list[Path]:
    """Returns the named files, and the files below the named directories that are not hidden.

    # Parameters

    paths : `Iterable[str | PathLike[str]]`
        Files and directories.
    excluded : `Collection[Path]`
        Files to omit where a directory contains them.
    """
    files = []
    excluded = {path.resolve() for path in excluded}
    for path in map(expand_path, paths):
        if not path.exists():
            raise InputError(f"{path}: No such file or directory.")
        found = _list_files(path, excluded) if path.is_dir() else [path]
        if not found:
            raise InputError(f"{path}: the directory is empty.")
        files += found
    return list(dict.fromkeys(files))


def read_corpus(files: Sequence[str | Path], options: FileOptions) -> Corpus:
    """Reads documents. An unreadable one is logged, and the others are still read.

    # Parameters

    files : `Sequence[str | Path]`
        Documents and data files.
    options : `FileOptions`
        The encoding, and the name of the passage column.
    """
    custom_column = options.columns.get("passage") if options.require_columns else None
    # Documents come from many sources, so a custom column need occur in only one of them.
    options = replace(options, required_fields=("passage",), require_columns=False)
    passages: dict[tuple[str, tuple[str, ...]], SourcedPassage] = {}
    column_names: set[str] = set()
    errors = []
    for path in tqdm(list(map(str, files)), unit="document", disable=None, delay=1):
        if (mimetypes.guess_file_type(path)[0] or "").startswith(_ASSET_TYPES):
            logger.info("Skipped %s: not a document.", path)
            continue
        try:
            for passage in _read_document(path, options, column_names):
                passages.setdefault((passage.text, passage.headings), passage)
        except InputError as error:
            logger.warning("Skipped %s", error)
            errors.append(str(error))
    if custom_column and column_names:
        check_custom_columns("The documents", {"passage": custom_column}, column_names)
    if not passages:
        raise InputError("There is no passage in the documents.")
    return Corpus(list(passages.values()), errors)


def _list_files(directory: Path, excluded: Collection[Path]) -> list[Path]:
    return sorted(
        file
        for file in directory.rglob("*")
        if not (file.is_dir() or file.resolve() in excluded)
        and not any(part.startswith(".") for part in file.relative_to(directory).parts)
    )


def _read_document(
    path: str, options: FileOptions, column_names: set[str]
) -> Iterable[SourcedPassage]:
    if (extension := get_extension(path)) in DATA_EXTENSIONS:
        return _read_record_passages(path, options, column_names)
    if extension not in PROSE_EXTENSIONS:
        raise InputError(f"{path}: not a data file, nor one of {', '.join(PROSE_EXTENSIONS)}.")
    try:
        passages = list(build_passages(_read_blocks(path, extension, options), path))
    except InputError:
        raise
    except Exception as error:  # the format libraries raise many types for a damaged file
        cause = f"{type(error).__name__}: {str(error)[:100]}"
        raise InputError(f"{path}: not a valid {extension} file ({cause}).") from error
    if not passages:
        logger.warning("Skipped %s: it contains no text.", path)
    return passages


def _read_blocks(path: str, extension: str, options: FileOptions) -> list[Block]:
    if extension in _TEXT_READERS:
        return list(_TEXT_READERS[extension](read_text(path, options)))
    with open_document(path, options) as stream:
        return _BINARY_READERS[extension](stream, path)


def _read_record_passages(
    path: str, options: FileOptions, column_names: set[str]
) -> Iterator[SourcedPassage]:
    """Also adds the names of the file's columns to `column_names`."""
    errors, previous_text = [], None
    for record in read_records(path, options):
        column_names.update(name for name, _ in record.columns)
        try:
            text = get_text_field(record, "passage")
        except InputError as error:
            errors.append(error)
            continue
        if text != previous_text and len(text) > _MAX_UNSPLIT_CHARACTERS:
            blocks = (replace(block, location="") for block in read_plain_text(text))
            yield from build_passages(blocks, record.location)
        elif text != previous_text and strip_invisible_characters(text).strip():
            yield SourcedPassage(text, record.location)
        previous_text = text
    if errors:
        raise InputError(f"{errors[0]}" + f" And {len(errors) - 1} more." * (len(errors) > 1))
