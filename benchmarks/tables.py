"""Rebuilds the paper's two tables and its plot, in Markdown, from finished runs."""

import argparse
import json
from pathlib import Path

from timing import BIN, PLUGIN, print_table, run_process

from autoeqa_allennlp.formats.examples import build_example
from autoeqa_allennlp.formats.files import read_records
from autoeqa_allennlp.formats.prediction import Prediction, ScoredSpan
from autoeqa_allennlp.formats.records import FileOptions
from autoeqa_allennlp.report.statistics import (
    ScoredRow,
    compute_calibration_error,
    compute_question_word_bars,
)

PUBLISHED = {
    "random": ("1.3 / 4.3", ""),
    "sliding_window": ("13.0 / 20.0", ""),
    "context_only": ("10.9 / 14.8", ""),
    "sbert": ("", "63.5"),
    "tfidf": ("", "81.2"),
    "paper_gap_sentence": ("", "75.0"),
    "paper_base": ("32.6 / 49.4", "87.6"),
    "paper_large": ("34.3 / 53.4", "90.3"),
    "supervised": ("80.8 / 88.5", ""),
}
"""EM / F1 and sentence accuracy on SQuAD 1.1 dev, as the paper gives them."""


def evaluate_run(
    directory: Path, data: Path, device: int
) -> tuple[dict[str, float], dict[str, Prediction]]:
    """The results stay in the run directory, and are reused while they are the newest files."""
    archive = directory / "model.tar.gz"
    metrics, answers = (
        directory / f"{data.stem}.{kind}" for kind in ("metrics.json", "answers.jsonl")
    )
    newest = max(archive.stat().st_mtime, data.stat().st_mtime)
    if not metrics.exists() or metrics.stat().st_mtime < newest:
        outputs = "--output-file", metrics, "--predictions-output-file", answers
        run_process(
            BIN / "allennlp", "evaluate", archive, data, *outputs, "--cuda-device", device, *PLUGIN
        )
    predictions = {
        record["id"]: Prediction(tuple(ScoredSpan(**span) for span in record["answers"]), None)
        for record in map(json.loads, answers.read_bytes().splitlines())
    }
    return json.loads(metrics.read_bytes()), predictions


def print_plot(name: str, rows: list[ScoredRow]) -> None:
    bars = compute_question_word_bars(rows, "f1")
    print("```mermaid\nxychart-beta")
    print(f'  title "F1 of {name} by question word"')
    print(f"  x-axis [{', '.join(bar.label for bar in bars)}]\n  y-axis F1 0 --> 100")
    print(f"  bar {[round(100 * bar.value, 1) for bar in bars]}\n```")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="SQuAD 1.1 dev")
    parser.add_argument(
        "runs", type=Path, nargs="+", help="named as their configs; the last is plotted"
    )
    parser.add_argument("--cuda-device", type=int, default=-1)
    args = parser.parse_args()

    examples = list(map(build_example, read_records(args.data, FileOptions())))
    answers, sentences = [], []
    for directory in args.runs:
        metrics, predictions = evaluate_run(directory, args.data, args.cuda_device)
        em, f1, sentence = (100 * metrics[key] for key in ("em", "f1", "sentence_accuracy"))
        rows = [
            ScoredRow.from_prediction(0, example, predictions[example.id]) for example in examples
        ]
        error = f"{compute_calibration_error(rows):.3f}"
        published = PUBLISHED.get(directory.name, ("", ""))
        answers.append([directory.name, f"{em:.1f} / {f1:.1f}", published[0], error])
        sentences.append([directory.name, f"{sentence:.1f}", published[1]])
    print_table(["run", "EM / F1", "published", "calibration error"], answers)
    print()
    print_table(["run", "sentence accuracy", "published"], sentences)
    print()
    print_plot(args.runs[-1].name, rows)


if __name__ == "__main__":
    main()
