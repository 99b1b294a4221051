"""The reader's keys that say which questions of a training file to use.

They are settings only. `training/selection.py` applies them.
"""

from dataclasses import dataclass

from allennlp.common import FromParams


@dataclass(frozen=True)
class Selection(FromParams):
    """Keeps the questions on which the prior is most confident.

    # Parameters

    share : `float`
        The fraction of each answer type's questions to keep.
    pool : `int | None`
        How many questions, from passages in random order, are parsed and considered.
    """

    share: float
    pool: int | None = None


@dataclass(frozen=True)
class Supervision(FromParams):
    """Lets true answers be labels. Without it, a training file's answers are not read.

    # Parameters

    at_most : `int | None`
        How many answers to use.
    marked_only : `bool`
        Whether to drop the questions without an answer.
    repeats : `int`
        How often an epoch has each answer, as long as the other questions outnumber them.
    pool : `int | None`
        The other questions fill an epoch up to this size.
    """

    at_most: int | None = None
    marked_only: bool = False
    repeats: int = 1
    pool: int | None = None
