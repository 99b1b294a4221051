import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import autoeqa, evaluate, read_lines, write_lines, write_rows

from autoeqa_allennlp.formats.records import Record
from autoeqa_allennlp.formats.references import Reference, read_references

PASSAGE = "red boats, blue boats, red nets"


def parse_answer(answer, passage=PASSAGE):
    return read_references(Record("Here", {"answer": answer}), passage)


@pytest.mark.parametrize(
    ("answer_start", "start", "is_repaired"),
    [
        (23, 23, False),
        ("23.0", 23, False),
        (20, 23, True),
        (3, 0, True),
        (999, 23, True),
        *((unusable, 0, True) for unusable in (None, -1, "n/a", float("nan"), float("inf"))),
    ],
)
def test_the_nearest_occurrence_is_used(answer_start, start, is_repaired):
    references = parse_answer([{"text": "red", "answer_start": answer_start}])
    assert references == (Reference("red", start, is_repaired),)


def test_the_space_before_an_answer_counts_in_its_start():
    assert parse_answer([{"text": " blue", "answer_start": 10}]) == (Reference("blue", 11, False),)
    assert parse_answer([{"text": " blue", "answer_start": 11}]) == (Reference("blue", 11, True),)


def test_an_answer_is_absent_only_if_no_span_could_match_it():
    assert parse_answer("green") == (Reference("green", None, is_absent=True),)
    assert parse_answer("The Red Nets.") == (Reference("The Red Nets.", None, is_absent=False),)


def test_a_list_in_a_cell_is_read_unless_the_passage_holds_it():
    assert [r.text for r in parse_answer("['nets', 'blue']")] == ["nets", "blue"]
    assert [r.text for r in parse_answer("['a']", "It prints ['a'] at once.")] == ["['a']"]


@given(st.lists(st.text("ab1 ,'\"\\[]{}()\né", min_size=1).filter(str.strip), min_size=1))
def test_lists_are_read_as_python_and_numpy_print_them(texts):
    array, starts = np.array(texts, dtype=object), np.zeros(len(texts), dtype=np.int32)
    objects = np.array([{"text": text, "answer_start": 0} for text in texts])
    for value in texts, array, objects, {"text": array, "answer_start": starts}:
        assert [r.text for r in parse_answer(str(value))] == [text.strip() for text in texts]


@given(
    st.recursive(
        st.none() | st.integers() | st.floats() | st.text("[]{}'\"red:, 1"),
        lambda child: (
            st.lists(child)
            | st.dictionaries(st.sampled_from(["text", "answer_start", "char_spans"]), child)
        ),
    )
)
def test_any_value_gives_references_with_valid_offsets(value):
    record = Record("Here", {"answer": value, "detected_answers": value})
    for reference in read_references(record, PASSAGE) or ():
        assert reference.start is None or PASSAGE.startswith(reference.text, reference.start)


def test_absent_and_unreadable_answers_are_named_and_counted_apart(tiny_run, tmp_path, capsys):
    record = {"question": "When did the quay open?", "passage": "The quay opened in 1934."}
    answers = ["1934", [["1934", 19]], "1934.0", {"value": 7}]
    source = write_lines(tmp_path / "in.jsonl", [record | {"answers": a} for a in answers])
    assert autoeqa("answer", "lexical", source, "-o", tmp_path / "out.jsonl") == 0
    assert [row["best_span_str"] for row in read_lines(tmp_path / "out.jsonl")] == ["1934"] * 4
    printed = capsys.readouterr()
    assert "Exact match 100.0%, F1 100.0%, on 2 known answers.\nNot scored: 2" in printed.out
    assert "line 3: the answer '1934.0' is not in the passage" in printed.err
    assert "line 4: the answer" in printed.err
    assert evaluate(tiny_run, source)["absent_answers"] == 2


def test_answers_without_offsets_are_not_repairs(tmp_path, caplog):
    rows = [["question", "passage", "answer"], ["What is red?", PASSAGE, "nets"]]
    source = write_rows(tmp_path / "in.csv", rows)
    assert autoeqa("answer", "lexical", source, "-o", tmp_path / "out.csv") == 0
    assert caplog.messages == []


def test_repairs_are_counted_in_one_log_line(tmp_path, caplog):
    record = {"question": "What is red?", "passage": PASSAGE, "answer": "nets"}
    source = write_lines(
        tmp_path / "in.jsonl", [record | {"answer_start": n} for n in (27, 25, None)]
    )
    assert autoeqa("answer", "lexical", source, "-o", tmp_path / "out.csv") == 0
    assert caplog.messages == [f"{source}: repaired 2 wrong or missing `answer_start` values."]
