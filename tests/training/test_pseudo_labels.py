import re
from statistics import fmean

import numpy as np
import pytest
from allennlp.common.checks import ConfigurationError
from killing import train_until_killed
from support import (
    TINY_BERT,
    TRAIN,
    have_same_weights,
    read_flat_records,
    read_lines,
    recover,
    train,
    write_derived_config,
)
from transformers import AutoConfig, AutoModelForMaskedLM, BertTokenizer

from autoeqa_allennlp import AutoEQA
from autoeqa_allennlp.errors import AutoEQAError
from autoeqa_allennlp.inference.scored_spans import ScoredSpans
from autoeqa_allennlp.models.autoeqa import AutoEQAModel
from autoeqa_allennlp.pseudo_labeling.labelers import MaskedLMLabeler, PseudoLabeler

RECORDS = {record["id"]: record for record in read_flat_records(TRAIN)}
TWO_ROUNDS = {"pseudo_labeling.rounds": 2}


@PseudoLabeler.register("test_fixed_span")
class FixedSpanLabeler(PseudoLabeler):
    def __init__(self, start: int, end: int):
        self.span = start, end

    def __call__(self, examples):
        assert all(example.references is None for example in examples)
        return [ScoredSpans.from_offsets(e.passage, [self.span], [0.9]) for e in examples]


def read_labels(run, number=1):
    return read_lines(run / "pseudo_labels" / f"round_{number}.jsonl")


def assert_labels_are_answers(labels, model):
    answers = AutoEQA.load(model).answer_batch(RECORDS[label["id"]] for label in labels)
    for label, answer in zip(labels, answers, strict=True):
        spans = {(span["start"], span["end"]): span["probability"] for span in label["spans"]}
        assert spans[answer.start, answer.end] <= answer.confidence + 1e-3
        assert label["spans"][0]["probability"] <= answer.confidence + 1e-3
    ratios = [
        label["spans"][0]["probability"] / answer.confidence
        for label, answer in zip(labels, answers, strict=True)
    ]
    assert np.median(ratios) == pytest.approx(1, abs=1e-3)


@pytest.fixture
def trained_targets(monkeypatch):
    """For each question that is trained on, the text of its best target."""
    targets, forward = {}, AutoEQAModel.forward

    def record_targets(self, metadata, batch):
        for row, item in enumerate(metadata if self.training else []):
            index = batch.candidate_indices[row][batch.targets[row].argmax()]
            start, end = item.candidates.passage.phrases[index]
            targets[item.example.id] = item.example.passage[start:end]
        return forward(self, metadata, batch)

    monkeypatch.setattr(AutoEQAModel, "forward", record_targets)
    return targets


@pytest.fixture(scope="module")
def two_round_run(tmp_path_factory):
    return train("tiny", tmp_path_factory.mktemp("rounds") / "run", TWO_ROUNDS)


def test_the_student_trains_on_the_selected_labels_in_the_file(trained_targets, tmp_path):
    labels = read_labels(train("tiny", tmp_path / "run"))
    for label in labels:
        passage = RECORDS[label["id"]]["passage"]
        assert all(passage[s["start"] : s["end"]] == s["text"] for s in label["spans"])
    selected, dropped = ([x for x in labels if x["selected"] == keep] for keep in (True, False))
    assert trained_targets == {label["id"]: label["spans"][0]["text"] for label in selected}
    assert 0.55 <= len(selected) / len(labels) < 0.65
    high, low = (fmean(x["spans"][0]["probability"] for x in xs) for xs in (selected, dropped))
    assert high > low + 0.1


def test_the_second_round_is_labelled_by_the_first_rounds_model(two_round_run, tiny_run):
    assert read_labels(two_round_run) == read_labels(tiny_run) != read_labels(two_round_run, 2)
    assert have_same_weights(two_round_run / "round_1", tiny_run)
    assert not have_same_weights(two_round_run, tiny_run)
    assert_labels_are_answers(read_labels(two_round_run, 2), two_round_run / "round_1")


def test_an_archive_with_another_tokenizer_teaches(tmp_path):
    characters = sorted({c for record in RECORDS.values() for c in record["passage"].lower()})
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters]
    tokens += [f"##{character}" for character in characters]
    BertTokenizer(vocab={t: i for i, t in enumerate(tokens)}).save_pretrained(tmp_path / "bert")
    config = AutoConfig.from_pretrained(TINY_BERT, vocab_size=len(tokens), num_hidden_layers=1)
    AutoModelForMaskedLM.from_config(config).save_pretrained(tmp_path / "bert")
    teacher_config = write_derived_config(tmp_path, "tiny", f"{{ encoder:: '{tmp_path}/bert' }}")
    archive = train(teacher_config, tmp_path / "teacher") / "model.tar.gz"
    teacher = {"pseudo_labeling.teacher": {"type": "archive", "path": archive}}
    assert_labels_are_answers(read_labels(train("tiny", tmp_path / "run", teacher)), archive)


