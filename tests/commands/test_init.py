import subprocess

from support import BIN, QUESTIONS, autoeqa, read_rows, write_rows


def test_init_keeps_what_the_user_changed(tmp_path, capsys):
    assert autoeqa("init", tmp_path) == 0
    changed, removed = tmp_path / "training_config/tiny.jsonnet", tmp_path / "fixtures/sample"
    changed.write_text("mine")
    (removed / QUESTIONS.name).unlink()
    assert autoeqa("init", tmp_path) == 0
    assert changed.read_text() == "mine"
    assert f"Kept your {changed}" in capsys.readouterr().out
    assert (removed / QUESTIONS.name).read_bytes() == QUESTIONS.read_bytes()


def test_from_a_small_sheet_to_a_report_in_an_empty_directory(tmp_path):
    rows = [
        ["question", "passage"],
        ["Who built the wall?", "Mara Olsen built the wall in 1902."],
        ["When did the ferry start?", "The ferry started in 1968. It is green."],
    ]
    sheet = write_rows(tmp_path / "mine.csv", rows)
    assert autoeqa("init", tmp_path) == 0
    # No --include-package: the directory's .allennlp_plugins replaces it.
    train = [BIN / "allennlp", "train", "training_config/tiny.jsonnet", "-s", "run"]
    train += ["--overrides", '{"train_data_path": "mine.csv"}']
    subprocess.run(train, cwd=tmp_path, check=True)
    assert autoeqa("answer", tmp_path / "run", sheet, "-o", tmp_path / "answers.csv") == 0
    answers = read_rows(tmp_path / "answers.csv")
    assert [row["predicted_answer"] for row in answers] == ["Mara Olsen", "1968"]
    assert autoeqa("report", tmp_path / "run", sheet, "-o", tmp_path / "report.html") == 0
    assert "Who built the wall?" in (tmp_path / "report.html").read_text()
