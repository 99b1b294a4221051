"""What a fine-tuned model keeps of a review: its calibration, and the reviewed answers."""

import hashlib
import json
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from autoeqa_allennlp.common.arrays import Span
from autoeqa_allennlp.common.atomic_write import open_atomically
from autoeqa_allennlp.formats.examples import Example, PassageRange
from autoeqa_allennlp.inference.calibration import Calibration
from autoeqa_allennlp.parsing.normalization import NormalizedText, normalize_text

FILE_NAME = "review.json"


@dataclass(frozen=True)
class Review:
    """A reviewed question gets its reviewed answer for as long as its passage is unchanged.

    # Parameters

    calibration : `Calibration`
        For the confidences of all other answers.
    answers : `dict[str, list[int]]`
        By a digest of a question and a passage, the answer's range in the normalized passage. It
        is empty if the passage has no answer. No text is stored.
    no_answer_offset : `float`
        Added to the log-odds of no answer.
    """

    calibration: Calibration = field(default_factory=Calibration)
    answers: dict[str, list[int]] = field(default_factory=dict)
    no_answer_offset: float = 0.0

    @classmethod
    def load(cls, directory: Path) -> Review:
        """Reads `review.json` in the asset `directory`. Only a fine-tuned model has one."""
        if not (path := directory / FILE_NAME).exists():
            return cls()
        values = json.loads(path.read_bytes())
        return cls(**values | {"calibration": Calibration(**values["calibration"])})

    def save(self, directory: Path) -> None:
        """Writes `review.json` into the asset `directory`, unless this review is empty."""
        if self != Review():
            with open_atomically(directory / FILE_NAME, "wb") as stream:
                stream.write(json.dumps(asdict(self)).encode())

    def add_answer(self, example: Example) -> None:
        """Stores the first of the `answer_spans` of `example`, or else that it has no answer."""
        for key, passage in _digest_passages(example):
            if not example.answer_spans:
                self.answers[key] = []
                continue
            start, end = (bisect_left(passage.offsets, i) for i in example.answer_spans[0])
            if start < end:
                # A separator has the offset of the character before it.
                self.answers[key] = [start, start + len(passage.text[start:end].rstrip())]
            elif self.answers.get(key):  # an earlier review chose this passage
                del self.answers[key]

    def find_answer(self, example: Example) -> list[Span] | None:
        """Returns the reviewed answer, `[]` for no answer, or None if `example` is not reviewed."""
        if not self.answers:
            return None
        entries = [(self.answers.get(key), passage) for key, passage in _digest_passages(example)]
        for entry, passage in entries:
            if entry:
                return [(passage.offsets[entry[0]], passage.offsets[entry[1] - 1] + 1)]
        return [] if all(entry == [] for entry, _ in entries) else None


def _digest_passages(example: Example) -> Iterator[tuple[str, NormalizedText]]:
    """Ignores what a spreadsheet changes: line breaks, and an apostrophe before a cell."""
    question = normalize_text(example.question).text.casefold().strip("'?!. ")
    for source in example.sources or [PassageRange(0, len(example.passage), None)]:
        text = example.passage[source.start : source.end].lstrip("'")
        passage = normalize_text(text, source.end - len(text))
        yield hashlib.sha256(ascii((question, passage.text)).encode()).hexdigest()[:32], passage
