"""Gradient estimators for E[a ~ q] log p(Q | a, c): how the decoder's loss reaches q."""

import torch
from allennlp.common import Registrable
from torch import Tensor, nn

from autoeqa_allennlp.modules.schedule import Schedule, get_scheduled_value
from autoeqa_allennlp.modules.tensor_ops import compute_masked_log_softmax


class Sampler(nn.Module, Registrable):
    """Draws the answers to decode in training, and turns their likelihoods into a loss."""

    default_implementation = "gumbel_softmax"

    def forward(self, log_q: Tensor, progress: float) -> Tensor:
        """Returns weights that sum to 1 over the candidates. Shape: (samples, batch, candidates)

        # Parameters

        log_q : `Tensor`
            Shape: (batch, candidates)
        progress : `float`
            The fraction of training that is complete.
        """
        raise NotImplementedError

    def compute_loss(
        self, log_q: Tensor, mask: Tensor, samples: Tensor, log_likelihoods: Tensor
    ) -> Tensor:
        """Returns each question's loss; by default the mean negative likelihood. Shape: (batch,)

        # Parameters

        log_q, mask : `Tensor`
            The distribution that was sampled, and its padding. Shape: (batch, candidates)
        samples : `Tensor`
            The result of `forward`.
        log_likelihoods : `Tensor`
            log p(Q | a, c) of each sample. Shape: (samples, batch)
        """
        return -log_likelihoods.mean(dim=0)


@Sampler.register("gumbel_softmax")
class GumbelSoftmax(Sampler):
    """One soft sample, through which the decoder's gradient flows. This is the paper's estimator.

    # Parameters

    temperature : `float | Schedule`
        The softmax temperature.
    """

    def __init__(self, temperature: float | Schedule = 1.0) -> None:
        super().__init__()
        self._temperature = temperature

    def forward(self, log_q: Tensor, progress: float) -> Tensor:
        temperature = get_scheduled_value(self._temperature, progress)
        return nn.functional.gumbel_softmax(log_q, tau=temperature)[None]


@Sampler.register("wake_sleep")
class ReweightedWakeSleep(Sampler):
    """Several hard samples, weighted by the decoder's posterior over them under a uniform prior.

    That posterior weights the decoder's loss, and is the target of q among the same samples.

    # Parameters

    sample_count : `int`
        How many candidates are drawn from q, without replacement. Each costs one decoder pass.
    """

    def __init__(self, sample_count: int = 4) -> None:
        super().__init__()
        self._sample_count = sample_count

    def forward(self, log_q: Tensor, progress: float) -> Tensor:
        gumbel_noise = -torch.empty_like(log_q).exponential_().log()
        count = min(self._sample_count, log_q.size(1))
        return encode_one_hot((log_q.detach() + gumbel_noise).topk(count).indices.T, log_q.size(1))

    def compute_loss(
        self, log_q: Tensor, mask: Tensor, samples: Tensor, log_likelihoods: Tensor
    ) -> Tensor:
        # Shape: (batch, samples). A question with few candidates also draws padding.
        indices = samples.argmax(dim=-1).T
        is_candidate = mask.gather(1, indices)
        posterior = compute_masked_log_softmax(log_likelihoods.T.detach(), is_candidate).exp()
        sampled_log_q = compute_masked_log_softmax(log_q.gather(1, indices), is_candidate)
        return -(posterior * (log_likelihoods.T + sampled_log_q)).sum(dim=1)


def encode_one_hot(indices: Tensor, candidate_count: int) -> Tensor:
    """Returns hard samples of the candidates at `indices`. Shape: (..., `candidate_count`)"""
    return (indices[..., None] == torch.arange(candidate_count, device=indices.device)).float()
