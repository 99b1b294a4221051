import json
import subprocess
import sys

import pytest
from support import PASSAGE, QUESTION, TEST, autoeqa, read_flat_records, write_rows

from autoeqa_allennlp.candidates import generator as candidate_generator

BEES = (
    "The bees in the old orchard drink cold water from a stone basin. Their keeper moves the hives"
    " to the heather in August."
)
FERRY = (
    "The ferry to the island leaves twice a day in summer. In winter it waits for calm weather, and"
    " the post comes by air."
)


@pytest.fixture
def documents(tmp_path):
    directory = tmp_path / "documents"
    (directory / "coast").mkdir(parents=True)
    (directory / "farm.txt").write_text(BEES)
    (directory / "coast/guide.md").write_text(f"{FERRY}\n\n# The harbour\n\n{PASSAGE}\n")
    return directory


def run_ask(capsys, *arguments, model="lexical"):
    assert autoeqa("ask", model, *arguments) == 0
    return capsys.readouterr().out.splitlines()


@pytest.mark.parametrize("options", [[], ["--retriever", "bm25"], ["--retriever", "tfidf"]])
def test_the_answer_is_shown_in_its_sentence_with_its_source(documents, capsys, options):
    answer, sentence, source = run_ask(capsys, QUESTION, documents, *options)
    assert answer.startswith("1871 (")
    assert sentence == "The lighthouse was finished in [1871]."
    assert source == f"From {documents / 'coast/guide.md'}, line 5"


def test_a_trained_model_answers_from_a_squad_file(tiny_run, capsys):
    record = read_flat_records(TEST)[0]
    [line] = run_ask(capsys, record["question"], TEST, "--json", "--top-k", 2, model=tiny_run)
    result = json.loads(line)
    assert result["passage_id"] == f"{TEST}, data[0], paragraphs[0]"
    assert record["passage"][result["start"] : result["end"]] == result["best_span_str"]
    assert len(result["answers"]) == 2


def test_a_sheet_of_passages_needs_no_questions(tmp_path, capsys):
    sheet = write_rows(tmp_path / "texts.csv", [["Body"], [BEES], [PASSAGE]])
    assert (
        run_ask(capsys, QUESTION, sheet, "--passage-column", "Body")[2] == f"From {sheet}, line 3"
    )


def test_windows_line_ends_and_a_byte_order_mark_change_nothing(documents, capsys):
    clean, guide = run_ask(capsys, QUESTION, documents), documents / "coast/guide.md"
    guide.write_text(guide.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert run_ask(capsys, QUESTION, documents) == clean


def test_only_retrieved_passages_are_parsed(documents, capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("AUTOEQA_CACHE", str(tmp_path / "cache"))
    parsed, parse_texts = [], candidate_generator.parse_texts
    monkeypatch.setattr(
        candidate_generator,
        "parse_texts",
        lambda *given: parsed.extend(given[-1]) or parse_texts(*given),
    )
    run_ask(capsys, "What do the bees drink in summer?", documents, "--passages", 1)
    assert parsed == [BEES, "What do the bees drink in summer?"]


def test_unreadable_files_are_named_and_the_rest_are_used(documents, capsys, caplog):
    (documents / "old.txt").write_bytes("Café".encode("cp1252"))
    (documents / "scan.pdf").write_bytes(b"%PDF")
    (documents / "broken.json").write_text("{")
    (documents / "gone.md").symlink_to("nowhere")
    (documents / ".hidden.txt").write_bytes(b"\xff")
    assert autoeqa("ask", "lexical", QUESTION, documents) == 1
    assert capsys.readouterr().out.startswith("1871")
    named = [message.split(str(documents))[1].split()[0] for message in caplog.messages]
    assert named == ["/broken.json,", "/gone.md:", "/old.txt:", "/scan.pdf:"]


@pytest.mark.parametrize(
    ("name", "message"),
    [("empty", "the directory is empty"), ("missing", "No such file"), ("blank.txt", "no passage")],
)
def test_nothing_to_read_is_an_error(tmp_path, capsys, name, message):
    (tmp_path / "empty").mkdir()
    (tmp_path / "blank.txt").write_text(" \n\u200b\n")
    assert autoeqa("ask", "lexical", QUESTION, tmp_path / name) == 1
    assert message in capsys.readouterr().err


def test_an_unknown_retriever_is_refused(documents, capsys):
    assert autoeqa("ask", "lexical", QUESTION, documents, "--retriever", "psychic") == 1
    assert "bm25, tfidf" in capsys.readouterr().err


def test_escape_codes_are_shown_as_text(tmp_path, capsys):
    document = tmp_path / "\x1b[2J.txt"
    document.write_text("The \x1b[31m lighthouse \x9b was finished in 1871.")
    output = "".join(run_ask(capsys, QUESTION, document))
    assert output.isprintable() and "\\x1b[31m" in output and "\\x1b[2J" in output


def test_it_abstains_only_if_allowed(documents, capsys):
    question = "Which composer wrote an opera about the lighthouse keeper's daughter?"
    assert run_ask(capsys, question, documents) != ["No answer."]
    assert run_ask(capsys, question, documents, "--allow-no-answer") == ["No answer."]
    assert run_ask(capsys, QUESTION, documents, "--allow-no-answer")[0].startswith("1871")


def test_a_question_that_shares_no_word_has_no_answer(documents, capsys):
    assert run_ask(capsys, "Who is Zorro?", documents) == ["No answer."]


def test_lexical_imports_neither_allennlp_nor_transformers(documents):
    code = (
        "import sys; from autoeqa_allennlp.commands.main import main; main(sys.argv[1:]);"
        "assert not {'allennlp', 'transformers'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, "ask", "lexical", QUESTION, documents], check=True)
