"""Writes the training configs and the sample corpus into a directory. Existing files are kept."""

import argparse
import shutil
from pathlib import Path

from autoeqa_allennlp.common.resources import get_resource_path
from autoeqa_allennlp.formats.files import expand_path


def configure_parser(parser: argparse.ArgumentParser) -> None:
    """Adds this command's arguments to `parser`."""
    parser.add_argument(
        "directory", type=expand_path, metavar="DIR", help="created if it does not exist"
    )


def run_command(args: argparse.Namespace) -> int:
    """Runs this command with the parsed `args`, and returns the exit status."""
    for name in "training_config", "fixtures":
        shutil.copytree(
            get_resource_path(name),
            args.directory / name,
            ignore=shutil.ignore_patterns("__pycache__"),
            copy_function=_copy_if_new,
            dirs_exist_ok=True,
        )
    plugins = args.directory / ".allennlp_plugins"
    if not plugins.exists():
        plugins.write_text("autoeqa_allennlp.plugin\n")
    print(f"Wrote training_config/ and fixtures/ in {args.directory.resolve()}")
    return 0


def _copy_if_new(source: str, target: str) -> None:
    if not Path(target).exists():
        shutil.copyfile(source, target)
    elif Path(target).read_bytes() != Path(source).read_bytes():
        print(f"Kept your {target}.")
