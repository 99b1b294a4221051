"""A small candidate set: whole noun phrases, as a constituency parser would give them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from autoeqa_allennlp.common.arrays import Span
from autoeqa_allennlp.parsing.parse import Parse

_MODIFIER_RELATIONS = frozenset({"compound", "nummod", "nmod", "quantmod", "amod"})


@dataclass(frozen=True)
class NounPhrases:
    """Each noun with its left dependents, and with all its dependents.

    # Parameters

    max_words : `int`
        Longer phrases are dropped.
    """

    max_words: int = 16

    def __call__(self, parses: Sequence[Parse]) -> Iterable[Iterable[Span]]:
        return map(self._find_spans, parses)

    def _find_spans(self, parse: Parse) -> Iterator[Span]:
        for head, (start, subtree_end) in enumerate(parse.subtrees):
            if parse.pos[head] in ("NOUN", "PROPN") and parse.deps[head] not in _MODIFIER_RELATIONS:
                ends = {head + 1, subtree_end}
                yield from ((start, end) for end in ends if end - start <= self.max_words)
