"""The model's input for one question, in tokens."""

from dataclasses import dataclass, replace

import numpy as np

from autoeqa_allennlp.candidates.candidates import Candidates
from autoeqa_allennlp.common.arrays import Bools, Floats, Ints
from autoeqa_allennlp.data.targets import Targets
from autoeqa_allennlp.data.tokenization import TokenizedText

_KEYWORD_TIE_BREAK = 1e-4
_MIN_LOG_PRIOR = -100.0
"""For a target that the overlap filter dropped."""


@dataclass(frozen=True)
class InputFeatures:
    """A question, the selected sentences of its passage, and the candidates in them."""

    question_ids: Ints
    passage_ids: Ints
    """The selected sentences, concatenated."""
    is_keyword: Bools
    """For each token of `passage_ids`."""
    sentence_spans: Ints
    """Shape: (sentences, 2). Ranges of `passage_ids`."""
    spans: Ints
    """Shape: (candidates, 2). Ranges of `passage_ids`."""
    sentence_indices: Ints
    """Each candidate's row in `sentence_spans`."""
    candidate_indices: Ints
    """Each candidate's index among the phrases of the whole passage."""
    log_prior: Floats
    targets: Floats | None
    """Each candidate's probability under the label, if there is one."""

    @classmethod
    def build(
        cls,
        candidates: Candidates,
        question_ids: Ints,
        tokens: TokenizedText,
        selected_sentences: Ints,
        targets: Targets | None,
    ) -> InputFeatures:
        """Converts character offsets to token ranges of the selected sentences.

        # Parameters

        candidates : `Candidates`
            The passage's sentences and phrases, and the prior.
        question_ids : `Ints`
            The question's tokens.
        tokens : `TokenizedText`
            The whole passage's tokens.
        selected_sentences : `Ints`
            The indices of the sentences to encode, in ascending order.
        targets : `Targets | None`
            The label. Its best candidate is kept even if the overlap filter dropped it.
        """
        if not len(selected_sentences):
            return cls._build_blank(question_ids, tokens)
        passage, prior_output = candidates.passage, candidates.prior_output
        sentence_spans = tokens.find_token_spans(passage.sentences[selected_sentences])
        lengths = sentence_spans[:, 1] - sentence_spans[:, 0]
        shifts = lengths.cumsum() - sentence_spans[:, 1]
        token_indices = np.arange(lengths.sum()) - np.repeat(shifts, lengths)

        is_keyword = np.zeros(len(tokens.token_ids), bool)
        for start, end in tokens.find_token_spans(prior_output.keywords).tolist():
            is_keyword[start:end] = True

        rows = np.full(len(passage.sentences), -1)
        rows[selected_sentences] = np.arange(len(selected_sentences))
        rows = rows[passage.phrase_sentence_indices]
        is_allowed = np.isfinite(prior_output.log_prior)
        if targets is not None:
            is_allowed[targets.best_index] = True
        (indices,) = np.nonzero((rows >= 0) & is_allowed)
        return cls(
            question_ids=question_ids,
            passage_ids=tokens.token_ids[token_indices],
            is_keyword=is_keyword[token_indices],
            sentence_spans=sentence_spans + shifts[:, None],
            spans=tokens.find_token_spans(passage.phrases[indices]) + shifts[rows[indices], None],
            sentence_indices=rows[indices],
            candidate_indices=indices,
            log_prior=np.nan_to_num(prior_output.log_prior[indices], neginf=_MIN_LOG_PRIOR),
            targets=None if targets is None else targets.to_dense(len(rows))[indices],
        )

    def crop_passage(self, max_length: int) -> InputFeatures:
        """Keeps `max_length` passage tokens around the best target or, without one, the prior's.

        Of equal candidates it takes the one with the most keywords around it.
        """
        if len(self.passage_ids) <= max_length:
            return self
        starts = np.clip(self.spans[:, 0] - max_length // 2, 0, len(self.passage_ids) - max_length)
        prefix_sums = np.concatenate([[0], self.is_keyword.cumsum()])
        keyword_counts = prefix_sums[starts + max_length] - prefix_sums[starts]
        best = np.argmax(self._get_preferences() + _KEYWORD_TIE_BREAK * keyword_counts)
        start, end = starts[best], starts[best] + max_length
        is_inside = (self.spans[:, 0] >= start) & (self.spans[:, 1] <= end)
        is_inside[best] = True
        kept = self.select_candidates(is_inside)
        return replace(
            kept,
            passage_ids=self.passage_ids[start:end],
            is_keyword=self.is_keyword[start:end],
            sentence_spans=np.clip(self.sentence_spans - start, 0, max_length),
            spans=np.clip(kept.spans - start, 0, max_length),
        )

    def select_best_candidate(self) -> InputFeatures:
        """Keeps only the best target or, without one, the prior's best candidate."""
        return self.select_candidates(self._get_preferences().argmax(keepdims=True))

    def select_candidates(self, selection: Bools | Ints) -> InputFeatures:
        """Keeps the candidates that the mask or indices in `selection` name."""
        return replace(
            self,
            spans=self.spans[selection],
            sentence_indices=self.sentence_indices[selection],
            candidate_indices=self.candidate_indices[selection],
            log_prior=self.log_prior[selection],
            targets=None if self.targets is None else self.targets[selection],
        )

    def _get_preferences(self) -> Floats:
        if self.targets is None:
            return self.log_prior
        return np.log(np.maximum(self.targets, np.finfo("f").tiny))

    @classmethod
    def _build_blank(cls, question_ids: Ints, tokens: TokenizedText) -> InputFeatures:
        """One dummy token and candidate stand in for a blank passage."""
        span, zero = np.array([[0, 1]]), np.zeros(1, int)
        token_ids = tokens.token_ids[:1]
        return cls(question_ids, token_ids, zero > 0, span, span, zero, zero[:0], zero * 0.0, None)
