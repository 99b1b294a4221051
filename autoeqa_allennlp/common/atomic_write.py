"""Atomic file replacement."""

import fcntl
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

_TEMPORARY_NAME = ".autoeqa-{}.partial"


@contextmanager
def open_atomically(
    path: str | os.PathLike[str], mode: str = "w", **open_kwargs: Any
) -> Iterator[IO[Any]]:
    """Opens a temporary file that replaces `path` when the block ends without an exception.

    The temporary file is locked while it is written. One that a killed process left behind is
    unlocked, and the next write to the same directory removes it.

    # Parameters

    path : `str | PathLike[str]`
        The file to write. Missing directories are created, a symbolic link is followed, and an
        existing file's permissions are kept.
    mode : `str`
        `"w"` for text or `"wb"` for bytes.
    open_kwargs : `Any`
        Passed to `open`. Text is UTF-8 unless `encoding` is given.
    """
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    _remove_stale_files(target.parent)
    if "b" not in mode:
        open_kwargs.setdefault("encoding", "utf-8")
    temporary_path = target.with_name(_TEMPORARY_NAME.format(secrets.token_hex(8)))
    try:
        with _open_locked(temporary_path, mode, open_kwargs) as stream:
            if target.exists():
                shutil.copymode(target, temporary_path)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
            temporary_path.replace(target)
    finally:
        temporary_path.unlink(missing_ok=True)


def _open_locked(path: Path, mode: str, open_kwargs: dict[str, Any]) -> IO[Any]:
    while True:
        stream = path.open(mode, **open_kwargs)
        fcntl.flock(stream, fcntl.LOCK_EX)
        if path.exists():  # another process may remove it before it is locked
            return stream
        stream.close()


def _remove_stale_files(directory: Path) -> None:
    for path in directory.glob(_TEMPORARY_NAME.format("*")):
        # An OSError means that the file is still being written, or belongs to another user.
        with suppress(OSError), path.open("rb") as stream:
            fcntl.flock(stream, fcntl.LOCK_SH | fcntl.LOCK_NB)
            path.unlink()
