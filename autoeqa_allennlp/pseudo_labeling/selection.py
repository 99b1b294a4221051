"""Selection by confidence. No true answer is involved."""

import math
from collections.abc import Sequence

from more_itertools import map_reduce


def select_most_confident[Item](
    items: Sequence[Item],
    answer_types: Sequence[str],
    confidences: Sequence[float],
    fraction: float,
) -> list[Item]:
    """Returns the most confident items of each answer type, in their original order.

    Stratifying keeps the types on which a teacher is rarely confident.

    # Parameters

    items : `Sequence[Item]`
        One for each question.
    answer_types, confidences
        Each question's expected answer type, and the probability of its best answer.
    fraction : `float`
        How much of each type to keep, rounded up.
    """
    indices = []
    for group in map_reduce(range(len(items)), answer_types.__getitem__).values():
        group.sort(key=lambda index: -confidences[index])
        indices += group[: math.ceil(fraction * len(group))]
    return [items[index] for index in sorted(indices)]
