"""In an extracted `pack_offline.py` archive: runs the GPU jobs and writes their figures.

A job that fails is reported, and the others still run.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TRAINED_CONFIGS = "paper_base", "autoeqa_gpu"
ENVIRONMENT = {"AUTOEQA_CACHE": str(ROOT / "cache"), "HF_HUB_OFFLINE": "1", "PYTHONPATH": str(ROOT)}


def list_jobs(args: argparse.Namespace) -> dict[str, list[object]]:
    """The arguments of the Python interpreter for each job, by its title."""
    [train], [test] = ((ROOT / part).iterdir() for part in ("train", "test"))
    jobs: dict[str, list[object]] = {}
    for name in TRAINED_CONFIGS:
        run = f"runs/{name}"
        options = "--include-package", "autoeqa_allennlp", "--force"
        jobs[f"Train {name}"] = ["-m", "allennlp", "train", f"{name}.jsonnet", "-s", run, *options]
        device = "--cuda-device", args.cuda_device
        jobs[f"Score {name}"] = ["benchmarks/tables.py", test, run, *device]
    jobs["CUDA tests"] = ["-m", "pytest", "--quiet", "tests/test_cuda.py"]
    options = "--config", "autoeqa_base.jsonnet", "--questions", args.benchmark_questions
    jobs["Training benchmark"] = ["benchmarks/training.py", train, *options]
    return jobs


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cuda-device", type=int, default=0, help="for scoring; -1 is the CPU")
    parser.add_argument("--benchmark-questions", type=int, default=4096)
    args = parser.parse_args()
    has_failed = False
    with (ROOT / "figures.md").open("w") as figures:
        for title, arguments in list_jobs(args).items():
            start = time.perf_counter()
            result = subprocess.run(
                [sys.executable, *map(str, arguments)],
                cwd=ROOT,
                env=os.environ | ENVIRONMENT,
                capture_output=True,
                text=True,
                check=False,
            )
            summary = (
                f"{title}: exit status {result.returncode}, {time.perf_counter() - start:.0f} s"
            )
            has_failed |= result.returncode != 0
            # A training run's own log is in its directory.
            output = "" if title.startswith("Train ") else result.stdout
            errors = result.stderr[-3000:] if result.returncode else ""
            print(f"## {summary}\n\n{output}{errors}", file=figures, flush=True)
            print(summary, flush=True)
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
