"""Converts a reader with ONNX Runtime's own tools:  quantize_stock_reader.py NAME ONNX_FILE"""

import sys
from pathlib import Path

import torch
from onnxruntime.quantization import quantize_dynamic
from transformers import AutoModelForQuestionAnswering, AutoTokenizer


def main(name: str, path: str) -> None:
    tokenizer = AutoTokenizer.from_pretrained(name)
    tokenizer.save_pretrained(Path(path).parent)
    inputs = tokenizer(2 * ["Which text?"], return_tensors="pt", return_token_type_ids=False)
    model = AutoModelForQuestionAnswering.from_pretrained(name)
    axes = {key: dict(enumerate(["batch", "tokens"])) for key in inputs}
    program = torch.onnx.export(model, kwargs=dict(inputs), dynamic_shapes=axes, opset_version=23)
    graph = program.model_proto
    del graph.graph.value_info[:]  # the quantizer transposes weights, and rejects their old shapes
    quantize_dynamic(graph, path, ["MatMul", "Gather"], per_channel=True, reduce_range=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
