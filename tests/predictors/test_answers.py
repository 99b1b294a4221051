import json

import pytest
from support import (
    PASSAGE,
    QUESTION,
    QUESTIONS,
    TEST,
    allennlp,
    approximate_floats,
    autoeqa,
    evaluate,
    read_flat_records,
    read_lines,
    write_lines,
)

from autoeqa_allennlp.errors import AutoEQAError, InputError


@pytest.fixture
def predict(tiny_run, tmp_path):
    def run(source, *options):
        out = tmp_path / "predicted.jsonl"
        allennlp("predict", tiny_run / "model.tar.gz", source, "--output-file", out, *options)
        return read_lines(out)

    return run


@pytest.mark.parametrize("batch_size", [1, 64])
def test_predictor_api_and_command_agree(batch_size, predict, tiny_run, trained, tmp_path):
    records = [
        *read_lines(QUESTIONS),
        {"id": 7, "question": QUESTION, "context": PASSAGE, "top_k": 3},
        {"id": [1], "question": QUESTION, "passages": ["It rained.", {"id": 2, "text": PASSAGE}]},
        {"id": "blank", "question": QUESTION, "passage": ""},
    ]
    source = write_lines(tmp_path / "in.jsonl", records)
    results = zip(records, trained.answer_batch(records), strict=True)
    expected = approximate_floats(
        [{"id": record["id"]} | result.to_json() for record, result in results]
    )
    assert predict(source, "--batch-size", batch_size) == expected
    assert autoeqa("answer", tiny_run / "model.tar.gz", source, "-o", tmp_path / "out.jsonl") == 0
    assert read_lines(tmp_path / "out.jsonl") == expected


def test_the_shape_of_a_result(predict, tmp_path):
    source = tmp_path / "in.jsonl"
    source.write_text(json.dumps({"question": QUESTION, "passage": PASSAGE}), encoding="utf-8-sig")
    [result] = predict(source)
    offsets = {"start": 69, "end": 73, "confidence": result["confidence"]}
    assert result.pop("sentence").keys() == {"text", *offsets}
    assert result.pop("answer_type") == "phrase"
    assert result == {"best_span_str": "1871", **offsets, "answers": [{"text": "1871", **offsets}]}


def test_a_squad_file_is_read_with_the_dataset_reader(predict, trained):
    records = read_flat_records(TEST)
    results = predict(TEST, "--use-dataset-reader", "--batch-size", 16)
    assert [result["id"] for result in results] == [record["id"] for record in records]
    assert [r["best_span_str"] for r in results] == [r.text for r in trained.answer_batch(records)]


@pytest.mark.parametrize("indent", [None, 1])
def test_a_squad_file_without_the_dataset_reader_names_the_option(indent, predict, tmp_path):
    source = tmp_path / "squad.json"
    source.write_text(json.dumps(json.loads(TEST.read_bytes()), indent=indent))
    with pytest.raises(InputError, match="--use-dataset-reader"):
        predict(source)


def test_a_bad_record_is_named_by_its_line(predict, tmp_path):
    records = [*read_lines(QUESTIONS)[:2], {"question": QUESTION, "passage": 5}]
    with pytest.raises(InputError, match="Record 3: `passage` must be text"):
        predict(write_lines(tmp_path / "in.jsonl", records), "--batch-size", 2)


def test_evaluate_writes_one_prediction_for_each_question(predict, tiny_run, tmp_path):
    output_path = tmp_path / "evaluated.jsonl"
    evaluate(tiny_run, TEST, "--predictions-output-file", output_path)
    evaluated, predicted = (
        sorted(rows, key=lambda row: row["id"])
        for rows in (read_lines(output_path), predict(TEST, "--use-dataset-reader"))
    )
    assert evaluated == approximate_floats(predicted)


@pytest.mark.parametrize(
    ("command", "option"),
    [
        ("predict", "--output-file"),
        ("evaluate", "--output-file"),
        ("evaluate", "--predictions-output-file"),
    ],
)
def test_allennlp_never_overwrites_its_input_or_model(command, option, tiny_run, tmp_path):
    source, archive = (
        write_lines(tmp_path / "in.jsonl", read_lines(QUESTIONS)),
        tiny_run / "model.tar.gz",
    )
    for output_path in tmp_path / "." / "in.jsonl", archive, tiny_run / "config.json":
        content = output_path.read_bytes()
        with pytest.raises(AutoEQAError, match=f"Give {option} another name"):
            allennlp(command, archive, source, option, output_path)
        assert output_path.read_bytes() == content
