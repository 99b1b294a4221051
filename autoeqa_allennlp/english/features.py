"""The features of the lexical prior. Each returns one number for each phrase."""

from collections.abc import Callable
from functools import partial
from operator import attrgetter

import numpy as np

from autoeqa_allennlp.candidates import features as shared
from autoeqa_allennlp.candidates.matching import normalize_weights
from autoeqa_allennlp.candidates.question import NO_WORD
from autoeqa_allennlp.english.answer_types import (
    CLAUSAL_TYPES,
    NUMERIC_TYPES,
    TYPE_COMPATIBILITY,
    AnswerType,
)
from autoeqa_allennlp.english.grammar import find_conjuncts, find_equivalents
from autoeqa_allennlp.english.matching import EnglishMatch

Feature = Callable[[EnglishMatch], np.ndarray]

# The keys are stored in archives, and their order is that of the logistic baseline's weights.
FEATURES: dict[str, Feature] = {
    "is_entity": attrgetter("phrases.is_entity"),
    "is_noun_chunk": attrgetter("phrases.is_noun_chunk"),
    "is_noun_phrase": attrgetter("phrases.is_noun_phrase"),
    "is_coordination": attrgetter("phrases.is_coordination"),
    "is_fragment": attrgetter("phrases.is_fragment"),
    "cuts_entity": attrgetter("phrases.splits_entity"),
    "cuts_word": attrgetter("phrases.splits_hyphenated_word"),
    "holds_aside": attrgetter("phrases.contains_parenthetical"),
    "ends_clause": attrgetter("phrases.ends_clause"),
    "length": attrgetter("phrases.length"),
}


def _register_feature(key: str) -> Callable[[Feature], Feature]:
    return partial(FEATURES.setdefault, key)


# Sentence features

FEATURES.update(
    sentence_keywords=shared.compute_sentence_keyword_weight,
    best_sentence=shared.is_in_best_sentence,
    previous_sentence_keywords=shared.compute_previous_sentence_weight,
    sentence_bigrams=shared.count_sentence_bigrams,
)


# Answer type features


@_register_feature("fits_type")
def _compute_type_compatibility(match: EnglishMatch) -> np.ndarray:
    compatibility = np.zeros(len(match.phrases))
    for label, label_weight in TYPE_COMPATIBILITY[match.question.answer_type].items():
        if label in match.phrases.labels:
            compatibility = np.maximum(compatibility, label_weight * match.phrases.labels[label])
    return compatibility


@_register_feature("unexpected_number")
def _is_unexpected_number(match: EnglishMatch) -> np.ndarray:
    return match.phrases.is_numeric & (match.question.answer_type not in NUMERIC_TYPES)


@_register_feature("missing_number")
def _lacks_expected_number(match: EnglishMatch) -> np.ndarray:
    return ~match.phrases.is_numeric & (match.question.answer_type in NUMERIC_TYPES)


@_register_feature("unexpected_clause")
def _is_unexpected_clause(match: EnglishMatch) -> np.ndarray:
    return match.phrases.is_clausal & (match.question.answer_type not in CLAUSAL_TYPES)


@_register_feature("no_content")
def _lacks_content_words(match: EnglishMatch) -> np.ndarray:
    """For example, a pronoun."""
    return match.phrases.content_word_count == 0


@_register_feature("name_for_which")
def _is_name_for_which_question(match: EnglishMatch) -> np.ndarray:
    """A name, where the question is "which X" and X has no known answer type."""
    question = match.question
    start, end = question.wh_phrase
    applies = end - start > 1 and question.answer_type == AnswerType.THING
    return match.phrases.is_name & (applies and not question.asks_for_kind)


@_register_feature("list_for_plural")
def _is_list_for_plural_focus(match: EnglishMatch) -> np.ndarray:
    question = match.question
    return match.phrases.is_coordination & (
        question.has_plural_focus and question.answer_type != AnswerType.NUMBER
    )


