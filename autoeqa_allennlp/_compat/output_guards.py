"""Keeps AllenNLP's own commands from overwriting or deleting their inputs."""

import sys
from argparse import Namespace
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

from autoeqa_allennlp._compat.archive_config import iterate_items
from autoeqa_allennlp.common.output_checks import check_output_path
from autoeqa_allennlp.common.run_directories import is_compacted
from autoeqa_allennlp.errors import AutoEQAError
from autoeqa_allennlp.formats.files import expand_path

_INPUT_KEYS = """train_data_path validation_data_path test_data_path archive_file path
    initial_model teacher_model encoder""".split()


def guard_output_files(command: Callable[[Namespace], Any]) -> Callable[[Namespace], Any]:
    """Returns `command`, which is `predict` or `evaluate`, with its output paths checked first."""

    @wraps(command)
    def run_checked_command(args: Namespace) -> Any:
        names = [args.archive_file, args.weights_file, args.input_file, *args.input_file.split(",")]
        inputs = [expand_path(name) for name in names if name]
        for option in "output_file", "predictions_output_file":
            value = getattr(args, option, None) or ""
            for name in filter(None, {value, *value.split(",")}):
                check_output_path(Path(name), inputs, "--" + option.replace("_", "-"))
        return command(args)

    return run_checked_command


def guard_run_directory(create_directory: Callable[..., None]) -> Callable[..., None]:
    """Returns `create_directory`, refusing to let `--force` delete an input of the run."""

    @wraps(create_directory)
    def create_checked_directory(params: Any, directory: str, recover: bool, force: bool) -> None:
        if recover and is_compacted(Path(directory)):  # it would train again from the start
            print(f"{directory} has finished, so there is nothing to recover.", file=sys.stderr)
            sys.exit(0)
        for key, value in iterate_items(params.params):
            if force and key in _INPUT_KEYS and isinstance(value, str):
                path = expand_path(value.removeprefix("hf:")).resolve()
                if path.exists() and path.is_relative_to(Path(directory).resolve()):
                    raise AutoEQAError(
                        f"--force would delete {value} (`{key}`), which is in {directory}."
                        " Give -s another directory."
                    )
        create_directory(params, directory, recover, force)

    return create_checked_directory
