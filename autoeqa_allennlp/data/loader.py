"""AllenNLP's data loader, with batches of similar length and collation ahead of the GPU."""

import math
from collections.abc import Iterator
from typing import Any

import torch
from allennlp.data import DataLoader, DatasetReader, Instance, TensorDict
from allennlp.data.data_loaders import MultiProcessDataLoader
from allennlp.nn.util import dist_reduce
from more_itertools import chunked
from torch.utils import data as torch_data
from torch.utils._pytree import tree_map_only

from autoeqa_allennlp.data.batch_sampler import LengthBatchSampler
from autoeqa_allennlp.data.fields import get_metadata

_MIN_GPU_STEPS = 300
"""Batches grow on a GPU only while an epoch keeps this many."""
_GPU_COLLATION_WORKERS = 2


@DataLoader.register("autoeqa")
class LengthSortedLoader(MultiProcessDataLoader):
    """Batches by length. The order depends on the seed alone, not on the workers' timing.

    # Parameters

    reader, data_path
        As for AllenNLP's `multiprocess` loader, whose other keys it takes too.
    batch_size : `int`
        The maximum number of questions in a batch.
    gpu_batch_size : `int | None`
        On a GPU a small batch takes as long as a large one, so batches grow up to this size.
    long_reading : `int | None`
        A question with more tokens counts for more than one, which bounds a step's memory.
    shuffle, drop_last : `bool`
        As for `LengthBatchSampler`.
    num_workers : `int`
        Processes that read the instances and collate batches ahead.
    max_instances_in_memory : `int | None`
        If set, this process reads the instances anew in each epoch, so many at a time.
    trains_on_gpu : `bool`
        The training stage supplies it.
    """

    def __init__(
        self,
        reader: DatasetReader,
        data_path: Any,
        batch_size: int,
        gpu_batch_size: int | None = None,
        long_reading: int | None = None,
        shuffle: bool = False,
        drop_last: bool = False,
        num_workers: int = 0,
        max_instances_in_memory: int | None = None,
        trains_on_gpu: bool = False,
        **kwargs: Any,
    ) -> None:
        sampler = LengthBatchSampler(batch_size, long_reading, shuffle, drop_last)
        super().__init__(
            reader,
            data_path,
            batch_sampler=sampler,
            num_workers=0 if max_instances_in_memory else num_workers,
            max_instances_in_memory=max_instances_in_memory,
            **kwargs,
        )
        self._collation_workers = num_workers or trains_on_gpu * _GPU_COLLATION_WORKERS
        if self._instances is not None:
            self._instances.sort(key=lambda instance: get_metadata(instance).index)
            count = sampler.get_num_batches(self._instances)
            if gpu_batch_size and trains_on_gpu:
                min_count = math.ceil(count * batch_size / gpu_batch_size)
                count = max(min_count, min(count, _MIN_GPU_STEPS))
            sampler.batch_count = _equalize_batch_count(count)
        elif getattr(data_path, "compute_loss", False) and not kwargs.get("batches_per_epoch"):
            # The trainer's schedules need the length of an epoch.
            chunks = chunked(self.iter_instances(), max_instances_in_memory)
            self.batches_per_epoch = _equalize_batch_count(
                sum(map(sampler.get_num_batches, chunks))
            )

    def _iter_batches(self) -> Iterator[TensorDict]:
        if self._instances is None or not self._collation_workers:
            yield from super()._iter_batches()
            return
        device = self.cuda_device or torch.device("cpu")
        batches = list(self.batch_sampler.get_batch_indices(self._instances))
        collated = torch_data.DataLoader(
            self._instances,
            batch_sampler=batches,
            num_workers=self._collation_workers,
            collate_fn=self._collate_tensors,
            pin_memory=device.type == "cuda",
            multiprocessing_context=self.start_method,
            generator=torch.Generator(),  # or it would advance the global one
        )
        for indices, tensors in zip(batches, collated, strict=True):
            yield {
                "metadata": [get_metadata(self._instances[index]) for index in indices],
                **tree_map_only(torch.Tensor, lambda x: x.to(device, non_blocking=True), tensors),
            }

    def _collate_tensors(self, instances: list[Instance]) -> TensorDict:
        """Runs in a worker. The metadata stays behind: it is large, and the parent has it."""
        return {k: v for k, v in self.collate_fn(instances).items() if k != "metadata"}


def _equalize_batch_count(count: int) -> int:
    """Distributed processes all stop when one runs out of batches, so each takes the maximum."""
    return dist_reduce(count, torch.distributed.ReduceOp.MAX)
