"""Splits SQuAD train into the articles that we train on and the tuning split (every 20th)."""

import argparse
import json
from pathlib import Path

TUNING_STEP = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("squad_train", type=Path)
    parser.add_argument("directory", type=Path, help="gets train.json and tuning.json")
    args = parser.parse_args()

    articles = json.loads(args.squad_train.read_bytes())["data"]
    parts = {
        "train": [article for i, article in enumerate(articles) if i % TUNING_STEP],
        "tuning": articles[::TUNING_STEP],
    }
    args.directory.mkdir(parents=True, exist_ok=True)
    for name, data in parts.items():
        (args.directory / f"{name}.json").write_text(json.dumps({"version": "1.1", "data": data}))


if __name__ == "__main__":
    main()
