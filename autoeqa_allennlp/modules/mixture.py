"""Combines the encoder's distribution with the prior into the distribution of answers."""

from dataclasses import dataclass

import numpy as np
from allennlp.common import FromParams

from autoeqa_allennlp.candidates.candidates import Candidates
from autoeqa_allennlp.common.arrays import Floats, Ints
from autoeqa_allennlp.modules.schedule import QuestionCountSchedule, get_scheduled_value


@dataclass(frozen=True)
class Mixture(FromParams):
    """p(a) is proportional to prior(a) ** `prior` * q(a) ** `encoder` * characters ** `length`.

    # Parameters

    prior, encoder, length : `float | QuestionCountSchedule`
        The exponents. With a schedule, a model trained on few questions can rely on the prior.
    """

    prior: float | QuestionCountSchedule = 0.0
    encoder: float | QuestionCountSchedule = 1.0
    length: float | QuestionCountSchedule = 0.0

    def __call__(
        self, candidates: Candidates, encoded_indices: Ints, log_q: Floats, question_count: int
    ) -> Floats:
        """Returns a probability for each candidate.

        The encoded candidates redistribute their total prior probability. The others keep theirs.

        # Parameters

        candidates : `Candidates`
            All candidates of the passage.
        encoded_indices : `Ints`
            The candidates that were in the encoder's input.
        log_q : `Floats`
            The encoder's score of each of those, followed by padding.
        question_count : `int`
            How many questions the model was trained on.
        """
        prior, encoder, length = (
            get_scheduled_value(exponent, question_count)
            for exponent in (self.prior, self.encoder, self.length)
        )
        scores = (
            prior * candidates.prior_output.log_prior[encoded_indices]
            + encoder * log_q[: len(encoded_indices)].astype(float)
            + length * np.log(candidates.passage.phrase_lengths[encoded_indices])
        )
        weights = np.maximum(np.exp(scores - np.logaddexp.reduce(scores)), np.finfo("f").tiny)
        probabilities = candidates.prior
        probabilities[encoded_indices] = probabilities[encoded_indices].sum() * weights
        return probabilities
