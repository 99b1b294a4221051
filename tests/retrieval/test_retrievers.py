import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from autoeqa_allennlp.retrieval.hybrid import Hybrid
from autoeqa_allennlp.retrieval.retrievers import BM25, TfIdf, get_top_indices

RETRIEVERS = pytest.mark.parametrize("retriever", [BM25(), TfIdf()])


@RETRIEVERS
def test_rare_words_count_most_whatever_their_form(retriever):
    index = retriever(
        ["A harbour wall.", "Harbour dues.", "Two CAFE\u0301S open\u00aded.", "Bees."]
    )
    assert get_top_indices(index("Which harbour café opens?"), 4)[0] == 2
    assert 3 not in get_top_indices(index("Which harbour café opens?"), 4)


@RETRIEVERS
@given(st.lists(st.text(min_size=1), min_size=1, max_size=4), st.text())
def test_any_texts_are_indexed_and_find_themselves(retriever, texts, query):
    index = retriever(texts)
    assert len(index(query)) == len(texts)
    assert all(index(text)[text_index] > 0 for text_index, text in enumerate(texts))


@given(st.lists(st.integers(0, 4), min_size=1), st.integers(1, 6))
def test_top_indices_are_a_stable_sort_without_the_zeros(scores, count):
    order = sorted((i for i, score in enumerate(scores) if score), key=lambda i: -scores[i])
    assert get_top_indices(np.array(scores, float), count) == order[:count]


def test_hybrid_finds_paraphrases_and_rare_codes_and_nothing_unrelated():
    passages = ["Ferry fares are $4.", "Error QX7 needs a restart.", "Error QX8 needs a restart."]
    index = Hybrid()(passages)
    assert not BM25()(passages)("boat ticket price").any()
    assert get_top_indices(index("boat ticket price"), 3) == [0]
    assert get_top_indices(index("qx8"), 1) == [2]
    assert not index("Do bees sleep?").any()

    @given(st.text())
    def check_range(query):
        assert all(0 <= score <= 1 for score in index(query))

    check_range()
