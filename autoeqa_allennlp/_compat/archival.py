"""Wraps AllenNLP's functions that load and write an archive."""

from collections.abc import Callable
from functools import wraps
from os import PathLike
from pathlib import Path
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

from allennlp.common.file_utils import cached_path
from allennlp.common.params import parse_overrides

from autoeqa_allennlp._compat.archive_config import iterate_items
from autoeqa_allennlp.common.archive_extraction import check_weights_size, extract_archive
from autoeqa_allennlp.common.archive_restrictions import is_untrusted, restrict_loading
from autoeqa_allennlp.common.run_directories import (
    ARCHIVE_NAME,
    WEIGHTS_NAMES,
    compact_finished_run,
)
from autoeqa_allennlp.errors import AutoEQAError


def restrict_load_archive(load_archive: Callable[..., Any]) -> Callable[..., Any]:
    """Returns a version of `load_archive` that runs no code that the archive names.

    # Parameters

    load_archive : `Callable[..., Archive]`
        AllenNLP's function.
    """

    @wraps(load_archive)
    def load_restricted_archive(
        archive_file: str | PathLike[str],
        cuda_device: int = -1,
        overrides: str | dict[str, Any] = "",
        weights_file: str | None = None,
    ) -> Any:
        if isinstance(overrides, str):
            overrides = parse_overrides(overrides)
        trusted_names = {s for item in iterate_items(overrides) for s in item if isinstance(s, str)}
        with (
            extract_archive(_resolve_path(archive_file)) as directory,
            restrict_loading(trusted_names),
            # Without a timeout, transformers refuses a checkpoint's code and does not prompt.
            mock.patch("transformers.dynamic_module_utils.TIME_OUT_REMOTE_CODE", 0),
        ):
            if (directory / "vocabulary").is_file():  # AllenNLP would extract it, without limits
                raise AutoEQAError("The archive's `vocabulary` is not a directory.")
            for name in WEIGHTS_NAMES:
                check_weights_size(directory / name)
            return load_archive(directory, cuda_device, overrides or {}, weights_file)

    return load_restricted_archive


def compact_after_archiving(archive_model: Callable[..., str]) -> Callable[..., str]:
    """Returns a version of `archive_model` that leaves a finished run one copy of its weights."""

    @wraps(archive_model)
    def archive_and_compact(
        serialization_dir: str | PathLike[str], *args: Any, **kwargs: Any
    ) -> str:
        directory = Path(serialization_dir)
        path = archive_model(serialization_dir, *args, **kwargs)
        if path and Path(path) == directory / ARCHIVE_NAME:
            compact_finished_run(directory)
        return path

    return archive_and_compact


def _resolve_path(archive_file: str | PathLike[str]) -> Path:
    name = str(archive_file)
    if not is_untrusted(name):
        return Path(cached_path(archive_file))
    if urlsplit(name).scheme:
        raise AutoEQAError(f"The archive refers to {name!r}, which is not a local path.")
    if not ((path := Path(name).expanduser()).is_file() or path.is_dir()):
        raise AutoEQAError(f"The archive refers to the archive {name!r}, which does not exist.")
    return path