@_register_feature("offered_choice")
def _is_offered_choice(match: EnglishMatch) -> np.ndarray:
    return match.match_question_words(*match.question.choices)[match.phrases.heads]


# Position features

FEATURES.update(
    keywords_near=shared.compute_keyword_proximity,
    keywords_near_in_tree=shared.compute_keyword_tree_proximity,
)


@_register_feature("gap_keywords_near")
def _compute_gap_keyword_proximity(match: EnglishMatch) -> np.ndarray:
    """Like `keywords_near`, for the keywords that are nearest to the answer in the question."""
    question = match.question
    anchors = [*question.gap, question.verb, question.wh_phrase[1] - 1]
    distances = np.abs(match.keyword_indices[:, None] - [a for a in anchors if a != NO_WORD])
    closeness = np.exp(-distances.min(axis=1, initial=len(question.parse)) / 2)
    weights = normalize_weights(match.keyword_weights * closeness)
    return match.sum_over_keywords(np.exp(-(match.neighbors.distance - 1) / 3), weights)


@_register_feature("keywords_in_order")
def _compute_keyword_order_agreement(match: EnglishMatch) -> np.ndarray:
    """Keywords that are on the same side of the phrase as of the gap in the question."""
    neighbors, after = match.neighbors, match.question.gap[1]
    should_follow = (match.keyword_indices >= after) & (after != NO_WORD)
    follows = neighbors.word >= match.phrases.ends[neighbors.phrase]
    agrees = should_follow[neighbors.keyword] == follows
    return match.sum_over_keywords(agrees.astype(float), match.keyword_weights)


@_register_feature("continues_left")
def _follows_left_gap_word(match: EnglishMatch) -> np.ndarray:
    return match.phrases.is_preceded_by(match.match_question_words(match.question.gap[0]))


@_register_feature("continues_right")
def _precedes_right_gap_word(match: EnglishMatch) -> np.ndarray:
    after = match.question.gap[1]
    is_word = after < len(match.question.parse) - 1  # and not the question mark
    return match.phrases.is_followed_by(match.match_question_words(after if is_word else NO_WORD))


@_register_feature("same_verb")
def _depends_on_question_verb(match: EnglishMatch) -> np.ndarray:
    return match.depends_on_verb()


@_register_feature("same_role")
def _has_question_role(match: EnglishMatch) -> np.ndarray:
    return match.depends_on_verb(match.question.role)


@_register_feature("same_preposition")
def _has_question_preposition(match: EnglishMatch) -> np.ndarray:
    return match.match_question_words(match.question.preposition)[match.phrases.governors]


@_register_feature("contains_focus")
def _contains_focus(match: EnglishMatch) -> np.ndarray:
    return match.phrases.count_words(match.word_is_focus) > 0


@_register_feature("beside_focus")
def _is_adjacent_to_focus(match: EnglishMatch) -> np.ndarray:
    phrases = match.phrases
    return phrases.is_preceded_by(match.word_is_focus) | phrases.is_followed_by(match.word_is_focus)


@_register_feature("kind_of_focus")
def _modifies_focus(match: EnglishMatch) -> np.ndarray:
    """ "oak" in "oak barrels", for "what kind of barrels"."""
    return match.phrases.is_followed_by(match.word_is_focus) & match.question.asks_for_kind


@_register_feature("equated_with_focus")
def _is_equated_with_focus(match: EnglishMatch) -> np.ndarray:
    """ "the Ouse" in "the Ouse, a river" or "rivers such as the Ouse", for "which river"."""
    passage, question = match.passage, match.question
    word_mask = np.zeros(len(passage), bool)
    for noun in np.flatnonzero(match.match_question_words(question.focus, question.topic)).tolist():
        for word in find_equivalents(passage, noun):
            word_mask[find_conjuncts(passage, word)] = True
    return word_mask[match.phrases.heads]


# Novelty and completeness features


