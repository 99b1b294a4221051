"""One article in each format gives the same passages."""

import zipfile

import docx
import pytest
from fpdf import FPDF
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from autoeqa_allennlp import Library
from autoeqa_allennlp.documents.converters import read_markdown, read_plain_text
from autoeqa_allennlp.documents.html import read_html_page
from autoeqa_allennlp.documents.passages import build_passages
from autoeqa_allennlp.retrieval.retrievers import BM25

TITLE = "Hiring a bicycle"
INTRODUCTION = (
    "Every hire includes a helmet and a lock. You can collect your bicycle from any of our four"
    " stands, and you may return it to a different one before they close."
)
STEPS = ["Choose a stand on the map.", "Scan the code on the frame."]
TABLE = [["Bicycle", "Daily price"], ["City", "$9"], ["Cargo", "$24"]]
EXPECTED = [
    ((TITLE,), INTRODUCTION),
    ((TITLE, "Unlocking"), f"Follow these steps:\n1. {STEPS[0]}\n2. {STEPS[1]}"),
    ((TITLE, "Prices"), "Bicycle: City; Daily price: $9."),
    ((TITLE, "Prices"), "Bicycle: Cargo; Daily price: $24."),
]


def write_markdown(path):
    introduction = INTRODUCTION.replace("a helmet", "**a [helmet](https://example.org/h)**")
    path.write_text(
        f"---\ntitle: x\ntags: [a]\n---\n\n# {TITLE}\n\n![](map.png)\n\n"
        f"{introduction.replace(' stands', '\nstands')}\n\n<!-- draft -->\n\n## Unlocking\n\n"
        f"Follow these `steps`:\n\n1. {STEPS[0]}\n1. {STEPS[1]}\n\n## Prices\n\n"
        "| Bicycle | Daily price |\n|---|--:|\n| City | $9 |\n| *Cargo* | $24 |\n"
    )


def write_html(path):
    path.write_text(f"""<!doctype html><meta charset="utf-8"><title>Shop | {TITLE}</title>
    <style>p {{ color: red }}</style><header><a href="/">Shop</a> Open daily</header>
    <ul><li><a href="/a">Home</a></li><li><a href="/b">Contact</a></li></ul>
    <div class="site-breadcrumbs">Help / Hire</div>
    <div><h1>{TITLE}</h1>{INTRODUCTION.replace("a lock", "<b>a&nbsp;lock</b>")}
    <h2>Unlocking</h2><script>track("x")</script><p>Follow these<br>steps:</p>
    <ol><li><p>{STEPS[0]}</p><li>{STEPS[1]}</ol><h2>Prices</h2>
    <table><tr><th>Bicycle<th>Daily price<tr><th>City<td>$9<tr><th>Cargo<td>&#36;24</table>
    <button>Print</button></div><footer>All rights reserved.</footer>""")


