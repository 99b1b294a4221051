"""Running means of named statistics, such as the loss terms."""

from collections.abc import Mapping
from typing import NamedTuple

from torch import Tensor

from autoeqa_allennlp.metrics.totals import Totals


class Statistic(NamedTuple):
    """A `total` over `size` questions or tokens."""

    total: Tensor | float
    size: Tensor | float


class Averages(Totals):
    """The mean of each statistic that was added since the last reset."""

    def add_statistics(self, statistics: Mapping[str, Statistic]) -> None:
        """Adds each of `statistics` to the sums of its name."""
        for name, (total, size) in statistics.items():
            self._add_amounts({name: total, f"{name} size": size})

    def get_metric(self, reset: bool = False) -> dict[str, float]:
        totals = self._get_totals(reset)
        return {k: total / size for k, total in totals.items() if (size := totals.get(f"{k} size"))}
