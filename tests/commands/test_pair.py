import re

import pytest
from support import TRAIN, autoeqa, read_flat_records, read_lines, read_rows, train, write_rows

from autoeqa_allennlp import AutoEQA

RECORDS = read_flat_records(TRAIN)


@pytest.fixture
def documents(tmp_path):
    directory = tmp_path / "documents"
    directory.mkdir()
    (directory / "all.txt").write_text("\n\n".join({record["passage"]: 0 for record in RECORDS}))
    return directory


@pytest.fixture
def questions_path(tmp_path):
    path = tmp_path / "questions.txt"
    path.write_text("".join(f"{record['question']}\n" for record in RECORDS))
    return path


def test_a_question_file_and_a_directory_become_training_data(questions_path, documents, tmp_path):
    pairs = tmp_path / "pairs.jsonl"
    assert autoeqa("pair", questions_path, documents, "-o", pairs) == 0
    rows = read_lines(pairs)
    is_right = [row["passage"] == RECORDS[row["id"] - 1]["passage"] for row in rows]
    assert sum(is_right) > 0.75 * len(RECORDS) and sum(is_right) > 0.9 * len(rows)
    assert all(0.3 <= row["score"] <= 1 for row in rows)
    run = train("tiny", tmp_path / "run", {"train_data_path": pairs})
    assert AutoEQA.load(run).answer("Who sold it?", "Ivo sold it.").text == "Ivo"


def test_the_true_pairing_and_the_answers_are_not_used(questions_path, documents, tmp_path):
    for source, name in (questions_path, "questions.csv"), (TRAIN, "squad.csv"):
        assert autoeqa("pair", source, documents, "-o", tmp_path / name) == 0
    first, second = (read_rows(tmp_path / name) for name in ("questions.csv", "squad.csv"))
    assert list(second[0]) == ["id", "question", "passage", "source", "score"]
    assert [row["passage"] for row in first] == [row["passage"] for row in second]


def test_questions_that_are_skipped_are_named(documents, tmp_path, caplog):
    rows = [
        ["ID", "Query"],
        ["a", f"={RECORDS[0]['question']}"],
        ["b", " "],
        ["c", "Who is Zorro?"],
    ]
    sheet, pairs = write_rows(tmp_path / "questions.csv", rows), tmp_path / "pairs.csv"
    assert autoeqa("pair", sheet, documents, "-o", pairs, "--question-column", "Query") == 1
    [row] = read_rows(pairs)
    assert row["id"] == "a" and row["question"].startswith("'=")
    assert "line 3: `question` is empty" in caplog.text and re.search(
        "1 where no passage matches.*line 4", caplog.text
    )


@pytest.mark.parametrize("retriever", ["hybrid", "bm25"])
def test_a_question_that_fits_two_passages_is_left_out(retriever, tmp_path, caplog):
    passages = ["The north quay opened in 1934.", "The south quay opened in 1935."]
    sheet = write_rows(tmp_path / "texts.csv", [["passage"], *zip(passages, strict=True)])
    log, pairs = tmp_path / "questions.txt", tmp_path / "pairs.jsonl"
    log.write_text("When did the quay open?\nWhen did the south quay open?")
    assert autoeqa("pair", log, sheet, "-o", pairs, "--retriever", retriever) == 0
    assert [(row["id"], row["passage"]) for row in read_lines(pairs)] == [(2, passages[1])]
    assert "Left out 1 where two passages match about equally" in caplog.text


def test_a_question_file_among_the_documents_is_not_one_of_them(questions_path, documents):
    questions_path, pairs = (
        questions_path.rename(documents / questions_path.name),
        documents / "pairs.jsonl",
    )
    assert autoeqa("pair", questions_path, documents, "-o", pairs) == 0
    assert all("all.txt" in row["source"] for row in read_lines(pairs))


def test_no_document_is_overwritten(questions_path, documents, capsys):
    sheet = write_rows(documents / "more.csv", [["passage"], ["Ivo sold it."]])
    before = sheet.read_bytes()
    assert autoeqa("pair", questions_path, documents, "-o", sheet) == 1
    assert sheet.read_bytes() == before and "is an input" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["pairs.jsonl", "pairs.csv"])
def test_a_second_run_does_not_read_the_first_output(name, tmp_path):
    notes, questions_path = tmp_path / "notes", tmp_path / "questions.txt"
    notes.mkdir()
    questions_path.write_text("When did the quay open?")
    for passage in "When did the quay open? In 1934.", "The new stone quay opened in 1935.":
        (notes / "quay.txt").write_text(passage)
        assert autoeqa("pair", questions_path, notes, "-o", notes / name) == 0
    [row] = (read_rows if name.endswith(".csv") else read_lines)(notes / name)
    assert row["passage"] == passage


def test_a_sheet_with_the_output_columns_is_not_overwritten(questions_path, documents):
    rows = [["id", "question", "passage", "source"], [1, "Who?", "Ivo sold it.", "interview"]]
    sheet = write_rows(documents / "mine.csv", rows)
    assert autoeqa("pair", questions_path, documents, "-o", sheet) == 1
    assert read_rows(sheet)[0]["source"] == "interview"


def test_the_passage_column_must_be_in_a_document(tmp_path, capsys):
    questions_path = write_rows(tmp_path / "in.csv", [["question"], ["Who sold it?"]])
    sheet = write_rows(tmp_path / "texts.csv", [["context", "Body"], ["Sold.", "Ivo sold it."]])
    command = "pair", questions_path, sheet, "-o", tmp_path / "pairs.jsonl", "--passage-column"
    assert autoeqa(*command, "Bdoy") == 1
    assert "names `Bdoy`" in capsys.readouterr().err
    assert autoeqa(*command, "Body") == 0
