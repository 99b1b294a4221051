"""What can be said of a question in any language."""

from dataclasses import dataclass
from functools import cached_property

from autoeqa_allennlp.candidates.grammar import is_content_word
from autoeqa_allennlp.parsing.parse import Parse

NO_WORD = -1
"""The index of a word that the question does not have."""


@dataclass(frozen=True)
class Question:
    """The analysis of a question. Words are given as indices into `parse`, or as `NO_WORD`.

    # Parameters

    parse : `Parse`
        The parse of the normalized question.
    """

    parse: Parse

    @cached_property
    def keywords(self) -> list[int]:
        """The words that are expected near the answer."""
        return [i for i in range(len(self.parse)) if is_content_word(self.parse, i)]

    @cached_property
    def choices(self) -> list[int]:
        """The words that it offers as answers."""
        return []

    @property
    def group(self) -> str:
        """Labels are selected within each group, so that every kind of question is kept."""
        return self.parse.lower[0]
