"""Writes a command's output so that no failure, interruption or mistyped path loses a file."""

import errno
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from autoeqa_allennlp.common.atomic_write import open_atomically
from autoeqa_allennlp.common.output_checks import check_output_path
from autoeqa_allennlp.errors import AutoEQAError

_DISK_FULL_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def open_output(path: Path, inputs: Iterable[Path]) -> Iterator[IO[str]]:
    """Opens a text stream whose content replaces `path` when the block ends without an exception.

    # Parameters

    path : `Path`
        The output file. It is refused if it is an input or a part of a training run.
    inputs : `Iterable[Path]`
        The files that the command reads.
    """
    target = path.resolve()
    if target.exists() and not target.is_file():
        raise AutoEQAError(f"{path} is a directory or a device. Give -o the name of a file.")
    check_output_path(path, inputs, "-o")
    is_computing = False
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        # The buffer has no name, so even SIGKILL leaves nothing behind while answers are computed.
        with tempfile.TemporaryFile(
            "w+", encoding="utf-8", errors="backslashreplace", newline="", dir=target.parent
        ) as buffer:
            is_computing = True
            yield buffer
            is_computing = False
            buffer.seek(0)
            with open_atomically(target, "w", newline="") as stream:
                shutil.copyfileobj(buffer, stream)
    except OSError as error:
        if is_computing and (error.errno not in _DISK_FULL_ERRORS or error.filename):
            raise
        raise AutoEQAError(f"Cannot write {path}: {error.strerror}.") from error
