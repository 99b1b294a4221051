"""The extension points for candidates, priors and retrieval, with their built-in choices."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from allennlp.common import Registrable

from autoeqa_allennlp.candidates import extractors, noun_phrases, prior
from autoeqa_allennlp.candidates.matching import Match
from autoeqa_allennlp.common.arrays import Floats, Span
from autoeqa_allennlp.english import indivisible
from autoeqa_allennlp.english import prior as english_prior
from autoeqa_allennlp.multilingual import ngrams
from autoeqa_allennlp.multilingual import prior as multilingual_prior
from autoeqa_allennlp.parsing.parse import Parse
from autoeqa_allennlp.retrieval import hybrid, retrievers


class PhraseExtractor(Registrable):
    """Finds candidate phrases. Register a subclass, and list it in the reader's `extractors`."""

    def __call__(self, parses: Sequence[Parse]) -> Iterable[Iterable[Span]]:
        """Returns half-open word ranges for each passage in `parses`."""
        raise NotImplementedError

    def save(self, asset_directory: Path) -> None:
        """Copies the files that the extractor needs into the archive's `asset_directory`."""


class AnswerPrior(Registrable):
    """Weights the candidates. Register a subclass, and name it as the reader's `prior`."""

    def __call__(self, match: Match) -> Floats:
        """Returns an unnormalised log-probability for each of `match.phrases`."""
        raise NotImplementedError


class PassageRetriever(Registrable):
    """Ranks passages. Register a subclass, and name it with `--retriever`."""

    def __call__(self, passages: Sequence[str]) -> retrievers.Index:
        """Returns a function from a query to a score for each of `passages`."""
        raise NotImplementedError


@PhraseExtractor.register("entities")
class Entities(extractors.Entities, PhraseExtractor):
    pass


@PhraseExtractor.register("dependency")
class DependencyPhrases(extractors.DependencyPhrases, PhraseExtractor):
    pass


@PhraseExtractor.register("indivisible")
class IndivisiblePhrases(indivisible.IndivisiblePhrases, PhraseExtractor):
    pass


@PhraseExtractor.register("noun_phrases")
class NounPhrases(noun_phrases.NounPhrases, PhraseExtractor):
    pass


@PhraseExtractor.register("ngrams")
class NGrams(ngrams.NGrams, PhraseExtractor):
    pass


@AnswerPrior.register("multilingual")
class MultilingualPrior(multilingual_prior.MultilingualPrior, AnswerPrior):
    pass


@AnswerPrior.register("uniform")
class UniformPrior(prior.UniformPrior, AnswerPrior):
    pass


@AnswerPrior.register("lexical")
class LexicalPrior(english_prior.LexicalPrior, AnswerPrior):
    pass


@PassageRetriever.register("hybrid")
class Hybrid(hybrid.Hybrid, PassageRetriever):
    pass


@PassageRetriever.register("bm25")
class BM25(retrievers.BM25, PassageRetriever):
    pass


@PassageRetriever.register("tfidf")
class TfIdf(retrievers.TfIdf, PassageRetriever):
    pass
