"""No output replaces an input or a model, and no failure leaves a temporary file."""

import os
import resource
import shutil
import signal
import subprocess
import sys

import pytest
from support import PASSAGE, QUESTION, autoeqa, read_rows, write_lines

from autoeqa_allennlp import AutoEQA
from autoeqa_allennlp.common.atomic_write import open_atomically

RECORD = {"question": QUESTION, "passage": PASSAGE}
MAIN = "import sys; from autoeqa_allennlp.commands.main import main; sys.exit(main())"


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    return write_lines(tmp_path / "my in.jsonl", [RECORD])


@pytest.mark.parametrize("command", [["answer", "lexical"], ["pair", "my in.jsonl"]])
@pytest.mark.parametrize(
    ("input_name", "output_name"),
    [
        ("~/my in.jsonl", "my in.jsonl"),
        ("my in.jsonl", "~/my in.jsonl"),
        ("file://{}/my in.jsonl", "my in.jsonl"),
        ("file://localhost{}/my%20in.jsonl", "my in.jsonl"),
        ("my in.jsonl", "new/../my in.jsonl"),
    ],
)
def test_no_spelling_overwrites_the_input(command, input_name, output_name, source, capsys):
    content = source.read_bytes()
    assert autoeqa(*command, input_name.format(source.parent), "-o", output_name) == 1
    assert "is an input" in capsys.readouterr().err
    assert source.read_bytes() == content
    assert list(source.parent.iterdir()) == [source]


def test_a_tilde_is_the_home_directory(source, tmp_path):
    assert autoeqa("answer", "lexical", source.as_uri(), "-o", "~/out.csv") == 0
    assert read_rows(tmp_path / "out.csv")[0]["predicted_answer"] == "1871"


def test_no_part_of_a_run_is_overwritten(tiny_run, source, tmp_path, capsys):
    run = shutil.copytree(tiny_run, tmp_path / "run")
    parts = [
        path
        for pattern in ("config.json", "*.th", "model.tar.gz", "autoeqa/*", "*.jsonl", "pseudo*/*")
        for path in run.glob(pattern)
        if path.is_file()
    ]
    for model in "~/run", "run/model.tar.gz":
        for path in *parts, run / "weights.th":
            assert autoeqa("answer", model, source, "-o", path, "--format", "csv") == 1
            assert "Give -o another name" in capsys.readouterr().err
    for _ in range(2):
        assert autoeqa("answer", "lexical", source, "-o", run / "answers.jsonl") == 0


def test_the_archive_is_not_overwritten(source, tmp_path, capsys):
    (tmp_path / "model.tar.gz").write_text("weights")
    assert autoeqa("answer", "~/model.tar.gz", source, "-o", "model.tar.gz", "--format", "csv") == 1
    assert "is an input" in capsys.readouterr().err


def test_a_full_disk_is_named_and_keeps_the_old_file(source, lexical, monkeypatch, capsys):
    prediction = lexical.answer(QUESTION, PASSAGE)
    model = AutoEQA(lambda examples: [prediction] * len(examples))
    monkeypatch.setattr(AutoEQA, "load", lambda *_: model)
    write_lines(source, [RECORD] * 2000)
    (path := source.with_name("out.csv")).write_text("reviewed")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        status = autoeqa("answer", "lexical", source, "-o", path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 1
    assert capsys.readouterr().err == f"autoeqa: Cannot write {path}: File too large.\n"
    assert path.read_text() == "reviewed"


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_while_answering_leaves_no_file(signal_number, tmp_path):
    source = write_lines(tmp_path / "in.jsonl", [RECORD])
    send_signal = f"AutoEQA.load = lambda *_: signal.raise_signal({signal_number.value})"
    script = f"import signal; from autoeqa_allennlp import AutoEQA; {send_signal}; {MAIN}"
    arguments = ["answer", "lexical", source, "-o", tmp_path / "out.csv"]
    process = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True)
    assert process.returncode in (128 + signal.SIGTERM, -signal.SIGKILL)
    assert list(tmp_path.iterdir()) == [source]


def test_a_write_removes_stale_temporary_files_but_not_live_ones(tmp_path):
    script = (
        "import signal, sys; from autoeqa_allennlp.common.atomic_write import open_atomically\n"
        "with open_atomically(sys.argv[1]): signal.raise_signal(signal.SIGKILL)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "killed"])
    assert len(list(tmp_path.iterdir())) == 1
    with open_atomically(tmp_path / "outer") as outer:
        with open_atomically(tmp_path / "inner", "wb") as inner:
            inner.write(b"bytes")
        outer.write("text")
    contents = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert contents == {"outer": "text", "inner": "bytes"}


def test_an_ascii_locale_prints_escapes(tmp_path):
    (tmp_path / "note.txt").write_text("The wall was built by Åsa Öberg.", encoding="utf-8")
    command = [sys.executable, "-c", MAIN, "ask", "lexical", "Who built the wall?", tmp_path]
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0"}
    process = subprocess.run(command, env=environment, capture_output=True, check=True)
    assert process.stdout.startswith(rb"\xc5sa \xd6berg")
