"""The properties of candidate phrases that rely on English words and labels."""

from functools import cached_property

import numpy as np

from autoeqa_allennlp.candidates.grammar import NOUNS, VERBS
from autoeqa_allennlp.candidates.phrases import Phrases, match_values
from autoeqa_allennlp.common.arrays import Bools, Floats, Ints
from autoeqa_allennlp.english.indivisible import (
    YEAR_PATTERN,
    Negation,
    Quantity,
    find_negations,
    find_quantities,
)

_TIME_UNITS = "second minute hour day week month year decade century".split()
_NUMERIC_ENTITIES = "DATE TIME CARDINAL QUANTITY MONEY PERCENT ORDINAL".split()
_MODIFIERS = "compound nummod nmod quantmod amod".split()
_REASON_WORDS = "because to since due so for".split()
_MEANS_WORDS = "by through with via using".split()
_HEAD_ENTITY_WEIGHT = 0.6
"""The weight of an entity label for a phrase that only has its head in the entity."""


class EnglishPhrases(Phrases):
    """Takes the arguments of `Phrases`."""

    @cached_property
    def is_name(self) -> Bools:
        is_capitalized = np.array([word[0].isupper() for word in self.parse.words])
        is_proper_noun = match_values(self.parse.pos, ["PROPN"])
        return (
            is_proper_noun[self.heads]
            & is_capitalized[self.starts_after_article]
            & (is_capitalized | is_proper_noun)[self.ends - 1]
        )

    @cached_property
    def is_numeric(self) -> Bools:
        in_entity = match_values(self.parse.entity_types, _NUMERIC_ENTITIES)
        return (match_values(self.parse.pos, ["NUM"]) | in_entity)[self.heads]

    @cached_property
    def is_clausal(self) -> Bools:
        return match_values(self.parse.pos, [*VERBS, "ADP", "ADV", "SCONJ"])[self.heads]

    @cached_property
    def is_noun_chunk(self) -> Bools:
        """A noun with all of its left dependents."""
        return self._is_nominal & self._covers_subtree[0] & (self.ends - 1 == self.heads)

    @cached_property
    def is_noun_phrase(self) -> Bools:
        return self._is_nominal & self._covers_subtree[0] & self._covers_subtree[1]

    @cached_property
    def word_conjuncts(self) -> tuple[Ints, Ints]:
        """Each "b" in "a and b", and its "a". Verbs are left out."""
        parse = self.parse
        (later,) = np.nonzero(match_values(parse.deps, ["conj"]) & ~match_values(parse.pos, VERBS))
        return later, np.array(parse.heads)[later]

    @cached_property
    def is_coordination(self) -> Bools:
        later, earlier = self.word_conjuncts
        opens_list = np.isin(self.heads, np.setdiff1d(earlier, later))
        closes_list = self._covers_subtree[1] | np.isin(self.ends - 1, later)
        has_conjunction = self.count_words(match_values(self.parse.deps, ["cc"])) > 0
        return opens_list & closes_list & has_conjunction & self._covers_subtree[0]

    @cached_property
    def is_fragment(self) -> Bools:
        is_constituent = (
            self.is_entity | self.is_noun_chunk | self.is_noun_phrase | self.is_coordination
        )
        return ~(is_constituent | self.is_name | self.is_numeric)

    @cached_property
    def splits_hyphenated_word(self) -> Bools:
        is_hyphen = match_values(self.parse.tags, ["HYPH"])
        return self.is_preceded_by(is_hyphen) | self.is_followed_by(is_hyphen)

    @cached_property
    def contains_parenthetical(self) -> Bools:
        """Whether it extends past a bracket, or past a comma that is not part of a list or name."""
        has_comma = self.count_words(match_values(self.parse.words, ",")) > 0
        has_break = self.count_words(match_values(self.parse.words, "(;:")) > 0
        return has_break | (has_comma & ~self.is_coordination & ~self.is_entity)

    @cached_property
    def stops_before_of(self) -> Bools:
        return self.is_followed_by(match_values(self.parse.lower, ["of"])) & ~self.is_numeric

    @cached_property
    def quantities(self) -> list[Quantity]:
        return list(find_quantities(self.parse))

    @cached_property
    def negations(self) -> list[Negation]:
        return list(find_negations(self.parse))

    @cached_property
    def labels(self) -> dict[str, Floats | Bools]:
        """For each label of `TYPE_COMPATIBILITY`, a weight from 0 to 1 for each phrase."""
        parse, heads = self.parse, self.heads
        is_year = np.array([bool(YEAR_PATTERN.fullmatch(word)) for word in parse.words])
        is_numeral = match_values(parse.pos, ["NUM"]) & ~is_year
        is_count = ~match_values(parse.entity_types, ["DATE"]) | match_values(
            parse.deps, ["nummod"]
        )
        is_duration = match_values(parse.lemmas, _TIME_UNITS)[heads] & (
            self.count_words(is_numeral) > 0
        )
        is_quote = match_values(parse.words, '"“”')
        is_because = match_values(parse.lower, ["because", "due"])
        is_means = match_values(parse.lower, _MEANS_WORDS)
        gives_reason = (
            match_values(parse.lower, _REASON_WORDS)[self.starts]
            | self.is_preceded_by(is_because)
            | self.is_preceded_by(is_because, distance=2)
        )
        head_type = np.array(parse.entity_types)[heads]
        entity_weights = np.where(self.is_entity, 1.0, _HEAD_ENTITY_WEIGHT) * ~is_duration
        return {
            **{
                label: entity_weights * (head_type == label)
                for label in set(parse.entity_types) - {""}
            },
            "year": is_year[heads] & (self.length == 1),
            "numeral": (is_numeral & is_count)[heads],
            "duration": is_duration & self.is_entity,
            "name": self.is_name,
            "quotation": self.is_preceded_by(is_quote) & self.is_followed_by(is_quote),
            "reason": gives_reason & (self.length > 1),
            "means": is_means[self.starts] | self.is_preceded_by(is_means),
            "action": match_values(parse.pos, ["VERB"])[heads]
            & (heads == self.starts)
            & (self.length > 1),
        }

    @cached_property
    def _is_nominal(self) -> Bools:
        return (match_values(self.parse.pos, NOUNS) & ~match_values(self.parse.deps, _MODIFIERS))[
            self.heads
        ]
