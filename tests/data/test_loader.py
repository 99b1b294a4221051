import pytest
from allennlp.data import Vocabulary
from hypothesis import given
from hypothesis import strategies as st
from support import TINY_BERT, TRAIN

from autoeqa_allennlp.data import loader
from autoeqa_allennlp.data.batch_sampler import LengthBatchSampler
from autoeqa_allennlp.data.loader import LengthSortedLoader
from autoeqa_allennlp.data.reader import AutoEQAReader


@given(st.lists(st.integers(5, 384), max_size=200), st.integers(1, 32), st.booleans())
def test_batches_hold_each_question_once_within_their_bounds(lengths, size, shuffle):
    instances = [{"batch": range(length)} for length in lengths]
    sampler = LengthBatchSampler(size, long_length=100, shuffle=shuffle)
    batches = list(sampler.get_batch_indices(instances))
    assert sorted(i for batch in batches for i in batch) == list(range(len(lengths)))
    assert len(batches) == sampler.get_num_batches(instances)
    for batch in batches:
        assert len(batch) <= size
        assert size < 8 or sum(lengths[i] for i in batch) <= size * 100 + 384


@given(st.integers(8, 100), st.integers(1, 8), st.booleans())
def test_drop_last_leaves_full_batches(count, size, shuffle):
    instances = [{"batch": range(5 + index)} for index in range(count)]
    sampler = LengthBatchSampler(size, None, shuffle, drop_last=True)
    assert list(map(len, sampler.get_batch_indices(instances))) == [size] * (count // size)


@pytest.mark.parametrize(
    ("on_gpu", "min_steps", "expected_steps"),
    [(False, 5, 60), (True, 5, 15), (True, 40, 40), (True, 300, 60)],
)
def test_a_gpu_takes_larger_batches_while_enough_steps_are_left(
    on_gpu, min_steps, expected_steps, monkeypatch
):
    monkeypatch.setattr(loader, "_MIN_GPU_STEPS", min_steps)
    reader = AutoEQAReader(TINY_BERT, max_instances=120)
    batches = LengthSortedLoader(reader, TRAIN, 2, gpu_batch_size=8, trains_on_gpu=on_gpu)
    batches.index_with(Vocabulary.empty())
    sizes = [len(batch["metadata"]) for batch in batches]
    assert len(sizes) == len(batches) == expected_steps and sum(sizes) == 120
