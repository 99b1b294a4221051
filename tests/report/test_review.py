"""The review loop, with Chromium's own mouse and keyboard events."""

import csv
import json

import pytest
from support import PASSAGE, QUESTION, autoeqa, write_lines

from autoeqa_allennlp.formats.examples import Example, build_example
from autoeqa_allennlp.formats.files import read_records
from autoeqa_allennlp.formats.prediction import Prediction, ScoredSpan
from autoeqa_allennlp.formats.records import FileOptions, Record
from autoeqa_allennlp.formats.results import RecordResult
from autoeqa_allennlp.report.page import render_report

FILLER = "Gulls 🐦 nest on the rocks.\r\n" * 14
PASSAGES = [
    {"text": "🎉 It rained all week", "id": 2**63 + 1},
    {"text": PASSAGE, "id": "town.md", "heading": 'The "<b>" history'},
    {"text": "Steps:\n- Open the door.\n- Climb up.\nDone."},
]
RECORDS = [
    {"id": "plain", "question": QUESTION, "passage": PASSAGE, "answer": "It is red"},
    {"id": "long", "question": QUESTION, "passage": f"{FILLER}👩‍🔧 Zoë waved. {PASSAGE} {FILLER}"},
    {"id": "=1+1", "question": f"@all {QUESTION}", "passage": f' - "red, red"; {PASSAGE}'},
    {"id": "several", "question": f"{QUESTION} Say when.", "passages": PASSAGES},
    {"id": "empty", "question": QUESTION, "passages": []},
]
COLUMNS = "id question answer answer_start is_impossible review source passage".split()
PLAIN, LONG, FORMULA, SEVERAL, EMPTY = (f"#questions li:nth-child({n})" for n in range(1, 6))


def write_report(directory, records):
    source, page = write_lines(directory / "in.jsonl", records), directory / "report.html"
    assert autoeqa("report", "lexical", source, "-o", page) == 0
    return page


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    return write_report(tmp_path_factory.mktemp("review"), RECORDS)


def sort_by_row_number(tab):
    tab.evaluate(
        """{ const order = document.getElementById("order");
        order.value = "+number"; order.dispatchEvent(new Event("change")); }"""
    )
    return tab


def download_sheet(tab):
    tab.click_element("#download")
    return tab.wait_for_download()


def read_rows(sheet):
    with sheet.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream, strict=True))


def get_labels(sheet):
    names = "review", "answer", "answer_start", "is_impossible"
    return [tuple(row[name] for name in names) for row in read_rows(sheet)]


def read_references(sheet):
    """Returns each plain row's references as (text, start), checking that none was repaired."""
    records = [r for r in read_records(sheet, FileOptions()) if not r.values.get("passages")]
    references = [build_example(record).references for record in records]
    assert not any(reference.is_repaired for row in references for reference in row or ())
    return [row and [(reference.text, reference.start) for reference in row] for row in references]


def get_highlighted_text(tab):
    return tab.evaluate("[...(CSS.highlights.get('selection') ?? [])].join()")


def save_dragged_text(tab, row, from_text, to_text):
    tab.drag_mouse(f"{row} .answers + div", from_text, to_text)
    tab.wait_until(f"!document.querySelector('{row} .save').disabled")
    tab.click_element(f"{row} .save")


