import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from autoeqa_allennlp.inference.predictions import rank_answers
from autoeqa_allennlp.inference.scored_spans import ScoredSpans

PASSAGE = "The wall fell. A Wall rose."
SENTENCES = np.array([[0, 14], [15, 27]])


def test_spans_with_the_same_text_pool_their_probability():
    spans = ScoredSpans.from_offsets(PASSAGE, [(0, 8), (10, 12), (17, 21)], [0.25, 0.4, 0.35])
    prediction = rank_answers(PASSAGE, SENTENCES, spans, top_k=5)
    assert [(a.text, a.confidence) for a in prediction.answers] == [("Wall", 0.6), ("el", 0.4)]
    assert (prediction.sentence.text, prediction.sentence.confidence) == ("A Wall rose.", 0.35)


@given(
    st.lists(st.tuples(st.integers(0, 20), st.integers(1, 7), st.floats(0.001, 0.1)), max_size=9)
)
def test_any_spans_give_ranked_answers_with_exact_offsets(rows):
    offsets, probabilities = [(i, i + n) for i, n, _ in rows], [row[2] for row in rows]
    spans = ScoredSpans.from_offsets(PASSAGE, offsets, probabilities)
    answers = rank_answers(PASSAGE, SENTENCES, spans, top_k=9).answers
    confidences = [answer.confidence for answer in answers]
    assert confidences == sorted(confidences, reverse=True)
    assert sum(confidences) == pytest.approx(sum(probabilities))
    assert all((a.start, a.end) in offsets and PASSAGE[a.start : a.end] == a.text for a in answers)
