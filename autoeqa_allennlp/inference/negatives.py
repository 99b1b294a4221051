"""Makes unanswerable pairs from answerable ones, without labels."""

import random
from collections.abc import Sequence

from autoeqa_allennlp.candidates.generator import CandidateGenerator, QuestionPassagePair
from autoeqa_allennlp.candidates.matching import Match
from autoeqa_allennlp.candidates.question import NO_WORD
from autoeqa_allennlp.english.question import EnglishQuestion
from autoeqa_allennlp.parsing.normalization import normalize_question
from autoeqa_allennlp.retrieval.retrievers import BM25, get_top_indices

_NEGATION_FRACTION = 0.05
_SUBSTITUTION_FRACTION = 0.3


def build_negatives(
    generator: CandidateGenerator, pairs: Sequence[QuestionPassagePair], passages: list[str]
) -> list[QuestionPassagePair | None]:
    """Returns for each pair an altered question, or else the most similar other passage.

    # Parameters

    generator : `CandidateGenerator`
        Parses the questions and passages.
    pairs : `Sequence[QuestionPassagePair]`
        Answerable pairs. One for which neither is possible gets `None`.
    passages : `list[str]`
        Distinct passages, including those of `pairs`.
    """
    pairs = [(normalize_question(question), passage) for question, passage in pairs]
    others = mine_hard_negatives({passage for _, passage in pairs}, passages)
    return [
        (altered, passage)
        if altered
        else (question, others[passage])
        if passage in others
        else None
        for (question, passage), altered in zip(
            pairs, generator.map_matches(_alter_question, pairs), strict=True
        )
    ]


def mine_hard_negatives(queries: set[str], passages: list[str]) -> dict[str, str]:
    """Maps each query to the other passage with the highest BM25 score.

    # Parameters

    queries : `set[str]`
        A subset of `passages`.
    passages : `list[str]`
        Distinct passages.
    """
    index = BM25()(passages)
    return {
        passage: passages[other_index]
        for own_index, passage in enumerate(passages)
        if passage in queries
        for other_index in [i for i in get_top_indices(index(passage), 2) if i != own_index][:1]
    }


def _alter_question(match: Match) -> str | None:
    """Negates the verb, or replaces a keyword with a word of the same tag from another sentence."""
    question, passage = match.question, match.passage
    words = list(question.parse.words)
    generator = random.Random(ascii(words))
    draw, sentence = generator.random(), match.sentence_weights.argmax()
    if (
        isinstance(question, EnglishQuestion)
        and draw < _NEGATION_FRACTION
        and question.verb != NO_WORD
        and not question.is_negated
    ):
        words.insert(question.verb, "never")
        return " ".join(words)
    substitutions = [
        (index, passage.words[word])
        for index in match.keyword_indices[match.keyword_in_sentence[:, sentence]]
        for word in range(len(passage))
        if passage.tags[word] == question.parse.tags[index]
        if passage.sentence_indices[word] != sentence and not match.word_is_keyword[word]
    ]
    if draw > _NEGATION_FRACTION + _SUBSTITUTION_FRACTION or not substitutions:
        return None
    index, word = generator.choice(substitutions)
    words[index] = word
    return " ".join(words)
