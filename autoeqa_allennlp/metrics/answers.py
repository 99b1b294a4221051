"""Exact match and F1, as SQuAD's scorer gives them."""

from collections.abc import Sequence

from allennlp.training.metrics import Metric

from autoeqa_allennlp.formats.references import Reference
from autoeqa_allennlp.metrics.squad import average_scores, count_scores
from autoeqa_allennlp.metrics.totals import Totals


@Metric.register("autoeqa_answers")
class AnswerScores(Totals):
    """Mean `em` and `f1` over the questions whose answers are known, if any is answerable.

    `absent_answers` counts the unscored questions whose passage contains no reference answer.
    """

    def __call__(self, answer: str, references: Sequence[Reference] | None) -> None:
        """Adds the scores of the predicted `answer` against `references`."""
        self._add_amounts(count_scores(answer, references))

    def get_metric(self, reset: bool = False) -> dict[str, float]:
        totals = self._get_totals(reset)
        absent_count = totals.get("absent_answers")
        return average_scores(totals) | ({"absent_answers": absent_count} if absent_count else {})
