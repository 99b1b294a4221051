"""Combines a reader's output with the retriever's relevance of each passage.

A reader finds an answer in any passage that it is given, and does not see the document's title.
"""

import numpy as np

from autoeqa_allennlp.common.arrays import Floats
from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.inference.scored_spans import ScoredSpans

_PASSAGE_SCALE = 40.0
"""Log-probability for each unit of relevance."""
_NO_ANSWER_SCALE = 15.0
_EVEN_ODDS_RELEVANCE = 0.35
_READER_WEIGHT = 0.3


def weight_by_relevance(spans: ScoredSpans, example: Example) -> ScoredSpans:
    """Returns `spans`, with those of the more relevant passages of `example` more probable."""
    return spans.scale_probabilities(np.exp(_PASSAGE_SCALE * _get_relevances(spans, example)))


def compute_no_answer_logit(spans: ScoredSpans, example: Example, reader_logit: float) -> float:
    """Returns the log-odds that the documents have no answer.

    # Parameters

    spans : `ScoredSpans`
        The result of `weight_by_relevance`.
    example : `Example`
        Has the retrieved passages.
    reader_logit : `float`
        The reader's own log-odds.
    """
    relevance = float(spans.probabilities @ _get_relevances(spans, example))
    return _NO_ANSWER_SCALE * (_EVEN_ODDS_RELEVANCE - relevance) + _READER_WEIGHT * reader_logit


def _get_relevances(spans: ScoredSpans, example: Example) -> Floats:
    sources = example.sources or ()
    ranges = np.array([(source.start, source.end) for source in sources])
    return np.array([source.relevance for source in sources])[spans.find_sentence_indices(ranges)]
