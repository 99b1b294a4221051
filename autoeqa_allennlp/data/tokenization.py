"""The encoder's tokenizer, with offsets into the user's unchanged string."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from tokenizers import Encoding, Regex, Tokenizer, pre_tokenizers
from tokenizers.models import Unigram, WordPiece
from transformers import AutoTokenizer

from autoeqa_allennlp.common.arrays import Ints
from autoeqa_allennlp.common.pretrained import load_pretrained
from autoeqa_allennlp.parsing.normalization import NormalizedText, normalize_text


@dataclass(frozen=True)
class TokenizedText:
    """Token ids with their character offsets. A text without tokens has one unknown token."""

    token_ids: Ints
    starts: Ints
    ends: Ints

    def find_token_spans(self, character_spans: Ints) -> Ints:
        """Returns a range of at least one token for each of `character_spans`. Shape: (spans, 2)"""
        start = np.searchsorted(self.ends, character_spans[:, 0], side="right")
        start = np.minimum(start, len(self.token_ids) - 1)
        end = np.maximum(np.searchsorted(self.starts, character_spans[:, 1]), start + 1)
        return np.stack([start, end], axis=1).astype(np.int32)


class OffsetTokenizer:
    """Tokenizes text without special tokens. A typed "[SEP]" or "<mask>" is ordinary text.

    # Parameters

    name : `str`
        A name on the model hub, or a directory.
    """

    def __init__(self, name: str) -> None:
        self._pretrained = load_pretrained(AutoTokenizer, name)
        self.cls_id: int = self._pretrained.cls_token_id
        self.sep_id: int = self._pretrained.sep_token_id
        self.mask_id: int = self._pretrained.mask_token_id
        self._unknown_id: int = self._pretrained.unk_token_id
        _split_special_tokens(
            self._pretrained.backend_tokenizer, self._pretrained.all_special_tokens
        )

    def save(self, directory: Path) -> None:
        """Writes the tokenizer's files into `directory`."""
        self._pretrained.save_pretrained(directory)

    def tokenize_passages(self, passages: Sequence[str]) -> list[TokenizedText]:
        """Normalizes and tokenizes `passages`. The offsets index the strings as given."""
        normalized = [normalize_text(passage) for passage in passages]
        encodings = self._encode_batch([passage.text for passage in normalized])
        return list(map(self._restore_offsets, normalized, encodings, strict=True))

    def encode_questions(self, questions: Sequence[str]) -> list[Ints]:
        """Returns the token ids of each of `questions`, which are already normalized."""
        encodings = self._encode_batch(questions)
        return [np.array(encoding.ids or [self._unknown_id], np.int32) for encoding in encodings]

    def encode_literal(self, text: str) -> list[int]:
        """Returns the token ids of `text`, without a space added before it."""
        return self._encode_batch([text], prefix="")[0].ids

    def decode_question(self, token_ids: list[int], passage: str) -> str:
        """Returns the text of `token_ids`. WordPiece's punctuation is spaced as in `passage`."""
        loses_spacing = isinstance(self._pretrained.backend_tokenizer.model, WordPiece)
        text = self._pretrained.decode(token_ids, clean_up_tokenization_spaces=loses_spacing)
        return _restore_spacing(text, passage) if loses_spacing else text.strip()

    def _encode_batch(self, texts: Sequence[str], prefix: str = " ") -> list[Encoding]:
        tokenizer: Tokenizer = self._pretrained.backend_tokenizer
        tokenizer.no_truncation()
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True
        # After a space, the first word gets the same tokens as it would anywhere else.
        return tokenizer.encode_batch([prefix + text for text in texts], add_special_tokens=False)

    def _restore_offsets(self, normalized: NormalizedText, encoding: Encoding) -> TokenizedText:
        if not (normalized.text and encoding.ids):
            return TokenizedText(*np.array([[self._unknown_id], [0], [1]], np.int32))
        offsets = np.array(normalized.offsets, np.int32)
        starts, ends = np.array(encoding.offsets).T - 1
        # Some byte-level tokenizers count the space before a token as a part of it.
        starts += np.array([normalized.text[i : i + 1] == " " for i in starts]) & (
            ends - starts > 1
        )
        first, last = (offsets[np.clip(i, 0, len(offsets) - 1)] for i in (starts, ends - 1))
        return TokenizedText(np.array(encoding.ids, np.int32), first, last + 1)


def _split_special_tokens(tokenizer: Tokenizer, special_tokens: list[str]) -> None:
    """A Unigram model has the special tokens in its own vocabulary, and would match them."""
    if isinstance(tokenizer.model, Unigram):
        pattern = "|".join(f"{re.escape(t[0])}(?={re.escape(t[1:])})" for t in special_tokens)
        steps = [tokenizer.pre_tokenizer, pre_tokenizers.Split(Regex(pattern), "isolated")]
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence([s for s in steps if s is not None])


def _restore_spacing(text: str, passage: str) -> str:
    def get_separator(left: str, right: str) -> str:
        at_punctuation = not (left[-1] + right[0]).isalnum()
        is_joined = at_punctuation and left + right in passage and f"{left} {right}" not in passage
        return "" if is_joined else " "

    words = text.split()
    return "".join(words[:1] + [get_separator(a, b) + b for a, b in pairwise(words)])
