"""Top-1 sentence accuracy."""

from allennlp.training.metrics import Metric

from autoeqa_allennlp.common.arrays import Ints
from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.inference.scored_spans import ScoredSpans
from autoeqa_allennlp.metrics.averages import Averages, Statistic


@Metric.register("autoeqa_sentences")
class SentenceAccuracy(Averages):
    """The fraction of answerable questions whose most probable sentence has an answer's start."""

    def __call__(self, spans: ScoredSpans, sentences: Ints, example: Example) -> None:
        """Counts one question.

        # Parameters

        spans : `ScoredSpans`
            The model's output.
        sentences : `Ints`
            The passage's sentences. Shape: (sentences, 2)
        example : `Example`
            Supplies the true answers.
        """
        if not example.answer_spans:
            return
        start, end = sentences[spans.sum_by_sentence(sentences).argmax()] if len(spans) else (0, 0)
        is_correct = any(start <= answer_start < end for answer_start, _ in example.answer_spans)
        self.add_statistics({"sentence_accuracy": Statistic(is_correct, 1)})
