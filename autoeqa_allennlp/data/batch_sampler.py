"""Batches of similar length, in an order that a recovered run replays."""

import math
import random
from collections.abc import Iterator, Sequence

import numpy as np
from allennlp.data import BatchSampler, Instance

from autoeqa_allennlp.common.arrays import Ints

_LENGTH_NOISE = 0.2
_UNLIMITED_LENGTH = 1_000_000


class LengthBatchSampler(BatchSampler):
    """Sorts instances by token count, and cuts them into batches of equal cost.

    # Parameters

    batch_size : `int`
        The maximum number of instances in a batch.
    long_length : `int | None`
        A longer instance counts for more than one, in proportion to its token count.
    shuffle : `bool`
        Whether to add noise to the lengths and to shuffle the batches.
    drop_last : `bool`
        Whether to drop the instances that exceed a multiple of `batch_size`.
    """

    def __init__(
        self, batch_size: int, long_length: int | None, shuffle: bool, drop_last: bool = False
    ) -> None:
        self._batch_size = batch_size
        self._long_length = long_length or _UNLIMITED_LENGTH
        self._capacity = batch_size * self._long_length
        self._drop_last = drop_last
        # Its own seeds, so that no other use of a global generator changes the order.
        self._seeds = np.random.SeedSequence(random.getrandbits(64)) if shuffle else None
        self.batch_count: int | None = None
        """If set, it replaces the number of batches that the instances need."""

    def get_batch_indices(self, instances: Sequence[Instance]) -> Iterator[list[int]]:
        indices, lengths = np.arange(len(instances)), _get_lengths(instances)
        generator = self._seeds and np.random.default_rng(self._seeds.spawn(1)[0])
        noise = generator.uniform(-_LENGTH_NOISE, _LENGTH_NOISE, len(lengths)) if generator else 0
        if generator and self._drop_last:
            generator.shuffle(indices)
        indices = indices[: self._count_kept(instances)]
        order = indices[np.argsort((lengths * (1 + noise))[indices], kind="stable")]
        costs = self._compute_costs(lengths[order])
        batch_indices = (costs.cumsum() - costs) * self.get_num_batches(instances) // costs.sum()
        batches = np.split(order, np.flatnonzero(np.diff(batch_indices)) + 1)
        if generator:
            generator.shuffle(batches)
        return (batch.tolist() for batch in batches if len(batch))

    def get_num_batches(self, instances: Sequence[Instance]) -> int:
        if self.batch_count is not None:
            return self.batch_count
        lengths = _get_lengths(instances[: self._count_kept(instances)])
        return math.ceil(self._compute_costs(lengths).sum() / self._capacity)

    def get_batch_size(self) -> int:
        return self._batch_size

    def _count_kept(self, instances: Sequence[Instance]) -> int:
        """Fewer instances than one batch are all kept, so that an epoch is never empty."""
        return len(instances) - self._drop_last * (len(instances) % self._batch_size) or len(
            instances
        )

    def _compute_costs(self, lengths: Ints) -> Ints:
        """A short instance costs `long_length`, and none costs over half a batch."""
        return np.maximum(np.minimum(lengths, self._capacity // 2), self._long_length)


def _get_lengths(instances: Sequence[Instance]) -> Ints:
    return np.array([len(instance["batch"]) for instance in instances], int)
