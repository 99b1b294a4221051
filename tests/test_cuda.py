"""`make cuda` runs these. They skip where there is no GPU."""

import json

import pytest
import torch
from allennlp.data.data_loaders.data_collator import allennlp_collate
from allennlp.models.archival import load_archive
from allennlp.nn.util import move_to_device
from support import PASSAGE, QUESTION, TEST, evaluate, read_flat_records

from autoeqa_allennlp import AutoEQA
from autoeqa_allennlp.data.reader import Dataset
from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.inference.scored_spans import ScoredSpans

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def test_training_takes_the_gpu(tiny_run):
    assert json.loads((tiny_run / "metrics.json").read_bytes())["peak_gpu_0_memory_MB"] > 0


def test_the_gpu_answers_as_the_cpu_does(tiny_run):
    cpu, gpu = (AutoEQA.load(tiny_run, i).answer_batch(read_flat_records(TEST)) for i in (-1, 0))
    confidences = [answer.confidence for answer in cpu]
    assert [answer.confidence for answer in gpu] == pytest.approx(confidences, abs=0.03)
    expected = evaluate(tiny_run, TEST)["f1"]
    assert evaluate(tiny_run, TEST, "--cuda-device", 0)["f1"] == pytest.approx(expected, abs=0.05)


def test_a_training_step_never_waits_for_the_gpu(tiny_run):
    archive = load_archive(tiny_run, cuda_device=0)
    examples = [Example(QUESTION, PASSAGE)] * 4
    labels = [ScoredSpans.from_offsets(PASSAGE, [(69, 73)], [1])] * 4
    instances = archive.dataset_reader.build_instances(Dataset(examples, labels, compute_loss=True))
    inputs = move_to_device(allennlp_collate(instances), 0)
    torch.cuda.set_sync_debug_mode("error")
    try:
        archive.model.train()(**inputs)["loss"].backward()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert archive.model.scorer.weight.grad.any()
