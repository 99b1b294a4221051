"""A model's answers, as character spans of the user's passage."""

from dataclasses import dataclass
from typing import Any, Literal

AnswerType = Literal["phrase", "sentence", "steps"]


@dataclass(frozen=True)
class ScoredSpan:
    """A span of a passage, such that `passage[start:end] == text`.

    # Parameters

    text : `str`
        The text of the span.
    start : `int`
        The offset of its first character.
    end : `int`
        The offset after its last character.
    confidence : `float`
        Its probability.
    passage_index : `int | None`
        The index of its passage, if the question has several.
    passage_id : `Any`
        The `id` of that passage, if it has one.
    """

    text: str
    start: int
    end: int
    confidence: float
    passage_index: int | None = None
    passage_id: Any = None

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


@dataclass(frozen=True)
class Prediction:
    """The answers to one question.

    # Parameters

    answers : `tuple[ScoredSpan, ...]`
        In descending order of confidence; empty if there is no answer.
    sentence : `ScoredSpan | None`
        The sentence that contains the best answer.
    no_answer_probability : `float | None`
        None unless `allow_no_answer` is set.
    answer_type : `AnswerType | None`
        The form of the best answer; None if there is no answer.
    """

    answers: tuple[ScoredSpan, ...]
    sentence: ScoredSpan | None
    no_answer_probability: float | None = None
    answer_type: AnswerType | None = None

    @property
    def text(self) -> str:
        return self.answers[0].text if self.answers else ""

    @property
    def start(self) -> int | None:
        return self.answers[0].start if self.answers else None

    @property
    def end(self) -> int | None:
        return self.answers[0].end if self.answers else None

    @property
    def confidence(self) -> float:
        return self.answers[0].confidence if self.answers else 0.0

    def to_json(self) -> dict[str, Any]:
        best_answer = self.answers[0].to_json() if self.answers else {}
        no_answer_probability = self.no_answer_probability
        return {
            **{name: value for name, value in best_answer.items() if name.startswith("passage_")},
            "best_span_str": self.text,
            "start": self.start,
            "end": self.end,
            "confidence": self.confidence,
            "answer_type": self.answer_type,
            "sentence": self.sentence and self.sentence.to_json(),
            "answers": [answer.to_json() for answer in self.answers],
            **(
                {}
                if no_answer_probability is None
                else {"no_answer_probability": no_answer_probability}
            ),
        }


NO_ANSWER = Prediction((), None)
