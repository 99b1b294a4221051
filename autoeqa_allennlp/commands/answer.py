"""Answers every question in a file."""

import argparse

from autoeqa_allennlp.commands import batch, options
from autoeqa_allennlp.errors import AutoEQAError
from autoeqa_allennlp.formats.writers import WRITERS

_FORMATS_BY_EXTENSION = {".jsonl": "jsonl", ".csv": "csv", ".json": "squad"}


def configure_parser(parser: argparse.ArgumentParser) -> None:
    """Adds this command's arguments to `parser`."""
    batch.add_arguments(
        parser, ".csv (your columns and the answer's), .jsonl (records) or .json (a SQuAD file)"
    )
    parser.add_argument(
        "--format",
        choices=WRITERS,
        help="overrides OUT's extension; `predictions` is the {id: answer} file for SQuAD's scorer",
    )
    parser.add_argument(
        "--top-k",
        type=options.parse_positive_integer,
        default=1,
        metavar="K",
        help="answers in each .jsonl record (default 1)",
    )


def run_command(args: argparse.Namespace) -> int:
    """Runs this command with the parsed `args`, and returns the exit status."""
    output_format = args.format or _FORMATS_BY_EXTENSION.get(args.output.suffix.lower())
    if output_format is None:
        raise AutoEQAError(f"{args.output} must end in .csv, .jsonl or .json, or give --format.")
    job = batch.BatchJob(args, args.top_k, prefer_qid=output_format == "predictions")
    with job.open_output() as stream:
        WRITERS[output_format](stream, job.compute_results(), job.read_records())
    return job.print_summary()
