"""The report's statistics and chart data."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from statistics import fmean

from more_itertools import map_reduce

from autoeqa_allennlp.common.arrays import Span
from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.formats.prediction import Prediction
from autoeqa_allennlp.metrics.squad import count_scores

# The paper's groups: "which" and "who" fall under "other".
_QUESTION_WORDS = ("what", "when", "where", "how", "why")
_QUESTION_WORD = re.compile(r"\b(what|when|where|how|why|which|who|whom|whose)\b")
_DISTANCES = {0: "overlaps", 3: "1–3 words", 10: "4–10 words", 30: "11–30 words", inf: "further"}
_THRESHOLDS = (0, 0.25, 0.5, 0.75, 0.9)
_ROWS_FOR_TEN_BINS = 200


@dataclass(frozen=True)
class ScoredRow:
    """One answered question.

    # Parameters

    row_number : `int`
        Its position among the file's records, from 1.
    example : `Example`
        The question, passage and references.
    confidence : `float`
        The best answer's probability.
    answer : `str`
        The best answer's text.
    predicted_span : `Span | None`
        The best answer's range in `example.passage`.
    scores : `Mapping[str, float]`
        The result of `count_scores`.
    """

    row_number: int
    example: Example
    confidence: float
    answer: str
    predicted_span: Span | None
    scores: Mapping[str, float]

    @classmethod
    def from_prediction(
        cls, row_number: int, example: Example, prediction: Prediction
    ) -> ScoredRow:
        """Scores the `prediction` for `example`, which is record `row_number` of its file."""
        predicted_span = None
        for best in prediction.answers[:1]:
            shift = example.sources[best.passage_index or 0].start if example.sources else 0
            predicted_span = shift + best.start, shift + best.end
        scores = count_scores(prediction.text, example.references)
        return cls(
            row_number, example, prediction.confidence, prediction.text, predicted_span, scores
        )

    @property
    def em(self) -> float | None:
        return self.scores.get("em")

    @property
    def f1(self) -> float | None:
        return self.scores.get("f1")

    @property
    def question_word(self) -> str:
        match = _QUESTION_WORD.search(self.example.question.lower())
        return match[1] if match and match[1] in _QUESTION_WORDS else "other"

    @property
    def word_distance(self) -> int | None:
        """The distance in words to the nearest reference: 0 if they overlap, 1 if adjacent."""
        if self.predicted_span is None or not self.example.answer_spans:
            return None
        start, end = self.predicted_span
        gaps = [(min(end, j), max(start, i)) for i, j in self.example.answer_spans]
        return min(0 if i > j else 1 + len(self.example.passage[i:j].split()) for i, j in gaps)


@dataclass(frozen=True)
class Bar:
    """One bar of a chart.

    # Parameters

    label : `str`
        The name of its group of questions.
    value : `float`
        Its length, from 0 to 1.
    count : `int`
        The number of questions in the group.
    tick : `float | None`
        The position of a reference line, from 0 to 1.
    """

    label: str
    value: float
    count: int
    tick: float | None = None


def compute_mean(rows: Sequence[ScoredRow], name: str) -> float:
    """Returns the mean of the attribute `name` over `rows`."""
    return fmean(getattr(row, name) for row in rows)


def compute_question_word_bars(rows: Sequence[ScoredRow], name: str) -> list[Bar]:
    """Returns the mean of the attribute `name` over the `rows` of each question word."""
    groups = map_reduce(rows, lambda row: row.question_word)
    words = [word for word in (*_QUESTION_WORDS, "other") if word in groups]
    return [Bar(word, compute_mean(groups[word], name), len(groups[word])) for word in words]


def compute_distance_bars(rows: Sequence[ScoredRow]) -> list[Bar]:
    """Returns the fraction of `rows` in each range of `word_distance`."""
    distances = [distance for row in rows if (distance := row.word_distance) is not None]
    groups = map_reduce(distances, lambda d: next(limit for limit in _DISTANCES if d <= limit))
    counts = {label: len(groups.get(limit, [])) for limit, label in _DISTANCES.items()}
    return [Bar(label, n / len(distances), n) for label, n in counts.items() if distances]


def compute_confidence_bars(
    rows: Sequence[ScoredRow], compute_value: Callable[[list[ScoredRow]], float]
) -> list[Bar]:
    """Bins `rows` by confidence. A bar is its bin's `compute_value`; its tick, the mean."""
    bin_count = 10 if len(rows) >= _ROWS_FOR_TEN_BINS else 5
    groups = map_reduce(rows, lambda row: min(int(row.confidence * bin_count), bin_count - 1))
    step = 100 // bin_count
    return [
        Bar(
            f"{i * step}–{(i + 1) * step}%",
            compute_value(group),
            len(group),
            compute_mean(group, "confidence"),
        )
        for i, group in sorted(groups.items())
    ]


def compute_threshold_bars(rows: Sequence[ScoredRow]) -> list[Bar]:
    """Returns the mean F1 of the `rows` whose confidence reaches each threshold."""
    groups = {
        threshold: [row for row in rows if row.confidence >= threshold] for threshold in _THRESHOLDS
    }
    return [
        Bar(f"from {threshold:.0%}" if threshold else "all", compute_mean(group, "f1"), len(group))
        for threshold, group in groups.items()
        if group
    ]


def compute_calibration_bars(rows: Sequence[ScoredRow]) -> list[Bar]:
    """Returns the mean exact match of the `rows` in each confidence bin."""
    return compute_confidence_bars(rows, lambda group: compute_mean(group, "em"))


def compute_calibration_error(rows: Sequence[ScoredRow]) -> float:
    """Returns the expected calibration error of `rows`: mean |confidence - exact match| by bin."""
    gaps = (abs(bar.value - (bar.tick or 0)) * bar.count for bar in compute_calibration_bars(rows))
    return sum(gaps) / len(rows)
