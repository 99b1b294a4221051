"""Extracts a model archive, with limits on its size after decompression."""

import gzip
import os
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from autoeqa_allennlp.common.run_directories import ARCHIVE_NAME, is_compacted
from autoeqa_allennlp.errors import AutoEQAError

MAX_MEMBER_COUNT = 10_000
# A file may expand by this ratio plus this many bytes. Real weights compress by less than 3.
MAX_COMPRESSION_RATIO = 10
MAX_EXTRA_BYTES = 64 * 10**6


@contextmanager
def extract_archive(path: Path) -> Iterator[Path]:
    """Yields the directory of the archive's files, which is `path` if that has the weights.

    # Parameters

    path : `Path`
        A `model.tar.gz` or a run directory.
    """
    if is_compacted(path):
        path /= ARCHIVE_NAME
    elif path.is_dir():
        yield path.resolve()
        return
    with tempfile.TemporaryDirectory() as directory:
        try:
            _extract_members(path, directory)
        except (tarfile.TarError, EOFError, gzip.BadGzipFile, RecursionError, zlib.error) as error:
            raise AutoEQAError(f"{path} is not a valid model archive ({error}).") from error
        yield Path(directory)


def check_weights_size(path: Path) -> None:
    """Raises `AutoEQAError` if a weights file, which is a ZIP file, expands beyond the limit.

    # Parameters

    path : `Path`
        A file that `torch.save` wrote.
    """
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as weights:
            _check_size(path, sum(member.file_size for member in weights.infolist()))


def _check_size(path: Path, expanded_size: int) -> None:
    limit = MAX_COMPRESSION_RATIO * path.stat().st_size + MAX_EXTRA_BYTES
    if expanded_size > limit:
        raise AutoEQAError(f"{path.name} expands to more than its limit of {limit // 10**6} MB.")


class _BoundedGzipFile(gzip.GzipFile):
    """`tarfile` reads extended headers into memory before any filter is called."""

    def read(self, size: int | None = -1) -> bytes:
        _check_size(Path(os.fsdecode(self.name)), self.tell() + (size or 0))
        return super().read(size)


def _extract_members(path: Path, directory: str) -> None:
    member_numbers, total_size = count(1), 0

    def check_member(member: tarfile.TarInfo, destination: str) -> tarfile.TarInfo | None:
        nonlocal total_size
        total_size += max(member.size, 0)
        _check_size(path, total_size)
        if next(member_numbers) > MAX_MEMBER_COUNT:
            raise tarfile.TarError(f"it has more than {MAX_MEMBER_COUNT} members")
        if not (member.isfile() or member.isdir()):
            raise tarfile.TarError(f"{member.name!r} is not a regular file or directory")
        return tarfile.data_filter(member, destination)

    with (
        _BoundedGzipFile(path) as stream,
        tarfile.TarFile(fileobj=stream, copybufsize=2**20) as archive,
    ):
        archive.extractall(directory, filter=check_member)
