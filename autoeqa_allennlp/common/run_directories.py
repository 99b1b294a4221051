"""A finished run keeps its weights once, in its archive, and loads from there."""

import os
import shutil
from pathlib import Path

from autoeqa_allennlp.common.archive_assets import ASSET_DIRECTORY, ONNX_DIRECTORY

ARCHIVE_NAME = "model.tar.gz"
WEIGHTS_NAMES = "best.th", "weights.th"
"""In a run directory, and in an archive."""


def has_weights(directory: Path) -> bool:
    """Returns whether `directory` has the weights file of a run or of an extracted archive."""
    return any((directory / name).exists() for name in WEIGHTS_NAMES)


def is_compacted(directory: Path) -> bool:
    """Returns whether `directory` is a run whose weights are only in its archive."""
    return (directory / ARCHIVE_NAME).is_file() and not has_weights(directory)


def compact_finished_run(directory: Path) -> None:
    """Removes the weights that the archive in `directory` duplicates, and the checkpoints.

    A run that was interrupted, which AllenNLP archives too, or is not ours, is left unchanged.
    """
    if not all((directory / name).exists() for name in (ASSET_DIRECTORY, "metrics.json")):
        return
    with (directory / ARCHIVE_NAME).open("rb") as stream:
        os.fsync(stream.fileno())
    for path in directory / "best.th", *directory.glob("*_state_e*_b*.th"):
        path.unlink(missing_ok=True)
    shutil.rmtree(directory / ASSET_DIRECTORY / ONNX_DIRECTORY, ignore_errors=True)
