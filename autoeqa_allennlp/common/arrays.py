"""Type aliases for arrays and ranges, and the batching of sequences."""

from collections.abc import Iterator, Sequence, Sized

import numpy as np
from more_itertools import constrained_batches
from numpy.typing import NDArray

Ints = NDArray[np.integer]
Floats = NDArray[np.floating]
Bools = NDArray[np.bool_]
Span = tuple[int, int]
"""A half-open range."""


def pad_sequences(sequences: Sequence[Sequence[int]]) -> Ints:
    """Returns `sequences` as rows of 64-bit integers, padded with zeros."""
    padded = np.zeros((len(sequences), max(map(len, sequences))), np.int64)
    for row, sequence in zip(padded, sequences, strict=True):
        row[: len(sequence)] = sequence
    return padded


def batch_by_length(sequences: Sequence[Sized], max_tokens: int) -> Iterator[tuple[int, ...]]:
    """Yields indices of `sequences` of similar length, with at most `max_tokens` if several."""
    lengths = list(map(len, sequences))
    order = sorted(range(len(lengths)), key=lengths.__getitem__)
    return constrained_batches(order, max_tokens, get_len=lengths.__getitem__, strict=False)
