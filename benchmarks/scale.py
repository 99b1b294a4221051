"""Times each command on small and large inputs, and shows how time and memory grow."""

import argparse
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from more_itertools import chunked
from timing import (
    BIN,
    PLUGIN,
    ROOT,
    ResourceUsage,
    print_table,
    read_questions,
    run_process,
    write_questions,
)

GROWTH = 10
STEPS = 20


def lengthen_passages(questions: list[dict[str, str]]) -> list[dict[str, str]]:
    """The same questions, each on its own passage joined with its neighbours."""
    groups = chunked(dict.fromkeys(question["passage"] for question in questions), GROWTH)
    joined = {passage: " ".join(group) for group in groups for passage in group}
    return [question | {"passage": joined[question["passage"]]} for question in questions]


def time_answering(
    args: argparse.Namespace, directory: Path
) -> Iterator[tuple[str, ResourceUsage]]:
    model, questions = args.model, read_questions(args.data)
    sample = questions[: args.questions]
    single, typical, many, long = (
        write_questions(directory / f"{index}.jsonl", chosen)
        for index, chosen in enumerate(
            [questions[:1], sample, questions[: GROWTH * len(sample)], lengthen_passages(sample)]
        )
    )
    autoeqa, allennlp = BIN / "autoeqa", BIN / "allennlp"
    output_path, page = ("-o", directory / "out.csv"), ("-o", directory / "out.html")
    commands = {
        "autoeqa init": [autoeqa, "init", directory / "new"],
        "autoeqa setup, repeated": [autoeqa, "setup"],
        "autoeqa answer lexical, 1 question": [autoeqa, "answer", "lexical", single, *output_path],
        "autoeqa report, 1 question": [autoeqa, "report", model, single, *page],
        "allennlp predict, 1 question": [allennlp, "predict", model, single, *PLUGIN],
        "allennlp evaluate, 1 question": [allennlp, "evaluate", model, single, *PLUGIN],
        "autoeqa answer, 1 question": [autoeqa, "answer", model, single, *output_path],
        f"autoeqa answer, {len(sample):,}": [autoeqa, "answer", model, typical, *output_path],
        f"the same on passages {GROWTH} times as long": [
            autoeqa,
            "answer",
            model,
            long,
            *output_path,
        ],
        f"autoeqa report, {GROWTH * len(sample):,}": [autoeqa, "report", model, many, *page],
    }
    for name, command in commands.items():
        yield name, run_process(*command)


def time_training_start(
    args: argparse.Namespace, directory: Path
) -> Iterator[tuple[str, ResourceUsage]]:
    config = ROOT / "training_config/autoeqa_base.jsonnet"
    short_run = {
        "data_loader.batches_per_epoch": STEPS,
        "pseudo_labeling.teacher": {"type": "prior"},
        "dataset_reader.selection.pool": None,
    }
    overrides = json.dumps({"train_data_path": str(args.data), **short_run})
    command = BIN / "allennlp", "train", config, "-s", directory / "run", "-f", "-o", overrides
    for name in "first", "second":
        cost = run_process(*command, "--dry-run", *PLUGIN, cache=directory / "cache")
        yield f"allennlp train reading all its data, {name} start", cost
    yield (
        f"allennlp train, {STEPS} steps",
        run_process(*command, *PLUGIN, cache=directory / "cache"),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path, help="time answering with it, instead of training")
    parser.add_argument("--questions", type=int, default=200)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        costs = (time_answering if args.model else time_training_start)(args, Path(directory))
        rows = ([name, f"{cost.seconds:.1f}", f"{cost.gigabytes:.1f}"] for name, cost in costs)
        print_table(["command", "seconds", "GB"], rows)


if __name__ == "__main__":
    main()
