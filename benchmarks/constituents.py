"""How many of a treebank's constituents an extractor finds, and how fast."""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

from candidates import add_parser_argument, build_extractor
from nltk import Tree

from autoeqa_allennlp.candidates.extractors import find_phrases
from autoeqa_allennlp.common.arrays import Span
from autoeqa_allennlp.data.treebank import read_trees
from autoeqa_allennlp.english.lexicon import ARTICLES
from autoeqa_allennlp.parsing.parser import DEFAULT_PIPELINE, load_pipeline, parse_texts

MAX_WORDS = 16


def get_words(tree: Tree) -> list[str]:
    brackets = {"-LRB-": "(", "-RRB-": ")"}
    return [brackets.get(word, word) for word in tree.leaves()]


def find_constituents(tree: Tree, start: int = 0) -> Iterator[Span]:
    """Ranges of characters in the tree's words, joined by spaces."""
    if tree.height() > 2 and len(words := get_words(tree)) <= MAX_WORDS:
        yield start, start + len(" ".join(words))
    for child in tree:
        if isinstance(child, Tree):
            yield from find_constituents(child, start)
            start += sum(len(word) + 1 for word in get_words(child))


def strip_span(text: str, span: Span) -> Span:
    """Without the punctuation at its edges or an article in front, which no answer needs."""
    start, end = span
    first, *rest = text[start:end].lower().split(" ")
    start += len(first) + 1 if rest and first in ARTICLES else 0
    letters = [i for i in range(start, end) if text[i].isalnum()] or [0]
    return letters[0], letters[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebank", type=Path, help="a file of Penn Treebank trees")
    add_parser_argument(parser)
    args = parser.parse_args()
    trees = read_trees(args.treebank)
    texts, extractors = [" ".join(get_words(tree)) for tree in trees], [build_extractor(args)]

    load_pipeline(DEFAULT_PIPELINE)
    start = time.perf_counter()
    parses = parse_texts(DEFAULT_PIPELINE, "en", [], texts)
    phrases = find_phrases(extractors, parses)
    rate = len(texts) / (time.perf_counter() - start)

    match_count = gold_count = 0
    for tree, text, parse, spans in zip(trees, texts, parses, phrases, strict=True):
        gold = {strip_span(text, span) for span in find_constituents(tree)}
        match_count += len(
            gold & {strip_span(text, parse.get_character_span(span)) for span in spans.tolist()}
        )
        gold_count += len(gold)
    print(f"Recall {match_count / gold_count:.1%}; {rate:.0f} sentences a second, with parsing")


if __name__ == "__main__":
    main()
