import doctest

import pytest
from support import PASSAGE, QUESTION, TEST, approximate_floats, read_flat_records

from autoeqa_allennlp import api
from autoeqa_allennlp.errors import InputError


def test_the_docstrings_example():
    assert doctest.testmod(api) == (0, 2)


def test_the_result_holds_the_answer_and_its_sentence(qa):
    result = qa.answer(QUESTION, PASSAGE)
    assert result.text == PASSAGE[result.start : result.end] == "1871"
    sentence = result.sentence
    assert sentence.text == PASSAGE[sentence.start : sentence.end]
    assert sentence.text == "The lighthouse was finished in 1871."
    assert 0 < result.confidence <= sentence.confidence <= 1


def test_batches_and_order_change_nothing(qa):
    pairs = [(record["question"], record["passage"]) for record in read_flat_records(TEST)[::3]]
    pairs += [(QUESTION, ""), (QUESTION, PASSAGE), (QUESTION, PASSAGE)]
    alone = approximate_floats([qa.answer(*pair, top_k=3).to_json() for pair in pairs])
    assert [result.to_json() for result in qa.answer_batch(pairs, top_k=3)] == alone
    assert [result.to_json() for result in qa.answer_batch(reversed(pairs), 3)] == alone[::-1]


def test_a_batch_takes_records_and_may_be_empty(qa):
    [result] = qa.answer_batch([{"question": QUESTION, "context": PASSAGE, "top_k": 2}])
    assert result == qa.answer(QUESTION, PASSAGE, top_k=2)
    assert qa.answer_batch([]) == []


def test_top_k_is_a_prefix_without_repeats(qa):
    four, five, every = (qa.answer(QUESTION, PASSAGE * 2, k).answers for k in (4, 5, 10_000))
    assert (len(four), len(five)) == (4, 5)
    assert four == five[:4] == every[:4]
    assert len({answer.text for answer in every}) == len(every) < 10_000
    confidences = [answer.confidence for answer in every]
    assert confidences == sorted(confidences, reverse=True)
    assert sum(confidences) == pytest.approx(1, abs=1e-4)


def test_several_passages_compete(qa):
    passages = ["Gulls came in 1920", "", {"id": "port", "text": PASSAGE}, "  The inn is old."]
    result = qa.answer(QUESTION, passages, top_k=1000)
    best = result.answers[0]
    assert (best.text, best.passage_index, best.passage_id) == ("1871", 2, "port")
    assert sum(answer.confidence for answer in result.answers) == pytest.approx(1, abs=1e-4)
    texts = [passage["text"] if isinstance(passage, dict) else passage for passage in passages]
    for excerpt in *result.answers, result.sentence:
        assert texts[excerpt.passage_index][excerpt.start : excerpt.end] == excerpt.text


@pytest.mark.parametrize(
    ("item", "message"),
    [
        (("", PASSAGE), "`question` is empty"),
        (("\u200b \n", PASSAGE), "`question` is empty"),
        ((7, PASSAGE), "`question` must be text, not 7"),
        (([QUESTION], PASSAGE), "`question` must be text"),
        ((QUESTION, None), "`passage` must be text, not null"),
        ((QUESTION, b"bytes"), "`passage` must be text"),
        ((QUESTION, [PASSAGE, 3]), r"`passages\[1\].text` must be text"),
        ({"question": QUESTION}, "`passage` is missing"),
        ((QUESTION, "a" * 1_000_001), "`passage` has 1,000,001 characters; the limit is 1,000,000"),
        (("a" * 2_001, PASSAGE), "`question` has 2,001 characters; the limit is 2,000"),
        ("ab", "expected a .question, passage. pair"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_bad_input_is_named_by_its_place_and_field(lexical, item, message):
    with pytest.raises(InputError, match=f"Input 2: {message}"):
        lexical.answer_batch([(QUESTION, PASSAGE), item])
