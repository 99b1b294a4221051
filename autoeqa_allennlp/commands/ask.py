"""Answers one question from documents, and shows the answer in its sentence with its source."""

import argparse
import json

from autoeqa_allennlp.commands import options
from autoeqa_allennlp.common.terminal import escape_control_characters
from autoeqa_allennlp.formats.prediction import Prediction


def configure_parser(parser: argparse.ArgumentParser) -> None:
    """Adds this command's arguments to `parser`."""
    options.add_model_arguments(parser)
    parser.add_argument("question", metavar="QUESTION", help="in quotation marks")
    options.add_document_arguments(parser)
    parser.add_argument(
        "--top-k",
        type=options.parse_positive_integer,
        default=1,
        metavar="K",
        help="answers to show (default 1)",
    )
    options.add_passage_count_argument(parser)
    parser.add_argument("--json", action="store_true", help="print the predictor's record")
    options.add_file_arguments(parser, ["passage"])


def run_command(args: argparse.Namespace) -> int:
    """Runs this command with the parsed `args`, and returns the exit status."""
    library = options.build_library(args, args.documents)
    passages = library.search(args.question, args.passages)
    model = options.load_model(args, [p.text for p in library.passages], "The documents")
    prediction = model.answer(args.question, passages, args.top_k, args.allow_no_answer)
    if args.json:
        fields = {}
        for best in prediction.answers[:1]:
            passage = passages[best.passage_index or 0]
            fields = {"passage": passage.text, "source": passage.source, "heading": passage.heading}
        print(json.dumps(prediction.to_json() | fields))
    else:
        print(*map(escape_control_characters, _format_prediction(prediction)), sep="\n")
    return 1 if library.errors else 0


def _format_prediction(prediction: Prediction) -> list[str]:
    if prediction.sentence is None:
        return ["No answer."]
    sentence, (best, *others) = prediction.sentence, prediction.answers
    before = sentence.text[: best.start - sentence.start]
    after = sentence.text[best.end - sentence.start :]
    return [
        f"{best.text} ({best.confidence:.0%})",
        f"{before}[{best.text}]{after}",
        f"From {best.passage_id}",
        *(
            f"Or: {other.text} ({other.confidence:.0%}), from {other.passage_id}"
            for other in others
        ),
    ]
