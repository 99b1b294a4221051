"""The `lexical` model: the prior alone. It needs neither AllenNLP nor an encoder."""

from collections.abc import Sequence

from autoeqa_allennlp.candidates.candidates import Candidates
from autoeqa_allennlp.candidates.generator import CandidateGenerator
from autoeqa_allennlp.english.intents import rewrite_question
from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.formats.prediction import Prediction
from autoeqa_allennlp.inference.abstention import Abstention
from autoeqa_allennlp.inference.predictions import build_prediction
from autoeqa_allennlp.inference.scored_spans import ScoredSpans


def score_by_prior(candidates: Candidates) -> ScoredSpans:
    """Returns the phrases of `candidates` with their prior probabilities."""
    return ScoredSpans.from_candidates(candidates, candidates.prior)


class LexicalPredictor:
    """Answers with the default candidates, prior and abstention weights."""

    requires_english = True

    def __init__(self) -> None:
        self._candidate_generator = CandidateGenerator()
        self._abstention = Abstention.load()

    def score_examples(self, examples: Sequence[Example]) -> list[ScoredSpans]:
        """Returns the prior of each of `examples`."""
        return list(map(score_by_prior, self._generate_candidates(examples)))

    def predict_examples(self, examples: Sequence[Example]) -> list[Prediction]:
        """Returns one prediction for each of `examples`."""
        return [
            build_prediction(example, self._abstention(candidates, score_by_prior(candidates)))
            for example, candidates in zip(
                examples, self._generate_candidates(examples), strict=True
            )
        ]

    def _generate_candidates(self, examples: Sequence[Example]) -> list[Candidates]:
        return self._candidate_generator([(rewrite_question(e), e.passage) for e in examples])
