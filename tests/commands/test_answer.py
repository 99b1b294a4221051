import json
import stat
import subprocess
import sys

import pytest
from support import (
    PASSAGE,
    QUESTION,
    TEST,
    autoeqa,
    evaluate,
    read_flat_records,
    read_lines,
    read_rows,
    train,
    write_lines,
    write_rows,
)

from autoeqa_allennlp import AutoEQA
from autoeqa_allennlp.errors import InputError

VALID_RECORD = {"question": QUESTION, "passage": PASSAGE}


@pytest.fixture
def sheet(tmp_path):
    rows = [["Team", "Question", "Passage", "confidence"], ["North", QUESTION, PASSAGE, "high"]]
    return write_rows(tmp_path / "sheet.csv", rows)


def run_answer(source, output_path, *options, model="lexical"):
    return autoeqa("answer", model, source, "-o", output_path, *options)


def test_csv_keeps_the_users_columns_and_adds_the_answers(sheet, tmp_path):
    assert run_answer(sheet, tmp_path / "new" / "out.csv") == 0
    [row] = read_rows(tmp_path / "new" / "out.csv")
    assert 0.5 < float(row.pop("autoeqa_confidence")) <= 1
    assert row == read_rows(sheet)[0] | {
        "predicted_answer": "1871",
        "sentence": "The lighthouse was finished in 1871.",
        "start": "69",
        "end": "73",
        "error": "",
    }


@pytest.mark.parametrize("text", ["=SUM(A1)", "+44", "-10", "@home", "\t=1"])
def test_formulas_stay_text_in_csv(text, tmp_path):
    source = write_rows(tmp_path / "in.csv", [["question", "passage", text], [text] * 3])
    assert run_answer(source, tmp_path / "out.csv") == 0
    [row] = read_rows(tmp_path / "out.csv")
    assert row["question"] == row["passage"] == row[f"'{text}"] == f"'{text}"
    assert row["sentence"] == f"'{text.strip()}"


@pytest.mark.parametrize("prefix", ["", "- ", " + ", "'"])
def test_csv_offsets_index_the_passage_cell_as_written(prefix, tmp_path):
    source = write_lines(tmp_path / "in.jsonl", [VALID_RECORD | {"passage": prefix + PASSAGE}])
    assert run_answer(source, tmp_path / "out.csv") == 0
    [row] = read_rows(tmp_path / "out.csv")
    assert row["passage"][int(row["start"]) : int(row["end"])] == "1871"


def test_squad_output_is_a_file_with_predictions_as_its_references(tmp_path, capsys, caplog):
    assert run_answer(TEST, tmp_path / "out.json") == 0
    written, given = read_flat_records(tmp_path / "out.json"), read_flat_records(TEST)
    for key in "id", "question", "passage":
        assert [record[key] for record in written] == [record[key] for record in given]
    capsys.readouterr()
    assert run_answer(tmp_path / "out.json", tmp_path / "again.jsonl") == 0
    assert f"Exact match 100.0%, F1 100.0%, on {len(given)} known" in capsys.readouterr().out
    assert "repaired" not in caplog.text


def test_squad_output_holds_the_passage_that_answered(tmp_path):
    record = {"question": QUESTION, "passages": ["Gulls nest here.", PASSAGE]}
    assert run_answer(write_lines(tmp_path / "in.jsonl", [record]), tmp_path / "out.json") == 0
    [written] = read_flat_records(tmp_path / "out.json")
    assert written["passage"] == PASSAGE
    assert written["answers"] == [{"text": "1871", "answer_start": PASSAGE.index("1871")}]


def test_predictions_have_one_answer_for_each_id(tmp_path, capsys):
    source, output_path = (
        write_lines(tmp_path / "in.jsonl", [VALID_RECORD | {"id": 0}, VALID_RECORD]),
        tmp_path / "out",
    )
    assert run_answer(source, output_path, "--format", "predictions") == 0
    assert json.loads(output_path.read_text()) == {"0": "1871", "row-2": "1871"}
    write_lines(source, [VALID_RECORD | {"id": 0}] * 2)
    assert run_answer(source, output_path, "--format", "predictions") == 1
    assert "line 2: the id 0 is repeated" in capsys.readouterr().err


def test_a_records_own_top_k_overrides_the_option(tmp_path):
    source = write_lines(tmp_path / "in.jsonl", [VALID_RECORD, VALID_RECORD | {"top_k": 2}])
    assert run_answer(source, tmp_path / "out.jsonl", "--top-k", 3) == 0
    assert [len(result["answers"]) for result in read_lines(tmp_path / "out.jsonl")] == [
        3,
        2,
    ]


def test_the_summary_agrees_with_allennlp_evaluate(tiny_run, tmp_path, capsys):
    metrics = evaluate(tiny_run, TEST)
    assert run_answer(TEST, tmp_path / "out.csv", model=tiny_run) == 0
    assert f"Exact match {metrics['em']:.1%}, F1 {metrics['f1']:.1%}" in capsys.readouterr().out


