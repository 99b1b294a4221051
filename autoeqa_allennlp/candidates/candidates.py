"""The results of candidate generation. Positions are character offsets into the user's string."""

import string
from dataclasses import dataclass

import numpy as np

from autoeqa_allennlp.candidates.grammar import get_articles
from autoeqa_allennlp.common.arrays import Floats, Ints
from autoeqa_allennlp.parsing.parse import Parse

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


@dataclass(frozen=True)
class Passage:
    """A passage's sentences and phrases. A blank passage has neither.

    # Parameters

    sentences : `Ints`
        Character ranges. Shape: (sentences, 2)
    words : `Ints`
        The phrases as ranges of the parse's words. Shape: (phrases, 2)
    phrases : `Ints`
        The phrases as character ranges. Shape: (phrases, 2)
    phrase_lengths : `Ints`
        Each phrase's length in characters, with one space between words.
    phrase_sentence_indices : `Ints`
        The index of each phrase's sentence.
    phrase_answer_indices : `Ints`
        An index that is shared by phrases that differ only in case, articles and punctuation.
    """

    sentences: Ints
    words: Ints
    phrases: Ints
    phrase_lengths: Ints
    phrase_sentence_indices: Ints
    phrase_answer_indices: Ints

    @classmethod
    def from_parse(cls, parse: Parse, spans: Ints) -> Passage:
        """Converts word ranges to character ranges.

        # Parameters

        parse : `Parse`
            The parsed passage.
        spans : `Ints`
            The phrases as ranges of words. Shape: (phrases, 2)
        """
        starts, ends = np.array(parse.starts, np.int32), np.array(parse.ends, np.int32)

        def convert_to_offsets(words: Ints) -> Ints:
            return np.stack([starts[words[:, 0]], ends[words[:, 1] - 1]], axis=1)

        normalized_words = [
            "" if word in get_articles(parse) else word.translate(_NO_PUNCTUATION)
            for word in parse.lower
        ]
        index_by_text: dict[str, int] = {}
        answer_indices = [
            index_by_text.setdefault("".join(normalized_words[i:j]), len(index_by_text))
            for i, j in spans.tolist()
        ]
        cumulative_lengths = np.cumsum(
            [0, *(len(word) + 1 for word in parse.words)], dtype=np.int32
        )
        return cls(
            sentences=convert_to_offsets(np.array(parse.sentences, np.int32).reshape(-1, 2)),
            words=spans,
            phrases=convert_to_offsets(spans),
            phrase_lengths=cumulative_lengths[spans[:, 1]] - cumulative_lengths[spans[:, 0]] - 1,
            phrase_sentence_indices=parse.sentence_indices[spans[:, 0]].astype(np.int32),
            phrase_answer_indices=np.array(answer_indices, np.int32),
        )


@dataclass(frozen=True)
class PriorOutput:
    """The result of the prior for one question and passage.

    # Parameters

    log_prior : `Floats`
        For each phrase; minus infinity for those that the overlap filter removes.
    keywords : `Ints`
        The character ranges of the question's keywords in the passage. Shape: (matches, 2)
    answer_type : `str`
        The question's `group`: in English, the name of the expected `AnswerType`.
    answerability_features : `Floats`
        In the order of `ANSWERABILITY_FEATURE_KEYS`.
    """

    log_prior: Floats
    keywords: Ints
    answer_type: str
    answerability_features: Floats


EMPTY_PRIOR_OUTPUT = PriorOutput(np.zeros(0, "f"), np.zeros((0, 2), np.int32), "", np.zeros(0, "f"))
"""For a blank passage."""


@dataclass(frozen=True)
class Candidates:
    """The candidate answers to one question.

    # Parameters

    question : `str`
        The normalized question.
    text : `str`
        The passage as the user gave it.
    passage : `Passage`
        Its sentences and phrases.
    prior_output : `PriorOutput`
        The prior over those phrases.
    """

    question: str
    text: str
    passage: Passage
    prior_output: PriorOutput

    @property
    def prior(self) -> Floats:
        return np.exp(self.prior_output.log_prior, dtype=np.float64)
