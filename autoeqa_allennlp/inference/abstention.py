"""Predicts that a passage has no answer, from word overlap and the reader's confidence."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from more_itertools import flatten

from autoeqa_allennlp.candidates.answerability import ANSWERABILITY_FEATURE_KEYS
from autoeqa_allennlp.candidates.candidates import Candidates
from autoeqa_allennlp.candidates.generator import CandidateGenerator, QuestionPassagePair
from autoeqa_allennlp.common.resources import get_resource_path
from autoeqa_allennlp.inference.negatives import build_negatives
from autoeqa_allennlp.inference.predictions import ReaderOutput
from autoeqa_allennlp.inference.scored_spans import ScoredSpans

FILE_NAME = "abstention.json"
MIN_PASSAGE_COUNT = 100
"""With fewer passages, the shipped weights are used."""
_MAX_QUESTION_COUNT = 2000
_CONFIDENCE_WEIGHT = 0.7
DEFAULT_FALSE_ABSTENTION_RATE = 0.11


@dataclass(frozen=True)
class Abstention:
    """A logistic regression that gives the probability of no answer.

    # Parameters

    weights : `dict[str, float]`
        The weight of each of `ANSWERABILITY_FEATURE_KEYS`.
    bias : `float`
        The intercept.
    threshold : `float`
        It abstains if the probability is higher than this.
    confidence_weight : `float`
        The weight of the reader's own evidence: minus the log of its confidence in its answer.
    """

    weights: dict[str, float]
    bias: float
    threshold: float
    confidence_weight: float = 0.0

    @classmethod
    def load(cls, directory: Path | None = None) -> Abstention:
        """Reads `abstention.json`.

        # Parameters

        directory : `Path | None`
            An asset directory. The default is the shipped file, fitted on SQuAD's training
            questions.
        """
        path = (
            directory / FILE_NAME
            if directory
            else get_resource_path(f"training_config/{FILE_NAME}")
        )
        return cls(**json.loads(path.read_bytes()))

    @classmethod
    def fit(
        cls,
        candidate_generator: CandidateGenerator,
        pairs: Sequence[QuestionPassagePair],
        false_abstention_rate: float = DEFAULT_FALSE_ABSTENTION_RATE,
    ) -> Abstention:
        """Fits a classifier that separates `pairs` from the results of `build_negatives`.

        # Parameters

        candidate_generator : `CandidateGenerator`
            Computes the features.
        pairs : `Sequence[QuestionPassagePair]`
            Training questions and their passages, shuffled. The first 2,000 are used.
        false_abstention_rate : `float`
            The fraction of `pairs` on which the prior abstains. A trained reader has fewer.
        """
        from sklearn.linear_model import LogisticRegression

        passages = list(dict.fromkeys(passage for _, passage in pairs))
        if len(passages) < MIN_PASSAGE_COUNT:
            return cls.load()
        pairs = pairs[:_MAX_QUESTION_COUNT]
        negatives = build_negatives(candidate_generator, pairs, passages)
        # Each positive pair is followed by its negative.
        rows = list(flatten((p, n) for p, n in zip(pairs, negatives, strict=True) if n))
        if len(rows) < 2 * MIN_PASSAGE_COUNT:
            return cls.load()
        candidates = candidate_generator(rows)
        features = np.array(
            [item.prior_output.answerability_features for item in candidates], float
        )
        model = LogisticRegression(max_iter=1000).fit(features, np.arange(len(rows)) % 2)
        weights = zip(ANSWERABILITY_FEATURE_KEYS, model.coef_[0].round(3).tolist(), strict=True)
        fitted = cls(dict(weights), 0.0, 0.5, _CONFIDENCE_WEIGHT)
        # The prior stands in for the reader, which is not trained yet.
        logits = [
            fitted(item, ScoredSpans.from_candidates(item, item.prior)).no_answer_logit
            for item in candidates[::2]
        ]
        bias = -np.quantile(logits, 1 - false_abstention_rate).item()
        return replace(fitted, bias=round(bias, 3))

    def save(self, directory: Path) -> None:
        """Writes `abstention.json`.

        # Parameters

        directory : `Path`
            An existing asset directory.
        """
        (directory / FILE_NAME).write_text(json.dumps(vars(self), indent=2) + "\n")

    def __call__(self, candidates: Candidates, spans: ScoredSpans) -> ReaderOutput:
        """Returns a model's `spans` over `candidates`, with the log-odds of no answer."""
        logit = np.inf
        if len(spans):
            features = candidates.prior_output.answerability_features
            weights = [self.weights.get(key, 0) for key in ANSWERABILITY_FEATURE_KEYS]
            surprisal = -np.log(spans.confidence)
            logit = features @ weights + self.bias + self.confidence_weight * surprisal
        return ReaderOutput(spans, candidates.passage.sentences, float(logit), self.threshold)
