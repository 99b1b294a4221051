"""Archives that release 0.1.0 wrote still give the answers that it gave. Never regenerate them."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest
import torch
from support import PASSAGE, QUESTION, allennlp, approximate_floats, read_lines, read_weights

from autoeqa_allennlp import AutoEQA

DIRECTORY = Path(__file__).parent
QUESTIONS = DIRECTORY / "questions.jsonl"
NAMES = ["tiny", "lexical", "semi_supervised", "paper_base", "supervised", "logistic"]


def check_answers(records, name):
    """Later releases may add fields, and int8 rounding differs between processors."""
    expected = approximate_floats(read_lines(DIRECTORY / f"{name}.answers.jsonl"), tolerance=2e-3)
    rows = zip(records, expected, strict=True)
    assert [{key: row[key] for key in answer} for row, answer in rows] == expected


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("is_extracted", [False, True], ids=["archive", "run directory"])
def test_load_gives_the_stored_answers(name, is_extracted, tmp_path):
    path = DIRECTORY / f"{name}.tar.gz"
    if is_extracted:
        with tarfile.open(path) as archive:
            archive.extractall(tmp_path)
        path = (tmp_path / "weights.th").rename(tmp_path / "best.th").parent
    predictions = AutoEQA.load(path, cuda_device=-1).answer_batch(read_lines(QUESTIONS))
    check_answers([prediction.to_json() for prediction in predictions], name)


@pytest.mark.parametrize("name", NAMES)
def test_allennlp_predict_gives_the_stored_answers(name, tmp_path):
    output_path = tmp_path / "answers.jsonl"
    allennlp("predict", DIRECTORY / f"{name}.tar.gz", QUESTIONS, "--output-file", output_path)
    check_answers(read_lines(output_path), name)


def test_an_interrupted_run_recovers(tmp_path):
    with tarfile.open(DIRECTORY / "interrupted_run.tar.gz") as archive:
        archive.extractall(run := tmp_path / "run")
    [checkpoint] = run.glob("model_state_e1_b0.th")
    before = torch.load(checkpoint)["questions_seen"]
    allennlp("train", shutil.copy(run / "config.json", tmp_path), "-s", run, "--recover")
    assert read_weights(run)["questions_seen"] == 2 * before
    assert AutoEQA.load(run / "model.tar.gz").answer(QUESTION, PASSAGE).text == "1871"


def test_an_archive_that_relies_on_the_old_defaults_keeps_them(tmp_path):
    with tarfile.open(DIRECTORY / "lexical.tar.gz") as archive:
        archive.extractall(tmp_path)
    config = json.loads((tmp_path / "config.json").read_bytes())
    for key in "prior", "extractors":
        del config["validation_dataset_reader"][key]
    (tmp_path / "config.json").write_text(json.dumps(config))
    record = "How long does a refund take?", "A refund takes 5 to 10 business days."
    expected = AutoEQA.load(DIRECTORY / "lexical.tar.gz").answer(*record, top_k=3)
    assert AutoEQA.load(tmp_path).answer(*record, top_k=3) == expected
    assert AutoEQA.load("lexical").answer(*record, top_k=3) != expected
