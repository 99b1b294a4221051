"""Runs a spaCy pipeline over texts, in batches and on all cores."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from more_itertools import constrained_batches

from autoeqa_allennlp.common.fingerprint import compute_fingerprint
from autoeqa_allennlp.common.parallel import map_batches
from autoeqa_allennlp.errors import AutoEQAError, SetupError
from autoeqa_allennlp.parsing.harmonization import harmonize_parse
from autoeqa_allennlp.parsing.normalization import normalize_unicode
from autoeqa_allennlp.parsing.parse import Parse
from autoeqa_allennlp.parsing.sentences import split_long_sentences

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

DEFAULT_PIPELINE = "en_core_web_sm"
BLANK_PREFIX = "blank:"
_BATCH_CHARACTERS = 10_000


@cache
def load_pipeline(name: str) -> Language:
    """Returns a spaCy pipeline, which is loaded once in each process.

    # Parameters

    name : `str`
        The name of an installed pipeline, or its directory. It must have a dependency parser.
        `blank:CODE` has only a language's tokenizer and rule-based sentences.
    """
    import spacy

    if name.startswith(BLANK_PREFIX):
        return _build_blank_pipeline(name.removeprefix(BLANK_PREFIX))
    try:
        pipeline = spacy.load(name, exclude=["senter"])
    except (AttributeError, OSError, TypeError, ValueError) as error:
        if name == DEFAULT_PIPELINE:
            raise SetupError(f"The spaCy pipeline {name}") from error
        raise AutoEQAError(
            f"Cannot load the spaCy pipeline {name}. Install it with `spacy download {name}`, or"
            " a language's own with `autoeqa setup --language CODE`."
        ) from error
    if not any("token.dep" in pipeline.get_pipe_meta(pipe).assigns for pipe in pipeline.pipe_names):
        raise AutoEQAError(
            f"The spaCy pipeline {name} has no dependency parser, which candidate extraction needs."
            f" Set `pipeline` to one that has, such as {DEFAULT_PIPELINE}."
        )
    return pipeline


def _build_blank_pipeline(language: str) -> Language:
    import spacy

    try:
        pipeline = spacy.blank(language)
    except ImportError:  # spaCy lacks the language, or its tokenizer needs another package
        pipeline = spacy.blank("xx")
    pipeline.add_pipe("sentencizer")
    return pipeline


@cache
def compute_pipeline_fingerprint(name: str) -> str:
    """Returns a digest of spaCy's version and the pipeline's files, without loading the pipeline.

    # Parameters

    name : `str`
        The name of an installed pipeline, or its directory.
    """
    import spacy

    directory = spacy.util.get_package_path(name) if spacy.util.is_package(name) else Path(name)
    paths = sorted(p for p in directory.rglob("*") if p.is_file() and p.suffix != ".pyc")
    return compute_fingerprint(spacy.__version__, paths or name)


def parse_texts(
    pipeline: str, language: str, disabled_components: list[str], texts: Sequence[str]
) -> list[Parse]:
    """Returns the parse of each text.

    # Parameters

    pipeline : `str`
        The name or directory of a spaCy pipeline.
    language : `str`
        The texts' ISO 639-1 code.
    disabled_components : `list[str]`
        The pipeline's components that are not needed.
    texts : `Sequence[str]`
        Normalized blocks of text.
    """
    load_pipeline(pipeline)  # before forking, so that workers inherit it
    batches = list(constrained_batches(texts, _BATCH_CHARACTERS, strict=False))
    return map_batches(partial(_parse_batch, pipeline, language, disabled_components), batches)


def _parse_batch(
    pipeline: str, language: str, disabled_components: list[str], batch: Sequence[str]
) -> list[Parse]:
    docs = load_pipeline(pipeline).pipe(batch, batch_size=len(batch), disable=disabled_components)
    return [
        split_long_sentences(parse if language == "en" else harmonize_parse(parse, doc, language))
        for doc in docs
        for parse in [_convert_doc(doc)]
    ]


def _convert_doc(doc: Doc) -> Parse:
    tokens = list(doc)
    return Parse(
        words=[normalize_unicode(token.text) for token in tokens],
        lemmas=[normalize_unicode((token.lemma_ or token.text).lower()) for token in tokens],
        pos=[token.pos_ for token in tokens],
        tags=[token.tag_ for token in tokens],
        deps=[token.dep_ for token in tokens],
        entity_types=[token.ent_type_ for token in tokens],
        heads=[token.head.i for token in tokens],
        starts=[token.idx for token in tokens],
        ends=[token.idx + len(token) for token in tokens],
        sentence_starts=[sentence.start for sentence in doc.sents],
        entity_starts=[entity.start for entity in doc.ents],
        paragraph_starts=[0],
    )
