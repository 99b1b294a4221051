"""The alignment of an English question with a passage."""

from functools import cached_property

import numpy as np

from autoeqa_allennlp.candidates.matching import Match
from autoeqa_allennlp.common.arrays import Bools, Floats
from autoeqa_allennlp.english.grammar import Role, find_arguments, find_conjuncts
from autoeqa_allennlp.english.indivisible import NEGATION_WORDS
from autoeqa_allennlp.english.phrases import EnglishPhrases
from autoeqa_allennlp.english.question import EnglishQuestion

_LIGHT_VERB_WEIGHT = 0.4
"""The weight of a match on "be", "do" or "have". Other verbs have the weight 1."""


class EnglishMatch(Match):
    """Takes the arguments of `Match`, in their English subclasses."""

    question: EnglishQuestion
    phrases: EnglishPhrases

    def lacks_negation(self, sentence: int) -> bool:
        words = self.passage.lower[slice(*self.passage.sentences[sentence])]
        return self.question.is_negated and NEGATION_WORDS.isdisjoint(words)

    @cached_property
    def word_is_focus(self) -> Bools:
        return self.match_question_words(self.question.focus)

    def depends_on_verb(self, role: Role | None = None) -> Floats:
        """Returns a weight for each phrase: 0 unless it is an argument of the question's verb.

        # Parameters

        role : `Role | None`
            If given, the role that the argument must have.
        """
        word_weights = np.zeros(len(self.passage))
        for words, argument_role, weight in self._verb_arguments:
            if role in (None, argument_role):
                word_weights[words] = weight
        return word_weights[self.phrases.heads]

    @cached_property
    def _verb_arguments(self) -> list[tuple[list[int], Role, float]]:
        passage = self.passage
        return [
            (find_conjuncts(passage, word), role, _LIGHT_VERB_WEIGHT if is_light else 1.0)
            for verb in np.flatnonzero(self.match_question_words(self.question.verb)).tolist()
            for is_light in [passage.lemmas[verb] in ("be", "do", "have")]
            for word, role in find_arguments(passage, verb)
        ]
