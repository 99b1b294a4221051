"""Candidates for a language that has no parser."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from autoeqa_allennlp.candidates.grammar import is_content_word
from autoeqa_allennlp.common.arrays import Span
from autoeqa_allennlp.parsing.parse import Parse


@dataclass(frozen=True)
class NGrams:
    """Each sequence of words that starts and ends with a content word.

    # Parameters

    max_words : `int`
        The maximum length, counting punctuation.
    """

    max_words: int = 5

    def __call__(self, parses: Sequence[Parse]) -> Iterable[Iterable[Span]]:
        return map(self._find_spans, parses)

    def _find_spans(self, parse: Parse) -> Iterator[Span]:
        indices = [index for index in range(len(parse)) if is_content_word(parse, index)]
        for position, start in enumerate(indices):
            lasts = indices[position : position + self.max_words]
            yield from ((start, last + 1) for last in lasts if last - start < self.max_words)
