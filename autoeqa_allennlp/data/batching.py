"""Collates input features into tensors. Sequences are packed end to end, not padded."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from autoeqa_allennlp.common.arrays import Ints, Span
from autoeqa_allennlp.data.input_features import InputFeatures
from autoeqa_allennlp.data.template import Template


class EncoderInput(NamedTuple):
    """The filled template of each window of each question, concatenated."""

    # Shape: (tokens,)
    token_ids: Tensor
    segments: Tensor
    is_keyword: Tensor
    window_indices: Tensor
    # Shape: (windows,)
    lengths: tuple[int, ...]
    # Shape: (batch, question tokens), (batch, passage tokens) and (windows, masks).
    # Indices into `token_ids`; -1 is padding.
    question_indices: Tensor
    passage_indices: Tensor
    mask_indices: Tensor


class CandidateInput(NamedTuple):
    """The candidates of each question, padded to one count."""

    # Shape: (batch, sentences, 2) and (batch, candidates, 2). Ranges of passage tokens.
    sentence_spans: Tensor
    spans: Tensor
    # Shape: (batch, candidates)
    sentence_indices: Tensor
    mask: Tensor
    log_prior: Tensor


class DecoderInput(NamedTuple):
    """`[CLS] passage [MASK] question` for each question, concatenated."""

    # Shape: (tokens,)
    token_ids: Tensor
    # Shape: (batch,). A prefix is `[CLS] passage`.
    lengths: tuple[int, ...]
    prefix_lengths: tuple[int, ...]
    # Shape: (batch, passage tokens) and (batch, steps). Indices into `token_ids`; -1 is padding.
    passage_indices: Tensor
    step_indices: Tensor
    # Shape: (batch, steps). The question, then [SEP].
    target_ids: Tensor

    def repeat_batch(self, copy_count: int) -> DecoderInput:
        """Returns the concatenation of `copy_count` copies of this batch."""
        if copy_count == 1:
            return self
        copies = torch.arange(copy_count, device=self.token_ids.device)[:, None, None]

        def repeat_indices(indices: Tensor) -> Tensor:
            return (indices + (indices >= 0) * copies * len(self.token_ids)).flatten(0, 1)

        return DecoderInput(
            self.token_ids.repeat(copy_count),
            self.lengths * copy_count,
            self.prefix_lengths * copy_count,
            repeat_indices(self.passage_indices),
            repeat_indices(self.step_indices),
            self.target_ids.repeat(copy_count, 1),
        )

    def crop_passages(self, ranges: Sequence[Span]) -> DecoderInput:
        """Returns this batch with only the token range in `ranges` of each passage."""
        offsets = np.cumsum([0, *self.lengths[:-1]])
        rows = zip(offsets, ranges, self.prefix_lengths, self.lengths, strict=True)
        indices = [
            offset + np.r_[0, 1 + start : 1 + end, prefix:length]
            for offset, (start, end), prefix, length in rows
        ]
        token_ids = self.token_ids[_pack_arrays(indices).to(self.token_ids.device)]
        prefix_lengths = [1 + end - start for start, end in ranges]
        return _index_decoder_input(
            token_ids, list(map(len, indices)), prefix_lengths, self.target_ids
        )


class Batch(NamedTuple):
    """All the tensors of one step."""

    encoder: EncoderInput
    candidates: CandidateInput
    candidate_indices: list[Ints]
    """For each question, the indices of its candidates among the phrases of its passage."""
    compute_loss: bool
    """True in training and validation, false in prediction."""
    decoder: DecoderInput | None
    targets: Tensor | None
    """The labels' probabilities, if the questions have labels. Shape: (batch, candidates)"""


