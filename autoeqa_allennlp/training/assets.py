"""Writes the asset directory, which makes a run loadable without a network."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from allennlp.common.file_utils import cached_path

from autoeqa_allennlp._compat.archive_config import OVERRIDES_NAME, read_archive_params
from autoeqa_allennlp.common import archive_assets
from autoeqa_allennlp.common.archive_extraction import extract_archive
from autoeqa_allennlp.data.reader import AutoEQAReader
from autoeqa_allennlp.models.span_model import SpanModel


def write_assets(
    run_directory: Path,
    model: SpanModel,
    readers: Sequence[AutoEQAReader],
    config_overrides: dict[str, Any],
) -> None:
    """Writes all of the assets, or none.

    # Parameters

    run_directory : `Path`
        The directory in which the asset directory is created.
    model, readers
        The components whose files are saved.
    config_overrides : `dict[str, Any]`
        The keys in which `model` differs from the run's config. Loading applies them.
    """
    with tempfile.TemporaryDirectory(dir=run_directory) as temporary_directory:
        directory = Path(temporary_directory, archive_assets.ASSET_DIRECTORY)
        directory.mkdir()
        archive_assets.write_version(directory)
        model.save_assets(directory)
        for reader in readers:
            reader.save_assets(directory)
        if config_overrides:
            (directory / OVERRIDES_NAME).write_text(json.dumps(config_overrides, indent=2))
        directory.rename(run_directory / directory.name)


def resolve_source_archive(model_config: dict[str, Any]) -> dict[str, Any]:
    """Returns the overrides that replace a `from_archive` `model_config` with its source's."""
    if model_config.get("type") != "from_archive":
        return {}
    with extract_archive(Path(cached_path(model_config["archive_file"]))) as source:
        return {"model": read_archive_params(str(source / "config.json"), {}).params["model"]}
