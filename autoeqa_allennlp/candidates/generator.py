"""Generates candidates: parses, extracts phrases, filters them and applies the prior."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, get_args

import numpy as np
from more_itertools import chunked, map_reduce, partition

from autoeqa_allennlp import english, parsing
from autoeqa_allennlp.candidates.answerability import compute_answerability_features
from autoeqa_allennlp.candidates.candidates import (
    EMPTY_PRIOR_OUTPUT,
    Candidates,
    Passage,
    PriorOutput,
)
from autoeqa_allennlp.candidates.extractors import (
    DependencyPhrases,
    Entities,
    Extractor,
    find_phrases,
)
from autoeqa_allennlp.candidates.grammar import get_articles
from autoeqa_allennlp.candidates.matching import Match
from autoeqa_allennlp.candidates.overlap import OverlapFilter, compute_allowed_mask
from autoeqa_allennlp.candidates.phrases import Phrases
from autoeqa_allennlp.candidates.prior import Prior
from autoeqa_allennlp.candidates.question import Question
from autoeqa_allennlp.common.archive_restrictions import check_pipeline_name
from autoeqa_allennlp.common.cache import Cache
from autoeqa_allennlp.common.fingerprint import compute_fingerprint
from autoeqa_allennlp.common.parallel import map_batches
from autoeqa_allennlp.english.indivisible import IndivisiblePhrases
from autoeqa_allennlp.english.matching import EnglishMatch
from autoeqa_allennlp.english.phrases import EnglishPhrases
from autoeqa_allennlp.english.prior import LexicalPrior
from autoeqa_allennlp.english.question import EnglishQuestion
from autoeqa_allennlp.errors import AutoEQAError
from autoeqa_allennlp.parsing.normalization import normalize_question, split_blocks
from autoeqa_allennlp.parsing.parse import Parse
from autoeqa_allennlp.parsing.parser import (
    DEFAULT_PIPELINE,
    compute_pipeline_fingerprint,
    parse_texts,
)

QuestionPassagePair = tuple[str, str]
"""A question and its passage."""

QUESTION_CHUNK_SIZE = 4096
"""Questions per call: enough to use all cores, and few enough to fit in memory."""
_ENGLISH_CLASSES = EnglishMatch, EnglishQuestion, EnglishPhrases
_PASSAGES_PER_BATCH = 32
_MAX_CACHED_PRIOR_CHARACTERS = 8_000
"""A prior has an entry for each phrase, so it is not cached for a passage longer than this."""


@dataclass(frozen=True)
class CandidateGenerator:
    """Computes candidates. Each stage is cached by its input, settings and source code.

    # Parameters

    pipeline : `str`
        The name or directory of a spaCy pipeline.
    extractors : `Sequence[Extractor]`
        Their phrases are merged.
    overlap_filter : `OverlapFilter`
        Which phrases to remove for overlapping the question.
    prior : `Prior`
        Scores the remaining phrases.
    language : `str`
        An ISO 639-1 code. With `en`, a prior gets an `EnglishMatch`.
    cache : `Cache`
        Stores parses, phrases and priors.
    """

    pipeline: str = DEFAULT_PIPELINE
    extractors: Sequence[Extractor] = (Entities(), DependencyPhrases(), IndivisiblePhrases())
    overlap_filter: OverlapFilter = "contained"
    prior: Prior = field(default_factory=LexicalPrior)
    language: str = "en"
    cache: Cache = field(default_factory=Cache, repr=False)

    def __post_init__(self) -> None:
        if self.pipeline != DEFAULT_PIPELINE:
            check_pipeline_name(self.pipeline)
        if self.overlap_filter not in get_args(OverlapFilter):
            raise AutoEQAError(f"overlap_filter must be one of {get_args(OverlapFilter)}.")
        if not self.extractors:
            raise AutoEQAError("extractors must name at least one extractor.")

    def __call__(self, pairs: Sequence[QuestionPassagePair]) -> list[Candidates]:
        """Returns the candidates of each pair, in order.

        # Parameters

        pairs : `Sequence[QuestionPassagePair]`
            Questions and passages, as the user gave them.
        """
        pairs = [(normalize_question(question), text) for question, text in pairs]
        passages = self.get_passages([text for _, text in pairs])
        compute = partial(self._compute_priors, passages)
        long_pairs, short_pairs = map(
            list, partition(lambda pair: len(pair[1]) <= _MAX_CACHED_PRIOR_CHARACTERS, pairs)
        )
        prior_output = self.cache.map(PriorOutput, self.fingerprint, short_pairs, compute)
        if long_pairs := list(dict.fromkeys(long_pairs)):
            prior_output.update(zip(long_pairs, compute(long_pairs), strict=True))
        return [Candidates(q, text, passages[text], prior_output[q, text]) for q, text in pairs]

    def get_passages(self, texts: Sequence[str]) -> dict[str, Passage]:
        """Returns the sentences and phrases of each distinct passage.

        # Parameters

        texts : `Sequence[str]`
            Passages, as the user gave them.
        """
        results = self.cache.map(Passage, self._phrase_fingerprint, texts, self._find_phrases)
        return {text: results[text] for text in texts}

    def map_matches[Result](
        self, function: Callable[[Any], Result], pairs: list[QuestionPassagePair]
    ) -> list[Result | None]:
        """Returns the result of `function` for each pair; `None` where the passage is blank.

        # Parameters

        function : `Callable[[Match], Result]`
            It may run in worker processes, and its results are not cached.
        pairs : `list[QuestionPassagePair]`
            Normalized questions and their passages.
        """
        return self._map_matches(function, self.get_passages([text for _, text in pairs]), pairs)

    def _parse_texts(
        self, texts: Sequence[str], disabled_components: list[str]
    ) -> dict[str, Parse]:
        parse = partial(parse_texts, self.pipeline, self.language, disabled_components)
        return self.cache.map(
            Parse, f"{disabled_components} {self._parse_fingerprint}", texts, parse
        )

    def _parse_passages(self, texts: Sequence[str]) -> dict[str, Parse]:
        """A paragraph is parsed once, however many passages it is part of."""
        blocks_by_text = {text: list(split_blocks(text)) for text in texts}
        parsed = self._parse_texts(
            [block.text for blocks in blocks_by_text.values() for block in blocks],
            disabled_components=[],
        )
        return {
            text: Parse.concatenate([parsed[b.text] for b in blocks], [b.offsets for b in blocks])
            for text, blocks in blocks_by_text.items()
        }

    def _find_phrases(self, texts: list[str]) -> list[Passage]:
        parsed = self._parse_passages(texts)
        parses = [parsed[text] for text in texts]
        return list(
            map(Passage.from_parse, parses, find_phrases(self.extractors, parses), strict=True)
        )

    def _compute_priors(
        self, passages: dict[str, Passage], pairs: list[QuestionPassagePair]
    ) -> list[PriorOutput]:
        return [
            results or EMPTY_PRIOR_OUTPUT
            for results in self._map_matches(self._compute_prior, passages, pairs)
        ]

    def _map_matches[Result](
        self,
        function: Callable[[Match], Result],
        passages: dict[str, Passage],
        pairs: list[QuestionPassagePair],
    ) -> list[Result | None]:
        questions_by_passage = map_reduce(
            pairs, keyfunc=lambda pair: pair[1], valuefunc=lambda pair: pair[0]
        )
        parses = self._parse_passages(list(questions_by_passage))
        questions = self._parse_texts(
            [question for question, _ in pairs], disabled_components=["ner"]
        )

        classes = _ENGLISH_CLASSES if self.language == "en" else (Match, Question, Phrases)
        match_class, question_class, phrases_class = classes

        def map_batch(texts: list[str]) -> list[tuple[QuestionPassagePair, Result]]:
            return [
                (
                    (question, text),
                    function(match_class(question_class(questions[question]), phrases)),
                )
                for text in texts
                if parses[text]
                for phrases in [phrases_class(parses[text], passages[text].words)]
                for question in questions_by_passage[text]
            ]

        results = dict(
            map_batches(map_batch, list(chunked(questions_by_passage, _PASSAGES_PER_BATCH)))
        )
        return list(map(results.get, pairs))

    def _compute_prior(self, match: Match) -> PriorOutput:
        scores = np.where(
            compute_allowed_mask(match, self.overlap_filter), self.prior(match), -np.inf
        )
        words = np.flatnonzero(match.word_is_keyword).tolist()
        keywords = [match.passage.get_character_span((word, word + 1)) for word in words]
        return PriorOutput(
            log_prior=(scores - np.logaddexp.reduce(scores)).astype(np.float32),
            keywords=np.array(keywords, np.int32).reshape(-1, 2),
            answer_type=match.question.group,
            answerability_features=compute_answerability_features(match, scores),
        )

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all settings and source code that the candidates and the prior depend on."""
        return compute_fingerprint(
            self._phrase_fingerprint,
            self.overlap_filter,
            self.prior,
            sys.modules[__package__],
            english,
        )

    @cached_property
    def _phrase_fingerprint(self) -> str:
        return compute_fingerprint(
            self._parse_fingerprint, self.extractors, find_phrases, Passage, get_articles
        )

    @cached_property
    def _parse_fingerprint(self) -> str:
        return compute_fingerprint(
            compute_pipeline_fingerprint(self.pipeline), self.language, parsing
        )
