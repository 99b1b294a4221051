"""An optimizer and a learning-rate schedule that AllenNLP lacks."""

from typing import Any

import torch
from allennlp.training.learning_rate_schedulers import LearningRateScheduler, PolynomialDecay
from allennlp.training.optimizers import Optimizer, ParameterGroupsType, make_parameter_groups


@Optimizer.register("fused_adamw")
class FusedAdamW(Optimizer, torch.optim.AdamW):
    """AdamW in one pass over the weights, on a CPU as on a GPU.

    # Parameters

    model_parameters, parameter_groups
        As for every AllenNLP optimizer.
    lr, betas, eps, weight_decay
        As for `torch.optim.AdamW`.
    """

    def __init__(
        self,
        model_parameters: list[tuple[str, torch.nn.Parameter]],
        lr: float,
        parameter_groups: ParameterGroupsType = None,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
    ) -> None:
        groups: Any = make_parameter_groups(model_parameters, parameter_groups)
        super().__init__(groups, lr, betas, eps, weight_decay, fused=True)


@LearningRateScheduler.register("linear_with_warmup_share")
class LinearWithWarmupFraction(PolynomialDecay):
    """A linear warm-up, and then a linear decay to zero.

    # Parameters

    optimizer, num_epochs, num_steps_per_epoch
        The trainer supplies them.
    warmup_share : `float`
        The fraction of all steps that the warm-up takes.
    """

    def __init__(
        self,
        optimizer: torch.optim.Optimizer,
        num_epochs: int,
        num_steps_per_epoch: int,
        warmup_share: float = 0.1,
    ) -> None:
        warmup_steps = int(warmup_share * num_epochs * (num_steps_per_epoch or 0))
        super().__init__(optimizer, num_epochs, num_steps_per_epoch, warmup_steps=warmup_steps)
        self.total_steps += 1  # steps count from 1, and the last one needs a positive rate
