"""Reads the training file once, and divides it into training and validation questions."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass

from allennlp.common import FromParams

from autoeqa_allennlp.data.reader import AutoEQAReader
from autoeqa_allennlp.data.training_options import Supervision
from autoeqa_allennlp.errors import InputError
from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.parsing.normalization import normalize_text
from autoeqa_allennlp.training.gap_sentences import build_gap_examples
from autoeqa_allennlp.training.selection import (
    apply_selection,
    apply_supervision,
    group_by_passage,
    remove_answers,
)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class HoldOut(FromParams):
    """Holds out whole passages for validation.

    # Parameters

    share : `float`
        The fraction of the questions to hold out.
    at_most : `int`
        The limit on their number.
    """

    share: float = 0.05
    at_most: int = 300

    def split_examples(self, examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
        """Returns the training and the held-out `examples`. A single passage serves as both."""
        target_count = min(math.ceil(self.share * len(examples)), self.at_most)
        held_out: list[Example] = []
        for group in group_by_passage(examples)[:-1]:
            if len(held_out) >= target_count:
                break
            held_out += group
        passages = {example.passage for example in held_out}
        training = [example for example in examples if example.passage not in passages]
        return training, (held_out or training)[: self.at_most]


@dataclass(frozen=True)
class Splits:
    """The questions of a run."""

    training: list[Example]
    validation: list[Example]
    whole_file: list[Example]
    """All questions of the training file, without answers."""


def load_splits(
    reader: AutoEQAReader,
    path: str,
    supervision: Supervision | None,
    validation_reader: AutoEQAReader,
    validation_path: str | None,
    hold_out: HoldOut,
) -> Splits:
    """Reads, splits and selects.

    # Parameters

    reader, path
        The training file and its reader.
    supervision : `Supervision | None`
        With `None`, the training file's answers are not read.
    validation_reader, validation_path
        The validation file, if there is one, and its reader.
    hold_out : `HoldOut`
        Takes the validation questions from the training file if there is no validation file.
    """
    if reader.gap_sentences:
        examples = build_gap_examples(reader, path)
    else:
        examples = reader.read_examples(path, supervision is not None, require_columns=True)
    examples = _drop_blank_passages(examples, path)
    if validation_path:
        training, validation = examples, validation_reader.read_examples(validation_path)
        validation = _drop_blank_passages(validation, validation_path)
    else:
        training, validation = hold_out.split_examples(examples)
        if validation_reader.supervision is None:
            validation = remove_answers(validation)
        else:
            validation = apply_supervision(validation, validation_reader.supervision)
    if supervision is not None:
        training = apply_supervision(training, supervision)
    elif reader.selection is not None:
        training = apply_selection(training, reader.selection, reader)
    return Splits(training[: reader.max_instances], validation, remove_answers(examples))


def _drop_blank_passages(examples: list[Example], path: str) -> list[Example]:
    passages = {example.passage for example in examples}
    blank_passages = {passage for passage in passages if not normalize_text(passage).text}
    kept = [example for example in examples if example.passage not in blank_passages]
    if not kept:
        raise InputError(f"{path}: every passage is blank.")
    if skipped_count := len(examples) - len(kept):
        logger.warning("%s: skipped %d questions whose passage is blank.", path, skipped_count)
    return kept
