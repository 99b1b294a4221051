import shutil
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import PASSAGE, QUESTION, TINY_BERT, autoeqa, read_lines, train, write_lines
from transformers import AutoModelForQuestionAnswering

from autoeqa_allennlp import AutoEQA
from autoeqa_allennlp.encoder.question_answering import StartEndEncoder
from autoeqa_allennlp.errors import AutoEQAError
from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.start_end.reader import StartEndReader

FILLER = "The water is green. "


@pytest.fixture(scope="module")
def reader(stock_model):
    return AutoEQA.load(stock_model)


@pytest.mark.parametrize("count_before", [0, 70, 300])
def test_the_answer_is_found_anywhere_in_a_long_passage(reader, count_before):
    passage = f" {FILLER * count_before}It\u200b is\t salt. {FILLER * (300 - count_before)}"
    answer = reader.answer(QUESTION, passage)
    assert (answer.text, answer.start) == ("salt", passage.index("salt"))
    assert "salt" in answer.sentence.text


def test_passages_compete_and_a_heading_is_never_the_answer(reader):
    passages = [{"text": FILLER, "heading": "salt"}, {"text": "It is salt.", "id": "b"}]
    [answer] = reader.answer_batch([{"question": QUESTION, "passages": passages}])
    assert (answer.text, answer.start, answer.answers[0].passage_id) == ("salt", 6, "b")


def test_it_abstains_by_its_own_score_and_only_if_allowed(reader):
    pairs = [(QUESTION, passage) for passage in ("It is salt.", FILLER, " ")]
    answers = reader.answer_batch(pairs, allow_no_answer=True)
    assert [answer.text for answer in answers] == ["salt", "", ""]
    assert [round(answer.no_answer_probability) for answer in answers] == [0, 1, 1]
    assert [bool(answer.text) for answer in reader.answer_batch(pairs)] == [True, True, False]


@given(st.text(max_size=60), st.sampled_from([QUESTION, "[SEP] " * 300]))
def test_any_text_gives_exact_offsets(reader, passage, question):
    for answer in reader.answer(question, passage, top_k=3).answers:
        assert passage[answer.start : answer.end] == answer.text == answer.text.strip() != ""


def test_the_command_answers_and_protects_the_models_files(stock_model, tmp_path, capsys):
    source = write_lines(tmp_path / "in.jsonl", [{"question": QUESTION, "passage": "It is salt."}])
    assert autoeqa("answer", stock_model, source, "-o", tmp_path / "out.jsonl") == 0
    assert read_lines(tmp_path / "out.jsonl")[0]["best_span_str"] == "salt"
    assert (
        autoeqa(
            "answer", stock_model, source, "-o", f"{stock_model.removeprefix('hf:')}/config.json"
        )
        == 1
    )
    assert "is an input" in capsys.readouterr().err


def test_it_teaches(stock_model, tmp_path):
    records = [{"question": QUESTION, "passage": f"{PASSAGE} It is salt {n}."} for n in range(9)]
    overrides = {
        "train_data_path": write_lines(tmp_path / "train.jsonl", records),
        "pseudo_labeling.teacher": {"type": "archive", "path": stock_model},
    }
    labels = read_lines(train("tiny", tmp_path / "run", overrides) / "pseudo_labels/round_1.jsonl")
    assert {label["spans"][0]["text"] for label in labels} == {"salt"}


def test_a_model_without_a_trained_head_is_refused():
    with pytest.raises(AutoEQAError, match="not trained for extractive question answering"):
        AutoEQA.load(f"hf:{TINY_BERT}")


def test_int8_keeps_the_probabilities_of_torch(reader, stock_model):
    encoder = StartEndEncoder(stock_model.removeprefix("hf:")).eval()
    passages = ["It is salt.", "It is salt, and the water is salt too.", FILLER]
    examples = [Example(QUESTION, passage, allow_no_answer=True) for passage in passages]
    expected = StartEndReader(encoder.splitter, encoder.compute_logits).predict_examples(examples)
    for name in "confidence", "no_answer_probability":
        values = [getattr(answer, name) for answer in reader.answer_examples(examples)]
        assert values == pytest.approx([getattr(answer, name) for answer in expected], abs=0.03)


def test_changed_weights_are_reloaded_even_if_the_export_fails(stock_model, tmp_path, caplog):
    directory = shutil.copytree(stock_model.removeprefix("hf:"), tmp_path / "model")
    assert AutoEQA.load(f"hf:{directory}", -1).answer(QUESTION, "It is salt.").text == "salt"
    model = AutoModelForQuestionAnswering.from_pretrained(directory)
    model.qa_outputs.weight.data.neg_()
    model.save_pretrained(directory)
    with mock.patch("torch.export.export", side_effect=RuntimeError):
        assert (
            "salt" not in AutoEQA.load(f"hf:{directory}", -1).answer(QUESTION, "It is salt.").text
        )
    assert "cannot be exported to ONNX" in caplog.text
