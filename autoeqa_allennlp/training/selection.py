"""Applies the reader's `selection` and `supervision` keys to the training questions."""

import zlib
from collections.abc import Sequence
from dataclasses import replace

from more_itertools import flatten, map_reduce

from autoeqa_allennlp.data.reader import AutoEQAReader
from autoeqa_allennlp.data.training_options import Selection, Supervision
from autoeqa_allennlp.errors import InputError
from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.inference.lexical import score_by_prior
from autoeqa_allennlp.pseudo_labeling.selection import select_most_confident


def group_by_passage(examples: Sequence[Example]) -> list[list[Example]]:
    """Groups `examples`, in a pseudo-random order that depends only on the passages' words."""
    groups = map_reduce(examples, lambda example: example.passage)
    order = sorted(groups, key=lambda text: zlib.crc32(ascii(text.split()).encode()))
    return [groups[text] for text in order]


def shuffle_passages(examples: Sequence[Example]) -> list[Example]:
    """Returns `examples` in the order of `group_by_passage`."""
    return list(flatten(group_by_passage(examples)))


def apply_selection(
    examples: Sequence[Example], selection: Selection, reader: AutoEQAReader
) -> list[Example]:
    """Returns the `examples` that `selection` keeps, by the confidence of `reader`'s prior."""
    pool = shuffle_passages(examples)[: selection.pool]
    if reader.max_instances is not None:  # parse only as many as it takes
        pool = pool[: int(reader.max_instances / selection.share) + 1]
    candidates = reader.generate_candidates(pool)
    answer_types = [item.prior_output.answer_type for item in candidates]
    confidences = [score_by_prior(item).confidence for item in candidates]
    return select_most_confident(pool, answer_types, confidences, selection.share)


def apply_supervision(examples: Sequence[Example], supervision: Supervision) -> list[Example]:
    """Returns one epoch of `examples`, with only the answers that `supervision` allows.

    The questions with answers come first, so that `max_instances` keeps them.
    """
    examples = shuffle_passages(examples)
    labeled = [example for example in examples if example.answer_spans][: supervision.at_most]
    if supervision.marked_only:
        if not labeled:
            raise InputError("This config is supervised, but the data has no answers.")
        return labeled
    labeled_ids = set(map(id, labeled))
    unlabeled = remove_answers([example for example in examples if id(example) not in labeled_ids])
    repeated = labeled * max(1, min(supervision.repeats, len(unlabeled) // max(len(labeled), 1)))
    limit = None if supervision.pool is None else max(supervision.pool - len(repeated), 0)
    return repeated + unlabeled[:limit]


def remove_answers(examples: Sequence[Example]) -> list[Example]:
    """Returns `examples` without their true answers."""
    return [replace(example, references=None) for example in examples]