def test_the_prior_teaches(tmp_path):
    run = train("tiny", tmp_path / "run", {"pseudo_labeling.teacher": {"type": "prior"}})
    assert_labels_are_answers(read_labels(run), "lexical")


def test_true_answers_teach(tmp_path):
    run = train("tiny", tmp_path / "run", {"pseudo_labeling.teacher": {"type": "true_answers"}})
    labels = read_labels(run)
    assert len(labels) > 140 and all(label["selected"] for label in labels)
    for label in labels:
        assert label["spans"][0]["text"] == RECORDS[label["id"]]["answers"][0]["text"]


@pytest.mark.parametrize("answer_count", [8, 120])
def test_every_allowed_true_answer_is_trained_on(trained_targets, tmp_path, answer_count):
    config = write_derived_config(tmp_path, "semi_supervised", f"{{ encoder:: '{TINY_BERT}' }}")
    run = train(config, tmp_path / "run", {"dataset_reader.supervision.at_most": answer_count})
    ids = {label["id"] for label in read_labels(run) if label["source"] == "true_answer"}
    assert len(ids) == answer_count and ids < trained_targets.keys()


def test_a_plain_subclass_may_label_spans_that_are_no_candidates(trained_targets, tmp_path):
    teacher = {"type": "test_fixed_span", "start": 5, "end": 11}
    labels = read_labels(train("tiny", tmp_path / "run", {"pseudo_labeling.teacher": teacher}))
    assert {(s["start"], s["end"]) for label in labels for s in label["spans"]} == {(5, 11)}
    assert trained_targets
    assert all(text in RECORDS[key]["passage"][:60] for key, text in trained_targets.items())


def test_a_span_outside_its_passage_is_refused(tmp_path):
    teacher = {"type": "test_fixed_span", "start": 5, "end": 9999}
    with pytest.raises(AutoEQAError, match=re.escape("span (5, 9999)")):
        train("tiny", tmp_path / "run", {"pseudo_labeling.teacher": teacher})


def test_the_teacher_term_needs_a_labelling_stage(tmp_path):
    with pytest.raises(ConfigurationError, match="needs labels"):
        train("tiny", tmp_path / "run", {"pseudo_labeling": None})


def test_a_mistake_in_the_trainers_config_is_reported_before_labelling(tmp_path):
    with pytest.raises(ConfigurationError, match="no_such_optimizer"):
        train("tiny", tmp_path / "run", {"trainer.optimizer.type": "no_such_optimizer"})
    assert not (tmp_path / "run/pseudo_labels").exists()


def test_labelling_resumes_after_a_kill(tmp_path, monkeypatch):
    overrides = {"dataset_reader.selection": None}  # more questions than one chunk
    expected = train("tiny", tmp_path / "expected", overrides)
    run, labeler = tmp_path / "run", f"{MaskedLMLabeler.__module__}.MaskedLMLabeler.__call__"
    train_until_killed(run, overrides, labeler, 2)
    [partial_path] = run.glob("pseudo_labels/*")
    saved_count = len(read_lines(partial_path))
    with partial_path.open("a") as stream:
        stream.write('{"example_id": "cut sh')
    counts, label = [], MaskedLMLabeler.__call__
    monkeypatch.setattr(
        MaskedLMLabeler, "__call__", lambda self, xs: counts.append(len(xs)) or label(self, xs)
    )
    recover("tiny", run, overrides)
    assert saved_count > 0 and saved_count + sum(counts) == len(read_labels(expected))
    assert read_labels(run) == read_labels(expected) and have_same_weights(run, expected)
    assert not partial_path.exists()


def test_a_kill_in_the_second_round_does_not_repeat_the_first(two_round_run, tmp_path):
    run = tmp_path / "run"
    train_until_killed(run, TWO_ROUNDS, f"{PseudoLabeler.__module__}.ArchiveLabeler.__call__", 1)
    first_metrics = (run / "round_1/metrics.json").read_bytes()
    recover("tiny", run, TWO_ROUNDS)
    assert (run / "round_1/metrics.json").read_bytes() == first_metrics
    assert have_same_weights(run, two_round_run)