@dataclass(frozen=True)
class BatchCollator:
    """Builds a `Batch`, with overlapping windows for passages that are too long.

    # Parameters

    template : `Template`
        The encoder's prompt.
    max_length : `int`
        The maximum token count of a window.
    window_overlap : `int`
        How many tokens adjacent windows share.
    """

    template: Template
    max_length: int
    window_overlap: int

    def get_max_passage_length(self, question_ids: Ints) -> int:
        """Returns how many passage tokens fit in one window beside `question_ids`."""
        return self.max_length - len(question_ids) - len(self.template)

    def collate_features(self, features: Sequence[InputFeatures], compute_loss: bool) -> Batch:
        """Batches `features`. With `compute_loss`, it adds the decoder's input and the targets."""
        targets = [item.targets for item in features if item.targets is not None]
        return Batch(
            self._build_encoder_input(features),
            _build_candidate_input(features),
            [item.candidate_indices for item in features],
            compute_loss,
            self.build_decoder_input(features) if compute_loss else None,
            _pad_arrays(targets, 0) if compute_loss and targets else None,
        )

    def build_decoder_input(self, features: Sequence[InputFeatures]) -> DecoderInput:
        """Returns the decoder's input for `features`, each of which fits in one window."""
        start, mask, end = [self.template.cls_id], [self.template.mask_id], [self.template.sep_id]
        sequences = [np.concatenate([start, f.passage_ids, mask, f.question_ids]) for f in features]
        lengths = [len(sequence) for sequence in sequences]
        prefix_lengths = [1 + len(item.passage_ids) for item in features]
        target_ids = _pad_arrays([np.concatenate([item.question_ids, end]) for item in features], 0)
        return _index_decoder_input(_pack_arrays(sequences), lengths, prefix_lengths, target_ids)

    def _build_encoder_input(self, features: Sequence[InputFeatures]) -> EncoderInput:
        rows, is_keyword, masks, questions, passages = [], [], [], [], []
        offset = 0
        for item in features:
            passage_indices = np.arange(len(item.passage_ids))
            for window, owned in self._split_windows(item):
                row = self.template.fill_placeholders(item.question_ids, item.passage_ids[window])
                if window.start == 0:
                    questions.append(offset + row.question_indices)
                passage_indices[owned] += offset + row.passage_indices[0] - window.start
                masks.append(offset + row.mask_indices)
                is_keyword.append(np.zeros(len(row.token_ids), bool))
                is_keyword[-1][row.passage_indices] = item.is_keyword[window]
                rows.append(row)
                offset += len(row.token_ids)
            passages.append(passage_indices)
        lengths = tuple(len(row.token_ids) for row in rows)
        return EncoderInput(
            token_ids=_pack_arrays([row.token_ids for row in rows]),
            segments=_pack_arrays([row.segments for row in rows]),
            is_keyword=_pack_arrays(is_keyword),
            window_indices=torch.from_numpy(np.repeat(np.arange(len(rows)), lengths)),
            lengths=lengths,
            question_indices=_pad_arrays(questions, -1),
            passage_indices=_pad_arrays(passages, -1),
            mask_indices=_pad_arrays(masks, -1),
        )

    def _split_windows(self, item: InputFeatures) -> list[tuple[slice, slice]]:
        """Each window, and the tokens that have more context in it than in any other."""
        size, total = self.get_max_passage_length(item.question_ids), len(item.passage_ids)
        overlap = min(self.window_overlap, size // 2)
        starts = range(0, max(total - overlap, 1), size - overlap)
        bounds = [0, *(start + overlap // 2 for start in starts[1:]), total]
        return [(slice(s, s + size), slice(*bounds[i : i + 2])) for i, s in enumerate(starts)]


def _index_decoder_input(
    token_ids: Tensor, lengths: list[int], prefix_lengths: list[int], target_ids: Tensor
) -> DecoderInput:
    bounds = list(zip(np.cumsum([0, *lengths[:-1]]), prefix_lengths, lengths, strict=True))
    passages = _pad_arrays([offset + np.arange(1, prefix) for offset, prefix, _ in bounds], -1)
    steps = _pad_arrays([offset + np.arange(prefix, n) for offset, prefix, n in bounds], -1)
    indices = passages.to(token_ids.device), steps.to(token_ids.device)
    return DecoderInput(token_ids, tuple(lengths), tuple(prefix_lengths), *indices, target_ids)


def _build_candidate_input(features: Sequence[InputFeatures]) -> CandidateInput:
    return CandidateInput(
        sentence_spans=_pad_arrays([item.sentence_spans for item in features], 0).long(),
        spans=_pad_arrays([item.spans for item in features], 0).long(),
        sentence_indices=_pad_arrays([item.sentence_indices for item in features], 0),
        mask=_pad_arrays([np.ones(len(item.spans), bool) for item in features], False),
        log_prior=_pad_arrays([item.log_prior.astype(np.float32) for item in features], 0),
    )


def _pack_arrays(arrays: Sequence[np.ndarray]) -> Tensor:
    return torch.from_numpy(np.concatenate(arrays))


def _pad_arrays(arrays: Sequence[np.ndarray], padding_value: int) -> Tensor:
    shape = len(arrays), max(map(len, arrays)), *arrays[0].shape[1:]
    padded = np.full(shape, padding_value, arrays[0].dtype)
    for row, array in zip(padded, arrays, strict=True):
        row[: len(array)] = array
    return torch.from_numpy(padded)
