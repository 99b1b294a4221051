"""The stage before labelling in which the multilingual prior learns the question words."""

from collections.abc import Sequence

import numpy as np
from allennlp.common import Tqdm
from more_itertools import chunked, flatten

from autoeqa_allennlp.data.reader import AutoEQAReader
from autoeqa_allennlp.data.targets import Targets
from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.multilingual.cue_learning import PRIOR_EXPONENT, learn_cue_weights
from autoeqa_allennlp.multilingual.question_types import CueWeights, observe_match, sum_by_kind
from autoeqa_allennlp.pseudo_labeling.labelers import PseudoLabeler

_MAX_QUESTION_COUNT = 2000
_CHUNK_SIZE = 128


def learn_question_words(
    reader: AutoEQAReader, teacher: PseudoLabeler, examples: Sequence[Example]
) -> CueWeights:
    """Returns the cue weights for `reader`'s prior, from `teacher`'s labels of `examples`."""
    examples = examples[:_MAX_QUESTION_COUNT]
    candidates = reader.generate_candidates(examples)
    pairs = [(item.question, item.text) for item in candidates]
    observations = reader.candidate_generator.map_matches(observe_match, pairs)
    labels = flatten(map(teacher, chunked(examples, _CHUNK_SIZE)))
    progress = Tqdm.tqdm(candidates, desc="learning question words", unit="question")
    cues, priors, posteriors = [], [], []
    for item, observation, label in zip(progress, observations, labels, strict=True):
        if observation is not None and len(label):
            prior = item.prior**PRIOR_EXPONENT
            posterior = Targets.from_label(label, item.passage).to_dense(len(prior))
            cues.append(observation.cues)
            priors.append(sum_by_kind(observation, prior / prior.sum()))
            posteriors.append(sum_by_kind(observation, posterior))
    return learn_cue_weights(cues, np.array(priors), np.array(posteriors))
