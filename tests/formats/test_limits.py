"""Oversized and damaged files are refused in one line, within a cap on memory and CPU time."""

import gzip
import io
import json
import subprocess
import sys
import zipfile

import openpyxl
import pytest
from support import PASSAGE, QUESTION, autoeqa, read_lines

# A hard cap keeps a regression from exhausting the machine. Exceeding it ends in a traceback.
READ_UNDER_CAP = """
import resource, sys
import autoeqa_allennlp.formats.workbooks
from autoeqa_allennlp.errors import InputError
from autoeqa_allennlp.formats.files import read_records
from autoeqa_allennlp.formats.records import FileOptions

size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + 200_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
try:
    print(sum(1 for _ in read_records(sys.argv[1], FileOptions())), "records")
except InputError as error:
    print(error)
"""
RECORD = json.dumps({"question": QUESTION, "passage": PASSAGE})
CELL = '<c t="inlineStr"><is><t>{}</t></is></c>'
ROW = f"<row>{CELL.format(QUESTION)}{CELL.format(PASSAGE)}</row>"
MEGABYTE = "x" * 1_000_000


def write_workbook(path, fragments):
    """Writes a header row followed by `fragments` of sheet XML."""
    workbook, original = openpyxl.Workbook(), io.BytesIO()
    workbook.active.append(["question", "passage"])
    workbook.save(original)
    with zipfile.ZipFile(original) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            head, end_tag, tail = old.read(name).partition(b"</sheetData>")
            with new.open(name, "w") as member:
                member.write(head)
                member.writelines(map(str.encode, fragments if end_tag else []))
                member.write(end_tag + tail)


def write_file(path, fragments):
    if path.suffix == ".xlsx":
        write_workbook(path, fragments)
    else:
        with (gzip.open if path.suffix == ".gz" else open)(path, "wt") as stream:
            stream.writelines(fragments)
    return path


CASES = {
    "bomb.csv.gz": (["question,passage\nWho?,", *[MEGABYTE] * 220], "decompresses to more than"),
    "bomb.json.gz": (['{"passage": "', *[MEGABYTE] * 40], "decompresses to more than"),
    "bomb.xlsx": (["<row><c><v>", *[MEGABYTE] * 40], "decompresses to more than"),
    "long-line.csv.gz": (["question,passage\nWho?,", *[MEGABYTE] * 30], "line 2: the row exceeds"),
    "long-cell.csv.gz": (['question,passage\nWho?,"', *[MEGABYTE + "\n"] * 30], "the row exceeds"),
    "long-cell.xlsx": (["<row><c><v>", *[MEGABYTE] * 30], "a row exceeds the limit"),
    "many-cells.xlsx": (["<row>", "<c/>" * 5_000_000], "a row exceeds the limit"),
    "many-cells.csv.gz": (["question,passage\nWho?", "," * 5_000_000], "4,096 columns"),
    "blank-lines.jsonl.gz": (["\n" * 30_000_000], "limit of 2,000,000 rows"),
    "reopened-quotes.csv": (["question,passage\n", 'x","y\n' * 50_000], "invalid quoting"),
    "row-number.xlsx": ([ROW, '<row r="2000000000"/>'], "limit of 1,048,576 rows"),
    "deep.json": (["[" * 200_000], "nesting exceeds the limit"),
    "bad-number.xlsx": (["<row><c><v>one</v></c></row>"], "not a valid .xlsx workbook"),
    "bad-index.xlsx": (['<row><c t="s"><v>9</v></c></row>'], "not a valid .xlsx workbook"),
    "wide.xlsx": ([ROW, '<row><c r="XFD3" s="0"/></row>' * 20_000], "1 records"),
    "large.xlsx": ([f'<row r="{n}">{ROW[5:]}' for n in range(2, 100_002)], "100000 records"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="the cap needs /proc and RLIMIT_AS")
@pytest.mark.parametrize("name", CASES)
def test_reading_stays_within_the_cap(name, tmp_path):
    fragments, expected = CASES[name]
    command = [sys.executable, "-c", READ_UNDER_CAP, write_file(tmp_path / name, fragments)]
    [line] = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert expected in line


def test_a_json_line_beyond_a_limit_is_one_bad_row(tmp_path):
    values = [
        ("[" * 101 + "]" * 101, "nesting exceeds"),
        ('{"a":' * 100_000 + "1" + "}" * 100_000, "nesting exceeds"),
        ("7" * 5000, "an integer exceeds"),
        (f'"{MEGABYTE * 21}"', "the row exceeds"),
    ]
    lines = [f'{RECORD[:-1]}, "id": {value}}}\n' for value, _ in values]
    source = write_file(tmp_path / "in.jsonl", [*lines, RECORD])
    assert autoeqa("answer", "lexical", source, "-o", tmp_path / "out.jsonl") == 1
    *invalid_rows, last = read_lines(tmp_path / "out.jsonl")
    for row, (_, cause) in zip(invalid_rows, values, strict=True):
        assert cause in row["error"]
    assert last["best_span_str"] == "1871"
