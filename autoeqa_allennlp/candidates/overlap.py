"""Removes phrases that overlap the question, from which the decoder could copy it."""

from typing import Literal

import numpy as np

from autoeqa_allennlp.candidates.matching import Match
from autoeqa_allennlp.common.arrays import Bools

OverlapFilter = Literal["contained", "any_word", "none"]


def compute_allowed_mask(match: Match, overlap_filter: OverlapFilter) -> Bools:
    """Returns whether each phrase passes the filter. If none does, all do.

    # Parameters

    match : `Match`
        The question and the passage.
    overlap_filter : `OverlapFilter`
        `contained` removes a phrase if the question has all of its words, `any_word` if it has any.
    """
    phrases, question = match.phrases, match.question
    is_in_question = match.match_question_words(
        *set(range(len(question.parse))).difference(question.choices)
    )
    shared_counts = phrases.count_words(is_in_question & ~phrases.word_is_punctuation)
    allowed = {
        "contained": shared_counts < phrases.length,
        "any_word": shared_counts == 0,
        "none": np.ones(len(phrases), bool),
    }[overlap_filter]
    return allowed if allowed.any() else ~allowed
