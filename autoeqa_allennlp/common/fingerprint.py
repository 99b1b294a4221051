"""Hashes settings and source code, with the same result in every process and on every machine."""

import copyreg
import hashlib
import inspect
import sys
from collections.abc import Iterable, Iterator, Mapping, Set
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np


def compute_fingerprint(*values: object) -> str:
    """Returns a SHA-256 digest, in hexadecimal, of the content of `values`.

    # Parameters

    values : `object`
        A module or package contributes its source code. A class or function contributes its name
        and the source of its module. A `Path` to a file contributes the file's content. Any other
        object contributes its class and its state: the result of its `get_fingerprint_state()`
        method if it has one, otherwise what `pickle` would store.
    """
    return _Hasher().hash_value(values).hex()


class _Hasher:
    def __init__(self) -> None:
        # Each value is kept alive beside its digest, so that its id is not reused.
        self._visited: dict[int, tuple[object, bytes]] = {}

    def hash_value(self, value: object) -> bytes:
        if value is None or type(value) in (bool, int, float, str):
            return hashlib.sha256(ascii(value).encode()).digest()
        if id(value) not in self._visited:
            self._visited[id(value)] = value, b"reference cycle"
            digest = hashlib.sha256()
            for part in self._serialize(value):
                digest.update(part)
            self._visited[id(value)] = value, digest.digest()
        return self._visited[id(value)][1]

    def _serialize(self, value: Any) -> Iterable[bytes]:
        if type(value) in (bytes, bytearray):
            return b"bytes", value
        if type(value) in (list, tuple):
            return b"sequence", *map(self.hash_value, value)
        if type(value) in (set, frozenset):
            return b"set", *sorted(map(self.hash_value, value))
        if isinstance(value, ModuleType):
            return b"module", _hash_module(value)
        if isinstance(value, Path) and value.is_file():
            return b"file", _hash_file(value)
        return b"object", self.hash_value(_get_state(value))


def _get_state(value: Any) -> object:
    if isinstance(value, type):
        return [_get_definition(base) for base in value.__mro__]
    if isinstance(value, FunctionType):
        closure = [cell.cell_contents for cell in value.__closure__ or ()]
        defaults = value.__defaults__, value.__kwdefaults__
        return _get_definition(value), value.__code__, closure, defaults
    if isinstance(value, CodeType):
        return value.co_code, value.co_consts, value.co_names
    if hasattr(value, "get_fingerprint_state"):
        return type(value), value.get_fingerprint_state()
    if type(value) is dict:
        return set(), *sorted(value.items(), key=lambda item: compute_fingerprint(item[0]))
    if isinstance(value, Mapping | Set):
        return type(value), dict(value) if isinstance(value, Mapping) else set(value)
    if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
        content = value.detach().cpu().contiguous().reshape(-1).view(torch.uint8)
        return str(value.dtype), tuple(value.shape), content.numpy()
    if isinstance(value, np.ndarray):
        content = value.tolist() if value.dtype.hasobject else value.tobytes()
        return str(value.dtype), value.shape, content
    try:
        reducer = copyreg.dispatch_table.get(type(value))
        state = reducer(value) if reducer else value.__reduce_ex__(4)
    except TypeError:  # a lock, an open file or another handle, which is not a setting
        return type(value)
    return type(value), [list(part) if isinstance(part, Iterator) else part for part in state]


def _get_definition(definition: Any) -> object:
    """The name and source of a class or function; in a notebook, the bytecode of its methods."""
    module_name = definition.__module__ or "builtins"
    if module_name.partition(".")[0] in sys.stdlib_module_names:
        return module_name, definition.__qualname__
    module = sys.modules.get(module_name)
    if source_digest := _hash_source_file(getattr(module, "__file__", None) or ""):
        return definition.__qualname__, source_digest
    members = {
        name: member
        for name, member in vars(definition).items()
        if inspect.isfunction(member) or not name.startswith(("__", "_abc_"))
    }
    return definition.__qualname__, members


@cache
def _hash_module(module: ModuleType) -> bytes:
    if not (path := getattr(module, "__file__", None)):
        return module.__name__.encode()
    paths = sorted(Path(path).parent.rglob("*.py")) if hasattr(module, "__path__") else [path]
    return b"".join(_hash_source_file(str(source_path)) for source_path in paths)


@cache
def _hash_source_file(path: str) -> bytes:
    """Memoized, because editing a file does not change the code that is already imported."""
    return _hash_file(Path(path)) if Path(path).is_file() else b""


def _hash_file(path: Path) -> bytes:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()
