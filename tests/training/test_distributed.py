"""Real processes on loopback, with the shipped selection, filtering and `decoder_share`."""

import json
import subprocess
from collections import Counter

import pytest
from allennlp.common.util import find_open_port
from support import (
    BIN,
    TEST,
    TINY_BERT,
    TRAIN,
    approximate_floats,
    evaluate,
    have_same_weights,
    read_lines,
    read_metrics,
    read_weights,
    write_derived_config,
)

SPY_PLUGIN = """
import json
import torch
from allennlp.nn.parallel import DdpAccelerator, TorchDdpAccelerator
from autoeqa_allennlp.models.autoeqa import AutoEQAModel

forward = AutoEQAModel.forward

def record_step(self, metadata, batch):
    if self.training:
        step = {
            "ids": [item.example.id for item in metadata],
            "seed": torch.initial_seed(),
            "is_wrapped": getattr(self, "is_wrapped", False),
        }
        with open(f"steps_{torch.distributed.get_rank()}.jsonl", "a") as stream:
            stream.write(json.dumps(step) + "\\n")
    return forward(self, metadata, batch)

AutoEQAModel.forward = record_step

@DdpAccelerator.register("marking")
class MarkingAccelerator(TorchDdpAccelerator):
    def wrap_model(self, model):
        model.is_wrapped = True
        return super().wrap_model(model)
"""


def train_on_nodes(directory, config_name, changes, node_count):
    (directory / "spy.py").write_text(SPY_PLUGIN)
    config = write_derived_config(directory, config_name, changes)
    overrides = json.dumps({"train_data_path": str(TRAIN), "validation_data_path": str(TEST)})
    options = "--include-package", "autoeqa_allennlp", "--include-package", "spy", "-o", overrides
    nodes = [
        subprocess.Popen(
            [BIN / "allennlp", "train", config, "-s", f"node_{n}", "--node-rank", str(n), *options],
            cwd=directory,
        )
        for n in range(node_count)
    ]
    try:
        assert [node.wait(timeout=300) for node in nodes] == [0] * node_count
    finally:
        for node in nodes:
            node.kill()
    return [read_lines(directory / f"steps_{rank}.jsonl") for rank in (0, 1)]


def assert_each_label_is_trained_once(run, steps):
    labels = read_lines(run / "pseudo_labels/round_1.jsonl")
    counts = Counter(key for rank_steps in steps for step in rank_steps for key in step["ids"])
    assert counts == {label["id"]: 1 for label in labels if label["selected"]}
    assert read_weights(run)["questions_seen"] == len(counts)
    assert not {step["seed"] for step in steps[0]} & {step["seed"] for step in steps[1]}


def test_two_processes_train_the_cpu_config_and_count_every_question(tmp_path):
    changes = f"""{{
        encoder:: '{TINY_BERT}',
        distributed: {{ cuda_devices: [-1, -1], ddp_accelerator: {{ type: 'marking' }} }},
    }}"""
    steps, run = train_on_nodes(tmp_path, "autoeqa_cpu_roberta", changes, 1), tmp_path / "node_0"
    assert_each_label_is_trained_once(run, steps)
    assert all(step["is_wrapped"] for rank_steps in steps for step in rank_steps)
    combined, single = read_metrics(run), evaluate(run, TEST)
    for name in "em", "f1", "sentence_accuracy":
        assert combined[f"best_validation_{name}"] == approximate_floats(single[name])


@pytest.mark.slow
def test_two_nodes_train_one_model(tmp_path):
    changes = f"""{{
        encoder:: '{TINY_BERT}',
        distributed+: {{ cuda_devices: [-1], num_nodes: 2, primary_port: {find_open_port()} }},
    }}"""
    steps = train_on_nodes(tmp_path, "autoeqa_distributed", changes, 2)
    assert_each_label_is_trained_once(tmp_path / "node_0", steps)
    assert have_same_weights(tmp_path / "node_0", tmp_path / "node_1")
