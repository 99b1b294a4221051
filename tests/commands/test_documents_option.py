import pytest
from support import PASSAGE, QUESTION, autoeqa, read_lines, read_rows, write_lines

UNCOVERED_QUESTION = "Do bees sleep?"


@pytest.fixture
def documents(tmp_path):
    directory = tmp_path / "documents"
    directory.mkdir()
    (directory / "town.md").write_text(f"# The town\n\n## History\n\n{PASSAGE}\n")
    (directory / "ferry.html").write_text("<h1>Fares</h1><ul><li>The ferry costs $4.</ul>")
    (directory / "questions.txt").write_text(f"{QUESTION}\n\n{UNCOVERED_QUESTION}\n")
    return directory


def answer_log(log, documents, output_path, *options):
    return autoeqa("answer", "lexical", log, "--documents", documents, "-o", output_path, *options)


def test_each_answer_has_its_passage_source_and_heading(documents, tmp_path, capsys):
    assert answer_log(documents / "questions.txt", documents, tmp_path / "out.jsonl") == 0
    answer, uncovered = read_lines(tmp_path / "out.jsonl")
    assert answer["passage"][answer["start"] : answer["end"]] == answer["best_span_str"] == "1871"
    assert (answer["source"], answer["heading"]) == (f"{documents}/town.md, line 5", "History")
    assert (uncovered["best_span_str"], uncovered["source"]) == ("", None)
    assert "No answer for 1, which the documents seem not to cover" in capsys.readouterr().out


def test_csv_offsets_index_the_passage_cell_as_written(documents, tmp_path):
    log = write_lines(tmp_path / "log.jsonl", [{"question": "What does the ferry cost?", "x": 1}])
    assert answer_log(log, documents, tmp_path / "out.csv") == 0
    [row] = read_rows(tmp_path / "out.csv")
    assert (row["x"], row["passage"], row["heading"]) == ("1", "'- The ferry costs $4.", "Fares")
    assert row["passage"][int(row["start"]) : int(row["end"])] == row["predicted_answer"] == "$4"


def test_a_known_answer_that_retrieval_misses_is_scored_as_wrong(documents, tmp_path, capsys):
    records = [
        {"question": QUESTION, "answers": ["1871"]},
        {"question": "Obol?", "answers": ["$4"]},
        {"question": UNCOVERED_QUESTION, "answers": []},
        {"question": QUESTION, "answers": []},
    ]
    (documents / "questions.txt").unlink()
    log = write_lines(tmp_path / "log.jsonl", records)
    assert answer_log(log, documents, tmp_path / "out.jsonl") == 0
    assert "Exact match 50.0%, F1 50.0%, on 4 known answers" in capsys.readouterr().out


def test_an_unreadable_document_gives_status_1_and_the_other_answers(documents, tmp_path):
    (documents / "damaged.pdf").write_bytes(b"%PDF")
    log = documents / "questions.txt"
    assert answer_log(log, documents, tmp_path / "out.jsonl") == 1
    assert read_lines(tmp_path / "out.jsonl")[0]["best_span_str"] == "1871"
    assert autoeqa("pair", log, documents, "-o", tmp_path / "pairs.jsonl") == 1


def test_the_output_cannot_replace_a_document(documents, capsys):
    content, log = (documents / "ferry.html").read_bytes(), documents / "questions.txt"
    options = "--documents", documents, "-o", documents / "ferry.html"
    assert autoeqa("report", "lexical", log, *options) == 1
    assert "is an input" in capsys.readouterr().err
    assert (documents / "ferry.html").read_bytes() == content
