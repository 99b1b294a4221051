"""The Python interface, on which the `autoeqa` command is built too."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any

from more_itertools import chunked

from autoeqa_allennlp.candidates.generator import QUESTION_CHUNK_SIZE
from autoeqa_allennlp.documents.passages import SourcedPassage
from autoeqa_allennlp.errors import InputError
from autoeqa_allennlp.formats.examples import Example, build_example
from autoeqa_allennlp.formats.prediction import Prediction
from autoeqa_allennlp.formats.records import FileOptions, Record
from autoeqa_allennlp.loading import load_model
from autoeqa_allennlp.retrieval.library import Library

__all__ = ["AutoEQA", "Library"]


class AutoEQA:
    """Answers questions from passages. Create one with `AutoEQA.load`.

    >>> qa = AutoEQA.load("lexical")
    >>> qa.answer("When was the lighthouse finished?", "The lighthouse was finished in 1871.").text
    '1871'

    # Parameters

    answer_examples : `Callable[[Sequence[Example]], list[Prediction]]`
        Predicts a batch of validated examples.
    requires_english : `bool`
        Whether the model has English rules, so that the commands refuse other languages.
    """

    def __init__(
        self,
        answer_examples: Callable[[Sequence[Example]], list[Prediction]],
        requires_english: bool = False,
    ) -> None:
        self.answer_examples, self.requires_english = answer_examples, requires_english

    @classmethod
    def load(cls, model: str | PathLike[str], cuda_device: int | None = None) -> AutoEQA:
        """Loads a model.

        # Parameters

        model : `str | PathLike[str]`
            An archive, a run directory, `"lexical"` for the prior alone, or `"hf:NAME"` for a
            question-answering model of transformers.
        cuda_device : `int | None`
            The index of a GPU, -1 for the CPU, or `None` for the first GPU if there is one.
        """
        loaded = load_model(model, cuda_device)
        return cls(loaded.predict_examples, loaded.requires_english)

    def answer(
        self,
        question: str,
        passage: str | Sequence[str | SourcedPassage],
        top_k: int = 1,
        allow_no_answer: bool = False,
    ) -> Prediction:
        """Answers one question.

        # Parameters

        question : `str`
            The question.
        passage : `str | Sequence[str | SourcedPassage]`
            One passage, or several, such as `Library.search` returns.
        top_k : `int`
            The maximum number of answers.
        allow_no_answer : `bool`
            Whether to return no answer if the passage seems to have none.
        """
        return self.answer_batch([(question, passage)], top_k, allow_no_answer)[0]

    def answer_batch(
        self,
        questions: Iterable[Sequence[Any] | Mapping[str, Any]],
        top_k: int = 1,
        allow_no_answer: bool = False,
    ) -> list[Prediction]:
        """Answers many questions, faster than a loop over `answer`.

        # Parameters

        questions : `Iterable[Sequence | Mapping]`
            (question, passage) pairs, or records as the predictor takes them.
        top_k, allow_no_answer
            As for `answer`. They are defaults; a record's own fields override them.
        """
        records = (_build_record(item, f"Input {n}") for n, item in enumerate(questions, 1))
        examples = [build_example(record, False, top_k, allow_no_answer) for record in records]
        chunks = chunked(examples, QUESTION_CHUNK_SIZE)
        return [prediction for chunk in chunks for prediction in self.answer_examples(chunk)]


def _build_record(item: Sequence[Any] | Mapping[str, Any], location: str) -> Record:
    if isinstance(item, Mapping):
        return FileOptions().build_record(location, list(item.items()))
    if not isinstance(item, list | tuple) or len(item) != 2:
        raise InputError(f"{location}: expected a (question, passage) pair or a record.")
    question, passage = item
    if not isinstance(passage, list | tuple):
        return Record(location, {"question": question, "passage": passage})
    passages = [
        entry.to_json() if isinstance(entry, SourcedPassage) else entry for entry in passage
    ]
    return Record(location, {"question": question, "passages": passages})
