"""Extractive question answering, trained without labelled answers. Train with `allennlp train`."""

import argparse
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence

from autoeqa_allennlp import __version__
from autoeqa_allennlp.commands import answer, ask, export, init, pair, report, serve, setup
from autoeqa_allennlp.common.process import configure_process
from autoeqa_allennlp.common.terminal import EscapingFormatter, escape_control_characters
from autoeqa_allennlp.errors import AutoEQAError

_SUBCOMMANDS = {
    "setup": setup,
    "init": init,
    "pair": pair,
    "answer": answer,
    "ask": ask,
    "report": report,
    "serve": serve,
    "export": export,
}
_SIGNAL_STATUS_BASE = 128


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the command line `arguments`, by default `sys.argv`, and returns the exit status."""
    parser = argparse.ArgumentParser(prog="autoeqa", description=__doc__)
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in _SUBCOMMANDS.items():
        subparser = subparsers.add_parser(name, help=module.__doc__, description=module.__doc__)
        subparser.set_defaults(run_command=module.run_command)
        module.configure_parser(subparser)
    args = parser.parse_args(arguments)

    configure_process()
    handler = logging.StreamHandler()
    handler.setFormatter(EscapingFormatter())
    logging.basicConfig(handlers=[handler])
    logging.getLogger("autoeqa_allennlp").setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):  # the locale's encoding may be ASCII
        sys.stdout.reconfigure(errors="backslashreplace")
    previous_handler = signal.signal(signal.SIGTERM, _exit_on_signal)
    try:
        return args.run_command(args)
    except (AutoEQAError, OSError) as error:
        print(f"autoeqa: {escape_control_characters(str(error))}", file=sys.stderr)
        return 1
    except MemoryError:
        print("autoeqa: out of memory. Split the input into smaller files.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _SIGNAL_STATUS_BASE + signal.SIGINT
    finally:
        signal.signal(signal.SIGTERM, previous_handler)


def _exit_on_signal(signal_number: int, frame: object) -> None:
    """Unwinds the stack, so that temporary files are removed and workers are stopped."""
    sys.exit(_SIGNAL_STATUS_BASE + signal_number)


def _reset_sigterm_handler() -> None:
    if signal.getsignal(signal.SIGTERM) is _exit_on_signal:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


# A forked worker must not inherit `_exit_on_signal`, because its pool would catch the exception.
os.register_at_fork(after_in_child=_reset_sigterm_handler)
