"""Bounds the memory that spaCy retains for the words that it has parsed."""

from collections.abc import Iterable

from autoeqa_allennlp.candidates.grammar import compute_stem_id
from autoeqa_allennlp.common.process import release_memory
from autoeqa_allennlp.parsing.parser import load_pipeline


class VocabularyLimiter:
    """Unloads the spaCy pipelines when they have seen too many distinct words.

    A pipeline's vocabulary and lemma cache never evict a word, and `Language.memory_zone` does not
    cover the lemma cache. The next parse loads the pipeline again.

    # Parameters

    max_characters : `int`
        The total length of distinct words above which the pipelines are unloaded.
    """

    def __init__(self, max_characters: int = 2_000_000) -> None:
        self._max_characters = max_characters
        self._words: set[str] = set()
        self._character_count = 0

    def add_texts(self, texts: Iterable[str]) -> None:
        """Counts the words of `texts`, which are about to be parsed."""
        if self._character_count > self._max_characters:
            self._words, self._character_count = set(), 0
            load_pipeline.cache_clear()
            compute_stem_id.cache_clear()
            release_memory()
        new_words = {word for text in texts for word in text.split(" ")} - self._words
        self._words |= new_words
        self._character_count += sum(map(len, new_words))
