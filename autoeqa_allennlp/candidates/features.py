"""The features of a prior that hold in any language. Each returns one number for each phrase."""

import numpy as np

from autoeqa_allennlp.candidates.matching import Match


def compute_sentence_keyword_weight(match: Match) -> np.ndarray:
    return match.sentence_weights[match.phrases.sentence_indices]


def is_in_best_sentence(match: Match) -> np.ndarray:
    return compute_sentence_keyword_weight(match) >= match.sentence_weights.max() - 1e-9


def compute_previous_sentence_weight(match: Match) -> np.ndarray:
    """Keywords that its sentence lacks but the one before has: a pronoun may refer to them."""
    is_present = match.keyword_in_sentence
    previous_weights = match.keyword_weights @ (is_present[:, :-1] & ~is_present[:, 1:])
    return np.concatenate([[0], previous_weights])[match.phrases.sentence_indices]


def count_sentence_bigrams(match: Match) -> np.ndarray:
    return np.minimum(match.sentence_bigrams, 4)[match.phrases.sentence_indices]


def compute_keyword_proximity(match: Match) -> np.ndarray:
    return match.sum_over_keywords(
        np.exp(-(match.neighbors.distance - 1) / 5), match.keyword_weights
    )


def compute_keyword_tree_proximity(match: Match) -> np.ndarray:
    neighbors, phrases = match.neighbors, match.phrases
    path_lengths = phrases.tree.compute_distances(neighbors.word, phrases.heads[neighbors.phrase])
    return match.sum_over_keywords(
        np.exp(-np.maximum(path_lengths - 1, 0) / 2.5), match.keyword_weights
    )
