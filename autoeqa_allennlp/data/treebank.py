"""Reads a treebank as it is published, to train the parser of the `constituency` extractor."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from allennlp.data import DatasetReader, Instance, TokenIndexer
from nltk import Tree

from autoeqa_allennlp.errors import InputError

_TRACE = "-NONE-"
_WRAPPERS = "", "TOP", "ROOT"


@DatasetReader.register("autoeqa_trees")
class TreebankReader(DatasetReader):
    """Makes the instances of `ptb_trees`, which itself would take traces for words.

    # Parameters

    token_indexers : `dict[str, TokenIndexer]`
        As for `ptb_trees`.
    max_words : `int`
        Longer trees are skipped, because an instance holds every span of its sentence.
    """

    def __init__(
        self, token_indexers: dict[str, TokenIndexer], max_words: int = 40, **kwargs: Any
    ) -> None:
        import allennlp_models.structured_prediction  # noqa: F401  (registers the parser too)

        super().__init__(**kwargs)
        self._reader = DatasetReader.by_name("ptb_trees")(token_indexers, convert_parentheses=True)
        self._max_words = max_words

    def text_to_instance(
        self, words: list[str], tags: list[str], tree: Tree | None = None
    ) -> Instance:
        return self._reader.text_to_instance(words, tags, tree)

    def _read(self, path: str) -> Iterator[Instance]:
        for tree in read_trees(Path(path)):
            if len(words := tree.leaves()) <= self._max_words:
                yield self.text_to_instance(words, [tag for _, tag in tree.pos()], tree)


def read_trees(path: Path) -> list[Tree]:
    """Returns the Penn Treebank trees in `path`, without traces, function tags or root wrappers."""
    try:
        # A word may end in a backslash, which NLTK would take for an escape.
        trees = Tree.fromstring("(FILE " + path.read_text("utf-8-sig").replace(")", " )") + ")")
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read as bracketed trees: {error}") from error
    return [node for tree in trees if isinstance(tree, Tree) for node in _strip_annotations(tree)]


def _strip_annotations(tree: Tree) -> list[Tree]:
    """The nodes that replace `tree`."""
    if tree.height() <= 2:
        return [tree] if len(tree) and tree.label() != _TRACE else []
    children = [node for child in tree for node in _strip_annotations(child)]
    label = re.split("[-=|]", tree.label())[0]
    return [Tree(label, children)] if children and label not in _WRAPPERS else children
