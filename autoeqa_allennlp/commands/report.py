"""Writes one self-contained HTML page of a model's results on a file."""

import argparse

from autoeqa_allennlp.commands import batch
from autoeqa_allennlp.errors import AutoEQAError
from autoeqa_allennlp.report.page import render_report


def configure_parser(parser: argparse.ArgumentParser) -> None:
    """Adds this command's arguments to `parser`."""
    batch.add_arguments(parser, "the page to write, such as report.html")


def run_command(args: argparse.Namespace) -> int:
    """Runs this command with the parsed `args`, and returns the exit status."""
    if args.output.suffix.lower() not in (".html", ".htm"):
        raise AutoEQAError(f"{args.output} must end in .html.")
    job = batch.BatchJob(args)
    with job.open_output() as stream:
        stream.write(render_report(list(job.compute_results()), model=args.model, file=args.file))
    return job.print_summary()
