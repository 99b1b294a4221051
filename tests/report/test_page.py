"""The report as headless Chromium shows it."""

import pytest
from support import PASSAGE, QUESTION, QUESTIONS, TEST, autoeqa, read_flat_records, write_lines

from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.formats.records import Record
from autoeqa_allennlp.formats.results import RecordResult
from autoeqa_allennlp.report.page import render_report

PROBE = """{
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((node) => node.textContent);
const choose = (id, value, event) => {
  document.getElementById(id).value = value;
  document.getElementById(id).dispatchEvent(new Event(event));
};
const observed = {};
STEPS
observed;
}"""


@pytest.fixture
def run_in_browser(open_tab):
    """Opens `page`, runs `steps` in it, and returns what they store in `observed`."""
    return lambda page, steps: open_tab(page).evaluate(PROBE.replace("STEPS", steps))


def write_report(source, directory, status=0):
    assert autoeqa("report", "lexical", source, "-o", directory / "report.html") == status
    return directory / "report.html"


def test_scores_charts_and_list(run_in_browser, tmp_path, lexical, capsys):
    observed = run_in_browser(
        write_report(TEST, tmp_path),
        """observed.figures = texts("dd.value");
        observed.charts = texts("figure h2");
        observed.fetched = all("[src], [href]").length;
        observed.first = texts(".question");
        choose("order", "+number", "change");
        all(".passage button").forEach((fold) => fold.click());
        observed.passages = texts(".passage");
        observed.marked = ["predicted", "true"].map((kind) => all(".passage").map((passage) =>
          [...passage.querySelectorAll("." + kind)].map((mark) => mark.textContent).join("")));
        choose("verdict", "exact", "change");
        observed.exact = texts(".verdict");
        choose("verdict", "", "change");
        choose("search", " WALNUT  bread", "input");
        observed.found = texts(".question");""",
    )
    records = read_flat_records(TEST)
    results = lexical.answer_batch(records)
    count, em, f1, *_ = observed["figures"]
    assert f"Exact match {em}, F1 {f1}, on {count} known" in capsys.readouterr().out
    assert observed["charts"][:2] == ["F1 by question word", "Distance from the true answer"]
    assert observed["fetched"] == 0
    order = sorted(range(len(records)), key=lambda i: round(results[i].confidence, 4))
    assert observed["first"] == [records[i]["question"] for i in order]
    assert observed["passages"] == [record["passage"] for record in records]
    predicted, true = observed["marked"]
    assert predicted == [result.text for result in results]
    assert all(r["answers"][0]["text"] in text for r, text in zip(records, true, strict=True))
    assert observed["exact"] == ["exact"] * round(float(em[:-1]) * len(records) / 100)
    assert observed["found"] == [r["question"] for r in records if "walnut bread" in r["passage"]]


def test_without_true_answers_it_shows_what_still_applies(run_in_browser, tmp_path):
    observed = run_in_browser(
        write_report(QUESTIONS, tmp_path),
        """observed.figures = texts("dt"); observed.charts = texts("figure h2");
        observed.listed = all(".question").length;
        observed.scored = all(".verdict, .true").length;""",
    )
    assert observed == {
        "figures": ["Questions", "Mean confidence"],
        "charts": ["Confidence by question word", "Answers by confidence"],
        "listed": 8,
        "scored": 0,
    }


def test_users_text_stays_text_and_bad_rows_are_listed(run_in_browser, tmp_path):
    markup = "</script><!--<script><img src=x onerror=document.title='ran'>&amp;"
    passage = f"🎉🎉 {markup} is odd. {PASSAGE}"
    records = [
        {"id": markup, "question": f"{QUESTION} {markup}", "passage": passage, "answer": markup},
        {"question": QUESTION, "passages": ["🎉 It rained.", PASSAGE]},
        {"question": QUESTION, "passage": ""},
        {"<img>": 1},
    ]
    observed = run_in_browser(
        write_report(write_lines(tmp_path / "<img>.jsonl", records), tmp_path, status=1),
        """choose("order", "+number", "change");
        observed.images = all("img").length; observed.heading = texts("h1");
        observed.questions = texts(".question"); observed.answers = texts(".answer");
        observed.passage = texts(".passage")[0]; observed.errors = texts(".errors li");
        observed.marked = texts(".passage mark");""",
    )
    assert (observed["images"], observed["heading"]) == (0, ["<img>.jsonl"])
    assert (observed["questions"][0], observed["passage"]) == (records[0]["question"], passage)
    assert observed["answers"] == ["1871", "1871", "No answer"]
    assert observed["marked"] == [markup, "1871", "1871"]
    assert "line 4: `question` is missing among `<img>`" in observed["errors"][0]


def test_absent_answers_are_listed_and_not_scored(run_in_browser, tmp_path):
    records = [{"question": QUESTION, "passage": PASSAGE, "answer": a} for a in ("1871", "1871.0")]
    observed = run_in_browser(
        write_report(write_lines(tmp_path / "in.jsonl", records), tmp_path),
        """observed.figures = texts("dd.value"); observed.listed = texts(".errors li");""",
    )
    assert observed["figures"][:3] == ["2", "100.0%", "100.0%"]
    [message] = observed["listed"]
    assert "line 2: the answer '1871.0' is not in the passage" in message


def test_ten_thousand_questions_are_drawn_a_page_at_a_time(run_in_browser, tmp_path, lexical):
    answer = lexical.answer(QUESTION, PASSAGE)
    examples = [Example(f"Question {n}?", PASSAGE) for n in range(10_000)]
    results = [
        RecordResult(n, Record("", {}), example, answer) for n, example in enumerate(examples)
    ]
    page = tmp_path / "report.html"
    page.write_text(render_report(results, "lexical", "many.csv"), encoding="utf-8")
    assert page.read_text(encoding="utf-8").count(PASSAGE) == 1
    observed = run_in_browser(
        page,
        """observed.first = [texts("#count")[0], all(".question").length];
        all("#more")[0].click();
        observed.more = all(".question").length;
        choose("search", "question 9876", "input");
        observed.found = [texts(".question"), all("#more")[0].hidden];""",
    )
    assert observed == {
        "first": ["10,000 of 10,000", 50],
        "more": 100,
        "found": [["Question 9876?"], True],
    }


def test_with_documents_it_shows_sources_and_uncovered_questions(run_in_browser, tmp_path):
    (document := tmp_path / "town.md").write_text(f"# History & `<b>`\n\n{PASSAGE}")
    (log := tmp_path / "log.txt").write_text(f"{QUESTION}\nDo bees sleep?")
    page = tmp_path / "report.html"
    assert autoeqa("report", "lexical", log, "--documents", document, "-o", page) == 0
    steps = 'observed.sources = texts(".source"); observed.uncovered = texts("#uncovered li");'
    assert run_in_browser(page, steps) == {
        "sources": [f"From {document}, line 3 · History & <b>"],
        "uncovered": ["Do bees sleep?"],
    }
