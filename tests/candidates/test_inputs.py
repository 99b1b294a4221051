"""Irregular text, answered by the prior alone and by a trained model."""

import json
import math
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import PASSAGE, QUESTION, TINY_BERT, train, write_lines

from autoeqa_allennlp.data.tokenization import OffsetTokenizer
from autoeqa_allennlp.parsing.normalization import normalize_text

FILLER = "Gulls circle over the grey water all day. "


def answer_and_check(qa, question, passage):
    """Returns the prediction, after checking the invariants of every prediction."""
    result = qa.answer(question, passage, top_k=3)
    for excerpt in (*result.answers, result.sentence) if result.answers else ():
        assert passage[excerpt.start : excerpt.end] == excerpt.text
        assert excerpt.text.strip()
        assert 0 < excerpt.confidence <= 1
    if result.answers:
        assert result.sentence.start <= result.start < result.end <= result.sentence.end
    return result


@pytest.mark.parametrize("space", ["  ", "\t", "\r\n", "\xa0", " \u200b", "\x00 "], ids=ascii)
def test_white_space_changes_nothing(qa, space):
    clean = qa.answer(QUESTION, PASSAGE)
    result = answer_and_check(
        qa, QUESTION.replace(" ", space), space + PASSAGE.replace(" ", space) + space
    )
    assert result.text == clean.text
    assert result.confidence == pytest.approx(clean.confidence, abs=1e-4)


def test_a_number_that_starts_a_wrapped_line_is_part_of_its_sentence(lexical):
    question, passage = (
        "How many boats sank?",
        "The number of boats that sank was{}17. Nobody died.",
    )
    wrapped, unwrapped = (lexical.answer(question, passage.format(space)) for space in "\n ")
    assert wrapped.text == unwrapped.text == "17"


def test_a_padded_question_is_under_the_limit(qa):
    assert answer_and_check(qa, QUESTION + " " * 25_000, PASSAGE).text == "1871"


@pytest.mark.parametrize(
    "noise",
    [
        "👩‍🔬🎉",
        "e\u0301\u0301",
        "灯台の歴史",
        "\x07\x1b[31m",
        "\ud800",
        "İẞﬁ",
        "[SEP] [MASK] [CLS] <s>",
    ],
    ids=ascii,
)
def test_offsets_are_exact_after_any_characters(qa, noise):
    passage = f"The sign says {noise} in paint. {PASSAGE}"
    assert answer_and_check(qa, QUESTION, passage).start == passage.index("1871")
    assert answer_and_check(qa, f"{QUESTION} {noise}", PASSAGE).text == "1871"


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_the_answer_is_spelled_as_in_the_passage(qa, form):
    name = unicodedata.normalize(form, "Renée Müller")
    assert (
        answer_and_check(qa, "Who built the café?", f"{name} built the café in 1902.").text == name
    )


def test_typed_special_tokens_are_ordinary_text():
    tokenizer = OffsetTokenizer(TINY_BERT)
    [ids] = tokenizer.encode_questions(["[SEP] [MASK] [CLS]"])
    assert not {tokenizer.sep_id, tokenizer.mask_id, tokenizer.cls_id} & set(ids.tolist())


@pytest.mark.parametrize(
    "question",
    [
        QUESTION.lower(),
        QUESTION.upper(),
        QUESTION.removesuffix("?"),
        "The lighthouse was finished when?",
        "Year the lighthouse was finished",
    ],
)
def test_questions_as_they_are_typed(qa, question):
    assert "1871" in answer_and_check(qa, question, PASSAGE).text


@pytest.mark.parametrize(("before", "after"), [(300, 0), (0, 300), (150, 150)])
def test_the_answer_is_found_anywhere_in_a_long_passage(qa, before, after):
    passage = f"{FILLER * before}The lighthouse was finished in 1871. {FILLER * after}"
    assert answer_and_check(qa, QUESTION, passage).start == passage.index("1871")


@pytest.mark.parametrize(
    "passage",
    [
        f"See {'x' * 5000} for more. {PASSAGE}",
        "# History\nThe port is old\n\n- A wall was built\n- The lighthouse was finished in 1871\n",
    ],
    ids=["long token", "list"],
)
def test_text_that_is_not_prose(qa, passage):
    assert "1871" in answer_and_check(qa, QUESTION, passage).text


def test_a_sentence_of_600_words_is_scored_once_at_any_position(qa):
    clause = "gulls circle over the water and "
    passages = [
        f"{clause * n}the lighthouse was finished in 1871 and {clause * (100 - n)}"
        for n in range(0, 101, 10)
    ]
    for result in qa.answer_batch([(QUESTION, passage) for passage in passages], top_k=10_000):
        assert sum(answer.confidence for answer in result.answers) == pytest.approx(1, abs=1e-4)
        assert [answer.text for answer in result.answers].count("1871") == 1


@pytest.mark.parametrize("word", ["Oslo", "the", "1871", "lighthouse", "?", "🎉"])
def test_a_one_word_passage_gives_that_word(qa, word):
    assert answer_and_check(qa, QUESTION, f" {word}\n").text == word


@pytest.mark.parametrize("passage", ["It is red or blue.", "red", "and or but", "... !!"])
def test_a_passage_without_phrases_has_an_answer(qa, passage):
    assert answer_and_check(qa, "Is it red or blue?", passage).answers


@pytest.mark.parametrize("passage", ["", " \r\n\t", "\u200b\ufeff", [], ["", " "]], ids=ascii)
def test_a_blank_passage_has_no_answer(qa, passage):
    assert qa.answer(QUESTION, passage).to_json() == {
        "best_span_str": "",
        "start": None,
        "end": None,
        "confidence": 0.0,
        "answer_type": None,
        "sentence": None,
        "answers": [],
    }


def test_degenerate_passages_train_with_a_finite_loss(tmp_path):
    passages = [
        "",
        "red",
        "?",
        "It is red or blue.",
        "🎉 \ud800 灯台",
        "x" * 5000,
        "red and " * 400,
    ]
    questions = ["Is it red or blue?", "?", "[SEP] 🎉", "which red " * 150]
    records = [{"question": q, "passage": p} for q in questions for p in passages]
    source = write_lines(tmp_path / "in.jsonl", records)
    overrides = {
        "train_data_path": source,
        "validation_data_path": source,
        "dataset_reader.selection": None,
        "trainer.num_epochs": 1,
    }
    metrics = json.loads((train("tiny", tmp_path / "run", overrides) / "metrics.json").read_text())
    assert math.isfinite(metrics["training_loss"] + metrics["validation_question_nll"])


FRAGMENTS = st.sampled_from(
    [*PASSAGE.split(), " ", " ", "\n", "\n\n", "\n- ", "# ", "\u200b", "\u0301"]
)
TEXTS = st.lists(FRAGMENTS | st.text(st.characters(), max_size=8), max_size=25).map("".join)


@given(question=TEXTS.filter(lambda text: normalize_text(text).text), passage=TEXTS)
def test_any_unicode_is_answered_from_the_passage(qa, question, passage):
    result = answer_and_check(qa, question, passage)
    assert result.answers or not any(character.isalpha() for character in passage)


@given(passages=st.lists(TEXTS, max_size=4))
def test_no_answer_crosses_from_one_passage_to_the_next(qa, passages):
    result = qa.answer(QUESTION, passages, top_k=50)
    for excerpt in (*result.answers, result.sentence) if result.answers else ():
        assert passages[excerpt.passage_index][excerpt.start : excerpt.end] == excerpt.text
