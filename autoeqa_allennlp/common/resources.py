"""Locates the configs and fixtures: beside the package in a checkout, inside it in a wheel."""

from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).parents[1]


def get_resource_path(name: str) -> Path:
    """Returns the path of a shipped file or directory.

    # Parameters

    name : `str`
        Its path relative to the repository's root, such as `training_config/tiny.jsonnet`.
    """
    packaged_directory = _PACKAGE_DIRECTORY / "_starter"
    return (packaged_directory if packaged_directory.is_dir() else _PACKAGE_DIRECTORY.parent) / name
