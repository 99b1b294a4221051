import numpy as np
import pytest
import torch
from support import PASSAGE, QUESTION, evaluate, write_lines

from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.formats.references import Reference
from autoeqa_allennlp.inference.scored_spans import ScoredSpans
from autoeqa_allennlp.metrics.answers import AnswerScores
from autoeqa_allennlp.metrics.averages import Averages, Statistic
from autoeqa_allennlp.metrics.sentences import SentenceAccuracy


@pytest.mark.parametrize(
    ("answer", "references", "em", "f1"),
    [
        ("The  Harbour Wall.", ["harbour wall"], 1, 1),
        ("harbour wall", ["the old harbour", "a wall"], 0, 2 / 3),
        ("wall wall", ["wall"], 0, 2 / 3),
        ("1871", ["1872", "1871"], 1, 1),
        ("", ["1871"], 0, 0),
    ],
)
def test_scores_are_squads_and_the_best_over_references(answer, references, em, f1):
    metric = AnswerScores()
    metric(answer, [Reference(text, 0) for text in references])
    assert metric.get_metric(reset=True) == pytest.approx({"em": em, "f1": f1})
    assert metric.get_metric() == {}


def test_a_sentence_is_correct_if_any_answer_starts_in_it():
    metric, passage = SentenceAccuracy(), "x" * 40
    sentences = np.array([[0, 10], [10, 20], [20, 40]])
    spans = ScoredSpans.from_offsets(passage, [(0, 3), (11, 12), (15, 19)], [0.4, 0.3, 0.3])
    for starts in [10], [19, 30], [20], [9], [None]:
        references = tuple(Reference("x", start) for start in starts)
        metric(spans, sentences, Example("Which?", passage, references=references))
    assert metric.get_metric() == {"sentence_accuracy": 0.5}


def test_averages_weight_each_batch_by_its_size():
    metric = Averages()
    metric.add_statistics({"nll": Statistic(torch.tensor(3.0), torch.tensor(2))})
    metric.add_statistics({"nll": Statistic(6.0, 1), "entropy": Statistic(1.0, 4)})
    assert metric.get_metric(reset=True) == {"nll": 3, "entropy": 0.25}
    assert metric.get_metric() == {}


def test_a_question_counts_though_its_answer_is_no_candidate(tiny_run, tmp_path):
    record = {"question": QUESTION, "passage": PASSAGE}
    records = [record | {"answer": "1871"}, record | {"answer": "lsen des"}]
    metrics = evaluate(tiny_run, write_lines(tmp_path / "in.jsonl", records))
    assert (metrics["em"], metrics["f1"], metrics["sentence_accuracy"]) == (0.5, 0.5, 0.5)


def test_without_answers_there_are_no_scores(tiny_run, tmp_path):
    data = write_lines(tmp_path / "in.jsonl", [{"question": QUESTION, "passage": PASSAGE}])
    assert not evaluate(tiny_run, data).keys() & {"em", "f1", "sentence_accuracy"}
