"""The words that may say what a question asks for, and the kinds of phrase that they predict."""

import re
from typing import NamedTuple

import numpy as np

from autoeqa_allennlp.candidates.matching import Match
from autoeqa_allennlp.candidates.phrases import Phrases, match_values
from autoeqa_allennlp.common.arrays import Floats, Ints
from autoeqa_allennlp.parsing.parse import Parse

KINDS = "other", "year", "date", "number", "person", "place", "name"
CueWeights = dict[str, dict[str, float]]
"""For each cue, the log-weight of each of `KINDS`."""

_YEAR = re.compile(r"1\d{3}|20\d\d")
_CUE_WORD_COUNT = 3


class Observation(NamedTuple):
    """What learning needs of one question."""

    cues: list[str]
    kinds: Ints
    """Each phrase's index in `KINDS`."""


def observe_match(match: Match) -> Observation:
    """Returns the cues of the question of `match`, and the kinds of its phrases."""
    return Observation(extract_cues(match.question.parse), classify_phrases(match.phrases))


def extract_cues(question: Parse) -> list[str]:
    """Returns the first stems of `question`, and its last: some languages end with the cue."""
    indices = [index for index, pos in enumerate(question.pos) if pos != "PUNCT"]
    words = [question.lemmas[index] for index in indices]
    prefixes = ["^" + " ".join(words[:count]) for count in (1, 2)]
    return sorted({*prefixes, *words[1:_CUE_WORD_COUNT], *words[-1:]})


def classify_phrases(phrases: Phrases) -> Ints:
    """Returns the index in `KINDS` of each of `phrases`."""
    parse = phrases.parse
    is_number = match_values(parse.pos, ["NUM"]) | [word[0].isdigit() for word in parse.words]
    has_year = phrases.count_words(np.array([bool(_YEAR.fullmatch(w)) for w in parse.words])) > 0
    is_short = phrases.content_word_count <= 3
    labels = [label.upper() for label in parse.entity_types]
    conditions = [
        has_year & (phrases.content_word_count == 1),
        has_year & is_short,
        (phrases.count_words(is_number) > 0) & is_short,
        match_values(labels, ["PER", "PERSON", "PERSNAME", "PRS"])[phrases.heads],
        match_values(labels, ["LOC", "GPE", "PLACENAME", "GEOGNAME"])[phrases.heads],
        (match_values(parse.pos, ["PROPN"]) | ~match_values(labels, [""]))[phrases.heads],
    ]
    return np.select(conditions, list(range(1, len(KINDS))))


def sum_by_kind(observation: Observation, probabilities: Floats) -> Floats:
    """Returns the total of the phrases' `probabilities` for each kind in `observation`."""
    return np.bincount(observation.kinds, probabilities, len(KINDS)).astype(float)
