"""Candidates from an allennlp-models constituency parser, as in the paper."""

import hashlib
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from allennlp.common.file_utils import cached_path
from allennlp.models.archival import load_archive
from more_itertools import chunked

from autoeqa_allennlp.common.archive_assets import get_asset_path
from autoeqa_allennlp.common.arrays import Span
from autoeqa_allennlp.data.components import PhraseExtractor
from autoeqa_allennlp.parsing.parse import Parse

_MAX_SENTENCE_WORDS = 100
"""The parser's time is cubic in a sentence's length, so longer ones are parsed in parts."""
_UNTAGGED = "XX"


@PhraseExtractor.register("constituency")
class Constituents(PhraseExtractor):
    """The constituents that a trained parser finds.

    # Parameters

    archive : `str`
        The path or URL of the parser's archive, which is copied into the model's.
    max_words : `int`
        Longer constituents are dropped.
    batch_size, cuda_device : `int`
        Sentences in a batch, and the device that parses them.
    serialization_dir : `str | None`
        The run directory or extracted archive, which AllenNLP supplies.
    """

    def __init__(
        self,
        archive: str,
        max_words: int = 16,
        batch_size: int = 16,
        cuda_device: int = -1,
        serialization_dir: str | None = None,
    ) -> None:
        import allennlp_models.structured_prediction  # noqa: F401  (registers the parser)

        self._name = f"parser-{hashlib.sha256(archive.encode()).hexdigest()[:12]}.tar.gz"
        self._path = Path(get_asset_path(serialization_dir, self._name) or cached_path(archive))
        with self._path.open("rb") as stream:
            self._digest = hashlib.file_digest(stream, "sha256").hexdigest()
        loaded = load_archive(self._path, cuda_device=cuda_device)
        self._parser = loaded.model.eval()
        self._reader = loaded.validation_dataset_reader
        self._max_words = max_words
        self._batch_size = batch_size

    def get_fingerprint_state(self) -> tuple[str, int]:
        """Returns what determines the extractor's output."""
        return self._digest, self._max_words

    def save(self, asset_directory: Path) -> None:
        shutil.copyfile(self._path, asset_directory / self._name)

    def __call__(self, parses: Sequence[Parse]) -> Iterable[Iterable[Span]]:
        segments = [
            (index, start, min(start + _MAX_SENTENCE_WORDS, end))
            for index, parse in enumerate(parses)
            for first, end in parse.sentences
            for start in range(first, end, _MAX_SENTENCE_WORDS)
        ]
        segments.sort(key=lambda segment: segment[2] - segment[1])
        constituents: list[list[Span]] = [[] for _ in parses]
        for batch in chunked(segments, self._batch_size):
            instances = [
                self._reader.text_to_instance(parses[n].words[i:j], parses[n].tags[i:j])
                for n, i, j in batch
            ]
            outputs = self._parser.forward_on_instances(instances)
            for (index, start, _), output in zip(batch, outputs, strict=True):
                spans = _find_constituents(output["trees"], start, parses[index].tags)
                constituents[index] += [(i, j) for i, j in spans if j - i <= self._max_words]
        return constituents


def _find_constituents(tree: Any, start: int, tags: list[str]) -> Iterator[Span]:
    """The range of each node of an NLTK tree that is more than a word's tag."""
    if tree.label() not in (tags[start], _UNTAGGED):
        yield start, start + len(tree.leaves())
    for child in tree:
        if not isinstance(child, str):
            yield from _find_constituents(child, start, tags)
            start += len(child.leaves())
