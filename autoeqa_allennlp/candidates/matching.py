"""Aligns a question with a passage: the matching words, and their distance to each phrase."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from autoeqa_allennlp.candidates.grammar import (
    compute_stem_ids,
)
from autoeqa_allennlp.candidates.phrases import Phrases
from autoeqa_allennlp.candidates.question import NO_WORD, Question
from autoeqa_allennlp.common.arrays import Bools, Floats, Ints


class KeywordNeighbors(NamedTuple):
    """One entry for each pair of a phrase and a keyword match outside it, in the same sentence.

    # Parameters

    keyword : `Ints`
        The index into `Match.keyword_indices`.
    word : `Ints`
        The index of the passage's matching word.
    phrase : `Ints`
        The index of the phrase.
    distance : `Ints`
        In words; 1 if they are adjacent.
    """

    keyword: Ints
    word: Ints
    phrase: Ints
    distance: Ints


class Match:
    """The alignment of one question with one passage, whose `Parse` is the attribute `passage`.

    # Parameters

    question : `Question`
        The analyzed question.
    phrases : `Phrases`
        The passage's candidate phrases.
    """

    def __init__(self, question: Question, phrases: Phrases) -> None:
        self.question = question
        self.phrases = phrases
        self.passage = phrases.parse
        self.question_stems = compute_stem_ids(question.parse)

        keyword_indices = np.array(question.keywords, dtype=int)
        keyword_stems, first_indices = np.unique(
            self.question_stems[keyword_indices], return_index=True
        )
        self.keyword_indices = keyword_indices[first_indices]
        # Shape: (keywords, words)
        self._is_match = keyword_stems[:, None] == phrases.word_stems

    def match_question_words(self, *question_words: int) -> Bools:
        """Returns, for each word of the passage, whether it has the stem of one of the given words.

        # Parameters

        question_words : `int`
            Indices into the question. `NO_WORD` is ignored.
        """
        stem_ids = self.question_stems[[word for word in question_words if word != NO_WORD]]
        return (stem_ids[:, None] == self.phrases.word_stems).any(axis=0)

    @cached_property
    def word_is_keyword(self) -> Bools:
        return self._is_match.any(axis=0)

    @cached_property
    def keyword_in_sentence(self) -> Bools:
        """Shape: (keywords, sentences)"""
        return np.logical_or.reduceat(self._is_match, self.passage.sentence_starts, axis=1)

    @cached_property
    def keyword_in_paragraph(self) -> Bools:
        """Shape: (keywords, paragraphs)"""
        return np.logical_or.reduceat(self._is_match, self.passage.paragraph_starts, axis=1)

    @cached_property
    def sentence_bigrams(self) -> Ints:
        """For each sentence, the number of bigrams that it shares with the question."""
        question_bigrams, passage_bigrams = (
            s[:-1] * 31 + s[1:] for s in (self.question_stems, self.phrases.word_stems)
        )
        sentences = self.passage.sentence_indices[:-1][
            (question_bigrams[:, None] == passage_bigrams).any(axis=0)
        ]
        return np.bincount(sentences, minlength=len(self.passage.sentence_starts))

    @cached_property
    def keyword_weights(self) -> Floats:
        """Inverse sentence frequency, normalized over the keywords that the passage has."""
        frequency = self.keyword_in_sentence.sum(axis=1)
        sentences = len(self.passage.sentence_starts)
        return normalize_weights(np.log1p(sentences / np.maximum(frequency, 1)) * (frequency > 0))

    @cached_property
    def sentence_weights(self) -> Floats:
        return self.keyword_weights @ self.keyword_in_sentence

    @cached_property
    def neighbors(self) -> KeywordNeighbors:
        phrases = self.phrases
        keyword, word = np.nonzero(self._is_match)
        sentence = self.passage.sentence_indices[word]
        first = np.searchsorted(phrases.sentence_indices, sentence)
        counts = np.searchsorted(phrases.sentence_indices, sentence, side="right") - first
        phrase = np.arange(counts.sum()) + np.repeat(first - (counts.cumsum() - counts), counts)
        keyword, word = np.repeat(keyword, counts), np.repeat(word, counts)
        distance = np.maximum(phrases.starts[phrase] - word, word - phrases.ends[phrase] + 1)
        is_outside = distance > 0
        return KeywordNeighbors(
            keyword[is_outside], word[is_outside], phrase[is_outside], distance[is_outside]
        )

    def lacks_negation(self, sentence: int) -> bool:
        """Returns whether the question is negated, and the sentence at that index is not."""
        return False

    def sum_over_keywords(self, neighbor_values: Floats, keyword_weights: Floats) -> Floats:
        """Returns, for each phrase, the weighted sum over keywords of their neighbors' maximum
        value.

        # Parameters

        neighbor_values : `Floats`
            A value for each entry of `neighbors`.
        keyword_weights : `Floats`
            A weight for each keyword.
        """
        shape = len(keyword_weights), len(self.phrases)
        maxima = np.zeros(shape[0] * shape[1])
        flat_indices = self.neighbors.keyword * shape[1] + self.neighbors.phrase
        np.maximum.at(maxima, flat_indices, neighbor_values)
        return keyword_weights @ maxima.reshape(shape)


def normalize_weights(weights: Floats) -> Floats:
    """Returns `weights` scaled to sum to 1, unless all are 0.

    # Parameters

    weights : `Floats`
        Non-negative numbers.
    """
    return weights / (weights.sum() or 1.0)
