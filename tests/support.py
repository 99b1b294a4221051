"""Runs the real commands, in this process so that AllenNLP is imported only once."""

import csv
import io
import json
import logging
import sys
import tarfile
from contextlib import chdir
from pathlib import Path
from unittest import mock

import pytest
import torch

ROOT = Path(__file__).parent.parent
TINY_BERT = str(ROOT / "fixtures/tiny_bert")
TRAIN = ROOT / "fixtures/sample/train.json"
TEST = ROOT / "fixtures/sample/test.json"
QUESTIONS = ROOT / "fixtures/sample/questions.jsonl"
BIN = Path(sys.executable).parent

QUESTION = "When was the lighthouse finished?"
PASSAGE = "Mara Olsen designed the harbour wall. The lighthouse was finished in 1871. It is red."


def allennlp(*arguments):
    from allennlp.commands import main

    argv = ["allennlp", *map(str, arguments)]  # ROOT has `.allennlp_plugins`
    root = logging.getLogger()
    with (
        chdir(ROOT),
        mock.patch.object(sys, "argv", argv),
        mock.patch.object(sys, "excepthook"),
        mock.patch.object(root, "handlers", []),
    ):
        main()


def autoeqa(*arguments):
    from autoeqa_allennlp.commands.main import main

    return main([str(argument) for argument in arguments])


def get_config_path(name):
    return ROOT / "training_config" / f"{name}.jsonnet"


def write_derived_config(directory, name, changes):
    """A config file that changes a shipped one in Jsonnet."""
    path = directory / "derived.jsonnet"
    path.write_text(f"(import '{get_config_path(name)}') + {changes}")
    return path


def train(config, run, overrides=None, *options):
    """Never on the configs' own data address."""
    overrides = {"train_data_path": TRAIN, **(overrides or {})}
    path = get_config_path(config) if isinstance(config, str) else config
    allennlp("train", path, "-s", run, "--overrides", json.dumps(overrides, default=str), *options)
    return run


def recover(config, run, overrides=None):
    train(config, run, overrides, "--recover")


def evaluate(run, data, *options):
    output = run / "evaluation.json"
    allennlp("evaluate", run / "model.tar.gz", data, "--output-file", output, *options)
    return json.loads(output.read_text())


def read_metrics(run):
    return json.loads((run / "metrics.json").read_bytes())


def read_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def read_flat_records(path):
    return [
        {"passage": paragraph["context"], **question}
        for article in json.loads(path.read_bytes())["data"]
        for paragraph in article["paragraphs"]
        for question in paragraph["qas"]
    ]


def read_weights(run):
    if (run / "best.th").exists():  # an earlier round has no archive
        return torch.load(run / "best.th")
    with tarfile.open(run / "model.tar.gz") as archive:
        return torch.load(io.BytesIO(archive.extractfile("weights.th").read()))


def have_same_weights(run, other):
    first, second = read_weights(run), read_weights(other)
    return first.keys() == second.keys() and all(torch.equal(first[k], second[k]) for k in first)


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def write_rows(path, rows, encoding="utf-8"):
    with path.open("w", encoding=encoding, newline="") as stream:
        csv.writer(stream).writerows(rows)
    return path


def approximate_floats(value, tolerance=1e-4):
    """JSON that compares equal up to the rounding of its floats."""
    if isinstance(value, dict):
        return {key: approximate_floats(item, tolerance) for key, item in value.items()}
    if isinstance(value, list):
        return [approximate_floats(item, tolerance) for item in value]
    return pytest.approx(value, abs=tolerance) if isinstance(value, float) else value
