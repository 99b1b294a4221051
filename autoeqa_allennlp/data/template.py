"""The prompt around a question and its passage."""

import re
from typing import NamedTuple

import numpy as np

from autoeqa_allennlp.common.arrays import Bools, Ints
from autoeqa_allennlp.data.tokenization import OffsetTokenizer
from autoeqa_allennlp.errors import AutoEQAError

DEFAULT_TEMPLATE = "{question}{sep}{passage}"
_PLACEHOLDER = re.compile(r"(\{(?:question|passage|sep|mask)\})")
_QUESTION_ID, _PASSAGE_ID = -1, -2
"""Placeholders among the template's token ids."""


class FilledTemplate(NamedTuple):
    """One input sequence, and the indices of its parts in `token_ids`."""

    token_ids: Ints
    segments: Bools
    """Segment 1 starts after the first [SEP]."""
    question_indices: Ints
    passage_indices: Ints
    mask_indices: Ints


class Template:
    """A tokenized prompt, between [CLS] and [SEP]. Its length is the number of tokens it adds.

    # Parameters

    text : `str`
        Such as "{passage} Question: {question} Answer: {mask}.". It may also contain "{sep}".
    tokenizer : `OffsetTokenizer`
        The encoder's tokenizer.
    """

    def __init__(self, text: str, tokenizer: OffsetTokenizer) -> None:
        if not text.count("{question}") == text.count("{passage}") == 1:
            raise AutoEQAError("`template` must contain {question} and {passage}, once each.")
        self.text = text
        self.cls_id, self.sep_id = tokenizer.cls_id, tokenizer.sep_id
        self.mask_id = tokenizer.mask_id
        placeholders = {
            "{question}": [_QUESTION_ID],
            "{passage}": [_PASSAGE_ID],
            "{sep}": [self.sep_id],
            "{mask}": [self.mask_id],
        }
        token_ids = [self.cls_id]
        for part in _PLACEHOLDER.split(text):
            token_ids += placeholders.get(part) or tokenizer.encode_literal(part.rstrip(" "))
        self._token_ids = np.array([*token_ids, self.sep_id])

    def __len__(self) -> int:
        return len(self._token_ids) - 2

    def fill_placeholders(self, question_ids: Ints, passage_ids: Ints) -> FilledTemplate:
        """Returns the sequence with `question_ids` and `passage_ids` inserted."""
        counts = np.ones(len(self._token_ids), int)
        counts[self._token_ids == _QUESTION_ID] = len(question_ids)
        counts[self._token_ids == _PASSAGE_ID] = len(passage_ids)
        token_ids = np.repeat(self._token_ids, counts)
        question, passage, masks = (
            np.flatnonzero(token_ids == i) for i in (_QUESTION_ID, _PASSAGE_ID, self.mask_id)
        )
        segments = np.arange(len(token_ids)) > np.argmax(token_ids == self.sep_id)
        token_ids[question], token_ids[passage] = question_ids, passage_ids
        return FilledTemplate(token_ids, segments, question, passage, masks)
