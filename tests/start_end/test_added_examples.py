from hypothesis import given
from hypothesis import strategies as st

from autoeqa_allennlp.data.unanswerable import mismatch_passages
from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.inference.scored_spans import ScoredSpans
from autoeqa_allennlp.pseudo_labeling.generated_questions import generate_examples

SENTENCES = st.lists(st.text("abcé,", min_size=1, max_size=5), min_size=1, max_size=20)


@given(st.lists(SENTENCES.map(" ".join), min_size=1, max_size=3), st.integers(0, 50))
def test_generated_questions_are_distinct_and_repeatable(passages, count):
    log = [Example("How many XYZ are there?", passage) for passage in passages]
    generated = generate_examples(log, count)
    assert generated == generate_examples(log, count)
    assert len(set(generated)) == len(generated) <= count
    assert bool(generated) == (count > 0 and any(len(p.split()) >= 6 for p in passages))
    for example in generated:
        words = set(example.question.rstrip("?").split())
        assert "How" in words
        assert words - {"How", "many"} <= set(example.passage.split())


def test_a_mismatched_passage_never_contains_the_answer():
    passages = ["salt and tea", "tea and coal", "iron and coal"]
    examples = [Example(f"Question {n}?", passage) for n, passage in enumerate(passages)]
    labels = [ScoredSpans.from_offsets(p, [(0, p.index(" "))], [1.0]) for p in passages]
    assert set(mismatch_passages(examples, labels, 1)) == {
        Example("Question 0?", "iron and coal"),
        Example("Question 2?", "tea and coal"),
    }
