"""Times whole answering processes, each from an empty parse cache, beside their peers."""

import argparse
import json
import os
import sys
import tarfile
import tempfile
from functools import partial
from pathlib import Path

from timing import (
    BIN,
    DISTILBERT,
    PEERS,
    PLUGIN,
    ROOT,
    print_table,
    read_questions,
    run_process,
    time_implementations,
    write_questions,
)

TRANSFORMER_QA = "--include-package", "allennlp_models.rc.models.transformer_qa"
PAIRS = [
    ("autoeqa answer", "DistilBERT"),
    ("allennlp predict", "DistilBERT"),
    ("allennlp evaluate", "DistilBERT"),
    ("autoeqa answer", "transformer_qa"),
    ("autoeqa answer lexical", "spaCy"),
    ("autoeqa answer lexical", "spaCy on all cores"),
]


def build_transformer_qa_archive(model: Path, directory: Path) -> Path:
    """An untrained archive with `model`'s encoder. Its speed does not depend on its weights."""
    with tarfile.open(model) as archive:
        config = json.load(archive.extractfile("config.json"))
    encoder = {"transformer_model_name": config["model"]["encoder"]["name"]}
    config = {
        "dataset_reader": {"type": "transformer_squad", **encoder},
        "train_data_path": str(ROOT / "fixtures/sample/test.json"),
        "model": {"type": "transformer_qa", **encoder},
        "vocabulary": {"type": "empty"},
        "data_loader": {"batch_size": 1},
        "trainer": {"type": "no_op"},
    }
    (directory / "peer.json").write_text(json.dumps(config))
    run_process(
        BIN / "allennlp",
        "train",
        directory / "peer.json",
        "-s",
        directory / "peer",
        *TRANSFORMER_QA,
    )
    return directory / "peer/model.tar.gz"


def compare_implementations(args: argparse.Namespace, directory: Path) -> None:
    questions = read_questions(args.data)[-args.questions :]
    data, output_path = write_questions(directory / "in.jsonl", questions), directory / "out.jsonl"
    predict = BIN / "allennlp", "predict", "--silent", "--output-file", output_path
    spacy = sys.executable, PEERS / "spacy_alone.py", data
    peer = build_transformer_qa_archive(args.model, directory)
    commands = {
        "autoeqa answer": [BIN / "autoeqa", "answer", args.model, data, "-o", output_path],
        "DistilBERT": [sys.executable, PEERS / "stock_reader.py", DISTILBERT, data, output_path],
        "allennlp predict": [*predict, args.model, data, "--batch-size", 64, *PLUGIN],
        "transformer_qa": [*predict, peer, data, "--batch-size", 8, *TRANSFORMER_QA],
        "allennlp evaluate": [BIN / "allennlp", "evaluate", args.model, data, *PLUGIN],
        "spaCy": [*spacy, 1],
        "autoeqa answer lexical": [BIN / "autoeqa", "answer", "lexical", data, "-o", output_path],
        "spaCy on all cores": [*spacy, os.process_cpu_count()],
    }
    pairs = [pair for pair in PAIRS if not set(pair) & set(args.skip)]
    names = [name for name in commands if any(name in pair for pair in pairs)]
    times = time_implementations(
        {n: partial(lambda n: run_process(*commands[n]).seconds, n) for n in names}, args.rounds
    )
    print_table(
        [f"{len(questions):,} questions", "seconds", "beside", "seconds", "times as fast"],
        (
            [ours, f"{times[ours]:.0f}", peer, f"{times[peer]:.0f}", f"{ratio:.2f}"]
            for ours, peer in pairs
            for ratio in [times[peer] / times[ours]]
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="an archive")
    parser.add_argument("data", type=Path, help="its last questions are answered")
    parser.add_argument("--questions", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--skip", nargs="+", default=[], metavar="NAME")
    with tempfile.TemporaryDirectory() as directory:
        compare_implementations(parser.parse_args(), Path(directory))


if __name__ == "__main__":
    main()