@_register_feature("repeats_question")
def _compute_question_overlap(match: EnglishMatch) -> np.ndarray:
    """The fraction of its content words that are keywords besides the focus, plus 0.2 if any."""
    phrases = match.phrases
    repeated = phrases.count_words(
        match.word_is_keyword & phrases.word_is_content & ~match.word_is_focus
    )
    return repeated / np.maximum(phrases.content_word_count, 1) + 0.2 * (repeated > 0)


@_register_feature("stops_before_of")
def _stops_before_of(match: EnglishMatch) -> np.ndarray:
    """ "the height" in "the height of buildings", unless the question says of what."""
    phrases = match.phrases
    return phrases.stops_before_of & ~phrases.is_followed_by(match.word_is_keyword, distance=2)


@_register_feature("one_of_list")
def _is_single_conjunct(match: EnglishMatch) -> np.ndarray:
    """A single item of a list, unless the question names the item beside it."""
    later, earlier = match.phrases.word_conjuncts
    word_mask = np.zeros(len(match.passage), bool)
    word_mask[later] = word_mask[earlier] = True
    word_mask[later[match.word_is_keyword[earlier]]] = False
    word_mask[earlier[match.word_is_keyword[later]]] = False
    return word_mask[match.phrases.heads] & ~match.phrases.is_coordination


@_register_feature("splits_quantity")
def _splits_quantity(match: EnglishMatch) -> np.ndarray:
    """It has only a part of a range, or a number without a unit that the question lacks."""
    phrases = match.phrases
    is_inner_start, is_inner_end = np.zeros((2, len(match.passage) + 1), bool)
    for start, value_end, end, is_range in phrases.quantities:
        if not (is_range and match.question.asks_for_bound):
            is_inner_start[start + 1 : end] = is_inner_end[start + 1 : end] = True
            if end > value_end and match.word_is_keyword[end - 1]:
                is_inner_end[value_end] = False
    return is_inner_start[phrases.starts] | is_inner_end[phrases.ends]


@_register_feature("omits_negation")
def _omits_negation(match: EnglishMatch) -> np.ndarray:
    """ "refundable" in "is not refundable", unless the question is negated too."""
    phrases = match.phrases
    is_inner_start, is_inner_end = np.zeros((2, len(match.passage) + 1), bool)
    if not match.question.is_negated:
        for _, index, end in phrases.negations:
            is_inner_start[index + 1] = is_inner_end[index + 1] = True
            if match.passage.lower[index] == "non":
                is_inner_start[end - 1] = True
    return is_inner_start[phrases.starts] | is_inner_end[phrases.ends]


@_register_feature("negates_question")
def _negates_question(match: EnglishMatch) -> np.ndarray:
    """ "do not accept cheques", for "Do you accept cheques?"."""
    phrases = match.phrases
    if not match.question.is_polar:
        return np.zeros(len(phrases), bool)
    end_by_start = np.zeros(len(match.passage), int)
    for start, _, end in phrases.negations:
        end_by_start[start] = end
    has_keyword = phrases.count_words(match.word_is_keyword) > 0
    return (
        (end_by_start[phrases.starts] == phrases.ends)
        & has_keyword
        & shared.is_in_best_sentence(match)
    )


@_register_feature("untyped_quantity")
def _compute_quantity_compatibility(match: EnglishMatch) -> np.ndarray:
    """What `fits_type` lacks of 1 for a quantity, whose head is often a unit without a label."""
    phrases, question = match.phrases, match.question
    is_count = "many" in question.parse.lower[slice(*question.wh_phrase)]
    if is_count or question.answer_type not in (AnswerType.NUMBER, AnswerType.DURATION):
        return np.zeros(len(phrases))
    end_by_start = np.zeros(len(match.passage), int)
    for start, _, end, _ in phrases.quantities:
        end_by_start[start] = end * (end - start > 1)
    is_quantity = end_by_start[phrases.starts] == phrases.ends
    return is_quantity * np.maximum(1 - _compute_type_compatibility(match), 0)
