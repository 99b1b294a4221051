"""The best scores that the candidates allow, after the overlap filter."""

import argparse
from pathlib import Path

import numpy as np

import autoeqa_allennlp.plugin  # noqa: F401
from autoeqa_allennlp.data.components import (
    DependencyPhrases,
    Entities,
    IndivisiblePhrases,
    PhraseExtractor,
)
from autoeqa_allennlp.data.constituency import Constituents
from autoeqa_allennlp.data.fields import InstanceMetadata, get_metadata
from autoeqa_allennlp.data.reader import AutoEQAReader
from autoeqa_allennlp.metrics.squad import score_answer


def compute_oracle_scores(item: InstanceMetadata) -> np.ndarray:
    candidates, references = item.candidates, item.example.references
    texts = {
        candidates.text[i:j] for i, j in candidates.passage.phrases[candidates.prior > 0].tolist()
    }
    words = {word for reference in references for word in reference.text.lower().split()}
    overlapping = [
        text for text in texts if any(word.strip(".,") in text.lower() for word in words)
    ]
    return np.max([(0, 0), *(score_answer(text, references) for text in overlapping)], axis=0)


def add_parser_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--parser", help="a constituency parser's archive, for its constituents")


def build_extractor(args: argparse.Namespace) -> PhraseExtractor:
    return Constituents(args.parser) if args.parser else DependencyPhrases()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a file with answers")
    add_parser_argument(parser)
    args = parser.parse_args()
    instances = AutoEQAReader(
        extractors=[Entities(), build_extractor(args), IndivisiblePhrases()]
    ).read(args.data)
    em, f1 = np.mean(
        [compute_oracle_scores(get_metadata(instance)) for instance in instances], axis=0
    )
    print(f"Best possible exact match {em:.1%}, F1 {f1:.1%}")


if __name__ == "__main__":
    main()
