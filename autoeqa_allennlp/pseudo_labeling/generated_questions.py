"""Generates questions for a short log, by removing words from the sentences of its passages.

They need no parser and no decoder. Their answers are unknown: the teacher labels them.
"""

import random
from collections.abc import Sequence

from autoeqa_allennlp.documents.sentences import split_sentences
from autoeqa_allennlp.formats.examples import MAX_QUESTION_CHARACTERS, Example

_MIN_SENTENCE_WORDS = 6
_MAX_GAP_WORDS = 4
_MAX_CONTEXT_WORDS = 7
"""On each side of the gap."""
_WORD_DROPOUT = 0.25
_MAX_QUESTIONS_PER_SENTENCE = 30


def generate_examples(examples: Sequence[Example], count: int) -> list[Example]:
    """Returns at most `count` new questions on the passages of `examples`, the same in each run."""
    sentences = [
        (passage, words)
        for passage in dict.fromkeys(example.passage for example in examples)
        for start, end in split_sentences(passage).tolist()
        if len(words := passage[start:end].rstrip(".!?").split()) >= _MIN_SENTENCE_WORDS
    ]
    generator, generated = random.Random(0), dict[tuple[str, str], None]()
    for _ in range(min(count, _MAX_QUESTIONS_PER_SENTENCE * len(sentences))):
        passage, words = generator.choice(sentences)
        opening = generator.choice(examples).question.split()[: generator.randint(1, 2)]
        question = " ".join(opening + _sample_context_words(words, generator))
        generated[question[: MAX_QUESTION_CHARACTERS - 1] + "?", passage] = None
    return [Example(question, passage) for question, passage in generated]


def _sample_context_words(words: list[str], generator: random.Random) -> list[str]:
    """Some of the words before and after a random gap, with either side first."""
    start = generator.randrange(len(words))
    end = start + generator.randint(1, _MAX_GAP_WORDS)
    sides = [words[:start][-_MAX_CONTEXT_WORDS:], words[end:][:_MAX_CONTEXT_WORDS]]
    generator.shuffle(sides)
    return [word for side in sides for word in side if generator.random() >= _WORD_DROPOUT]
