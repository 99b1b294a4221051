from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import PASSAGE, QUESTION, TRAIN, write_lines

from autoeqa_allennlp.data.reader import AutoEQAReader
from autoeqa_allennlp.data.training_options import Selection, Supervision
from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.inference.lexical import score_by_prior
from autoeqa_allennlp.training.splits import HoldOut, load_splits


def split_file(path=TRAIN, validation_path=None, **options):
    reader = AutoEQAReader(**options)
    arguments = AutoEQAReader(), validation_path, HoldOut()
    return load_splits(reader, str(path), reader.supervision, *arguments)


def test_selection_keeps_the_questions_on_which_the_prior_is_confident():
    def compute_mean_confidence(examples):
        candidates = AutoEQAReader().generate_candidates(examples)
        return fmean(score_by_prior(item).confidence for item in candidates)

    unselected, selected = split_file(), split_file(selection=Selection(share=0.25))
    assert selected.validation == unselected.validation
    assert 0.25 <= len(selected.training) / len(unselected.training) < 0.35
    baseline = compute_mean_confidence(unselected.training)
    assert compute_mean_confidence(selected.training) > baseline + 0.2


def test_answers_in_the_training_file_are_not_read():
    splits = split_file()
    assert splits.training and splits.validation
    assert all(e.references is None for e in [*splits.training, *splits.validation])


def test_blank_passages_are_counted_when_skipped(tmp_path, caplog):
    records = [{"question": QUESTION, "passage": passage} for passage in (PASSAGE, "", " ")]
    assert len(split_file(write_lines(tmp_path / "in.jsonl", records)).training) == 1
    assert "skipped 2 questions" in caplog.text


@given(st.lists(st.integers(0, 30), min_size=2).filter(lambda numbers: len(set(numbers)) > 1))
def test_no_passage_is_both_trained_on_and_held_out(numbers):
    examples = [Example(f"{i}?", f"Passage {number}") for i, number in enumerate(numbers)]
    training, held_out = HoldOut(share=0.3).split_examples(examples)
    assert training and held_out
    assert sorted([*training, *held_out], key=examples.index) == examples
    assert not {e.passage for e in training} & {e.passage for e in held_out}


@pytest.mark.parametrize(
    ("at_most", "pool", "labeled_count", "unlabeled_count"),
    [(4, 50, 12, 38), (4, 5, 12, 0), (100, 120, 100, 20)],
)
def test_few_answers_are_repeated_and_the_pool_drops_none(
    at_most, pool, labeled_count, unlabeled_count
):
    splits = split_file(supervision=Supervision(at_most, repeats=3, pool=pool))
    has_answers = [example.references is not None for example in splits.training]
    assert has_answers == [True] * labeled_count + [False] * unlabeled_count
    assert all(example.references is None for example in splits.validation)


def test_gap_sentences_come_from_plain_text(tmp_path):
    (tmp_path / "notes.txt").write_text(PASSAGE)
    [example] = split_file(tmp_path, gap_sentences=True).training
    assert example.question.endswith(".") and example.question in PASSAGE
    assert example.passage == PASSAGE.replace(example.question, "")
