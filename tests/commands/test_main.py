import re
import shlex
import subprocess

import pytest
from support import BIN, PASSAGE, QUESTION, autoeqa, write_rows


def test_the_installed_command_lists_its_subcommands():
    printed = subprocess.run([BIN / "autoeqa", "--help"], capture_output=True, text=True).stdout
    assert (
        re.findall(r"^    (\w+)", printed, re.M)
        == "setup init pair answer ask report serve export".split()
    )


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("setup", ["Safe to repeat"]),
        ("init", ["DIR", "Existing files are kept"]),
        ("answer", ["lexical", ".xlsx", "--question-column", "predictions"]),
        ("ask", ["QUESTION", "--retriever", "--allow-no-answer"]),
        ("pair", ["QUESTIONS", ".txt", "--question-column"]),
        ("report", ["lexical", "--encoding", "report.html"]),
    ],
)
def test_help(command, words, capsys):
    with pytest.raises(SystemExit, match="0"):
        autoeqa(command, "--help")
    printed = " ".join(capsys.readouterr().out.split())
    assert [word for word in words if word not in printed] == []


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("answer lexical absent.csv -o out.csv", "absent.csv: No such file"),
        ("answer lexical . -o out.csv", "Is a directory"),
        ("answer absent in.csv -o out.csv", "neither a model archive, a trained run, nor"),
        ("answer . in.csv -o out.csv", "neither a model archive, a trained run, nor"),
        ("answer in.csv in.csv -o out.csv", "not a valid model archive"),
        ("answer lexical in.csv -o out.xlsx", "must end in .csv, .jsonl or .json"),
        ("answer lexical in.csv -o . --format csv", "is a directory"),
        ("answer lexical in.csv -o in.csv/out.csv", "in.csv"),
        ("answer lexical in.csv -o out.csv --encoding klingon", "no text encoding 'klingon'"),
        ("answer lexical in.csv -o out.csv --answer-column gold", "the columns are passage, q"),
        ("answer lexical in.csv -o out.csv --passage-column body", "names `body`"),
        ("report lexical in.csv -o answers.csv", "must end in .html"),
        ("init in.csv", "Not a directory"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(
    command, message, tmp_path, monkeypatch, capsys
):
    source = write_rows(tmp_path / "in.csv", [["question", "passage"], [QUESTION, PASSAGE]])
    monkeypatch.chdir(tmp_path)
    assert autoeqa(*shlex.split(command)) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert list(tmp_path.iterdir()) == [source]
