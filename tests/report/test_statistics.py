import pytest

from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.formats.prediction import Prediction, ScoredSpan
from autoeqa_allennlp.formats.references import Reference
from autoeqa_allennlp.report import statistics
from autoeqa_allennlp.report.statistics import ScoredRow

PASSAGE = "one two three four five six seven"


def build_row(question, answer, reference, confidence):
    start = PASSAGE.index(answer)
    span = ScoredSpan(answer, start, start + len(answer), confidence)
    example = Example(
        question, PASSAGE, references=(Reference(reference, PASSAGE.index(reference)),)
    )
    return ScoredRow.from_prediction(1, example, Prediction((span,), span))


ROWS = [
    build_row("What is it?", "one", "one", 1.0),
    build_row("It is WHAT?", "one two three", "one", 0.8),
    build_row("Who knew when?", "two", "one", 0.3),
    build_row("Somehow, why?", "one", "seven", 0.1),
]


def tabulate_bars(bars):
    return {bar.label: (pytest.approx(bar.value), bar.count) for bar in bars if bar.count}


def test_f1_by_the_first_question_word():
    bars = statistics.compute_question_word_bars(ROWS, "f1")
    assert tabulate_bars(bars) == {"what": (0.75, 2), "why": (0, 1), "other": (0, 1)}


def test_distance_in_words():
    assert [row.word_distance for row in ROWS] == [0, 0, 1, 6]
    expected = {"overlaps": (0.5, 2), "1–3 words": (0.25, 1), "4–10 words": (0.25, 1)}
    assert tabulate_bars(statistics.compute_distance_bars(ROWS)) == expected


def test_calibration():
    expected = {"0–20%": (0, 1), "20–40%": (0, 1), "80–100%": (0.5, 2)}
    assert tabulate_bars(statistics.compute_calibration_bars(ROWS)) == expected
    assert statistics.compute_calibration_error(ROWS) == pytest.approx((0.1 + 0.3 + 2 * 0.4) / 4)


def test_thresholds_keep_the_confident_answers():
    bars = tabulate_bars(statistics.compute_threshold_bars(ROWS))
    assert (bars["all"], bars["from 50%"], bars["from 90%"]) == ((0.375, 4), (0.75, 2), (1, 1))
