"""Answers questions over HTTP, from the passages in each request or from documents."""

import argparse

from autoeqa_allennlp.commands import options
from autoeqa_allennlp.serving.limits import Limits

_MAX_PORT = 65_535
_LIMIT_DESCRIPTIONS = {
    "max_body_bytes": "bytes in a request's body",
    "max_records": "records in a request",
    "max_queue_length": "requests that are accepted and not yet answered",
}


def configure_parser(parser: argparse.ArgumentParser) -> None:
    """Adds this command's arguments to `parser`."""
    options.add_model_arguments(parser)
    options.add_document_arguments(parser, "--documents")
    options.add_passage_count_argument(parser)
    options.add_file_arguments(parser, ["passage"])
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="the address to listen on (default %(default)s); there is no authentication",
    )
    parser.add_argument(
        "--port", type=_parse_port, default=8000, help="0 for any free port (default %(default)s)"
    )
    for name, description in _LIMIT_DESCRIPTIONS.items():
        parser.add_argument(
            f"--{name.replace('_', '-')}",
            type=options.parse_positive_integer,
            default=getattr(Limits, name),
            metavar="N",
            help=f"the limit on {description} (default %(default)s)",
        )


def run_command(args: argparse.Namespace) -> int:
    """Runs this command with the parsed `args`, and returns the exit status."""
    # Imported here, so that other commands do not load FastAPI and uvicorn.
    from autoeqa_allennlp.serving.answering import AnswerService
    from autoeqa_allennlp.serving.server import open_listener, run_server

    limits = Limits(args.max_body_bytes, args.max_records, args.max_queue_length)
    with open_listener(args.host, args.port) as listener:
        library = options.build_library(args, args.documents) if args.documents else None
        texts = [passage.text for passage in library.passages] if library else []
        model = options.load_model(args, texts, "The documents")
        service = AnswerService(model, library, args.passages, args.allow_no_answer)
        run_server(listener, args.host, service, limits)
    return 1 if library and library.errors else 0


def _parse_port(text: str) -> int:
    if not text.isdecimal() or int(text) > _MAX_PORT:
        raise argparse.ArgumentTypeError(f"must be an integer from 0 to {_MAX_PORT}, not {text!r}")
    return int(text)
