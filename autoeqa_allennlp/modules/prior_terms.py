"""The loss terms that tie q(a) to the prior or to pseudo-labels."""

from allennlp.common import Registrable
from torch import Tensor, nn

from autoeqa_allennlp.data.batching import Batch
from autoeqa_allennlp.modules.schedule import Schedule, get_scheduled_value
from autoeqa_allennlp.modules.tensor_ops import compute_masked_log_softmax


class PriorTerm(nn.Module, Registrable):
    """A loss on q(a) alone.

    # Parameters

    weight : `float | Schedule`
        The term's weight in the total loss.
    """

    requires_targets = False
    """Whether the term reads `Batch.targets`, and so needs a labelling stage."""

    def __init__(self, weight: float | Schedule = 1.0) -> None:
        super().__init__()
        self._weight = weight

    def get_weight(self, progress: float) -> float:
        """Returns the weight when the fraction `progress` of training is complete."""
        return get_scheduled_value(self._weight, progress)

    def forward(self, log_q: Tensor, batch: Batch) -> Tensor:
        """Returns each question's unweighted loss. Shape: (batch,)

        # Parameters

        log_q : `Tensor`
            Shape: (batch, candidates)
        batch : `Batch`
            Supplies the prior and the targets.
        """
        raise NotImplementedError


@PriorTerm.register("kl")
class KLDivergence(PriorTerm):
    """KL(q || prior). At full weight from the first step, it collapses q onto the prior."""

    def forward(self, log_q: Tensor, batch: Batch) -> Tensor:
        log_prior = compute_masked_log_softmax(batch.candidates.log_prior, batch.candidates.mask)
        return (log_q.exp() * (log_q - log_prior)).sum(dim=-1)


@PriorTerm.register("teacher")
class TargetCrossEntropy(PriorTerm):
    """Cross-entropy between q and the sharpened targets.

    # Parameters

    weight : `float | Schedule`
        The term's weight in the total loss.
    sharpness : `float`
        The targets are raised to this power and normalised again.
    """

    requires_targets = True

    def __init__(self, weight: float | Schedule = 1.0, sharpness: float = 2.0) -> None:
        super().__init__(weight)
        self._sharpness = sharpness

    def forward(self, log_q: Tensor, batch: Batch) -> Tensor:
        assert batch.targets is not None
        sharpened = (self._sharpness * batch.targets.log()).softmax(dim=-1)
        return -(sharpened * log_q).sum(dim=-1)
