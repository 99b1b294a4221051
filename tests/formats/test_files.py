"""Every file format, as people save it, through `autoeqa answer`."""

import csv
import gzip
import io
import json
import zipfile
from unittest import mock

import numpy as np
import openpyxl
import pytest
from support import autoeqa, read_lines, write_lines, write_rows

HEADER = ["id", "question", "passage", "answer"]
ROWS = [
    ["007", "When was the café opened?", 'The café, called "Tern", was opened in 1871.', "1871"],
    [
        "q2",
        "Who built the wall?",
        "It rained; the sea rose. Mara Olsen built the wall.",
        "Mara Olsen",
    ],
]
FLAT = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def format_table(rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return stream.getvalue()


def format_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def build_squad_question(id, question, passage, answer):
    answers = [{"text": answer, "answer_start": passage.index(answer)}]
    return {"id": id, "question": question, "answers": answers}


def build_hugging_face_record(id, question, passage, answer):
    answers = {"text": [answer], "answer_start": [passage.index(answer)]}
    return {"id": id, "title": "Port", "context": passage, "question": question, "answers": answers}


def build_mrqa_record(id, question, passage, answer):
    start = passage.index(answer)
    detected = [{"text": answer, "char_spans": [[start, start + len(answer) - 1]]}]
    item = {"qid": id, "question": question, "answers": [answer], "detected_answers": detected}
    return {"context": passage, "qas": [item]}


def format_squad(paragraphs):
    return json.dumps({"data": [{"paragraphs": paragraphs}]}, indent=1)


def build_workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


def write_file(path, content):
    content = content if isinstance(content, bytes) else content.encode()
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    return path


CLEAN = format_table([HEADER, *ROWS])
SQUAD = format_squad([{"context": row[2], "qas": [build_squad_question(*row)]} for row in ROWS])
HUGGING_FACE = [build_hugging_face_record(*row) for row in ROWS]
MRQA = format_lines([{"header": {"split": "dev"}}, *(build_mrqa_record(*row) for row in ROWS)])


def build_datasets_row(id, question, passage, answer):
    starts = np.array([passage.index(answer)], dtype=np.int32)
    return [
        id,
        question,
        passage,
        {"text": np.array([answer], dtype=object), "answer_start": starts},
    ]


def build_mrqa_hub_record(id, question, passage, answer):
    start = passage.index(answer)
    spans = [{"start": [start], "end": [start + len(answer) - 1]}]
    record = {"qid": id, "question": question, "context": passage, "answers": [answer]}
    return record | {"detected_answers": {"text": [answer], "char_spans": spans}}


LAYOUTS = {
    "datasets.csv": format_table([HEADER, *(build_datasets_row(*row) for row in ROWS)]),
    "mrqa-hub.jsonl": format_lines(build_mrqa_hub_record(*row) for row in ROWS),
    "null-fields.jsonl": format_lines(
        item | {"passage": None, "context": item["passage"], "passages": None, "top_k": None}
        for item in FLAT
    ),
    "concatenated.jsonl": "".join("\ufeff" + format_lines([item]) for item in FLAT),
    "concatenated.csv": "\ufeff"
    + format_table([HEADER, ROWS[0]])
    + "\ufeff"
    + format_table([[name.title() for name in HEADER[::-1]], ROWS[1][::-1]], quoting=csv.QUOTE_ALL),
    "space-after-comma.csv": "".join(
        ", ".join(format_table([[cell]]).strip() for cell in row) + "\n" for row in [HEADER, *ROWS]
    ),
    "space-before-quote.csv": CLEAN.replace(',"The', ', "The'),
    "unquoted.tsv": "".join("\t".join(row) + "\n" for row in [HEADER, *ROWS]),
    "side-note.xlsx": build_workbook([HEADER, [*ROWS[0], None, "ask Ana"], ROWS[1]]),
    "clean.csv": CLEAN,
    "CAPITALS.CSV": CLEAN,
    "packed.csv.gz": CLEAN,
    "byte-order-mark.csv": "\ufeff" + format_table([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "semicolons.csv": format_table([HEADER, *ROWS], delimiter=";"),
    "separator-line.csv": "sep=;\n" + format_table([HEADER, *ROWS], delimiter=";"),
    "crlf.csv": format_table([HEADER, *ROWS], lineterminator="\r\n"),
    "cr.csv": format_table([HEADER, *ROWS], lineterminator="\r"),
    "tabs.tsv": format_table([HEADER, *ROWS], delimiter="\t"),
    "empty-rows.csv": format_table([[], HEADER, ROWS[0], ["", " ", "", ""], [], ROWS[1], []]),
    "title.csv": format_table([["Each question, with its passage"], [], HEADER, *ROWS]),
    "header-again.csv": format_table([HEADER, ROWS[0], HEADER, ROWS[1]]),
    "header-typed.csv": format_table([[" ID", "Question ", "\xa0CONTEXT", "Answer"], *ROWS]),
    "header-wrapped.csv": format_table([["Asked\nby", *HEADER], *(["Ana", *row] for row in ROWS)]),
    "padded-rows.csv": format_table([HEADER, *([*row, "", ""] for row in ROWS)]),
    "pandas.csv": format_table([list(HUGGING_FACE[0]), *(item.values() for item in HUGGING_FACE)]),
    "sheet.xlsx": build_workbook([["Export"], [], HEADER, *ROWS]),
    "sheets.xlsx": build_workbook([["Notes"]], [HEADER, ROWS[0]], [HEADER[::-1], ROWS[1][::-1]]),
    "squad.json": SQUAD,
    "squad.json.gz": SQUAD,
    "squad-from-notepad.json": "\ufeff" + SQUAD.replace("\n", "\r\n"),
    "array.json": json.dumps(FLAT),
    "lines.json": format_lines(FLAT),
    "flat.jsonl": format_lines(FLAT) + "\n\n",
    "flat.jsonl.gz": format_lines(FLAT),
    "hugging-face.jsonl": format_lines(HUGGING_FACE),
    "mrqa.jsonl": MRQA,
    "mrqa.jsonl.gz": MRQA,
}


@pytest.fixture
def output_path(tmp_path):
    return tmp_path / "out.jsonl"


def answer_file(source, output_path, *options):
    assert autoeqa("answer", "lexical", source, "-o", output_path, *options) == 0
    return read_lines(output_path)


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_same_answers_and_scores(
    name, tmp_path, output_path, lexical, capsys
):
    expected = [{"id": row[0]} | lexical.answer(row[1], row[2]).to_json() for row in ROWS]
    assert answer_file(write_file(tmp_path / name, LAYOUTS[name]), output_path) == expected
    assert "Exact match 100.0%, F1 100.0%, on 2 known answers" in capsys.readouterr().out


def test_a_quoted_line_break_stays_in_its_cell(tmp_path, output_path):
    passage = "It rained.\r\nMara Olsen\r\nbuilt the wall."
    source = write_rows(tmp_path / "in.csv", [HEADER[1:3], ["Who built the wall?", passage]])
    [result] = answer_file(source, output_path)
    assert passage[result["start"] : result["end"]] == "Mara Olsen"


def test_mrqa_predictions_are_keyed_by_qid(tmp_path):
    record = build_mrqa_record(*ROWS[0])
    record["qas"][0] = {"id": "original"} | record["qas"][0]
    source, path = write_lines(tmp_path / "in.jsonl", [record]), tmp_path / "out.json"
    assert autoeqa("answer", "lexical", source, "-o", path, "--format", "predictions") == 0
    assert json.loads(path.read_text()) == {"007": "1871"}


def test_no_squad_question_is_merged_or_dropped(tmp_path, output_path):
    question = {"question": ROWS[0][1]}
    impossible = {"id": "x", "answers": [], "is_impossible": True}
    questions = [question | {"id": 1}, question | {"id": 1}, question, question | impossible]
    paragraphs = [{"context": ROWS[0][2], "qas": questions}, {"context": "Unused.", "qas": []}]
    results = answer_file(write_file(tmp_path / "in.json", format_squad(paragraphs)), output_path)
    assert [result.get("id") for result in results] == [1, 1, None, "x"]


def test_only_known_answers_are_scored(tmp_path, output_path, capsys):
    unknown = [FLAT[0] | {"answer": value} for value in ("", None, float("nan"), [])]
    impossible = FLAT[0] | {"answer": "", "is_impossible": "TRUE"}
    answer_file(write_lines(tmp_path / "in.jsonl", [FLAT[0], impossible, *unknown]), output_path)
    assert "Exact match 50.0%, F1 50.0%, on 2 known answers" in capsys.readouterr().out


def test_custom_column_names_override_the_defaults(tmp_path, output_path, capsys):
    header = ["Ticket", "Customer  query", "Answer", "Gold", "context", "answers"]
    source = write_rows(tmp_path / "in.csv", [header, [*ROWS[0], "web", "3"]])
    names = {"id": "ticket", "question": "customer query", "passage": "answer", "answer": "gold"}
    [result] = answer_file(
        source, output_path, *(f"--{field}-column={name}" for field, name in names.items())
    )
    assert (result["id"], result["best_span_str"]) == ("007", "1871")
    assert "Exact match 100.0%" in capsys.readouterr().out


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(encoding, tmp_path, output_path, capsys):
    source = write_file(tmp_path / "in.csv", CLEAN.encode(encoding))
    assert autoeqa("answer", "lexical", source, "-o", output_path) == 1
    message = capsys.readouterr().err
    assert "not UTF-8" in message
    assert "--encoding" in message
    assert (
        answer_file(source, output_path, "--encoding", encoding)[0]["sentence"]["text"]
        == ROWS[0][2]
    )


def truncate_sheet(content):
    stream = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(stream, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name)[: -20 if "sheet2" in name else None])
    return stream.getvalue()


UNREADABLE = {
    "empty.csv": ("", "contains no questions"),
    "empty.json": ("\n", "contains no questions"),
    "empty.jsonl": ("", "contains no questions"),
    "header-only.csv": (format_table([HEADER]), "contains no questions"),
    "no-column.csv": (format_table([["question", "text"], ["a", "b"]]), "--passage-column"),
    "no-column.xlsx": (build_workbook([["question", "text"]]), "--passage-column"),
    "twice.csv": (
        format_table([[*HEADER, "Passage"], *ROWS]),
        "line 1: two columns are named `passage`",
    ),
    "broken.json": ('{"data":\n[\n{,}]}', "line 3: broken JSON"),
    "text.xlsx": (CLEAN, "not a valid .xlsx workbook"),
    "cut.xlsx": (truncate_sheet(build_workbook([HEADER, *ROWS])), "not a valid .xlsx workbook"),
    "plain.csv.GZ": (CLEAN, "Not a gzipped file"),
    "cut.csv.GZ": (gzip.compress(CLEAN.encode())[:-20], "ended before"),
    "old.xls": (CLEAN, "the name must end in"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_an_unreadable_file_is_named_with_its_cause(name, tmp_path, output_path, capsys):
    content, cause = UNREADABLE[name]
    source = write_file(tmp_path / name, content)
    assert autoeqa("answer", "lexical", source, "-o", output_path) == 1
    message = capsys.readouterr().err
    assert message.startswith(f"autoeqa: {source}")
    assert cause in message
    assert list(tmp_path.iterdir()) == [source]


def test_a_failed_download_names_the_fix(output_path, monkeypatch, capsys):
    monkeypatch.setattr("cached_path.cached_path", mock.Mock(side_effect=ConnectionError))
    assert autoeqa("answer", "lexical", "https://example.invalid/in.csv", "-o", output_path) == 1
    assert "cannot download it (ConnectionError). Fetch it another way" in capsys.readouterr().err
