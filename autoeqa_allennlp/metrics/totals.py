"""Running sums, the base of all our metrics."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from allennlp.training.metrics import Metric
from torch import Tensor

from autoeqa_allennlp.common.distributed import gather_objects


class Totals(Metric):
    """Processes combine their sums only on reset, so they need not stay in step before it."""

    supports_distributed = True

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._sums: dict[str, Any] = {}

    def _add_amounts(self, amounts: Mapping[str, float | Tensor]) -> None:
        """Tensors stay on their device until the totals are read."""
        for name, amount in amounts.items():
            self._sums[name] = self._sums.get(name, 0.0) + amount

    def _get_totals(self, reset: bool) -> dict[str, float]:
        totals = {name: float(total) for name, total in self._sums.items()}
        if not reset:
            return totals
        self.reset()
        combined: Any = Counter()
        for process_totals in gather_objects(totals):
            combined.update(process_totals)
        return dict(combined)