def test_mouse_reviews_survive_a_reload_and_are_read_back(open_tab, page):
    tab = sort_by_row_number(open_tab(page))
    tab.click_element(f"{PLAIN} .accept")
    assert tab.get_texts(f"{LONG} .expand") == ["…", "…"]
    tab.drag_mouse(f"{LONG} .passage", "Zoë", "harbour")
    save_dragged_text(tab, LONG, "ra Olsen", "oë waved")  # backward, mid-word, in the selection
    save_dragged_text(tab, FORMULA, 'ed";', '";')
    save_dragged_text(tab, SEVERAL, "ained", "harbour")  # into the next passage
    tab.click_element(f"{EMPTY} .accept")
    tab.load_page(page)
    assert tab.get_texts("#progress") == ["5 of 5 reviewed"]

    sheet = download_sheet(tab)
    long_start = RECORDS[1]["passage"].index("Zoë")
    assert get_labels(sheet) == [
        ("accepted", "1871", str(PASSAGE.index("1871")), "false"),
        ("corrected", "Zoë waved. Mara", str(long_start), "false"),
        ("corrected", "red", "10", "false"),
        ("corrected", "rained all week", "5", "false"),
        ("no_answer", "", "", "true"),
    ]
    assert read_references(sheet) == [
        [("1871", PASSAGE.index("1871"))],
        [("Zoë waved. Mara", long_start)],
        [("red", 10)],
    ]


def test_mouse_selection_includes_collapsed_text_and_can_be_undone(open_tab, tmp_path):
    passage = f"{PASSAGE} {FILLER * 2}The bell rang."
    tab = open_tab(
        write_report(tmp_path, [{"question": QUESTION, "passage": passage, "answer": "bell"}])
    )
    assert tab.get_texts(".expand") == ["…"]
    save_dragged_text(tab, PLAIN, "It is red", " rang")
    start = passage.index("It is red")
    sheet = download_sheet(tab)
    assert list(read_rows(sheet)[0]) == COLUMNS
    assert read_references(sheet) == [[(passage[start : -len(" rang.")], start)]]
    tab.click_element(".no-answer")
    assert read_references(download_sheet(tab)) == [()]
    tab.click_element(".undo")
    assert tab.get_texts("#progress, .status") == ["0 of 1 reviewed", ""]


def test_keyboard_alone_reviews_and_downloads(open_tab, page):
    tab = sort_by_row_number(open_tab(page))
    tab.press_keys("j n")
    for keys, expected in [
        ("s", "1871"),
        ("Shift+ArrowLeft Shift+ArrowLeft Shift+ArrowRight", "in 1871"),
        ("Escape", ""),
        ("s ArrowUp", "The lighthouse was finished in 1871."),
        ("p", "Gulls"),  # was collapsed
        ("ArrowLeft ArrowRight", "🐦"),
        ("Shift+ArrowDown Shift+ArrowRight", "🐦 nest on the rocks.\r\nGulls"),
        ("Enter a k u j s ArrowDown ArrowDown Shift+ArrowRight", "It is red."),
        ("p ArrowDown ArrowDown Shift+ArrowDown", "- Open the door.\n- Climb up."),
    ]:
        tab.press_keys(keys)
        assert get_highlighted_text(tab) == expected, keys
    tab.press_keys("Enter s a d")
    sheet = tab.wait_for_download()
    steps_start = "\n\n".join(passage["text"] for passage in PASSAGES).index("- Open")
    assert get_labels(sheet) == [
        ("no_answer", "", "", "true"),
        ("corrected", "🐦 nest on the rocks.\r\nGulls", "6", "false"),
        ("", "", "", ""),
        ("corrected", "'- Open the door.\n- Climb up.", str(steps_start), "false"),
        ("no_answer", "", "", "true"),
    ]
    assert read_references(sheet) == [(), [("🐦 nest on the rocks.\r\nGulls", 6)], None]


