import re
import subprocess
import sys

import pytest
from support import (
    QUESTION,
    ROOT,
    TINY_BERT,
    allennlp,
    approximate_floats,
    autoeqa,
    read_lines,
    train,
    write_lines,
)
from transformers import AutoConfig

from autoeqa_allennlp import AutoEQA

WORDS = "the river town mill south water green floods coins workshop".split()
UNSEEN = [
    {"question": QUESTION, "passage": "The town is green. The mill has salt in the south."},
    {"question": "What has the mill?", "passage": "Salt " + "water in the river. " * 120},
]
TRANSFORMERS_PROGRAM, ONNX_PROGRAM, DECODING_PROGRAM = re.findall(
    r"```python\n(.*?)```", (ROOT / "docs/deployment.md").read_text(), re.DOTALL
)


def run_python(program, *arguments):
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module")
def small_run(stock_model, tmp_path_factory):
    """The teacher answers "salt". The fixture encoder needs a higher rate than a pretrained one."""
    directory = tmp_path_factory.mktemp("small")
    passages = [" ".join([*WORDS[n:], "salt", *WORDS[:n]]) + "." for n in range(len(WORDS))]
    records = [{"question": QUESTION, "passage": passage} for passage in passages]
    overrides = {
        "train_data_path": write_lines(directory / "log.jsonl", records),
        "teacher_model": stock_model,
        "encoder": TINY_BERT,
        "trainer.optimizer.lr": 3e-3,
    }
    return train("autoeqa_small", directory / "run", overrides)


@pytest.fixture(scope="module")
def exported(small_run, tmp_path_factory):
    directory = tmp_path_factory.mktemp("export") / "reader"
    assert autoeqa("export", small_run, "-o", directory) == 0
    return directory


def test_the_student_learns_its_teachers_answers_from_generated_questions(small_run):
    labels = read_lines(small_run / "pseudo_labels/round_1.jsonl")
    assert sum(label["question"] != QUESTION for label in labels) > 100
    assert {label["source"] for label in labels} == {"teacher"}
    assert AutoEQA.load(small_run).answer(*UNSEEN[0].values()).text == "salt"


def test_allennlp_gives_the_same_answers(small_run, tmp_path):
    source, output = write_lines(tmp_path / "in.jsonl", UNSEEN), tmp_path / "out.jsonl"
    allennlp("predict", small_run, source, "--silent", "--output-file", output)
    answers = [answer.to_json() for answer in AutoEQA.load(small_run, -1).answer_batch(UNSEEN)]
    assert read_lines(output) == approximate_floats(answers, 1e-9)


def test_an_answer_does_not_depend_on_the_batch(small_run):
    reader = AutoEQA.load(small_run, -1)
    assert reader.answer_batch(UNSEEN, 3) == [reader.answer(*r.values(), 3) for r in UNSEEN]


@pytest.mark.parametrize("kind", ["small", "stock"])
def test_answering_imports_no_training_library(kind, small_run, stock_model):
    model = small_run if kind == "small" else stock_model
    expected = AutoEQA.load(model, -1).answer(*UNSEEN[0].values()).text
    program = """
import sys
sys.modules.update(dict.fromkeys(["torch", "transformers", "spacy", "allennlp"]))
from autoeqa_allennlp import AutoEQA
print(AutoEQA.load(sys.argv[1], -1).answer(*sys.argv[2:]).text)"""
    assert run_python(program, model, *UNSEEN[0].values()).strip() == expected


@pytest.mark.parametrize("scoring", [TRANSFORMERS_PROGRAM, ONNX_PROGRAM], ids=["torch", "onnx"])
def test_the_documented_programs_give_our_answer_without_this_package(scoring, small_run, exported):
    program = f"""
import os, sys
sys.meta_path[:] = [f for f in sys.meta_path if "autoeqa" not in type(f).__module__]
sys.modules.update(dict.fromkeys(["autoeqa_allennlp", "allennlp", "spacy"]))
directory, question, passage = sys.argv[1:]
os.chdir(directory)
{scoring}
{DECODING_PROGRAM}
print(answer)"""
    expected = AutoEQA.load(small_run).answer(*UNSEEN[0].values()).text
    assert run_python(program, exported.parent, *UNSEEN[0].values()).strip() == expected


def test_the_export_describes_the_students_architecture(exported):
    assert AutoConfig.from_pretrained(exported).architectures == ["BertForQuestionAnswering"]


def test_the_export_has_no_local_path(exported):
    assert not [path.name for path in exported.iterdir() if str(ROOT).encode() in path.read_bytes()]


def test_the_exported_files_have_the_same_permissions(exported):
    assert len({path.stat().st_mode for path in exported.iterdir()}) == 1


def test_export_replaces_nothing(small_run, exported, capsys):
    before = {path: path.stat().st_mtime_ns for path in exported.iterdir()}
    assert autoeqa("export", small_run, "-o", exported) == 1
    assert "new or empty directory" in capsys.readouterr().err
    assert {path: path.stat().st_mtime_ns for path in exported.iterdir()} == before


@pytest.mark.parametrize("kind", ["lexical", "trained"])
def test_export_says_how_to_distil_another_model(kind, tiny_run, tmp_path, capsys):
    assert autoeqa("export", tiny_run if kind == "trained" else kind, "-o", tmp_path / "out") == 1
    assert "autoeqa_small.jsonnet" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
