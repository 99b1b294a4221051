"""Times implementations side by side: in turn, several rounds, medians."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from autoeqa_allennlp.formats.files import read_records
from autoeqa_allennlp.formats.records import FileOptions

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
PEERS = ROOT / "benchmarks/peers"
DISTILBERT = "distilbert/distilbert-base-cased-distilled-squad"
PLUGIN = "--include-package", "autoeqa_allennlp"


@dataclass(frozen=True)
class ResourceUsage:
    seconds: float
    cpu_seconds: float
    gigabytes: float
    """The peak memory of the largest process."""


def run_process(*command: object, cache: Path | None = None) -> ResourceUsage:
    """A whole process. Without `cache`, its parse cache starts empty."""
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile("w+") as log:
        environment = os.environ | {"AUTOEQA_CACHE": str(cache or empty)}
        start = time.perf_counter()
        process = subprocess.Popen(map(str, command), stdout=log, stderr=log, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            sys.exit(f"{command} failed:\n{log.read()[-3000:]}")
    return ResourceUsage(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9)


def time_implementations(
    implementations: Mapping[str, Callable[[], float]], rounds: int
) -> dict[str, float]:
    results: dict[str, list[float]] = {name: [] for name in implementations}
    for _ in range(rounds):
        for name, implementation in implementations.items():
            results[name].append(implementation())
            print(f"{name}: {results[name][-1]:.4g}", file=sys.stderr)
    return {name: median(values) for name, values in results.items()}


def read_questions(path: Path) -> list[dict[str, str]]:
    return [
        {"question": record.values["question"], "passage": record.values["passage"]}
        for record in read_records(path, FileOptions())
    ]


def write_questions(path: Path, questions: Iterable[dict[str, str]]) -> Path:
    path.write_text("".join(json.dumps(question) + "\n" for question in questions))
    return path


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    for row in header, ["---"] * len(header), *rows:
        print("|", " | ".join(row), "|", flush=True)