def test_the_summary_counts_blank_passages(tmp_path, capsys):
    source = write_lines(tmp_path / "in.jsonl", [VALID_RECORD, VALID_RECORD | {"passage": " "}])
    assert run_answer(source, tmp_path / "out.csv") == 0
    assert capsys.readouterr().out.splitlines() == [
        f"Answered 1 of 2: {tmp_path / 'out.csv'}",
        "No answer for 1, whose passage is blank.",
    ]


@pytest.mark.parametrize(
    ("name", "read"), [("o.jsonl", read_lines), ("o.csv", read_rows), ("o.json", read_flat_records)]
)
def test_bad_records_keep_their_position_and_carry_an_error(name, read, tmp_path, capsys):
    invalid_lines = {
        "{oops": "broken JSON",
        "7": "expected a JSON object",
        json.dumps(VALID_RECORD | {"question": None}): "`question` must be text",
        json.dumps({"query": "Who?", "passage": ""}): "`question` is missing among `query`",
        json.dumps(VALID_RECORD | {"top_k": 0}): "`top_k` must be",
        json.dumps(VALID_RECORD | {"passages": ["Other."]}): "`passages` must be",
    }
    source = tmp_path / "in.jsonl"
    source.write_text(
        "\n".join([json.dumps(VALID_RECORD), *invalid_lines, json.dumps(VALID_RECORD)])
    )
    assert run_answer(source, tmp_path / name) == 1
    first, *errors, last = (row.get("error") for row in read(tmp_path / name))
    assert not first
    assert not last
    for line, (error, cause) in enumerate(
        zip(errors, invalid_lines.values(), strict=True), start=2
    ):
        assert error.startswith(f"{source}, line {line}: {cause}")
    assert "1 more bad rows" in capsys.readouterr().err


def test_a_row_with_too_many_cells_loses_none(tmp_path):
    source = tmp_path / "in.csv"
    source.write_text("question,passage\nWho built it?,Slowly, Mara built it.\n")
    assert run_answer(source, tmp_path / "out.csv") == 1
    [row] = read_rows(tmp_path / "out.csv")
    assert " Mara built it." in row.values()
    assert "line 2: 3 cells under 2 columns" in row["error"]


def test_the_input_is_never_the_output(sheet, tmp_path, capsys):
    before = sheet.read_bytes()
    (tmp_path / "link.csv").symlink_to(sheet)
    for output_path in sheet, tmp_path / "link.csv":
        assert run_answer(sheet, output_path) == 1
        assert "is an input" in capsys.readouterr().err
    assert sheet.read_bytes() == before


@pytest.mark.parametrize(("command", "name"), [("answer", "out.csv"), ("report", "out.html")])
def test_an_interruption_leaves_the_old_file(command, name, sheet, tmp_path, monkeypatch):
    def interrupt(examples):
        raise KeyboardInterrupt

    monkeypatch.setattr(AutoEQA, "load", lambda *_: AutoEQA(interrupt))
    output_path = tmp_path / name
    output_path.write_text("reviewed")
    assert autoeqa(command, "lexical", sheet, "-o", output_path) == 130
    assert output_path.read_text() == "reviewed"
    assert set(tmp_path.iterdir()) == {sheet, output_path}


def test_a_replaced_file_keeps_its_permissions_and_links(sheet, tmp_path):
    output_path, link = tmp_path / "out.csv", tmp_path / "link.csv"
    output_path.touch(mode=0o600)
    link.symlink_to(output_path)
    assert run_answer(sheet, link) == 0
    assert read_rows(output_path)[0]["predicted_answer"] == "1871"
    assert stat.S_IMODE(output_path.stat().st_mode) == 0o600


def test_lexical_imports_neither_allennlp_nor_transformers(tmp_path):
    script = (
        "import sys; from autoeqa_allennlp.commands.main import main; main(sys.argv[1:]);"
        " print({'spacy', 'allennlp', 'allennlp_models', 'transformers'} & set(sys.modules))"
    )
    record = {"question": "When?", "passage": "A passage that is parsed in 2031.", "answer": "2031"}
    source = write_lines(tmp_path / "in.jsonl", [record])
    command = [sys.executable, "-c", script, "answer", "lexical", source, "-o", tmp_path / "o.csv"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "Exact match 100.0%" in printed
    assert printed.endswith("{'spacy'}\n")


def test_a_model_trained_on_named_columns_still_reads_the_usual_ones(tmp_path):
    rows = [[record["question"], record["passage"]] for record in read_flat_records(TEST)]
    source = write_rows(tmp_path / "in.csv", [["Query", "Body"], *rows])
    columns = {"question": "Query", "passage": "Body"}
    overrides = {
        "train_data_path": source,
        "dataset_reader.columns": columns,
        "trainer.num_epochs": 1,
    }
    run = train("tiny", tmp_path / "run", overrides)
    assert evaluate(run, TEST)["f1"] > 0.2


def test_a_bad_row_stops_training_before_it_starts(tmp_path):
    source = write_lines(tmp_path / "in.jsonl", [VALID_RECORD, VALID_RECORD | {"question": ""}])
    with pytest.raises(InputError, match=r"in\.jsonl, line 2: `question` is empty"):
        train("tiny", tmp_path / "run", {"train_data_path": source})
    assert not list((tmp_path / "run").glob("*.th"))
