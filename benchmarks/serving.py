"""Measures the throughput of `autoeqa serve` under concurrent clients, beside `autoeqa answer`.

No question is sent twice, since the server caches recent ones: the run ends early if FILE is too
short. `autoeqa answer` then gets the same questions. Neither rate includes the start-up time.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from timing import BIN, print_table, read_questions, run_process, write_questions

Question = dict[str, str]
REQUEST_TIMEOUT_SECONDS = 120


def run_client(port: int, questions: deque[Question], deadline: float) -> list[bool]:
    """Sends one question at a time until `deadline`, and returns whether each was answered."""
    outcomes = []
    connection = HTTPConnection("127.0.0.1", port, timeout=REQUEST_TIMEOUT_SECONDS)
    with closing(connection), suppress(IndexError):  # `questions` is empty
        while time.perf_counter() < deadline:
            body = json.dumps(questions.popleft()).encode()
            try:
                connection.request("POST", "/answer", body, {"Content-Type": "application/json"})
                response = connection.getresponse()
                answer = json.load(response)
                outcomes.append(response.status == 200 and "best_span_str" in answer)
            except HTTPException, OSError, ValueError:
                connection.close()
                outcomes.append(False)
    return outcomes


def measure_server(args: argparse.Namespace, questions: list[Question]) -> tuple[list[bool], float]:
    """Returns the outcome of each request, and the seconds that they took."""
    command = [BIN / "autoeqa", "serve", args.model, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            if not (line := server.stdout.readline()):
                sys.exit("autoeqa serve failed to start.")
            port, queue = int(line.rpartition(":")[2]), deque(questions)
            start = time.perf_counter()
            with ThreadPoolExecutor(args.clients) as executor:
                clients = [
                    executor.submit(run_client, port, queue, start + args.seconds)
                    for _ in range(args.clients)
                ]
            seconds = time.perf_counter() - start
            return [outcome for client in clients for outcome in client.result()], seconds
        finally:
            server.terminate()


def time_answer_command(model: str, questions: list[Question]) -> float:
    """Returns the seconds that the whole process takes, from an empty parse cache."""
    with tempfile.TemporaryDirectory() as directory:
        source = write_questions(Path(directory, "questions.jsonl"), questions)
        output = Path(directory, "answers.jsonl")
        return run_process(BIN / "autoeqa", "answer", model, source, "-o", output).seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", metavar="MODEL", help="as for `autoeqa serve`")
    parser.add_argument("file", metavar="FILE", type=Path, help="questions and passages")
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=60)
    args = parser.parse_args()

    questions = read_questions(args.file)
    outcomes, server_seconds = measure_server(args, questions)
    startup_seconds = time_answer_command(args.model, questions[:1])
    command_seconds = time_answer_command(args.model, questions[: len(outcomes)]) - startup_seconds
    if command_seconds <= 0:
        sys.exit("Too few questions to measure. Give a longer FILE or more --seconds.")
    server_rate, command_rate = sum(outcomes) / server_seconds, len(outcomes) / command_seconds
    print_table(
        [f"{len(outcomes):,} questions", "seconds", "questions a second"],
        [
            [
                f"autoeqa serve, {args.clients} clients",
                f"{server_seconds:.1f}",
                f"{server_rate:.1f}",
            ],
            ["autoeqa answer", f"{command_seconds:.1f}", f"{command_rate:.1f}"],
        ],
    )
    print(f"\nStart-up of `autoeqa answer`, subtracted: {startup_seconds:.1f} seconds")
    print(f"Ratio: {server_rate / command_rate:.0%} (goal: at least 80%)")
    print(f"Failed requests: {outcomes.count(False):,}")


if __name__ == "__main__":
    main()
