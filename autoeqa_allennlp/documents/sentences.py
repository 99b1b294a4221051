"""Splits sentences by punctuation, where a parser would be too slow."""

import re
from functools import lru_cache

import numpy as np

from autoeqa_allennlp.common.arrays import Ints
from autoeqa_allennlp.parsing.normalization import split_blocks

# The space after a terminator and before a capital, unless an initial or a title precedes it.
_BOUNDARY = re.compile(
    r"""(?:(?<!\b[A-Z])(?<!\b[DMSJ]r)(?<!\b[SM]t)(?<!\bMs)(?<!\bMrs)(?<!\bvs)(?<!\.[a-z])\.|[!?])"""
    r"""["'\u201d\u2019)\]]*+ (?=["'\u201c\u2018(\[]*+[^\W\d_a-z])"""
)


@lru_cache(maxsize=16)
def split_sentences(passage: str) -> Ints:
    """Returns the character range of each sentence of `passage`. Shape: (sentences, 2)"""
    ranges = []
    for block in split_blocks(passage):
        starts = [0, *(match.end() for match in _BOUNDARY.finditer(block.text))]
        ends = [*(start - 1 for start in starts[1:]), len(block.text)]
        ranges += [
            (block.offsets[start], block.offsets[end - 1] + 1)
            for start, end in zip(starts, ends, strict=True)
        ]
    return np.array(ranges, np.int32).reshape(-1, 2)
