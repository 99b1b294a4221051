"""A stock reader in length-sorted batches:  stock_reader.py NAME QUESTIONS ANSWERS [ONNX_FILE]

It runs in transformers or, given the file that `quantize_stock_reader.py` wrote, in ONNX Runtime.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from more_itertools import chunked
from tokenizers import Tokenizer

BATCH_SIZE = 8
MAX_ANSWER_TOKENS = 30


def load_model(name: str, onnx_path: str | None) -> tuple[Tokenizer, Callable]:
    if onnx_path:
        import onnxruntime

        session = onnxruntime.InferenceSession(onnx_path)
        tokenizer = Tokenizer.from_file(str(Path(onnx_path).with_name("tokenizer.json")))
        return tokenizer, lambda inputs: session.run(None, inputs)
    import torch
    from transformers import AutoModelForQuestionAnswering, AutoTokenizer

    model = AutoModelForQuestionAnswering.from_pretrained(name)

    @torch.inference_mode()
    def compute_logits(inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        output = model(**{key: torch.from_numpy(array) for key, array in inputs.items()})
        return [output.start_logits.numpy(), output.end_logits.numpy()]

    return AutoTokenizer.from_pretrained(name).backend_tokenizer, compute_logits


def main(name: str, source: str, target: str, onnx_path: str | None = None) -> None:
    records = [json.loads(line) for line in Path(source).read_bytes().splitlines()]
    tokenizer, compute_logits = load_model(name, onnx_path)
    tokenizer.enable_truncation(384, stride=128, strategy="only_second")
    encodings = tokenizer.encode_batch([(r["question"].strip(), r["passage"]) for r in records])
    windows = [(i, w) for i, first in enumerate(encodings) for w in (first, *first.overflowing)]
    best = [(-np.inf, "")] * len(records)
    for batch in chunked(sorted(windows, key=lambda item: len(item[1])), BATCH_SIZE):
        length = len(batch[-1][1])
        for _, window in batch:
            window.pad(length)
        inputs = {
            "input_ids": np.array([window.ids for _, window in batch]),
            "attention_mask": np.array([window.attention_mask for _, window in batch]),
        }
        for (index, window), starts, ends in zip(batch, *compute_logits(inputs), strict=True):
            first, last = window.sequence_ids.index(1), sum(window.attention_mask) - 1
            scores = np.exp(starts[first:last, None] + ends[first:last])
            scores = np.tril(np.triu(scores), MAX_ANSWER_TOKENS)
            start, end = divmod(int(scores.argmax()), last - first)
            offsets = window.offsets[first:]
            text = records[index]["passage"][offsets[start][0] : offsets[end][1]]
            best[index] = max(best[index], (float(scores.max()), text))
    Path(target).write_text("".join(json.dumps({"best_span_str": text}) + "\n" for _, text in best))


if __name__ == "__main__":
    main(*sys.argv[1:])
