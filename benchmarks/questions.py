"""BLEU-4 of the questions that a model generates for the true answers of a file."""

import argparse
import time
from pathlib import Path

from allennlp.predictors import Predictor
from nltk import wordpunct_tokenize
from nltk.translate.bleu_score import corpus_bleu

import autoeqa_allennlp.plugin  # noqa: F401
from autoeqa_allennlp.formats.examples import build_example
from autoeqa_allennlp.formats.files import read_records
from autoeqa_allennlp.formats.records import FileOptions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="an archive")
    parser.add_argument("data", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take every Nth question")
    parser.add_argument("--cuda-device", type=int, default=-1)
    args = parser.parse_args()

    predictor = Predictor.from_path(args.model, "autoeqa_question", args.cuda_device)
    examples = list(map(build_example, read_records(args.data, FileOptions())))[:: args.every]
    records = [
        {
            "passage": e.passage,
            "answer": e.references[0].text,
            "answer_start": e.references[0].start,
        }
        for e in examples
    ]
    start = time.perf_counter()
    results = predictor.predict_batch_json(records)
    rate = len(records) / (time.perf_counter() - start)
    references = [[wordpunct_tokenize(example.question.lower())] for example in examples]
    hypotheses = [wordpunct_tokenize(result["question"].lower()) for result in results]
    bleu = 100 * corpus_bleu(references, hypotheses)
    print(f"BLEU-4 {bleu:.1f} on {len(references):,} questions, {rate:.1f} a second")


if __name__ == "__main__":
    main()
