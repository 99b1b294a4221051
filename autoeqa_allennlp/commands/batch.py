"""Answers a whole file, one result for each record, for `answer` and `report`."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import islice
from typing import IO

from more_itertools import ilen, take
from tqdm import tqdm

from autoeqa_allennlp.api import AutoEQA
from autoeqa_allennlp.commands import options
from autoeqa_allennlp.commands.output import open_output
from autoeqa_allennlp.commands.retrieval import build_retrieved_example
from autoeqa_allennlp.common.languages import MAX_SAMPLE_COUNT
from autoeqa_allennlp.common.terminal import escape_control_characters
from autoeqa_allennlp.documents.reading import find_files
from autoeqa_allennlp.errors import InputError
from autoeqa_allennlp.formats.examples import Example, build_example, log_repairs
from autoeqa_allennlp.formats.files import expand_path, read_records
from autoeqa_allennlp.formats.question_logs import read_question_log
from autoeqa_allennlp.formats.records import FIELDS, Record
from autoeqa_allennlp.formats.results import RecordResult
from autoeqa_allennlp.loading import list_model_files
from autoeqa_allennlp.metrics.squad import average_scores, count_scores
from autoeqa_allennlp.retrieval.library import Library

_FIRST_CHUNK_SIZE = 32
_MAX_CHUNK_SIZE = 1024
_MAX_MESSAGES_SHOWN = 5


def add_arguments(parser: argparse.ArgumentParser, output_help: str) -> None:
    """Adds the model, input and output arguments to `parser`. `output_help` describes `-o`."""
    options.add_model_arguments(parser)
    parser.add_argument(
        "file",
        metavar="FILE",
        help="questions and passages: .csv, .tsv, .xlsx, .json or .jsonl; with --documents,"
        " questions alone, also as .txt",
    )
    options.add_document_arguments(parser, "--documents")
    options.add_passage_count_argument(parser)
    options.add_output_argument(parser, output_help)
    options.add_file_arguments(parser, FIELDS)


class BatchJob:
    """One pass of a model over a file, with the counts for its summary.

    # Parameters

    args : `argparse.Namespace`
        The arguments that `add_arguments` defines.
    top_k : `int`
        The number of answers for each record that does not set its own.
    prefer_qid : `bool`
        Whether `qid` is the id of a record that has both `id` and `qid`.
    """

    def __init__(self, args: argparse.Namespace, top_k: int = 1, prefer_qid: bool = False) -> None:
        self._args = args
        self._top_k = top_k
        self._file_options = replace(options.build_file_options(args), prefer_qid=prefer_qid)
        self._counts: Counter[str] = Counter()
        self._score_totals: Counter[str] = Counter()
        self._errors: list[str] = []
        self._absent_answers: list[str] = []
        self._read_file = read_question_log if args.documents else read_records
        self._documents = find_files(args.documents or [], excluded=[expand_path(args.file)])
        self._library: Library | None = None

    def open_output(self) -> AbstractContextManager[IO[str]]:
        """Opens the output, which may be neither the input nor a part of the model."""
        inputs = expand_path(self._args.file), *list_model_files(self._args.model), *self._documents
        return open_output(self._args.output, inputs)

    def read_records(self) -> Iterator[Record]:
        """Yields the input's records, without logging what is skipped."""
        return self._read_file(self._args.file, replace(self._file_options, log_skipped=False))

    def compute_results(self) -> Iterator[RecordResult]:
        """Yields each record's result. An unreadable file fails before the model is loaded."""
        record_count = ilen(self._read_file(self._args.file, self._file_options))
        if self._documents:
            self._library = options.build_library(self._args, self._documents)
        model = self._load_model(record_count)
        with tqdm(total=record_count, unit="question", disable=None) as progress:
            for records in _split_into_chunks(self.read_records()):
                items = [self._validate_record(record) for record in records]
                examples = [item for item in items if isinstance(item, Example)]
                predictions = iter(model.answer_examples(examples))
                for record, item in zip(records, items, strict=True):
                    self._counts["rows"] += 1
                    if isinstance(item, Example):
                        result = RecordResult(self._counts["rows"], record, item, next(predictions))
                        self._count_result(result, item)
                    else:
                        result = RecordResult(self._counts["rows"], record, error=str(item))
                        self._errors.append(str(item))
                    yield replace(result, is_from_documents=True) if self._documents else result
                progress.update(len(records))

    def print_summary(self) -> int:
        """Prints the counts, scores and errors, and returns the exit status."""
        counts = self._counts
        log_repairs(counts["repairs"], self._args.file)
        answered_count = counts["rows"] - len(self._errors) - counts["blank"] - counts["abstained"]
        print(f"Answered {answered_count:,} of {counts['rows']:,}: {self._args.output}")
        if self._documents and (uncovered_count := counts["blank"] + counts["abstained"]):
            print(f"No answer for {uncovered_count:,}, which the documents seem not to cover.")
        if counts["blank"] and not self._documents:
            print(f"No answer for {counts['blank']:,}, whose passage is blank.")
        if counts["abstained"] and not self._documents:
            print(f"No answer for {counts['abstained']:,}, whose passage seems to have none.")
        if scores := average_scores(self._score_totals):
            print(
                f"Exact match {scores['em']:.1%}, F1 {scores['f1']:.1%},"
                f" on {self._score_totals['questions']:,} known answers."
            )
        if absent_count := len(self._absent_answers):
            print(f"Not scored: {absent_count:,} whose known answer is not in the passage.")
        _print_messages(self._absent_answers, "answers that are not in their passage")
        _print_messages(self._errors, "bad rows")
        if document_errors := self._library and self._library.errors:
            print(f"Could not read {len(document_errors):,} of the documents.", file=sys.stderr)
        return 1 if self._errors or document_errors else 0

    def _load_model(self, record_count: int) -> AutoEQA:
        if self._library is not None:
            texts = [passage.text for passage in self._library.passages]
            return options.load_model(self._args, texts, "The documents")
        records = islice(self.read_records(), 0, None, record_count // MAX_SAMPLE_COUNT + 1)
        texts = [e.passage for e in map(self._validate_record, records) if isinstance(e, Example)]
        return options.load_model(self._args, texts, self._args.file)

    def _validate_record(self, record: Record) -> Example | InputError:
        settings = self._top_k, self._args.allow_no_answer
        try:
            if self._library is not None:
                return build_retrieved_example(
                    record, self._library, self._args.passages, *settings
                )
            return build_example(record, True, *settings)
        except InputError as error:
            return error

    def _count_result(self, result: RecordResult, example: Example) -> None:
        if not result.prediction.answers:
            is_blank = result.prediction.no_answer_probability in (None, 1)
            self._counts["blank" if is_blank else "abstained"] += 1
        self._counts["repairs"] += sum(ref.is_repaired for ref in example.references or ())
        self._score_totals.update(count_scores(result.prediction.text, example.references))
        if message := result.describe_absent_answer():
            self._absent_answers.append(message)


def _split_into_chunks(records: Iterator[Record]) -> Iterator[list[Record]]:
    """Large chunks are faster; small initial ones keep a short file's progress bar moving."""
    size = _FIRST_CHUNK_SIZE
    while chunk := take(size, records):
        yield chunk
        size = min(2 * size, _MAX_CHUNK_SIZE)


def _print_messages(messages: list[str], description: str) -> None:
    for message in messages[:_MAX_MESSAGES_SHOWN]:
        print(escape_control_characters(message), file=sys.stderr)
    if (hidden_count := len(messages) - _MAX_MESSAGES_SHOWN) > 0:
        print(
            f"... and {hidden_count:,} more {description}. `autoeqa report` lists them all.",
            file=sys.stderr,
        )
