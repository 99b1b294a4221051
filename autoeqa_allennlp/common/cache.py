"""A disk cache of bounded size. A failure of the cache costs time and never changes a result."""

import hashlib
import logging
import os
import sqlite3
import zlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

import platformdirs
from cachetools import LRUCache
from more_itertools import chunked
from srsly.msgpack import Packer, Unpacker

from autoeqa_allennlp.errors import AutoEQAError

logger = logging.getLogger(__name__)

DEFAULT_SIZE_LIMIT_MB = 2000
LOCK_TIMEOUT_SECONDS = 10
_KEYS_PER_QUERY = 500
_EVICTION_QUERY = (
    "DELETE FROM entry WHERE rowid IN (SELECT rowid FROM entry ORDER BY rowid LIMIT 32)"
)
_MAX_ENTRY_BYTES = 2**31 - 1
_MEMORY_ENTRY_OVERHEAD_BYTES = 300

_failed_paths: set[Path] = set()
"""Databases that this process has warned about. It does not wait for their locks again."""
_memory_entries: LRUCache[bytes, bytes] | None = None
"""Replaces every database within `use_memory_cache`."""


@contextmanager
def use_memory_cache(max_bytes: int) -> Iterator[None]:
    """Within this context, every `Cache` shares one LRU cache in memory and opens no database.

    That cache is not thread-safe.

    # Parameters

    max_bytes : `int`
        Its size limit.
    """
    global _memory_entries
    previous_entries = _memory_entries
    _memory_entries = LRUCache(max_bytes, lambda entry: len(entry) + _MEMORY_ENTRY_OVERHEAD_BYTES)
    try:
        yield
    finally:
        _memory_entries = previous_entries


class Cache:
    """An SQLite table of dataclasses, which evicts its oldest entries first.

    `$AUTOEQA_CACHE` is its directory, or `off`. `$AUTOEQA_CACHE_MB` is its size limit.
    """

    def __init__(self) -> None:
        directory = os.environ.get("AUTOEQA_CACHE") or platformdirs.user_cache_dir("autoeqa")
        size_limit = os.environ.get("AUTOEQA_CACHE_MB") or str(DEFAULT_SIZE_LIMIT_MB)
        if not size_limit.isdecimal():
            raise AutoEQAError(f"AUTOEQA_CACHE_MB must be a whole number, not {size_limit!r}.")
        self.is_enabled = directory.lower() != "off"
        self.path = Path(directory).expanduser() / "parses.sqlite"
        self._max_bytes = int(size_limit) * 10**6

    def map[Key: Hashable, Value](
        self,
        kind: type[Value],
        fingerprint: str,
        keys: Sequence[Key],
        compute: Callable[[list[Key]], Sequence[Value]],
    ) -> dict[Key, Value]:
        """Returns the value of each key, and stores those that it had to compute.

        # Parameters

        kind : `type[Value]`
            The values' dataclass. Its fields are strings, numbers, lists or NumPy arrays.
        fingerprint : `str`
            Identifies everything besides the key that `compute` depends on.
        keys : `Sequence[Key]`
            Identified by their `repr`. They may repeat.
        compute : `Callable[[list[Key]], Sequence[Value]]`
            Called at most once, with the distinct keys that are not in the cache.
        """
        distinct_keys = list(dict.fromkeys(keys))
        if not distinct_keys:
            return {}
        if not self.is_enabled:
            return dict(zip(distinct_keys, compute(distinct_keys), strict=True))
        digests = {k: _hash_text(f"{kind.__name__} {fingerprint} {k!r}") for k in distinct_keys}
        entries = self._read_entries(list(digests.values()))
        values: dict[Key, Value] = {}
        # One for all entries: srsly searches its plugins whenever it makes a packer or unpacker.
        unpacker = Unpacker(raw=False, max_buffer_size=_MAX_ENTRY_BYTES)
        for key, digest in digests.items():
            if (state := _unpack_entry(unpacker, digest, entries.get(digest))) is not None:
                values[key] = kind(**state)
        if missing_keys := [key for key in distinct_keys if key not in values]:
            values.update(zip(missing_keys, compute(missing_keys), strict=True))
            packer = Packer(use_bin_type=True)
            self._write_entries(
                [(digests[k], _pack_entry(packer, digests[k], values[k])) for k in missing_keys]
            )
        return values

    def _read_entries(self, digests: list[bytes]) -> dict[bytes, bytes]:
        if _memory_entries is not None:
            return {key: _memory_entries[key] for key in digests if key in _memory_entries}
        entries: dict[bytes, bytes] = {}
        with self._handle_errors(), closing(self._open_database()) as database:
            for batch in chunked(digests, _KEYS_PER_QUERY):
                placeholders = ",".join("?" * len(batch))
                query = f"SELECT key, value FROM entry WHERE key IN ({placeholders})"
                entries.update(database.execute(query, batch))
        return entries

    def _write_entries(self, rows: list[tuple[bytes, bytes]]) -> None:
        if _memory_entries is not None:
            for digest, entry in rows:
                with suppress(ValueError):  # the entry alone exceeds the size limit
                    _memory_entries[digest] = entry
            return
        with self._handle_errors(), closing(self._open_database()) as database, database:
            database.executemany("REPLACE INTO entry VALUES (?, ?)", rows)
            while _count_used_bytes(database) > self._max_bytes:
                if not database.execute(_EVICTION_QUERY).rowcount:
                    break

    def _open_database(self) -> sqlite3.Connection:
        if not self.path.exists():  # private, because it contains the user's text
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.touch(mode=0o600)
        timeout = 0 if self.path in _failed_paths else LOCK_TIMEOUT_SECONDS
        database = sqlite3.connect(self.path, timeout=timeout)
        try:
            database.execute("PRAGMA synchronous = OFF")
            if not self.path.stat().st_size:
                database.execute("PRAGMA auto_vacuum = FULL")  # eviction then shrinks the file
            database.execute("CREATE TABLE IF NOT EXISTS entry (key BLOB PRIMARY KEY, value BLOB)")
        except BaseException:
            database.close()
            raise
        return database

    @contextmanager
    def _handle_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.DatabaseError, UnicodeDecodeError) as error:
            is_unavailable = _is_unavailable(error)
            if self.path not in _failed_paths:
                _failed_paths.add(self.path)
                action = "Continuing without updating" if is_unavailable else "Rebuilding"
                logger.warning("%s the cache %s: %s", action, self.path, error)
            if not is_unavailable:
                with suppress(OSError):
                    self.path.unlink()


def _is_unavailable(error: Exception) -> bool:
    """Whether the database is locked, read-only or on a full disk, as opposed to corrupt."""
    if isinstance(error, sqlite3.OperationalError):
        return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) != sqlite3.SQLITE_ERROR
    return isinstance(error, OSError)


def _count_used_bytes(database: sqlite3.Connection) -> int:
    page_count, free_page_count, page_size = (
        database.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return (page_count - free_page_count) * page_size


def _hash_text(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


def _compute_checksum(digest: bytes, body: bytes) -> bytes:
    return zlib.crc32(digest + body).to_bytes(4, "big")


def _pack_entry(packer: Packer, digest: bytes, value: Any) -> bytes:
    body = packer.pack({field.name: getattr(value, field.name) for field in fields(value)})
    return _compute_checksum(digest, body) + body


def _unpack_entry(unpacker: Unpacker, digest: bytes, entry: object) -> Any:
    if not isinstance(entry, bytes) or entry[:4] != _compute_checksum(digest, entry[4:]):
        return None
    unpacker.feed(entry[4:])
    return unpacker.unpack()
