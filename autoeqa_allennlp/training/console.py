"""The few lines that training prints. AllenNLP's log goes to the run directory."""

import sys
from pathlib import Path

from autoeqa_allennlp.common.distributed import get_rank
from autoeqa_allennlp.common.run_directories import ARCHIVE_NAME
from autoeqa_allennlp.common.terminal import escape_control_characters


def report_message(message: str) -> None:
    """Prints `message` on stderr, in the first process only."""
    if get_rank() == 0:
        print(escape_control_characters(message), file=sys.stderr)


def report_result(run_directory: str) -> None:
    """Names the archive and the log in `run_directory`."""
    log_path = next(Path(run_directory).glob("out*.log"), None)
    report_message(
        f"Writing the model to {Path(run_directory, ARCHIVE_NAME)}. The log is {log_path}."
    )
