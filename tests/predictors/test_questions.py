import pytest
from support import PASSAGE, allennlp, read_lines, train, write_lines, write_rows

from autoeqa_allennlp.errors import AutoEQAError


def generate(run, directory, *records):
    source, output = write_lines(directory / "in.jsonl", records), directory / "out.jsonl"
    options = "--predictor", "autoeqa_question", "--silent", "--batch-size", 4
    allennlp("predict", run / "model.tar.gz", source, "--output-file", output, *options)
    return read_lines(output)


def test_it_generates_for_a_given_answer_or_chooses_one(tiny_run, tmp_path):
    given, chosen = generate(
        tiny_run,
        tmp_path,
        {"id": 7, "passage": PASSAGE, "answer": "1871", "top_k": 3},
        {"context": PASSAGE},
    )
    assert given["id"] == 7 and given["answer"] == {"text": "1871", "start": 69, "end": 73}
    scores = [question["log_probability"] for question in given["questions"]]
    assert len(set(scores)) == 3 and scores == sorted(scores, reverse=True)
    assert given["question"] == given["questions"][0]["text"] != ""
    answer = chosen["answer"]
    assert PASSAGE[answer["start"] : answer["end"]] == answer["text"] != ""


def test_a_question_does_not_depend_on_its_neighbours_in_the_batch(tiny_run, tmp_path):
    records = [
        {"passage": PASSAGE, "answer": "1871"},
        {"passage": "Ivo sold it."},
        {"passage": "Bees drink cold water and " * 200 + "milk.", "answer": "milk"},
        {"passage": PASSAGE, "top_k": 7},
    ]
    for record, together in zip(records, generate(tiny_run, tmp_path, *records), strict=True):
        (alone,) = generate(tiny_run, tmp_path, record)
        assert alone["answer"] == together["answer"]
        assert alone["questions"] == [pytest.approx(q, abs=0.05) for q in together["questions"]]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"passage": PASSAGE, "answer": "1066"}, "does not occur in `passage`"),
        ({"passage": " "}, "is blank"),
        ({"answer": "1871"}, "`passage` is missing"),
    ],
)
def test_bad_input_is_named(tiny_run, tmp_path, record, message):
    with pytest.raises(AutoEQAError, match=message):
        generate(tiny_run, tmp_path, record)


def test_a_model_without_a_decoder_says_so(tmp_path):
    with pytest.raises(AutoEQAError, match="no decoder"):
        generate(train("baselines/lexical", tmp_path / "run"), tmp_path, {"passage": PASSAGE})


def test_the_dataset_reader_gives_the_same_questions(tiny_run, tmp_path):
    sheet = write_rows(tmp_path / "in.csv", [["passage", "answer"], [PASSAGE, "1871"]])
    options = "--predictor", "autoeqa_question", "--use-dataset-reader"
    allennlp("predict", tiny_run, sheet, "--output-file", tmp_path / "sheet.jsonl", *options)
    expected = generate(tiny_run, tmp_path, {"passage": PASSAGE, "answer": "1871"})
    assert read_lines(tmp_path / "sheet.jsonl") == expected
