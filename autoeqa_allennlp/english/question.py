"""Analyzes a question: its answer type, and the position of the answer in its declarative form.

spaCy's parsers have seen few questions and often miss their main verb, so this relies on word
order and tags where possible.
"""

from collections.abc import Iterable
from functools import cached_property

from autoeqa_allennlp.candidates.grammar import NOUNS, VERBS, is_content_word
from autoeqa_allennlp.candidates.question import NO_WORD, Question
from autoeqa_allennlp.common.arrays import Span
from autoeqa_allennlp.english.answer_types import ANSWER_TYPE_BY_FOCUS, AnswerType
from autoeqa_allennlp.english.grammar import NAMING_VERBS, Role
from autoeqa_allennlp.english.indivisible import NEGATION_WORDS

QUESTION_WORDS = frozenset("what which who whom whose when where why how".split())
_TYPE_OF_QUESTION_WORD = {
    **dict.fromkeys(["who", "whom", "whose"], AnswerType.PERSON),
    "when": AnswerType.TIME,
    "where": AnswerType.PLACE,
    "why": AnswerType.REASON,
}
_KIND_NOUNS = frozenset({"kind", "type", "sort", "form", "style"})
_LIGHT_NOUNS = _KIND_NOUNS | {"name", "example", "one"}
_BOUND_WORDS = frozenset(
    "minimum maximum least most lowest highest shortest longest earliest latest".split()
)
_AUXILIARIES = frozenset("be do have can could will would may might must should".split())


