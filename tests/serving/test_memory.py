import os
import weakref
from dataclasses import dataclass
from functools import cache

from autoeqa_allennlp.common.cache import Cache, use_memory_cache
from autoeqa_allennlp.common.parallel import map_batches
from autoeqa_allennlp.parsing.parser import DEFAULT_PIPELINE, load_pipeline
from autoeqa_allennlp.serving import vocabulary
from autoeqa_allennlp.serving.server import _disable_forking


@dataclass
class Value:
    text: str


def test_the_memory_cache_evicts_old_entries_and_writes_no_file(tmp_path, monkeypatch):
    monkeypatch.setenv("AUTOEQA_CACHE", str(tmp_path))
    value_cache, computed_keys = Cache(), []

    def compute_values(keys):
        computed_keys.extend(keys)
        return [Value(key * 10_000) for key in keys]

    with use_memory_cache(25_000):
        for key in "a", "b", "a", "c", "a", "b", "oversized":
            assert value_cache.map(Value, "", [key], compute_values) == {key: Value(key * 10_000)}
    assert computed_keys == ["a", "b", "c", "b", "oversized"]
    assert list(tmp_path.iterdir()) == []
    value_cache.map(Value, "", ["a"], compute_values)
    assert list(tmp_path.iterdir()) == [value_cache.path]


def test_distinct_words_beyond_the_limit_free_the_pipeline(monkeypatch):
    # A separate pipeline, so that other tests need not load theirs again.
    monkeypatch.setattr(vocabulary, "load_pipeline", cache(load_pipeline.__wrapped__))
    pipeline = weakref.ref(vocabulary.load_pipeline(DEFAULT_PIPELINE))
    limiter = vocabulary.VocabularyLimiter(max_characters=10)
    for text in ["red wall"] * 5 + ["harbour"]:
        limiter.add_texts([text])
    assert pipeline() is not None
    limiter.add_texts(["red wall"])
    assert pipeline() is None


def test_the_server_forks_no_workers(monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 2)
    with _disable_forking():
        assert set(map_batches(lambda _: [os.getpid()], range(12))) == {os.getpid()}
