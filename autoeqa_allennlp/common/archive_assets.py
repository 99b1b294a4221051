"""The asset directory of a run or archive: tokenizer, encoder config and format version."""

import json
from pathlib import Path

from autoeqa_allennlp.common.migration import FORMAT_VERSION
from autoeqa_allennlp.errors import AutoEQAError

ASSET_DIRECTORY = "autoeqa"
ENCODER_DIRECTORY = "encoder"
ONNX_DIRECTORY = "onnx"


def write_version(asset_directory: Path) -> None:
    """Records `FORMAT_VERSION`.

    # Parameters

    asset_directory : `Path`
        The existing directory in which to write `format.json`.
    """
    (asset_directory / "format.json").write_text(json.dumps({"version": FORMAT_VERSION}))


def check_version(asset_directory: Path) -> int:
    """Returns the format version, or raises `AutoEQAError` if it is missing or unsupported.

    # Parameters

    asset_directory : `Path`
        The directory that contains `format.json`.
    """
    try:
        version = json.loads((asset_directory / "format.json").read_bytes())["version"]
    except (OSError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise AutoEQAError(
            f"This is not an AutoEQA model: it has no readable {ASSET_DIRECTORY}/format.json."
        ) from error
    if version not in range(1, FORMAT_VERSION + 1):
        raise AutoEQAError(
            f"This model has format version {version!r:.20}, and this AutoEQA reads versions 1 to"
            f" {FORMAT_VERSION}. Upgrade AutoEQA."
        )
    return version


def get_asset_path(serialization_dir: str | None, name: str) -> str | None:
    """Returns the path of an asset, or `None` if there is no asset directory yet.

    # Parameters

    serialization_dir : `str | None`
        A run directory or an extracted archive.
    name : `str`
        The asset's path relative to the asset directory.
    """
    if (
        serialization_dir is None
        or not (asset_directory := Path(serialization_dir, ASSET_DIRECTORY)).is_dir()
    ):
        return None
    check_version(asset_directory)
    return str(asset_directory / name)
