"""The input features of the supervised `logistic` baseline."""

import zlib
from typing import NamedTuple

import numpy as np

from autoeqa_allennlp.candidates.phrases import match_values
from autoeqa_allennlp.candidates.question import NO_WORD
from autoeqa_allennlp.common.arrays import Floats, Ints
from autoeqa_allennlp.english.answer_types import TYPE_COMPATIBILITY
from autoeqa_allennlp.english.features import FEATURES, Feature
from autoeqa_allennlp.english.matching import EnglishMatch
from autoeqa_allennlp.english.question import EnglishQuestion

HASH_BUCKET_COUNT = 2**14
"""The number of hash buckets for question features."""
PHRASE_LABELS = sorted(
    {label for compatibilities in TYPE_COMPATIBILITY.values() for label in compatibilities}
)
# Format 1 archives have no weights for these.
_LATER_FEATURE_KEYS = ("splits_quantity", "untyped_quantity", "omits_negation", "negates_question")
_ANSWER_TYPE_FEATURE_KEYS = (
    "fits_type",
    "unexpected_number",
    "missing_number",
    "unexpected_clause",
)


class LogisticFeatures(NamedTuple):
    """The features of one question and passage.

    # Parameters

    features : `Floats`
        Shape: (phrases, features)
    kinds : `Floats`
        Each phrase's weight for each label of `PHRASE_LABELS`. Shape: (phrases, labels)
    cues : `Ints`
        The hash buckets of the question features that predict the answer type.
    """

    features: Floats
    kinds: Floats
    cues: Ints


def is_in_apposition(match: EnglishMatch) -> np.ndarray:
    """Returns whether each phrase is in apposition with a keyword.

    # Parameters

    match : `EnglishMatch`
        The question and the passage.
    """
    passage = match.passage
    word_mask, heads = np.zeros(len(passage), bool), np.array(passage.heads)
    (appositives,) = np.nonzero(match_values(passage.deps, ["appos"]))
    word_mask[appositives[match.word_is_keyword[heads[appositives]]]] = True
    word_mask[heads[appositives[match.word_is_keyword[appositives]]]] = True
    return word_mask[match.phrases.heads]


def _precedes_punctuation(match: EnglishMatch) -> np.ndarray:
    return match.phrases.is_followed_by(match.phrases.word_is_punctuation)


def compute_longest_match(match: EnglishMatch) -> np.ndarray:
    """Returns the longest sequence of question words in each phrase's sentence, as a length.

    # Parameters

    match : `EnglishMatch`
        The question and the passage.
    """
    is_in_question = match.match_question_words(*range(len(match.question.parse)))
    indices, starts = np.arange(len(is_in_question)), match.passage.sentence_starts
    breaks = np.where(is_in_question, -1, indices)
    breaks[starts] = np.maximum(breaks[starts], indices[starts] - 1)
    runs = indices - np.maximum.accumulate(breaks)
    return np.maximum.reduceat(runs, starts)[match.phrases.sentence_indices]


ALL_FEATURES: dict[str, Feature] = {
    **{
        name: feature
        for name, feature in FEATURES.items()
        if name not in _ANSWER_TYPE_FEATURE_KEYS + _LATER_FEATURE_KEYS
    },
    "in_apposition": is_in_apposition,
    "before_punctuation": _precedes_punctuation,
    "longest_run": compute_longest_match,
}
"""In the order of an archive's weights. The model learns answer types from question features."""


def compute_features(match: EnglishMatch) -> LogisticFeatures:
    """Computes the features of one question and passage.

    # Parameters

    match : `EnglishMatch`
        The question and the passage.
    """
    labels, zeros = match.phrases.labels, np.zeros(len(match.phrases))
    return LogisticFeatures(
        features=np.stack([f(match) for f in ALL_FEATURES.values()], axis=1).astype(np.float16),
        kinds=np.stack([labels.get(kind, zeros) for kind in PHRASE_LABELS], axis=1).astype(
            np.float16
        ),
        cues=np.array(
            [
                zlib.crc32(ascii(cue).encode()) % HASH_BUCKET_COUNT
                for cue in _extract_cues(match.question)
            ]
        ),
    )


def _extract_cues(question: EnglishQuestion) -> list[tuple[str, ...]]:
    parse, wh_word_index = question.parse, max(question.wh_word_index, 0)
    focus = "" if question.focus == NO_WORD else parse.lemmas[question.focus]
    # The hashes of these strings index an archive's weights, so the strings cannot change.
    return [
        ("focus", focus),
        ("asker", parse.lower[wh_word_index]),
        ("asker's words", *parse.lower[wh_word_index : wh_word_index + 2]),
        ("asker's tags", *parse.tags[wh_word_index : wh_word_index + 3]),
        *(("word", lemma) for lemma in parse.lemmas),
    ]
