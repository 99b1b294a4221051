"""Times `autoeqa_base.jsonnet`'s training loop beside a plain one and the machine's own limit."""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch
from allennlp.commands.train import TrainModel
from allennlp.common import Params
from allennlp.training import GradientDescentTrainer
from more_itertools import chunked
from peers.plain_autoeqa import PlainAutoEQA
from timing import ROOT, print_table, time_implementations

import autoeqa_allennlp.plugin  # noqa: F401
from autoeqa_allennlp.data.batching import Batch
from autoeqa_allennlp.data.reader import AutoEQAReader
from autoeqa_allennlp.encoder.hardware import has_fast_bf16
from autoeqa_allennlp.models.autoeqa import AutoEQAModel


def count_useful_flops(model: AutoEQAModel, batch: Batch) -> float:
    """Of the matrix products on real tokens, forward and backward. The head is frozen."""
    config, size = model.bert.model.config, model.bert.hidden_size
    token_flops = 2 * (4 * size**2 + 2 * size * config.intermediate_size)
    lengths = [*batch.encoder.lengths, *batch.decoder.lengths]
    layer_flops = sum(length * (token_flops + 4 * length * size) for length in lengths)
    prediction_count = int((batch.decoder.step_indices >= 0).sum())
    prediction_count += batch.encoder.mask_indices.numel()
    head_flops = 2 * size * config.vocab_size * prediction_count
    return 3 * model.bert.layer_count * layer_flops + 2 * head_flops


def measure_seconds(function: Callable[[], object], device: torch.device) -> float:
    synchronize = torch.get_device_module(device).synchronize
    synchronize()
    start = time.perf_counter()
    function()
    synchronize()
    return time.perf_counter() - start


def measure_matmul_flops(device: torch.device, dtype: torch.dtype) -> float:
    rows, repeats = (2048, 100) if device.type == "cpu" else (32768, 1000)
    left, right = (torch.randn(n, 768, device=device, dtype=dtype) for n in (rows, 3072))
    seconds = measure_seconds(lambda: [(left @ right.T).shape for _ in range(repeats)], device)
    return 2 * rows * 768 * 3072 * repeats / seconds


def build_trainer(args: argparse.Namespace, directory: str) -> GradientDescentTrainer:
    overrides = {
        "train_data_path": str(args.data),
        "dataset_reader.max_instances": args.questions,
        "model.encoder.bf16": not args.fp32,
        "trainer.num_epochs": args.rounds + 1,
    }
    params = Params.from_file(args.config, json.dumps(overrides))
    for key in "include_in_archive", "evaluation":  # `allennlp train` consumes these itself
        params.pop(key)
    training = TrainModel.from_params(params, serialization_dir=directory, local_rank=0)
    trainer = training.prepare_round(1, Path(directory)).trainer
    for callback in trainer._callbacks:
        callback.on_start(trainer)
    return trainer


def compare_implementations(args: argparse.Namespace, directory: str) -> None:
    trainer = build_trainer(args, directory)
    model, device, loader = trainer.model, trainer.cuda_device, trainer.data_loader
    flops = sum(count_useful_flops(model, batch["batch"]) for batch in loader)
    bf16 = has_fast_bf16(device) and not args.fp32

    examples = loader.data_path.examples
    reader = AutoEQAReader(model.bert.name, template=loader.reader.template)
    fields = sorted((i["batch"] for i in reader.build_instances(loader.data_path)), key=len)
    batch_size = loader.batch_sampler.get_batch_size()
    batches = list(chunked([field.build_features() for field in fields], batch_size))
    plain = PlainAutoEQA(model.bert.name, reader.collator.template).to(device).train()
    optimizer = torch.optim.AdamW(plain.parameters(), lr=4e-5)

    def train_plain_model(batch_count: int | None = None) -> None:
        for batch in batches[::-1][:batch_count]:
            with torch.autocast(device.type, torch.bfloat16, enabled=bf16):
                loss = plain(batch)
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()

    trainer._train_epoch(0)  # both warm up
    train_plain_model(2)
    dtype = torch.bfloat16 if bf16 else torch.float32
    results = time_implementations(
        {
            "ours": lambda: measure_seconds(lambda: trainer._train_epoch(0), device),
            "limit": lambda: measure_matmul_flops(device, dtype),
            "plain": lambda: measure_seconds(train_plain_model, device),
        },
        args.rounds,
    )
    ours, peer = (len(examples) / results[name] for name in ("ours", "plain"))
    rate, limit = flops / results["ours"] / 1e9, results["limit"] / 1e9
    print_table(
        [f"Training on {device.type}, {'bf16' if bf16 else 'fp32'}", "ours", "beside", "ratio"],
        [
            ["questions a second", f"{ours:.2f}", f"{peer:.2f} (plain)", f"{ours / peer:.1f}×"],
            [
                "useful GFLOPS",
                f"{rate:.0f}",
                f"{limit:.0f} (matrix product)",
                f"{rate / limit:.0%}",
            ],
        ],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--config", type=Path, default=ROOT / "training_config/autoeqa_base.jsonnet"
    )
    parser.add_argument("--questions", type=int, default=160)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--fp32", action="store_true", help="even where bf16 is fast")
    with tempfile.TemporaryDirectory() as directory:
        compare_implementations(parser.parse_args(), directory)


if __name__ == "__main__":
    main()
