"""Times start/end readers beside stock ones: whole processes, each from an empty cache."""

import argparse
import json
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import fmean

from timing import (
    BIN,
    DISTILBERT,
    PEERS,
    print_table,
    run_process,
    time_implementations,
    write_questions,
)

from autoeqa_allennlp.formats.examples import Example, build_example
from autoeqa_allennlp.formats.files import read_records
from autoeqa_allennlp.formats.records import FileOptions
from autoeqa_allennlp.metrics.squad import score_answer


def build_commands(model: str, data: Path, output: Path) -> dict[str, list[object]]:
    """Ours, and then its peers. An `hf:` reader's peer is the same model."""
    commands: dict[str, list[object]] = {
        "autoeqa answer": [BIN / "autoeqa", "answer", model, data, "-o", output]
    }
    peer = sys.executable, PEERS / "stock_reader.py"
    if model.startswith("hf:"):
        return commands | {"transformers": [*peer, model.removeprefix("hf:"), data, output]}
    onnx_path = output.with_name("peer.onnx")
    run_process(sys.executable, PEERS / "quantize_stock_reader.py", DISTILBERT, onnx_path)
    return commands | {
        "DistilBERT in transformers": [*peer, DISTILBERT, data, output],
        "DistilBERT in int8 ONNX Runtime": [*peer, DISTILBERT, data, output, onnx_path],
    }


def compare_commands(
    commands: dict[str, list[object]], examples: list[Example], output: Path, rounds: int
) -> None:
    details = {}

    def run_command(name: str) -> float:
        usage = run_process(*commands[name])
        answers = (json.loads(line)["best_span_str"] for line in output.read_bytes().splitlines())
        pairs = zip(answers, examples, strict=True)
        f1 = fmean(score_answer(text, example.references)[1] for text, example in pairs)
        details[name] = f"{usage.gigabytes:.2f}", f"{100 * f1:.1f}"
        return usage.seconds

    times = time_implementations({name: partial(run_command, name) for name in commands}, rounds)
    print_table(
        [f"{len(examples):,} questions", "seconds", "GB", "F1", "ours is times as fast"],
        (
            [name, f"{seconds:.1f}", *details[name], f"{seconds / times['autoeqa answer']:.2f}"]
            for name, seconds in times.items()
        ),
    )
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", metavar="MODEL", help="a small reader's archive, or hf:NAME")
    parser.add_argument(
        "data", type=Path, help="questions with answers, sampled at equal intervals"
    )
    parser.add_argument("--questions", type=int, nargs="+", default=[1, 2000])
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    examples = list(map(build_example, read_records(args.data, FileOptions())))
    with tempfile.TemporaryDirectory() as directory:
        data, output = Path(directory, "in.jsonl"), Path(directory, "out.jsonl")
        commands = build_commands(args.model, data, output)
        for count in args.questions:
            sample = examples[:: max(len(examples) // count, 1)][:count]
            write_questions(data, ({"question": e.question, "passage": e.passage} for e in sample))
            compare_commands(commands, sample, output, args.rounds)


if __name__ == "__main__":
    main()
