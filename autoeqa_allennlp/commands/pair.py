"""Retrieves each question's passage from documents, and writes the pairs as training data."""

import argparse
import logging
import re
from collections import defaultdict
from pathlib import Path

from tqdm import tqdm

from autoeqa_allennlp.commands import options
from autoeqa_allennlp.commands.output import open_output
from autoeqa_allennlp.documents.passages import SourcedPassage
from autoeqa_allennlp.documents.reading import PROSE_EXTENSIONS, find_files
from autoeqa_allennlp.errors import AutoEQAError, InputError
from autoeqa_allennlp.formats.examples import get_question
from autoeqa_allennlp.formats.files import (
    DATA_EXTENSIONS,
    expand_path,
    read_records,
)
from autoeqa_allennlp.formats.question_logs import read_question_log
from autoeqa_allennlp.formats.records import FileOptions, Record
from autoeqa_allennlp.formats.writers import TABLE_WRITERS
from autoeqa_allennlp.retrieval.library import DEFAULT_PASSAGE_COUNT, Library

logger = logging.getLogger(__name__)

_OUTPUT_COLUMNS = ("id", "question", "passage", "source", "score")
_MIN_RELEVANCE = 0.33
_MAX_SCORE_RATIO = 0.95
"""A pair is doubtful if another passage has more than this fraction of its score."""
_MAX_LOCATIONS_SHOWN = 3
_SOURCE = re.compile(
    rf"({'|'.join(map(re.escape, PROSE_EXTENSIONS + DATA_EXTENSIONS))})(\.gz)?"
    r"($|, (line \d|page \d|sheet |data\[|paragraphs\[))",
    re.IGNORECASE,
)
"""Matches a `SourcedPassage.source`: a document's name, and a position in it."""


def configure_parser(parser: argparse.ArgumentParser) -> None:
    """Adds this command's arguments to `parser`."""
    parser.add_argument(
        "questions",
        metavar="QUESTIONS",
        help="a .txt file with one on each line, or a data file with a `question` column",
    )
    options.add_document_arguments(parser)
    options.add_output_argument(parser, "a .jsonl or .csv file")
    options.add_file_arguments(parser, ["id", "question", "passage"])


def run_command(args: argparse.Namespace) -> int:
    """Runs this command with the parsed `args`, and returns the exit status."""
    if (write_rows := TABLE_WRITERS.get(args.output.suffix.lower())) is None:
        raise AutoEQAError(f"{args.output} must end in .jsonl or .csv.")
    records = list(read_question_log(args.questions, options.build_file_options(args)))
    questions_path = expand_path(args.questions)
    earlier_output = [args.output] if _is_pair_output(args.output) else []
    documents = find_files(args.documents, excluded=[questions_path, *earlier_output])
    with open_output(args.output, inputs=[questions_path, *documents]) as stream:
        library = options.build_library(args, documents)
        rows, error_count, doubtful = [], 0, defaultdict[str, list[str]](list)
        for row_number, record in enumerate(tqdm(records, unit="question", disable=None), start=1):
            try:
                result = _pair_question(record, row_number, library)
            except InputError as error:
                logger.warning("Skipped %s", error)
                error_count += 1
                continue
            if isinstance(result, str):
                doubtful[result].append(record.location)
            else:
                rows.append(result)
        for reason, locations in doubtful.items():
            shown = "; ".join(locations[:_MAX_LOCATIONS_SHOWN])
            logger.warning("Left out %d where %s, such as %s.", len(locations), reason, shown)
        if not rows:
            raise InputError(f"{args.questions}: no question matches a passage.")
        write_rows(stream, rows)
    print(f"Paired {len(rows):,} of {len(records):,} questions: {args.output}")
    return 1 if error_count or library.errors else 0


def _is_pair_output(path: Path) -> bool:
    """Returns whether this command wrote `path`, which is then not one of the user's documents."""
    try:
        return path.resolve().is_file() and all(
            tuple(name for name, _ in record.columns) in (_OUTPUT_COLUMNS, _OUTPUT_COLUMNS[:-1])
            and _SOURCE.search(str(record.values["source"]))
            for record in read_records(path.resolve(), FileOptions(log_skipped=False))
        )
    except InputError:
        return False


def _pair_question(record: Record, row_number: int, library: Library) -> dict[str, object] | str:
    """Returns the question's output row, or why its best passage is doubtful."""
    question = get_question(record)
    ranked = library.score_passages(question, DEFAULT_PASSAGE_COUNT)
    if reason := _describe_doubt(ranked):
        return reason
    (passage, score), question_id = ranked[0], record.values.get("id", row_number)
    values = question_id, question, passage.text, passage.source, score
    return dict(zip(_OUTPUT_COLUMNS, values, strict=True))


def _describe_doubt(ranked: list[tuple[SourcedPassage, float]]) -> str | None:
    if not ranked or (ranked[0][0].relevance or 1) < _MIN_RELEVANCE:
        return "no passage matches"
    (best, best_score), *others = ranked
    has_rival = any(p.text != best.text and s > _MAX_SCORE_RATIO * best_score for p, s in others)
    return "two passages match about equally" if has_rival else None