class EnglishQuestion(Question):
    """Takes the arguments of `Question`."""

    @property
    def group(self) -> str:
        return self.answer_type.name

    @cached_property
    def wh_word_index(self) -> int:
        """The question word, skipping those that only open a subordinate clause."""
        wh_indices = [i for i, word in enumerate(self.parse.lower) if word in QUESTION_WORDS]
        main_clause_indices = [i for i in wh_indices if not self._opens_subordinate_clause(i)]
        return _get_first_index([*main_clause_indices, *reversed(wh_indices)])

    @cached_property
    def wh_phrase(self) -> Span:
        """The words that the answer replaces: "which river", "how many ships", "who"."""
        if self.wh_word_index == NO_WORD:
            return 0, 0
        end = self.wh_word_index + 1
        if self._get_lemma(self.wh_word_index) == "how" and self._get_pos(end) in ("ADJ", "ADV"):
            end += 1
        if self._get_lemma(end - 1) in ("what", "which", "whose", "many", "much"):
            end = self._find_noun_phrase_end(end)
            if self._get_lemma(end) == "of" and self._get_lemma(end - 1) in _LIGHT_NOUNS:
                end = self._find_noun_phrase_end(end + 1)
        return self.wh_word_index, end

    @cached_property
    def asks_for_kind(self) -> bool:
        return any(self._get_lemma(i) in _KIND_NOUNS for i in range(*self.wh_phrase))

    @cached_property
    def focus(self) -> int:
        """The noun asked about: "river" in "which river" and in "what is the longest river"."""
        start, end = self.wh_phrase
        if end - start > 1:
            return end - 1 if self._get_pos(end - 1) in NOUNS else NO_WORD
        if self._get_lemma(self.topic) in _LIGHT_NOUNS and self._get_lemma(self.topic + 1) in (
            "of",
            "for",
        ):
            return self._find_head_noun(self.topic + 2)
        return self.topic

    @cached_property
    def topic(self) -> int:
        """The head of X in "what is X", "who was X", "what is X called" and "X is what"."""
        if self._get_lemma(self.wh_word_index) not in ("what", "which", "who"):
            return NO_WORD
        if self._get_lemma(self.verb) == "be" and self.preposition == NO_WORD:
            return self._find_head_noun(self.verb + 1 if self._is_fronted else 0)
        if self._get_lemma(self.verb) in NAMING_VERBS and self._get_pos(self.verb - 1) != "ADP":
            return self._find_head_noun(self._first_verb + 1 if self._is_fronted else 0)
        return NO_WORD

    @cached_property
    def verb(self) -> int:
        """The verb that governs the answer."""
        if not self._is_fronted:
            return _get_first_index(
                i for i in reversed(range(self.wh_word_index)) if self._get_pos(i) in VERBS
            )
        if self._is_inverted:
            return self._find_verb_after_subject()
        verb = self._first_verb
        while (
            self._get_lemma(verb) in _AUXILIARIES
            and self._get_pos(self._skip_adverbs(verb)) in VERBS
        ):
            verb = self._skip_adverbs(verb)
        return verb

    @cached_property
    def preposition(self) -> int:
        """ "in" in "In which year?", and "of" in "What is it made of?"."""
        if self._get_pos(self.wh_word_index - 1) == "ADP":
            return self.wh_word_index - 1
        if not self._is_inverted:
            return NO_WORD
        return _get_first_index(
            i
            for i in range(self._first_verb, len(self.parse))
            if self._get_pos(i) in ("ADP", "SCONJ") or self._get_lemma(i) == "to"
            if self.parse.tags[i] != "RP" and self._get_pos(i + 1) in ("PUNCT", "ADP", "SCONJ", "")
            if self._get_lemma(i + 1) not in ("of", '"', "-", "'")
        )

    @cached_property
    def role(self) -> Role:
        is_passive = self._get_tag(self.verb) == "VBN" and any(
            self._get_lemma(i) == "be" for i in range(self.verb)
        )
        if self.preposition != NO_WORD:
            is_agent = is_passive and self._get_lemma(self.preposition) == "by"
            return Role.SUBJECT if is_agent else Role.OBLIQUE
        if self._get_lemma(self.wh_word_index) in ("when", "where", "why") or (
            self._get_lemma(self.wh_word_index) == "how"
            and self._get_lemma(self.wh_word_index + 1) not in ("many", "much")
        ):
            return Role.OBLIQUE
        is_first = self._is_fronted and not self._is_inverted
        return Role.SUBJECT if is_first and not is_passive else Role.OBJECT

    @cached_property
    def gap(self) -> tuple[int, int]:
        """The words just before and just after the answer, were the question a statement."""
        start, end = self.wh_phrase
        if not self._is_inverted:
            return start - 1, end
        if self.preposition > start:
            return self.preposition, self.preposition + 1
        if self.role == Role.OBJECT and self.verb != self._first_verb:
            return self.verb, self.verb + 1
        return self.preposition, NO_WORD

    @cached_property
    def has_plural_focus(self) -> bool:
        return self._get_tag(self.focus) in ("NNS", "NNPS")

    @cached_property
    def choices(self) -> list[int]:
        """ "red" and "blue" in "Is it red or blue?" and in "Which is darker, red or blue?"."""
        conjunction = _get_first_index(
            i for i in range(len(self.parse)) if self._get_lemma(i) == "or"
        )
        is_delimited = any(
            self._get_lemma(i) in (",", ":") for i in range(self.wh_word_index + 1, conjunction)
        )
        if conjunction == NO_WORD or not (self.wh_word_index == NO_WORD or is_delimited):
            return []
        after = range(conjunction + 1, len(self.parse))
        return [conjunction - 1, _get_first_index(i for i in after if self._get_pos(i) != "DET")]

    @cached_property
    def is_polar(self) -> bool:
        """Whether the answer is yes or no."""
        is_inverted = self._get_lemma(0) in _AUXILIARIES
        return is_inverted and self.wh_word_index == NO_WORD and not self.choices

    @cached_property
    def asks_for_bound(self) -> bool:
        """Whether one end of a range is the answer, as in "What is the maximum dose?"."""
        return not _BOUND_WORDS.isdisjoint(self.parse.lower)

    @cached_property
    def is_negated(self) -> bool:
        return not NEGATION_WORDS.isdisjoint(self.parse.lower)

    @cached_property
    def keywords(self) -> list[int]:
        """The words that are expected near the answer."""
        excluded = {i for i in range(*self.wh_phrase) if self._get_lemma(i) in _LIGHT_NOUNS}
        excluded.update(self.choices)
        return [
            i
            for i in range(len(self.parse))
            if is_content_word(self.parse, i) and i not in excluded
        ]

    @cached_property
    def answer_type(self) -> AnswerType:
        start, end = self.wh_phrase
        word = self._get_lemma(self.wh_word_index)
        if word in _TYPE_OF_QUESTION_WORD:
            return _TYPE_OF_QUESTION_WORD[word]
        if word == "how":
            if end - start == 1:
                return AnswerType.MANNER
            is_duration = self._get_lemma(start + 1) in ("long", "often")
            return AnswerType.DURATION if is_duration else AnswerType.NUMBER
        if self.asks_for_kind:
            return AnswerType.THING
        for noun in self.focus, self.topic:
            if self._get_lemma(noun) in ANSWER_TYPE_BY_FOCUS:
                return ANSWER_TYPE_BY_FOCUS[self._get_lemma(noun)]
        if self._get_lemma(self.verb) in NAMING_VERBS:
            return AnswerType.NAME
        is_action = self._get_lemma(self.verb) == "do" and self.verb != self._first_verb
        if is_action or self._get_lemma(self.verb) == "happen":
            return AnswerType.ACTION
        return AnswerType.THING

    @cached_property
    def _is_fronted(self) -> bool:
        """Whether the wh-phrase starts its clause, as opposed to being in situ."""
        for word in reversed(range(self.wh_word_index)):
            if self._get_lemma(word) == ",":
                break
            if self._get_pos(word) in VERBS and word > 0:
                return False
        return self.wh_word_index != NO_WORD and self._first_verb != NO_WORD

    @cached_property
    def _first_verb(self) -> int:
        return _get_first_index(
            i
            for i in range(self.wh_phrase[1], len(self.parse))
            if self._get_pos(i) in VERBS and self.parse.deps[i] != "amod"
        )

    @cached_property
    def _is_inverted(self) -> bool:
        """Whether a subject follows the auxiliary, as in "What did she build?"."""
        following = self._skip_adverbs(self._first_verb)
        return (
            self._is_fronted
            and self._get_lemma(self._first_verb) in _AUXILIARIES
            and (self._get_pos(following) not in VERBS or self.parse.deps[following] == "amod")
        )

    def _find_verb_after_subject(self) -> int:
        auxiliary = self._first_verb
        remaining_indices = range(auxiliary + 2, len(self.parse))
        verbs = [
            i
            for i in remaining_indices
            if self._get_pos(i) in VERBS and self._get_lemma(i - 1) != "to"
        ]
        verbs = [i for i in verbs if self.parse.deps[i] not in ("amod", "relcl", "aux", "auxpass")]
        if self._get_lemma(auxiliary) not in ("be", "have"):
            base_forms = [i for i in verbs if self._get_tag(i) in ("VB", "VBP")]
            # The tagger often tags a verb as a noun: "What did the storm damage?".
            mistagged = [
                i
                for i in remaining_indices
                if self._get_tag(i) == "NN" and self._get_pos(i - 1) in NOUNS
            ]
            return _get_first_index([*base_forms, *verbs, *reversed(mistagged), auxiliary])
        participles = [i for i in verbs if self._get_tag(i) in ("VBN", "VBG", "VBD")]
        if (
            self._get_lemma(self.wh_word_index) in ("what", "who")
            and self.wh_phrase[1] == auxiliary
        ):
            # In "What is the tool used in mines?" the verb only describes the topic.
            participles = [
                i
                for i in participles
                if self.parse.deps[i] != "acl"
                or self.preposition != NO_WORD
                or self._get_lemma(i) in NAMING_VERBS
            ]
        return _get_first_index([*participles, auxiliary])

    def _opens_subordinate_clause(self, word: int) -> bool:
        if self._get_lemma(word) in ("what", "how") or (word == 0 and self._get_pos(1) == "AUX"):
            return False
        if self._get_lemma(word) in ("when", "where"):
            return self._get_pos(word + 1) not in VERBS
        return self._get_pos(word - 1) in NOUNS and self._get_pos(word + 1) in VERBS

    def _find_noun_phrase_end(self, start: int) -> int:
        """The index after the last noun in the sequence of nouns and modifiers at `start`."""
        end = start
        for word in range(start, len(self.parse)):
            if self._get_pos(word) in NOUNS:
                end = word + 1
            elif not (
                self._get_pos(word) in ("ADJ", "NUM")
                or self._get_tag(word) in ("HYPH", "POS", "RBS")
                or self.parse.deps[word] == "amod"
            ):
                break
        return end

    def _find_head_noun(self, start: int) -> int:
        start += self._get_pos(start) in ("DET", "PRON")
        end = self._find_noun_phrase_end(start)
        if end == start and self._get_lemma(start + 1) == "of":  # "one of the rivers"
            return self._find_head_noun(start + 2)
        return end - 1 if end > start else NO_WORD

    def _skip_adverbs(self, word: int) -> int:
        """The next word that is not an adverb."""
        after = range(word + 1, len(self.parse))
        return _get_first_index(
            i for i in after if self._get_pos(i) != "ADV" and self._get_lemma(i) != "not"
        )

    def _get_pos(self, word: int) -> str:
        return _get_entry(self.parse.pos, word)

    def _get_tag(self, word: int) -> str:
        return _get_entry(self.parse.tags, word)

    def _get_lemma(self, word: int) -> str:
        return _get_entry(self.parse.lemmas, word)


def _get_entry(column: list[str], word: int) -> str:
    return column[word] if 0 <= word < len(column) else ""


def _get_first_index(words: Iterable[int]) -> int:
    return next(iter(words), NO_WORD)
