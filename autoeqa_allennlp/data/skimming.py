"""Selects the sentences to encode. The token count is nearly all of the cost."""

from dataclasses import dataclass

import numpy as np
from allennlp.common import FromParams

from autoeqa_allennlp.candidates.candidates import Candidates
from autoeqa_allennlp.common.arrays import Ints
from autoeqa_allennlp.data.targets import Targets


@dataclass(frozen=True)
class Skimming(FromParams):
    """Selects the sentences with the highest prior probability.

    # Parameters

    mass : `float`
        It selects the fewest sentences whose total prior probability reaches this value.
    at_least, at_most : `int`
        The bounds on their number.
    min_characters : `int`
        A shorter passage is encoded whole.
    """

    mass: float = 0.99
    at_least: int = 1
    at_most: int = 8
    min_characters: int = 0

    def __call__(self, candidates: Candidates, targets: Targets | None = None) -> Ints:
        """Returns sentence indices in ascending order.

        # Parameters

        candidates : `Candidates`
            Supplies the prior.
        targets : `Targets | None`
            In training: the sentence of the most probable target is always selected.
        """
        if len(" ".join(candidates.text.split())) < self.min_characters:
            return np.arange(len(candidates.passage.sentences))
        sentence_indices = candidates.passage.phrase_sentence_indices
        masses = np.bincount(sentence_indices, candidates.prior, len(candidates.passage.sentences))
        count = int(np.searchsorted(np.sort(masses)[::-1].cumsum(), self.mass)) + 1
        if targets is not None:
            masses[sentence_indices[targets.best_index]] = np.inf
        order = np.argsort(-masses, kind="stable")
        return np.sort(order[: min(max(count, self.at_least), self.at_most)])
