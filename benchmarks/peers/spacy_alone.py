"""spaCy's own work on each distinct passage and question:  spacy_alone.py QUESTIONS PROCESSES"""

import json
import sys
from pathlib import Path

import spacy
from more_itertools import consume


def main(source: str, processes: str) -> None:
    records = [json.loads(line) for line in Path(source).read_bytes().splitlines()]
    texts = dict.fromkeys(record[key] for record in records for key in ("passage", "question"))
    consume(spacy.load("en_core_web_sm").pipe(texts, batch_size=128, n_process=int(processes)))


if __name__ == "__main__":
    main(*sys.argv[1:])
