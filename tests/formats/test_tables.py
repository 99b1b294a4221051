"""Quoting in CSV and TSV, and cell values in workbooks."""

import csv
import datetime
import io
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.utils.datetime import MAC_EPOCH
from support import PASSAGE, QUESTION, autoeqa, read_lines, read_rows

from autoeqa_allennlp.formats.delimited import read_csv, read_tsv
from autoeqa_allennlp.formats.records import FileOptions

HEADER = ["question", "passage"]


def answer_to_csv(source, status=0):
    assert autoeqa("answer", "lexical", source, "-o", source.with_name("out.csv")) == status
    return read_rows(source.with_name("out.csv"))


def create_workbook(*rows):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    return workbook


@given(
    st.lists(st.tuples(*[st.text('ab ,;\t"\r\n', max_size=8)] * 2), max_size=5),
    st.sampled_from(",;\t"),
)
def test_standard_quoting_round_trips(cells, delimiter):
    rows = [[f"{question}?", passage, "x"] for question, passage in cells]
    stream = io.StringIO(newline="")
    csv.writer(stream, delimiter=delimiter).writerows([[*HEADER, "note"], *rows])
    stream.seek(0)
    records = read_csv(stream, "in.csv", FileOptions())
    assert [[value for _, value in record.columns] for record in records] == rows


@pytest.mark.parametrize(
    "passages",
    [
        ['"Row faster," said Ivo.', "It rained."],
        ['"Row faster, said Ivo.', "It rained.", 'The oar is 90"', "It snowed."],
        ['"Row faster, said Ivo.', 'The oar is 90"'],
        ['"Row faster, said Ivo.', '"No, said Ana.', "It rained."],
    ],
)
def test_quotation_marks_in_unquoted_tsv_are_text(passages, tmp_path):
    source = tmp_path / "in.tsv"
    source.write_text("question\tpassage\n" + "".join(f"Who?\t{text}\n" for text in passages))
    assert [row["passage"] for row in answer_to_csv(source)] == passages


def test_a_quoted_cell_that_could_be_rows_is_named(caplog):
    text = 'question\tpassage\nwho spoke\t"Row faster.\nhow long\tIt is 90"\n'
    assert len(list(read_tsv(io.StringIO(text), "in.tsv", FileOptions()))) == 1
    assert "in.tsv, line 2: a quotation mark opens a cell" in caplog.text


@pytest.mark.parametrize("last_passage", ["It snowed.", 'The oar is 90"'])
def test_an_unclosed_quotation_mark_in_csv_affects_one_row(last_passage, tmp_path):
    source = tmp_path / "in.csv"
    source.write_text(f'question,passage\nWho?,"Row\nWhat?,It rained.\nHow?,{last_passage}\n')
    first, *others = answer_to_csv(source, status=1)
    assert "line 2: invalid quoting" in first["error"]
    assert [row["passage"] for row in others] == ["It rained.", last_passage]


def test_cells_are_read_as_excel_displays_them(tmp_path):
    cases = [
        (0.125, "0.0%", "12.5%"),
        (98000, '"$"#,##0', "$98,000"),
        (-5, "0_);(0)", "(5)"),
        (7, "0000", "0007"),
        (3.1, "0.00", "3.10"),
        (datetime.date(1999, 12, 5), "d mmmm yyyy", "5 December 1999"),
        (datetime.date(1999, 12, 5), "mm-dd-yy", "12/5/1999"),  # Excel's built-in short date
        (datetime.time(15, 30), "h:mm AM/PM", "3:30 PM"),
        (True, "General", "TRUE"),
        (0.1 + 0.2, "General", "0.3"),
        (9780141439518, "General", "9780141439518"),
        (1e20, "yyyy-mm-dd", "1e+20"),
    ]
    workbook = create_workbook([*HEADER, "value"], *([QUESTION, PASSAGE, c[0]] for c in cases))
    for row_number, (_, number_format, _) in enumerate(cases, start=2):
        workbook.active.cell(row_number, 3).number_format = number_format
    for epoch in workbook.epoch, MAC_EPOCH:
        workbook.epoch = epoch
        workbook.save(tmp_path / "in.xlsx")
        values = [row["value"] for row in answer_to_csv(tmp_path / "in.xlsx")]
        assert values == [displayed for _, _, displayed in cases]


def test_shared_strings_are_unescaped_once(tmp_path):
    """Excel stores text in a shared table, which openpyxl does not write."""
    original = io.BytesIO()
    create_workbook(HEADER, [QUESTION, "PLACEHOLDER"]).save(original)
    replacements = {
        b't="inlineStr"><is><t>PLACEHOLDER</t></is>': b't="s"><v>0</v>',
        b"</Types>": b'<Override PartName="/xl/strings.xml" ContentType="application/vnd.'
        b'openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"/></Types>',
    }
    with zipfile.ZipFile(original) as old, zipfile.ZipFile(tmp_path / "in.xlsx", "w") as new:
        for name in old.namelist():
            content = old.read(name)
            for before, after in replacements.items():
                content = content.replace(before, after)
            new.writestr(name, content)
        new.writestr(
            "xl/strings.xml",
            '<sst xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><si>'
            "<r><t>See map_x005F_x2048_b.</t></r><r><t>_x000D_\nIt is new.</t></r></si></sst>",
        )
    [row] = answer_to_csv(tmp_path / "in.xlsx")
    assert row["passage"] == "See map_x2048_b.\r\nIt is new."


def test_notes_beside_the_table_keep_their_columns(tmp_path):
    rows = [[QUESTION, PASSAGE, None, "far"], [QUESTION, PASSAGE, "near"]]
    create_workbook(HEADER, *rows).save(tmp_path / "in.xlsx")
    notes = [(row["Column C"], row["Column D"]) for row in answer_to_csv(tmp_path / "in.xlsx")]
    assert notes == [("", "far"), ("near", "")]


def test_a_formula_without_a_saved_value_is_a_bad_row(tmp_path):
    create_workbook(HEADER, ["=C1", "=C2"]).save(tmp_path / "in.xlsx")
    [row] = answer_to_csv(tmp_path / "in.xlsx", status=1)
    assert "is a formula with no value" in row["error"]


def test_skipped_sheets_and_title_rows_are_named_once(tmp_path, caplog):
    workbook = create_workbook(["Export"], HEADER, [QUESTION, PASSAGE])
    workbook.create_sheet("Blank")
    workbook.create_sheet("June").append(["Query", "Passage"])
    workbook.save(tmp_path / "in.xlsx")
    assert autoeqa("answer", "lexical", tmp_path / "in.xlsx", "-o", tmp_path / "out.jsonl") == 0
    assert len(read_lines(tmp_path / "out.jsonl")) == 1
    title_message, sheet_message = caplog.messages
    assert "row 2: skipped 1 row(s) above this header" in title_message
    assert sheet_message.startswith("Skipped") and "sheet June" in sheet_message
