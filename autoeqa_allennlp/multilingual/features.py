"""The features of the multilingual prior. Each returns one number for each phrase."""

from collections.abc import Callable
from operator import attrgetter

import numpy as np

from autoeqa_allennlp.candidates import features as shared
from autoeqa_allennlp.candidates.grammar import NOUNS, VERBS
from autoeqa_allennlp.candidates.matching import Match
from autoeqa_allennlp.candidates.phrases import Phrases, match_values
from autoeqa_allennlp.common.arrays import Bools
from autoeqa_allennlp.english.question import NO_WORD

_FUNCTION_POS = "ADP DET CCONJ SCONJ PART PRON AUX PUNCT".split()
_TIGHT_RELATIONS = "flat compound fixed amod nummod".split()
_MAX_FOCUS_INDEX = 3


def _flag_pos(phrases: Phrases, *tags: str) -> Bools:
    return match_values(phrases.parse.pos, tags)


def _is_nominal(match: Match) -> np.ndarray:
    phrases = match.phrases
    is_modifier = match_values(phrases.parse.deps, ["flat", "compound", "fixed"])
    return (_flag_pos(phrases, *NOUNS, "NUM") & ~is_modifier)[phrases.heads]


def _is_whole_noun_phrase(match: Match) -> np.ndarray:
    """It has all of its head's dependents, apart from function words at either end."""
    phrases = match.phrases
    if not any(phrases.parse.deps):  # without a parser, a maximal run of other words
        is_content = ~_flag_pos(phrases, *_FUNCTION_POS)
        return ~(phrases.is_preceded_by(is_content) | phrases.is_followed_by(is_content))
    counts = np.concatenate([[0], np.cumsum(~_flag_pos(phrases, *_FUNCTION_POS))])
    starts, ends = np.array(phrases.parse.subtrees)[phrases.heads].T
    is_whole = (counts[starts] == counts[phrases.starts]) & (counts[ends] == counts[phrases.ends])
    return is_whole & _is_nominal(match)


def _splits_modifier(match: Match) -> np.ndarray:
    """It has a part of a name or compound, or a noun without its adjective or number."""
    phrases, parse = match.phrases, match.passage
    is_inside = np.zeros(len(parse) + 1, bool)
    is_new = ~match.word_is_keyword
    for word in np.flatnonzero(match_values(parse.deps, _TIGHT_RELATIONS)).tolist():
        first, last = sorted((word, parse.heads[word]))
        is_inside[first + 1 : last + 1] |= is_new[first] & is_new[last]
    return is_inside[phrases.starts] | is_inside[phrases.ends]


def _splits_token_run(match: Match) -> np.ndarray:
    """It ends inside adjacent names or numbers, or inside words with no space between them."""
    phrases, parse = match.phrases, match.passage
    is_hyphen = match_values(parse.words, "-–/")
    is_joined = np.equal(parse.ends[:-1], parse.starts[1:]) & (is_hyphen[:-1] | is_hyphen[1:])
    for tags in ("PROPN",), ("NUM", "SYM"):
        is_joined |= _flag_pos(phrases, *tags)[:-1] & _flag_pos(phrases, *tags)[1:]
    is_inside = np.concatenate([[False], is_joined, [False]])
    return is_inside[phrases.starts] | is_inside[phrases.ends]


def _find_focus(match: Match) -> Bools:
    """The passage's words that match a noun just after the question word."""
    parse = match.question.parse
    words = [index for index, pos in enumerate(parse.pos) if pos != "PUNCT"][: _MAX_FOCUS_INDEX + 1]
    first = next((i for i in words[1:] if parse.pos[i] in ("NOUN", *VERBS)), NO_WORD)
    return match.match_question_words(first if parse.pos[first] == "NOUN" else NO_WORD)


def _is_adjacent_to_focus(match: Match) -> np.ndarray:
    is_focus = _find_focus(match)
    return match.phrases.is_preceded_by(is_focus) | match.phrases.is_followed_by(is_focus)


def _compute_question_overlap(match: Match) -> np.ndarray:
    """The fraction of its content words that are keywords besides the focus, plus 0.2 if any."""
    phrases = match.phrases
    is_repeated = match.word_is_keyword & phrases.word_is_content & ~_find_focus(match)
    repeated = phrases.count_words(is_repeated)
    return repeated / np.maximum(phrases.content_word_count, 1) + 0.2 * (repeated > 0)


def _follows_question_adposition(match: Match) -> np.ndarray:
    """The question opens with an adposition, and so does the phrase's context."""
    parse = match.question.parse
    first = next((index for index, pos in enumerate(parse.pos) if pos != "PUNCT"), 0)
    is_same = match.match_question_words(first if parse.pos[first] == "ADP" else NO_WORD)
    return match.phrases.is_preceded_by(is_same) | match.phrases.is_preceded_by(is_same, 2)


def _depends_on_question_verb(match: Match) -> np.ndarray:
    parse = match.question.parse
    is_verb = match.match_question_words(*(i for i, pos in enumerate(parse.pos) if pos == "VERB"))
    governors = match.phrases.governors
    is_adposition = _flag_pos(match.phrases, "ADP")[governors]
    return is_verb[np.where(is_adposition, np.array(match.passage.heads)[governors], governors)]


def _contains_break(match: Match) -> np.ndarray:
    phrases = match.phrases
    is_break = match_values(match.passage.words, ",;:(，、；：（")
    return (phrases.count_words(is_break) > 0) & ~phrases.is_entity


FEATURES: dict[str, Callable[[Match], np.ndarray]] = {
    "sentence_keywords": shared.compute_sentence_keyword_weight,
    "best_sentence": shared.is_in_best_sentence,
    "previous_sentence_keywords": shared.compute_previous_sentence_weight,
    "sentence_bigrams": shared.count_sentence_bigrams,
    "keywords_near": shared.compute_keyword_proximity,
    "keywords_near_in_tree": shared.compute_keyword_tree_proximity,
    "same_verb": _depends_on_question_verb,
    "same_preposition": _follows_question_adposition,
    "contains_focus": lambda match: match.phrases.count_words(_find_focus(match)) > 0,
    "beside_focus": _is_adjacent_to_focus,
    "repeats_question": _compute_question_overlap,
    "no_content": lambda match: match.phrases.content_word_count == 0,
    "is_entity": attrgetter("phrases.is_entity"),
    "is_nominal": _is_nominal,
    "is_noun_phrase": _is_whole_noun_phrase,
    "has_verb": lambda match: match.phrases.count_words(_flag_pos(match.phrases, *VERBS)) > 0,
    "starts_with_adposition": lambda m: _flag_pos(m.phrases, "ADP", "SCONJ")[m.phrases.starts],
    "starts_with_determiner": lambda m: _flag_pos(m.phrases, "DET")[m.phrases.starts],
    "ends_with_function_word": lambda m: _flag_pos(m.phrases, *_FUNCTION_POS)[m.phrases.ends - 1],
    "cuts_entity": attrgetter("phrases.splits_entity"),
    "cuts_modifier": _splits_modifier,
    "cuts_word": _splits_token_run,
    "holds_aside": _contains_break,
    "ends_clause": attrgetter("phrases.ends_clause"),
    "length": attrgetter("phrases.length"),
}
