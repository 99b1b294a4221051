import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import (
    PASSAGE,
    QUESTION,
    TEST,
    evaluate,
    have_same_weights,
    read_flat_records,
    read_metrics,
    train,
    write_lines,
    write_rows,
)

from autoeqa_allennlp import AutoEQA
from autoeqa_allennlp.errors import AutoEQAError
from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.formats.prediction import Prediction, ScoredSpan
from autoeqa_allennlp.formats.references import Reference
from autoeqa_allennlp.inference.calibration import Calibration, compute_sigmoid
from autoeqa_allennlp.inference.review import Review
from autoeqa_allennlp.training.review_fitting import restore_abstention_rate

RECORDS = read_flat_records(TEST)
PASSAGES = [{"text": "It is salt.", "relevance": 0.9}, {"text": PASSAGE, "relevance": 0.2}]


def fine_tune(model, sheet, run):
    return train("autoeqa_finetune", run, {"initial_model": model, "train_data_path": sheet})


@pytest.mark.parametrize("kind", ["archive", "stock"])
def test_every_correction_is_applied_or_named(kind, tiny_run, stock_model, tmp_path, capsys):
    rows = [
        ["question", "passage", "passages", "answer", "is_impossible"],
        [QUESTION, PASSAGE, "", "OLSEN  designed the", ""],
        ["Who sold it?", "", json.dumps(PASSAGES), "It is red.", ""],
        ["What is it?", "It is salt.", "", "", "true"],
        ["Who built it?", PASSAGE, "", "Zorro", ""],
        ["What is red?", PASSAGE, "", "wall", ""],
        ["What is red?", PASSAGE, "", "lighthouse", ""],
        *([record["question"], record["passage"], "", "", ""] for record in RECORDS[:9]),
    ]
    copy = tmp_path / "initial.tar.gz"
    initial = stock_model if kind == "stock" else shutil.copy(tiny_run / "model.tar.gz", copy)
    run = fine_tune(initial, write_rows(tmp_path / "review.csv", rows), tmp_path / "run")
    printed = capsys.readouterr()
    assert "line 5: the answer 'Zorro' is not in the passage" in printed.err
    assert "line 7 gives this question another answer" in printed.err
    assert "INFO" not in printed.out and "INFO" in (run / "out.log").read_text()

    copy.unlink(missing_ok=True)
    qa = AutoEQA.load(run / "model.tar.gz")
    records = [
        (QUESTION.lower(), PASSAGE.replace(" ", "\r\n")),
        {"question": "Who sold it", "passages": PASSAGES[::-1]},
        ("What is it?", "It is salt."),
        ("What is red?", PASSAGE),
    ]
    answers = qa.answer_batch(records, allow_no_answer=True)
    expected = ["Olsen\r\ndesigned\r\nthe", "It is red.", "", "lighthouse"]
    assert [answer.text for answer in answers] == expected
    assert qa.answer(QUESTION, f"{PASSAGE} It is new.").confidence < 1
    assert "Olsen" not in (run / "autoeqa/review.json").read_text()
    assert "f1" in evaluate(run, TEST)


def test_the_weights_learn_and_a_second_review_keeps_the_first(tiny_run, tmp_path):
    first = fine_tune(tiny_run, write_lines(tmp_path / "1.jsonl", RECORDS), tmp_path / "first")
    assert not have_same_weights(tiny_run, first)
    assert read_metrics(first)["reviewed"] == len(RECORDS)
    assert Review.load(first / "autoeqa").calibration != Calibration()

    sheet = write_lines(tmp_path / "2.jsonl", [{"question": QUESTION, "passage": PASSAGE}])
    second = fine_tune(first, sheet, tmp_path / "second")
    assert have_same_weights(first, second)  # no row has an answer
    assert evaluate(second, TEST)["em"] == 1


@pytest.mark.parametrize("model", [None, "lexical", "missing"])
def test_a_model_that_cannot_be_continued_is_refused(model, tmp_path):
    with pytest.raises(AutoEQAError, match=r"Set `initial_model`|neither a model archive"):
        fine_tune(model, TEST, tmp_path / "run")


def test_the_offset_undoes_a_shift_in_the_no_answer_score():
    answer = ScoredSpan("a", 0, 1, 1.0)
    before, after = (
        [Prediction((answer,) * (x < 0), None, compute_sigmoid(x + shift)) for x in range(-7, 5)]
        for shift in (0, 2)
    )
    assert restore_abstention_rate(Review(), before, after).no_answer_offset == pytest.approx(-2)


def test_calibration_follows_the_review_unless_it_has_only_errors():
    assert Calibration().refit([0.9] * 40, [True, False] * 20)(0.9) == pytest.approx(0.5, abs=0.03)
    assert Calibration().refit([0.9] * 40, [False] * 40) == Calibration()


@given(st.text("ab '\n\u200b", min_size=1), st.data())
def test_a_stored_answer_is_found_again(passage, data):
    start = data.draw(st.integers(0, len(passage) - 1))
    text = "a" + passage[start : data.draw(st.integers(start, len(passage)))] + "b"
    passage = passage[:start] + text + passage[start:]
    review = Review()
    review.add_answer(Example(QUESTION, passage, references=(Reference(text, start),)))
    assert review.find_answer(Example(QUESTION, passage)) == [(start, start + len(text))]
    assert review.find_answer(Example("Who?", passage)) is None
