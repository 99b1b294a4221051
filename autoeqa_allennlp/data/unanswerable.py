"""Makes examples without an answer, from which a start/end reader learns to abstain."""

import random
from collections.abc import Iterator, Sequence

from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.inference.scored_spans import ScoredSpans


def mismatch_passages(
    examples: Sequence[Example], labels: Sequence[ScoredSpans], fraction: float
) -> Iterator[Example]:
    """Pairs questions with the passage that precedes their own, which is often on the same topic.

    # Parameters

    examples, labels
        The training data. A pair whose passage contains the label's best answer is skipped.
    fraction : `float`
        Of the questions to pair.
    """
    passages = list(dict.fromkeys(example.passage for example in examples))
    previous = dict(zip(passages, passages[-1:] + passages[:-1], strict=True))
    for index in random.Random(0).sample(range(len(examples)), round(fraction * len(examples))):
        example, label = examples[index], labels[index]
        if label:
            start, end = label.offsets[label.probabilities.argmax()]
            if example.passage[start:end] not in previous[example.passage]:
                yield Example(example.question, previous[example.passage])
