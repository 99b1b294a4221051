"""Reads an archive's configs as plain JSON, and refuses the settings that would run code."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from allennlp.common import Params, Registrable
from allennlp.common.params import with_overrides

from autoeqa_allennlp.common import migration
from autoeqa_allennlp.common.archive_assets import ASSET_DIRECTORY, check_version
from autoeqa_allennlp.common.archive_restrictions import is_untrusted
from autoeqa_allennlp.common.languages import expand_language
from autoeqa_allennlp.errors import AutoEQAError

MAX_CONFIG_DEPTH = 50
OVERRIDES_NAME = "overrides.json"
"""An asset with the keys in which the saved model differs from the run's `config.json`."""
# With these, transformers imports code or kernels, or reads a config that is not checked here.
_CODE_KEYS = frozenset(
    """auto_map configuration_files custom_pipelines kernel_config quantization_config
    trust_remote_code use_kernels""".split()
)
_KERNEL_KEY_PARTS = "attn_implementation", "experts_implementation"
_BUILT_IN_KERNELS = None, "eager", "sdpa"
# `allennlp evaluate` constructs these after the restrictions of `load_archive` have ended.
_DEFERRED_SECTIONS = "data_loader", "validation_data_loader", "evaluation"
_DEFERRED_FORBIDDEN_KEYS = "model_name", "postprocessor_fn_name", "_pretrained"


def read_archive_params(path: str, overrides: dict[str, Any]) -> Params:
    """Returns an archive's config, migrated and checked. It replaces `Params.from_file`.

    # Parameters

    path : `str`
        The `config.json` of a run directory or an extracted archive.
    overrides : `dict[str, Any]`
        The user's parsed overrides.
    """
    config = _read_json_object(Path(path))
    for key in "model", "dataset_reader":
        if not isinstance(config.get(key), dict | str):
            raise AutoEQAError(f"The archive's config.json has no valid `{key}` key.")
    asset_directory = Path(path).parent / ASSET_DIRECTORY
    if asset_directory.exists() or config.get("type") == "autoeqa":
        config = migration.migrate_config(config, check_version(asset_directory))
        expand_language(config)
    if (asset_directory / OVERRIDES_NAME).exists():
        config = with_overrides(config, _read_json_object(asset_directory / OVERRIDES_NAME))
    config = with_overrides(config, overrides)
    _check_types(config)
    _check_transformers_settings(config, "config.json")
    for asset_path in asset_directory.glob("*/*config.json"):
        _check_transformers_settings(_read_json_object(asset_path), asset_path.name)
    return Params(config)


def iterate_items(value: Any, key: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Yields every value in a JSON document with its key. List items have their list's key.

    # Parameters

    value : `Any`
        Parsed JSON.
    key : `str`
        The key of `value`.
    depth : `int`
        The number of containers around `value`.
    """
    if depth > MAX_CONFIG_DEPTH:
        raise AutoEQAError(f"The archive's config is nested more than {MAX_CONFIG_DEPTH} deep.")
    yield key, value
    if isinstance(value, dict):
        for child_key, child in value.items():
            yield from iterate_items(child, child_key, depth + 1)
    elif isinstance(value, list):
        for child in value:
            yield from iterate_items(child, key, depth + 1)


def check_type_name(name: str, base_class: type | None = None) -> None:
    """Raises `AutoEQAError` if an archive names a type that is not registered.

    # Parameters

    name : `str`
        The value of a `type` key.
    base_class : `type | None`
        The `Registrable` that must have registered `name`; by default, any.
    """
    registry = Registrable._registry
    candidates = [registry.get(base_class, {})] if base_class else registry.values()
    if is_untrusted(name) and not any(name in names for names in candidates):
        raise AutoEQAError(
            f"The archive names the type {name!r}, which is not registered. Import the plugin that"
            " registers it, or pass `--include-package`."
        )


def _read_json_object(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(path.read_bytes())
    except (OSError, RecursionError, ValueError) as error:
        raise AutoEQAError(f"The archive's {path.name} is not plain JSON: {error}.") from error
    if not isinstance(document, dict):
        raise AutoEQAError(f"The archive's {path.name} is not a JSON object.")
    list(iterate_items(document))  # checks the depth
    return document


def _check_types(config: dict[str, Any]) -> None:
    """Covers what is constructed after loading. The rest is checked as each type is resolved."""
    for section in config.keys() - {"trainer"}:  # the trainer is never constructed
        is_deferred = section in _DEFERRED_SECTIONS
        for key, value in iterate_items(config[section], section):
            if is_deferred and key in _DEFERRED_FORBIDDEN_KEYS and is_untrusted(key):
                raise AutoEQAError(f"The archive's `{section}` may not set `{key}`.")
            if isinstance(value, str) and "." in value and (key == "type" or is_deferred):
                check_type_name(value)


def _check_transformers_settings(config: dict[str, Any], file_name: str) -> None:
    for key, value in iterate_items(config):
        names_kernel = any(p in key for p in _KERNEL_KEY_PARTS) and value not in _BUILT_IN_KERNELS
        if names_kernel or (key in _CODE_KEYS and value):
            raise AutoEQAError(f"The archive's {file_name} sets {key!r}, which can run code.")