def write_docx(path):
    document = docx.Document()
    document.sections[0].footer.paragraphs[0].text = "All rights reserved."
    document.add_heading(TITLE, 0)
    document.add_paragraph(INTRODUCTION)
    document.add_heading("Unlocking", 1)
    document.add_paragraph("Follow these steps:")
    for step in STEPS:
        document.add_paragraph(step, "List Number")
    document.add_heading("Prices", 1)
    for row, texts in zip(document.add_table(3, 2).rows, TABLE, strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    document.save(path)


class PagedPDF(FPDF):
    def footer(self):
        self.set_font("Helvetica", size=11)
        self.text(20, 285, f"The bicycle shop, page {self.page_no()}")


def write_pdf(path, password=None):
    pdf = PagedPDF()
    if password:
        pdf.set_encryption(owner_password=password, user_password=password)

    def write_paragraph(text, size=11):
        pdf.set_font("Helvetica", size=size)
        pdf.multi_cell(100, size / 2, text, new_x="LMARGIN", new_y="NEXT")
        pdf.ln(4)

    pdf.add_page()
    write_paragraph(TITLE, 20)
    write_paragraph(INTRODUCTION)
    write_paragraph("Unlocking", 14)
    write_paragraph(f"Follow these steps:\n1. {STEPS[0]}\n2. {STEPS[1]}")
    pdf.add_page()
    write_paragraph("Prices", 14)
    pdf.set_font("Helvetica", size=11)
    with pdf.table(TABLE):
        pass
    pdf.output(path)


def get_texts(blocks):
    return [passage.text for passage in build_passages(blocks, "name")]


@pytest.mark.parametrize(
    ("name", "write_document", "last_location"),
    [
        ("a.md", write_markdown, ", line 27"),
        ("a.HTML", write_html, ""),
        ("a.docx", write_docx, ""),
        ("a.pdf", write_pdf, ", page 2"),
    ],
)
def test_each_format_gives_the_articles_passages(name, write_document, last_location, tmp_path):
    write_document(path := tmp_path / name)
    passages = Library.read(path).passages
    assert [(passage.headings, passage.text) for passage in passages] == EXPECTED
    assert passages[-1].source == f"{path}{last_location}"


def test_a_heading_finds_only_its_own_section(tmp_path):
    write_markdown(tmp_path / "a.md")
    assert [p.text for p in Library.read(tmp_path, BM25()).search("unlocking")] == [EXPECTED[1][1]]


def test_an_underlined_line_of_plain_text_is_a_heading():
    [passage] = build_passages(read_plain_text("HOURS\n=====\n\nSunday\n------\nWe\nclose."), "a")
    assert (passage.headings, passage.text) == (("HOURS", "Sunday"), "We\nclose.")
    assert passage.source == "a, line 6"


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("<tr><th>Hours<td>9 to 5<tr><th>Days<td>All", ["Hours; 9 to 5.", "Days; All."]),
        (
            "<tr><td><th>A<th>B<tr><td rowspan=2>X<td colspan=2>1<tr><td>2<td>3",
            ["X; A: 1; B: 1.", "X; A: 2; B: 3."],
        ),
    ],
    ids=["row headers", "merged cells"],
)
def test_table_layouts(rows, expected):
    assert get_texts(read_html_page(f"<table>{rows}</table>")) == expected


def test_several_articles_on_one_page_are_all_read():
    page = "<main><article><p>One is here.</article><article><p>Two is here.</article></main>"
    assert get_texts(read_html_page(page)) == ["One is here.\n\nTwo is here."]


def test_files_that_cannot_be_read_are_named_with_the_cause(tmp_path, caplog):
    write_markdown(tmp_path / "good.md")
    write_pdf(tmp_path / "locked.pdf", password="secret")
    Image.new("L", (80, 80)).save(tmp_path / "scan.pdf")
    Image.new("L", (80, 80)).save(tmp_path / "logo.png")
    (tmp_path / "locked.docx").write_bytes(b"\xd0\xcf\x11\xe0" + bytes(600))
    (tmp_path / "damaged.docx").write_bytes(b"PK")
    (tmp_path / "empty.html").write_text("<script>render()</script>")
    with zipfile.ZipFile(tmp_path / "bomb.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", bytes(40_000_000))
    library = Library.read(tmp_path)
    errors = dict(error.removeprefix(f"{tmp_path}/").split(": ", 1) for error in library.errors)
    causes = {
        "bomb.docx": "decompresses to more than",
        "damaged.docx": "not a valid .docx file",
        "locked.docx": "encrypted",
        "locked.pdf": "encrypted",
        "scan.pdf": "scanned",
    }
    assert errors.keys() == causes.keys() and all(causes[k] in errors[k] for k in causes)
    assert len(library.passages) == len(EXPECTED)
    assert "empty.html: it contains no text" in caplog.text


@pytest.mark.parametrize("read_blocks", [read_plain_text, read_markdown, read_html_page])
@given(st.lists(st.sampled_from(["word ", "End. ", "\n", "\n\n", " \n \n", "long " * 200])))
def test_passages_keep_every_word_once(read_blocks, fragments):
    text = "".join(fragments)
    texts = get_texts(read_blocks(text))
    assert [word for passage in texts for word in passage.split()] == text.split()
    assert all(len(passage) <= 1500 for passage in texts)