def test_sheet_has_every_question_and_only_reviews_as_labels(open_tab, page):
    tab = sort_by_row_number(open_tab(page))
    assert tab.get_texts(f"{SEVERAL} .source") == [
        f"From {2**63 + 1}",
        'From town.md · The "<b>" history',
        "Passage 3",
    ]
    tab.click_element(f"{SEVERAL} .accept")
    tab.click_element("#unreviewed")
    assert tab.get_texts("#progress, #count") == ["1 of 5 reviewed", "4 of 5"]
    tab.click_element("#search")
    tab.press_keys("a n d")  # typed, not shortcuts
    assert tab.get_texts("#progress, #count") == ["1 of 5 reviewed", "0 of 5"]

    sheet = download_sheet(tab)
    assert sheet.name == "review.csv"
    assert sheet.read_bytes().startswith(f"\ufeff{','.join(COLUMNS)},passages\r\n".encode())
    assert [any(label) for label in get_labels(sheet)] == [False, False, False, True, False]
    _, _, formula, several, empty = read_rows(sheet)
    for name, value in RECORDS[2].items():
        assert formula[name] == f"'{value}"
    assert (several["source"], several["passage"]) == ("town.md", "")
    assert [json.loads(row["passages"]) for row in (several, empty)] == [PASSAGES, []]


def test_reviews_follow_the_content_across_reports_and_tabs(open_tab, page, tmp_path):
    other_passage = f"{PASSAGE} It is tall."
    records = [
        {"question": QUESTION, "passage": other_passage},
        {"question": "Who designed the wall?", "passage": PASSAGE},
        {"question": QUESTION, "passages": ["It snowed.", PASSAGE]},
        {"question": QUESTION, "passages": ["It snowed.", other_passage]},
    ]
    first = sort_by_row_number(open_tab(page))
    second = sort_by_row_number(open_tab(write_report(tmp_path, records), is_new=True))
    second.press_keys("j n")
    first.send_command("Page.bringToFront")
    first.press_keys("j s ArrowLeft Enter")
    second.wait_until("document.getElementById('progress').textContent === '2 of 4 reviewed'")
    assert second.get_texts(".status") == ["✓ No answer", "", "✓ Corrected", ""]
    assert second.get_texts(".passage .reviewed") == ["in"]
    first.load_page(tmp_path / "report.html")
    assert sort_by_row_number(first).get_texts(".status") == second.get_texts(".status")


def test_full_storage_is_reported_and_the_write_is_retried(open_tab, page):
    tab = sort_by_row_number(open_tab(page))
    tab.evaluate(
        """for (let size = 2 ** 22; size >= 1; size /= 2) {
          try { localStorage.setItem(size, "x".repeat(size)) } catch {}
        }"""
    )
    tab.press_keys("j a")
    assert "storage is full" in tab.get_texts("#storage-warning:not([hidden])")[0]
    tab.evaluate("localStorage.clear()")
    tab.press_keys("n")
    assert tab.get_texts("#storage-warning:not([hidden])") == []
    tab.load_page(page)
    assert tab.get_texts("#progress") == ["2 of 5 reviewed"]


def test_without_storage_it_warns_and_still_downloads(open_tab, page):
    block_storage = """Object.defineProperty(window, "localStorage", {
      get() { throw new DOMException("", "SecurityError") } })"""
    tab = sort_by_row_number(open_tab(page, is_new=True, init_script=block_storage))
    assert "storage is unavailable" in tab.get_texts("#storage-warning:not([hidden])")[0]
    tab.press_keys("j a d")
    assert get_labels(tab.wait_for_download())[0][:2] == ("accepted", "1871")


def test_another_model_keeps_the_reviewed_span_and_shows_its_answer_type(open_tab, page, tmp_path):
    class TypedPrediction(Prediction):
        def to_json(self):
            return super().to_json() | {"answer_type": "sentence"}

    tab = sort_by_row_number(open_tab(page))
    tab.press_keys("j a")
    span = ScoredSpan(PASSAGE[:37], 0, 37, 0.5)
    prediction = TypedPrediction((span,), span)
    results = [RecordResult(1, Record("", {}), Example(QUESTION, PASSAGE), prediction)]
    (other_page := tmp_path / "other.html").write_bytes(render_report(results, "m", "f").encode())
    tab.load_page(other_page)
    expected = [span.text, "1871", "type: sentence", "✓ Corrected"]
    assert tab.get_texts(".answers mark, .answer-type, .status") == expected
