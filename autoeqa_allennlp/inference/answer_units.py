"""Widens a reader's spans to the unit that answers the question: a sentence, steps or a cell."""

import re
from collections.abc import Iterator

import numpy as np
from more_itertools import split_when

from autoeqa_allennlp.common.arrays import Ints, Span
from autoeqa_allennlp.english.intents import Intent, classify_example
from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.formats.prediction import AnswerType
from autoeqa_allennlp.inference.scored_spans import ScoredSpans

_STEP = re.compile(r"^[^\S\n]*+(?P<step>(?P<number>\d{1,2})[.)] .*\S)", re.MULTILINE)
# As `documents.blocks.build_table_rows` writes them: "Plan: Basic; Price: $5."
_CELL = re.compile(r"(?:^|; )(?P<header>[^:;.\n]{1,60}): (?P<value>.+?)(?=; [^:;.]{1,60}: |\.?$)")
_STEPS_WEIGHT = 100.0
"""For a how-to question, the factor on the probability of a span in a numbered list."""
_REQUESTED_STEPS_WEIGHT = 1e9
_MIN_CLAUSE_WORDS = 6
"""A shorter answer to a question of how or why is shown as its sentence."""


def fit_spans(
    example: Example, spans: ScoredSpans, sentences: Ints
) -> tuple[ScoredSpans, AnswerType]:
    """Returns the distribution over answers of the right form, and the form of the best one.

    # Parameters

    example : `Example`
        Its `answer_type`, if it has one, replaces the choice.
    spans : `ScoredSpans`
        A reader's output, which is not empty.
    sentences : `Ints`
        The passage's character ranges. Shape: (sentences, 2)
    """
    intent, requested = classify_example(example), example.answer_type
    if requested == "sentence" or (requested is None and intent is Intent.YES_NO):
        return spans.merge_into(example.passage, sentences, sentences), "sentence"
    if cells := list(_find_cells(example)):
        spans = spans.merge_into(example.passage, *np.array(cells).transpose(1, 0, 2))
    if requested == "phrase":
        return spans, "phrase"

    needs_steps = requested == "steps" or intent is Intent.HOW_TO
    lists = np.array(list(_find_numbered_lists(example.passage))).reshape(-1, 2)
    if len(lists) and (needs_steps or (intent is Intent.KEYWORDS and example.is_retrieved)):
        weight = _REQUESTED_STEPS_WEIGHT if requested else _STEPS_WEIGHT if needs_steps else 1.0
        spans = spans.merge_into(example.passage, lists, lists, weight)
    start, end = spans.offsets[spans.probabilities.argmax()]
    if [start, end] in lists.tolist():
        return spans, "steps"
    needs_clause = needs_steps or (intent is Intent.EXPLANATION and example.is_retrieved)
    if needs_clause and len(example.passage[start:end].split()) < _MIN_CLAUSE_WORDS:
        return spans.merge_into(example.passage, sentences, sentences), "sentence"
    return spans, "phrase"


def classify_span(passage: str, span: Span, sentences: Ints) -> AnswerType:
    """Returns the form of the answer `span` in `passage`, which has the ranges `sentences`."""
    if len(_STEP.findall(passage[span[0] : span[1]])) > 1:
        return "steps"
    return "sentence" if (abs(sentences - span) <= 1).all(axis=1).any() else "phrase"


def _find_cells(example: Example) -> Iterator[tuple[Span, Span]]:
    """For each cell of the passages that are table rows: its whole range, and its value's."""
    for index, source in enumerate(example.sources or ()):
        matches = list(_CELL.finditer(example.get_passage(index)))
        if len(matches) > 1 and matches[0].start() == 0:
            for match in matches:
                start, end = (source.start + offset for offset in match.span("value"))
                yield (source.start + match.start("header"), end), (start, end)


def _find_numbered_lists(passage: str) -> Iterator[Span]:
    for steps in split_when(
        _STEP.finditer(passage), lambda a, b: int(b["number"]) != int(a["number"]) + 1
    ):
        if len(steps) > 1:
            yield steps[0].start("step"), steps[-1].end("step")
