"""Scores answering from whole documents, and abstaining, on a SQuAD file with answers."""

import argparse
import json
import random
import time
from pathlib import Path
from statistics import mean

from timing import print_table

from autoeqa_allennlp import AutoEQA, Library
from autoeqa_allennlp.documents.passages import SourcedPassage
from autoeqa_allennlp.formats.examples import Example, build_example
from autoeqa_allennlp.formats.files import read_records
from autoeqa_allennlp.formats.records import FileOptions
from autoeqa_allennlp.metrics.squad import score_answer
from autoeqa_allennlp.retrieval.retrievers import BM25, TfIdf

DISTRACTOR_COUNT = 4
LARGE_LIBRARY = 100_000


def find_sibling_paragraphs(path: Path) -> dict[str, list[str]]:
    """For each paragraph, the others of its article."""
    articles = [
        [paragraph["context"] for paragraph in article["paragraphs"]]
        for article in json.loads(path.read_bytes())["data"]
    ]
    return {own: [p for p in article if p != own] for article in articles for own in article}


def score_retrievers(path: Path, examples: list[Example]) -> list[list[str]]:
    passages = Library.read(path, BM25()).passages
    copies = [
        SourcedPassage(f"{passages[i % len(passages)].text} {i}", "") for i in range(LARGE_LIBRARY)
    ]
    rows = []
    for retriever in BM25(), TfIdf():
        library = Library(passages, retriever)
        recall = mean(e.passage in (p.text for p in library.search(e.question)) for e in examples)
        start = time.perf_counter()
        library = Library(copies, retriever)
        built = time.perf_counter()
        for example in examples[:1000]:
            library.search(example.question)
        query = (time.perf_counter() - built) / len(examples[:1000])
        name = type(retriever).__name__
        rows.append([name, f"{recall:.1%}", f"{built - start:.0f}", f"{1000 * query:.1f}"])
    return rows


def score_answers(qa: AutoEQA, path: Path, examples: list[Example]) -> list[list[str]]:
    library, others, generator = (
        Library.read(path, BM25()),
        find_sibling_paragraphs(path),
        random.Random(0),
    )

    def add_distractors(example: Example) -> list[str]:
        passages = [example.passage, *generator.sample(others[example.passage], DISTRACTOR_COUNT)]
        return generator.sample(passages, len(passages))

    def compute_f1(passages: list) -> float:
        answers = qa.answer_batch(zip([e.question for e in examples], passages, strict=True))
        pairs = zip(answers, examples, strict=True)
        return 100 * mean(score_answer(answer.text, e.references)[1] for answer, e in pairs)

    baseline = compute_f1([example.passage for example in examples])
    scores = {
        "the right paragraph": baseline,
        f"it and {DISTRACTOR_COUNT} others of its article": compute_f1(
            list(map(add_distractors, examples))
        ),
        "the best five of all paragraphs": compute_f1(
            [library.search(e.question) for e in examples]
        ),
    }
    return [[name, f"{score:.1f}", f"{score / baseline:.1%}"] for name, score in scores.items()]


def score_abstention(qa: AutoEQA, path: Path, examples: list[Example]) -> list[list[str]]:
    others, generator = find_sibling_paragraphs(path), random.Random(0)
    cases = {
        "the right paragraph": [(e.question, e.passage) for e in examples],
        "another of its article": [
            (e.question, generator.choice(others[e.passage])) for e in examples
        ],
    }
    return [
        [name, f"{mean(not a.answers for a in qa.answer_batch(pairs, allow_no_answer=True)):.1%}"]
        for name, pairs in cases.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", help="score its answers, instead of the retrievers")
    parser.add_argument("--every", type=int, default=1, help="take every Nth question")
    args = parser.parse_args()
    examples = list(map(build_example, read_records(args.data, FileOptions())))[:: args.every]
    if args.model is None:
        header = ["retriever", "in the top 5", f"seconds to index {LARGE_LIBRARY:,}", "ms a query"]
        print_table(header, score_retrievers(args.data, examples))
    else:
        qa = AutoEQA.load(args.model)
        print_table(
            ["given", "F1", "fraction of the first"], score_answers(qa, args.data, examples)
        )
        print_table(["given", "abstains on"], score_abstention(qa, args.data, examples))


if __name__ == "__main__":
    main()
