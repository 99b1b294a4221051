import json

import pytest
from support import (
    PASSAGE,
    QUESTION,
    TEST,
    TRAIN,
    autoeqa,
    evaluate,
    read_flat_records,
    read_lines,
    train,
    write_lines,
)

from autoeqa_allennlp import AutoEQA
from autoeqa_allennlp.errors import InputError
from autoeqa_allennlp.inference import abstention
from autoeqa_allennlp.inference.abstention import Abstention

UNRELATED_PASSAGE = "The bees in the old orchard drink cold water."
ALLOW_NO_ANSWER = "--overrides", json.dumps({"validation_dataset_reader.allow_no_answer": True})


def test_it_abstains_only_if_allowed(qa):
    assert qa.answer(QUESTION, UNRELATED_PASSAGE).answers
    result = qa.answer(QUESTION, UNRELATED_PASSAGE, allow_no_answer=True).to_json()
    assert (result["best_span_str"], result["start"], result["answers"]) == ("", None, [])
    assert result["no_answer_probability"] > 0.5


@pytest.mark.parametrize("passage", [PASSAGE, [UNRELATED_PASSAGE, PASSAGE]])
def test_a_passage_with_the_answer_keeps_it(qa, passage):
    result = qa.answer(QUESTION, passage, allow_no_answer=True)
    assert result.answers == qa.answer(QUESTION, passage).answers
    assert result.no_answer_probability < 0.5


def test_a_records_own_setting_overrides_the_option(tmp_path, capsys):
    record = {"question": QUESTION, "passage": UNRELATED_PASSAGE}
    data = write_lines(tmp_path / "in.jsonl", [record, record | {"allow_no_answer": False}])
    assert autoeqa("answer", "lexical", data, "-o", tmp_path / "o.jsonl", "--allow-no-answer") == 0
    assert [bool(line["answers"]) for line in read_lines(tmp_path / "o.jsonl")] == [False, True]
    assert "No answer for 1, whose passage seems to have none" in capsys.readouterr().out


def test_the_setting_must_be_true_or_false(lexical):
    with pytest.raises(InputError, match="`allow_no_answer` must be true or false"):
        lexical.answer_batch([{"question": QUESTION, "passage": PASSAGE, "allow_no_answer": "x"}])


def test_squad_2_rewards_abstaining(tiny_run, tmp_path):
    records = [
        {"question": QUESTION, "passage": PASSAGE, "answers": [{"text": "1871"}, {"text": "."}]},
        {"question": QUESTION, "passage": UNRELATED_PASSAGE, "answers": [], "is_impossible": True},
        {"question": "Who is Zorro?", "passage": UNRELATED_PASSAGE, "answers": ["bees", "."]},
    ]
    data = write_lines(tmp_path / "in.jsonl", records[:2])
    assert [evaluate(tiny_run, data, *options)["em"] for options in ((), ALLOW_NO_ANSWER)] == [
        0.5,
        1,
    ]
    assert evaluate(tiny_run, write_lines(data, records[2:]), *ALLOW_NO_ANSWER)["em"] == 0


def test_it_is_learned_from_the_training_questions_and_archived(tiny_run, tmp_path, monkeypatch):
    monkeypatch.setattr(abstention, "MIN_PASSAGE_COUNT", 10)
    run = train("tiny", tmp_path / "run", {"train_data_path": TRAIN})
    assert Abstention.load(run / "autoeqa") != Abstention.load(tiny_run / "autoeqa")
    assert Abstention.load(tiny_run / "autoeqa") == Abstention.load()

    records, qa = read_flat_records(TEST), AutoEQA.load(run / "model.tar.gz")
    swapped = [(record["question"], records[i - 5]["passage"]) for i, record in enumerate(records)]
    positives, negatives = (
        qa.answer_batch(inputs, allow_no_answer=True) for inputs in (records, swapped)
    )
    assert sum(not a.answers for a in positives) < 10 and sum(not a.answers for a in negatives) > 32
    shipped = AutoEQA.load(tiny_run).answer_batch(records[:1], allow_no_answer=True)
    assert positives[0].no_answer_probability != shipped[0].no_answer_probability
