"""Collective operations that also work in a single process."""

from typing import Any

from torch import distributed


def get_rank() -> int:
    """Returns this process's rank among all nodes."""
    return distributed.get_rank() if distributed.is_initialized() else 0


def get_world_size() -> int:
    """Returns the number of processes on all nodes."""
    return distributed.get_world_size() if distributed.is_initialized() else 1


def gather_objects[Value](value: Value) -> list[Value]:
    """Waits for all processes, and returns the `value` of each, in order of rank."""
    values: list[Any] = [value] * get_world_size()
    if distributed.is_initialized():
        distributed.all_gather_object(values, value)
    return values
