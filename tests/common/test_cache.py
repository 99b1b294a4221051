import random
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass

import pytest
import spacy
from support import PASSAGE, QUESTION

from autoeqa_allennlp.candidates import generator as candidate_generator
from autoeqa_allennlp.candidates.extractors import Entities
from autoeqa_allennlp.candidates.generator import CandidateGenerator
from autoeqa_allennlp.candidates.prior import UniformPrior
from autoeqa_allennlp.common.cache import Cache

KEYS = [f"text {number}" for number in range(600)]


@dataclass
class UpperCase:
    text: str


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("AUTOEQA_CACHE", str(tmp_path / "cache"))
    return Cache()


def count_misses(cache, fingerprint="first", keys=KEYS):
    """Returns the number of cache misses, and checks every value."""
    missing_keys = []

    def compute(missing):
        missing_keys.extend(missing)
        return [UpperCase(key.upper()) for key in missing]

    assert cache.map(UpperCase, fingerprint, keys, compute) == {
        k: UpperCase(k.upper()) for k in keys
    }
    return len(missing_keys)


def test_a_value_is_computed_once_for_each_fingerprint(cache):
    assert [count_misses(cache, keys=KEYS * 2), count_misses(cache)] == [600, 0]
    assert count_misses(cache, "second") == 600


def test_only_its_owner_can_read_it(cache):
    count_misses(cache)
    assert stat.S_IMODE(cache.path.stat().st_mode) == 0o600
    assert stat.S_IMODE(cache.path.parent.stat().st_mode) == 0o700


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda data: data[: len(data) // 2],
        lambda data: b"not a database" * 100,
        lambda data: data.replace(b"TEXT 17", b"TEXT 71"),
        lambda data: data.replace(b"value BLOB", b"val,e BLOB"),
        lambda data: data.replace(b"CREATE TABLE", b"CREATE \xffABLE"),
        lambda data: data[:47] + b"\x09" + data[48:],
    ],
    ids=["half written", "garbage", "value", "columns", "schema", "file format"],
)
def test_a_corrupt_cache_is_rebuilt(cache, corrupt):
    count_misses(cache)
    cache.path.write_bytes(corrupt(cache.path.read_bytes()))
    assert count_misses(cache) > 0
    assert count_misses(cache) == 0


def test_no_changed_bytes_give_a_wrong_value(cache):
    count_misses(cache)
    original, generator, miss_count = cache.path.read_bytes(), random.Random(0), 0
    for _ in range(20):
        data = bytearray(original)
        for index in generator.sample(range(len(data)), 20):
            data[index] = generator.randrange(256)
        cache.path.write_bytes(data)
        miss_count += count_misses(cache)
    assert miss_count


def test_a_read_only_cache_is_still_read(cache, monkeypatch):
    count_misses(cache, keys=KEYS[:100])
    connect = sqlite3.connect  # file permissions do not restrict root
    monkeypatch.setattr(sqlite3, "connect", lambda p, **_: connect(f"file:{p}?mode=ro", uri=True))
    assert [count_misses(cache), count_misses(cache)] == [500, 500]


def test_a_directory_that_cannot_be_created_costs_only_time(cache):
    cache.path.parent.write_text("not a directory")
    assert [count_misses(cache), count_misses(cache)] == [600, 600]


def test_concurrent_runs_share_it(cache):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: count_misses(Cache(), keys=KEYS[n * 50 : n * 50 + 250]), range(8)))
    assert count_misses(cache) == 0
    with closing(sqlite3.connect(cache.path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def compute_candidates(**settings):
    [candidates] = CandidateGenerator(**settings)([(QUESTION, PASSAGE)])
    return candidates.passage.phrases.tolist(), candidates.prior.tolist()


def test_a_second_run_parses_nothing(cache, monkeypatch):
    first = compute_candidates()
    monkeypatch.delattr(candidate_generator, "parse_texts")
    assert compute_candidates() == first


@pytest.mark.parametrize(
    "setting", [{"extractors": (Entities(),)}, {"prior": UniformPrior()}], ids=["phrases", "prior"]
)
def test_another_setting_gets_its_own_results(cache, setting):
    expected = compute_candidates(**setting)
    cache.path.unlink()
    assert compute_candidates() != expected
    assert compute_candidates(**setting) == expected


def test_another_pipeline_gets_its_own_results(cache, tmp_path):
    spacy.load("en_core_web_sm", exclude=["ner"]).to_disk(tmp_path / "pipeline")
    assert compute_candidates() != compute_candidates(pipeline=str(tmp_path / "pipeline"))


def test_it_can_be_turned_off(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("AUTOEQA_CACHE", "off")
    assert [count_misses(Cache()), count_misses(Cache())] == [600, 600]
    assert list(tmp_path.iterdir()) == []


def test_the_oldest_entries_are_evicted_at_the_size_limit(cache, monkeypatch):
    monkeypatch.setenv("AUTOEQA_CACHE_MB", "1")
    cache, keys = Cache(), [key * 100 for key in KEYS]
    for fingerprint in "abcd":
        count_misses(cache, fingerprint, keys)
        assert cache.path.stat().st_size <= 10**6
    assert [count_misses(cache, "d", keys), count_misses(cache, "a", keys)] == [0, 600]


def test_its_size_does_not_grow_with_questions_times_passage_length(cache):
    passage = "\n\n".join([PASSAGE] * 300)
    CandidateGenerator()([(QUESTION, passage)])
    initial_size = cache.path.stat().st_size
    CandidateGenerator()([(f"When was lighthouse {n} finished?", passage) for n in range(30)])
    assert cache.path.stat().st_size - initial_size < 30 * 1000


@pytest.mark.parametrize("lock", ["EXCLUSIVE", "IMMEDIATE"])
def test_a_locked_cache_costs_one_warning_and_one_wait(cache, lock, monkeypatch, caplog):
    def connect_without_waiting(path, timeout):
        timeouts.append(timeout)
        return connect(path, timeout=0)

    count_misses(cache, keys=KEYS[:100])
    connect, timeouts = sqlite3.connect, []
    with closing(connect(cache.path)) as other_connection:
        other_connection.execute(f"BEGIN {lock}")
        monkeypatch.setattr(sqlite3, "connect", connect_without_waiting)
        assert count_misses(cache) >= 500
        timeouts.clear()
        assert count_misses(Cache()) >= 500
    assert timeouts == [0, 0]
    assert len(caplog.records) == 1 and str(cache.path) in caplog.text
    assert [count_misses(cache), count_misses(cache)] == [500, 0]


def test_a_full_cache_costs_one_warning_and_keeps_its_entries(cache, monkeypatch, caplog):
    def connect_to_full_disk(path, timeout):
        database = connect(path)
        database.execute("PRAGMA max_page_count = 1")  # no larger than it is now
        return database

    count_misses(cache, keys=KEYS[:100])
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", connect_to_full_disk)
    assert [count_misses(Cache()) for _ in range(3)] == [500] * 3
    assert len(caplog.records) == 1 and "disk is full" in caplog.text
