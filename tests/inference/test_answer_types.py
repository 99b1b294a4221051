import pytest
from hypothesis import given
from hypothesis import strategies as st

from autoeqa_allennlp import Library
from autoeqa_allennlp.english.intents import Intent, classify_question

STEPS = "1. Open the parcel list.\n2. Select the parcel.\n3. Choose Redirect."
MANUAL = f"""# Parcels

We deliver on weekdays. We do not deliver to islands, because no ferry takes our vans.

## Redirect a parcel

{STEPS}

## Prices

| Size | Price | Weight limit |
|---|---|---|
| Small | $4 + 2% | 2 kg |
| Large | $9 + 3% | 20 kg |
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("manual") / "parcels.md"
    path.write_text(MANUAL)
    return Library.read(path)


@pytest.mark.parametrize(
    ("question", "intent"),
    [
        ("do you deliver to islands", Intent.YES_NO),
        ("Isn\u2019t there a fee when I cancel?", Intent.YES_NO),
        ("my parcel is late can i get a refund", Intent.YES_NO),
        ("Is the van red or blue?", Intent.FACT),
        ("Can you tell me where the depot is?", Intent.FACT),
        ("Who taught her how to drive?", Intent.FACT),
        ("Islands are served by which depot?", Intent.FACT),
        ("HOW DO I redirect a parcel", Intent.HOW_TO),
        ("change delivery address", Intent.HOW_TO),
        ("why is my parcel late", Intent.EXPLANATION),
        ("large parcel price", Intent.KEYWORDS),
    ],
)
def test_questions_are_classified_without_capitals_or_punctuation(question, intent):
    assert classify_question(question) is intent


@pytest.mark.parametrize(
    ("question", "answer_type", "expected"),
    [
        ("do you deliver to islands", "sentence", MANUAL.split("\n")[2].split(". ")[1]),
        ("how do i redirect a parcel", "steps", STEPS),
        ("large parcel price", "phrase", "$9 + 3%"),
    ],
)
def test_the_answer_has_the_form_that_the_question_needs(
    lexical, library, question, answer_type, expected
):
    passages = library.search(question)
    result = lexical.answer(question, passages, allow_no_answer=True).to_json()
    assert (result["answer_type"], result["best_span_str"]) == (answer_type, expected)
    assert passages[result["passage_index"]].text[result["start"] : result["end"]] == expected


def test_a_question_that_the_documents_do_not_cover_gets_no_answer(lexical, library):
    question = "how much does the label printer cost"
    assert lexical.answer(question, library.search(question)).confidence < 0.5
    assert not lexical.answer(question, library.search(question), allow_no_answer=True).answers


def test_answer_type_as_input_overrides_the_choice(qa):
    record = {"question": "Did Ivo sell the boat?", "passage": f"Ivo sold it in 1871.\n{STEPS}"}
    types = "phrase", "sentence", "steps"
    phrase, sentence, steps = qa.answer_batch([record | {"answer_type": name} for name in types])
    assert (phrase.answer_type, sentence.answer_type, steps.answer_type) == types
    assert phrase.text != sentence.text == sentence.sentence.text and steps.text == STEPS


@given(
    st.lists(st.text("12. :;\nAb", max_size=30), min_size=1, max_size=3),
    st.sampled_from(["is it b", "how do i b", "b", "why b"]),
)
def test_every_form_has_exact_offsets_in_one_passage(lexical, texts, question):
    passages = [{"text": text, "relevance": 0.5} for text in texts]
    [result] = lexical.answer_batch([{"question": question, "passages": passages}], top_k=3)
    for answer in result.answers:
        assert texts[answer.passage_index][answer.start : answer.end] == answer.text != ""
        assert 0 <= answer.confidence <= 1
