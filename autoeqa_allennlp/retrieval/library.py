"""The document index, which retrieves the passages for a question."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike

from autoeqa_allennlp.common.languages import detect_language
from autoeqa_allennlp.documents.passages import SourcedPassage
from autoeqa_allennlp.documents.reading import find_files, read_corpus
from autoeqa_allennlp.formats.records import FileOptions
from autoeqa_allennlp.retrieval.hybrid import Hybrid
from autoeqa_allennlp.retrieval.retrievers import BM25, Retriever, get_top_indices

DEFAULT_PASSAGE_COUNT = 5


class Library:
    """A searchable index of passages, each together with its headings.

    # Parameters

    passages : `Sequence[SourcedPassage]`
        The passages to index.
    retriever : `Retriever | None`
        The ranking function; by default `Hybrid` for English, and otherwise `BM25`.
    """

    def __init__(
        self, passages: Sequence[SourcedPassage], retriever: Retriever | None = None
    ) -> None:
        self.passages = passages
        self.errors: list[str] = []
        """A message for each document that `read` skipped."""
        texts = ["\n".join([*passage.headings, passage.text]) for passage in passages]
        retriever = retriever or (Hybrid() if detect_language(texts) == "en" else BM25())
        self._index, self._has_relevance = retriever(texts), isinstance(retriever, Hybrid)

    @classmethod
    def read(
        cls,
        paths: str | PathLike[str] | Iterable[str | PathLike[str]],
        retriever: Retriever | None = None,
        options: FileOptions | None = None,
    ) -> Library:
        """Reads and indexes documents.

        # Parameters

        paths : `str | PathLike[str] | Iterable[str | PathLike[str]]`
            Documents, data files with a `passage` field, and directories of them.
        retriever : `Retriever | None`
            The ranking function; by default `Hybrid` for English, and otherwise `BM25`.
        options : `FileOptions | None`
            The encoding, and the name of the passage column.
        """
        paths = [paths] if isinstance(paths, str | PathLike) else paths
        corpus = read_corpus(find_files(paths), options or FileOptions())
        library = cls(corpus.passages, retriever)
        library.errors = corpus.errors
        return library

    def search(self, question: str, count: int = DEFAULT_PASSAGE_COUNT) -> list[SourcedPassage]:
        """Returns the passages that are related to `question`, best first.

        # Parameters

        question : `str`
            The query.
        count : `int`
            The maximum number of passages.
        """
        return [passage for passage, _ in self.score_passages(question, count)]

    def score_passages(self, question: str, count: int) -> list[tuple[SourcedPassage, float]]:
        """Returns the passages of `search`, each with the retriever's score."""
        scores = self._index(question)
        pairs = [
            (self.passages[index], round(float(scores[index]), 4))
            for index in get_top_indices(scores, count)
        ]
        return [(replace(p, relevance=s), s) for p, s in pairs] if self._has_relevance else pairs
