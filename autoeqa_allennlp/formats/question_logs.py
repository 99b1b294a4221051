"""Reads a log of questions that have no passages."""

from collections.abc import Iterator
from dataclasses import replace

from autoeqa_allennlp.errors import InputError
from autoeqa_allennlp.formats.files import get_extension, read_records, read_text
from autoeqa_allennlp.formats.records import FileOptions, Record


def read_question_log(path: str, options: FileOptions) -> Iterator[Record]:
    """Yields a record for each question.

    # Parameters

    path : `str`
        A `.txt` file with one question on each line, or a data file with a `question` field.
    options : `FileOptions`
        The encoding and column names. A `passage` column's name is for the documents, not the log.
    """
    if get_extension(path) != ".txt":
        columns = {key: name for key, name in options.columns.items() if key != "passage"}
        yield from read_records(
            path, replace(options, columns=columns, required_fields=("question",))
        )
        return
    if not (text := read_text(path, options)).strip():
        raise InputError(f"{path}: the file contains no questions.")
    for line_number, line in enumerate(text.split("\n"), start=1):
        if line.strip():
            yield Record(f"{path}, line {line_number}", {"question": line}, (("question", line),))
