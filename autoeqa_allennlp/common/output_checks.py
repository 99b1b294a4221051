"""Refuses an output path that would replace an input or a part of a model."""

from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path

from autoeqa_allennlp.common.run_directories import WEIGHTS_NAMES
from autoeqa_allennlp.errors import AutoEQAError

_RUN_DIRECTORY_ENTRIES = (
    *("autoeqa", "vocabulary", "config.json", "meta.json", "*.th", "*.tar.gz"),
    *("metrics*.json", "log", "*.log", "pseudo_labels", "diagnostics.jsonl"),
)
"""Patterns for the files and directories that training writes."""


def check_output_path(path: Path, inputs: Iterable[Path], option: str) -> None:
    """Raises `AutoEQAError` if writing `path` would lose data.

    # Parameters

    path : `Path`
        The output file.
    inputs : `Iterable[Path]`
        The files that the command reads.
    option : `str`
        The command-line option that names `path`, for the message.
    """
    target = path.resolve()
    if target.is_file() and any(source.exists() and target.samefile(source) for source in inputs):
        raise AutoEQAError(f"{path} is an input. Give {option} another name.")
    # A run's file may be a link, so the path is checked both before and after following it.
    link = path.parent.resolve() / path.name
    for entry in {link, *link.parents, target, *target.parents}:
        if _is_run_directory(entry.parent) and any(
            fnmatch(entry.name.lower(), pattern) for pattern in _RUN_DIRECTORY_ENTRIES
        ):
            raise AutoEQAError(
                f"{path} is a part of the model in {entry.parent}. Give {option} another name."
            )


def _is_run_directory(directory: Path) -> bool:
    return (directory / "config.json").is_file() and any(
        (directory / name).exists() for name in ("vocabulary", *WEIGHTS_NAMES)
    )
