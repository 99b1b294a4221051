"""Registers the untrained baselines as choices for the reader's `prior`."""

from autoeqa_allennlp.baselines import lexical_priors
from autoeqa_allennlp.data.components import AnswerPrior


@AnswerPrior.register("random")
class RandomPhrase(lexical_priors.RandomPhrase, AnswerPrior):
    pass


@AnswerPrior.register("sliding_window")
class SlidingWindow(lexical_priors.SlidingWindow, AnswerPrior):
    pass


@AnswerPrior.register("tfidf")
class TfIdfSentence(lexical_priors.TfIdfSentence, AnswerPrior):
    pass
