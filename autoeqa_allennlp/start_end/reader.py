"""Answers with a start/end model, whichever library runs it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, tee

from more_itertools import flatten

from autoeqa_allennlp.common.arrays import Floats
from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.formats.prediction import Prediction
from autoeqa_allennlp.inference.predictions import ReaderOutput, build_prediction
from autoeqa_allennlp.inference.review import Review
from autoeqa_allennlp.inference.scored_spans import ScoredSpans
from autoeqa_allennlp.start_end.decoding import decode_logits
from autoeqa_allennlp.start_end.windows import Window, WindowSplitter

Backend = Callable[[Iterable[Window]], Iterable[Floats]]
"""Returns the start and end logits of each window, in order. Shape: (2, at least its tokens)"""


def read_windows(
    backend: Backend, examples: Sequence[Example], windows: Iterable[Sequence[Window]]
) -> list[ReaderOutput]:
    """Returns the output for each of `examples`, given its `windows`, which may be lazy."""
    windows, backend_windows = tee(windows)
    logits = iter(backend(flatten(backend_windows)))
    return [
        decode_logits(example, own_windows, list(islice(logits, len(own_windows))))
        for example, own_windows in zip(examples, windows, strict=True)
    ]


@dataclass(frozen=True)
class StartEndReader:
    """Reads whole passages. Its answers may be any span of whole words.

    # Parameters

    splitter : `WindowSplitter`
        Tokenizes for the model.
    backend : `Backend`
        Runs the model.
    review : `Review`
        Of a fine-tuned model.
    """

    splitter: WindowSplitter
    backend: Backend
    review: Review = field(default_factory=Review)
    requires_english = False

    def predict_examples(self, examples: Sequence[Example]) -> list[Prediction]:
        """Returns one prediction for each of `examples`."""
        return [
            build_prediction(example, output, self.review)
            for example, output in zip(examples, self._read_examples(examples), strict=True)
        ]

    def score_examples(self, examples: Sequence[Example]) -> list[ScoredSpans]:
        """Returns the most probable spans of each of `examples`. See `discount_spans`."""
        return list(map(discount_spans, self._read_examples(examples)))

    def _read_examples(self, examples: Sequence[Example]) -> list[ReaderOutput]:
        return read_windows(self.backend, examples, map(self.splitter, examples))


def discount_spans(output: ReaderOutput) -> ScoredSpans:
    """Returns the spans of `output`, whose probabilities then leave out that of no answer."""
    factor = max(1 - output.no_answer_probability, 1e-6)
    return replace(output.spans, probabilities=output.spans.probabilities * factor)
