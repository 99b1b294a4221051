"""Gives the parses of all languages but English the same labels: Universal Dependencies'."""

from dataclasses import replace
from typing import TYPE_CHECKING

from autoeqa_allennlp.common.languages import load_stemmer
from autoeqa_allennlp.parsing.parse import Parse

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

# spaCy's German pipelines use the TIGER treebank's labels.
_RELATION_BY_TIGER_LABEL = {
    **{"sb": "nsubj", "oa": "obj", "da": "iobj", "oc": "ccomp", "rc": "acl", "app": "appos"},
    **{"pnc": "flat", "nmc": "compound", "cj": "conj", "cd": "cc"},
    **dict.fromkeys(["ag", "mnr", "pg"], "nmod"),
}
_RELATION_BY_NOUN_KERNEL_POS = {"ADJ": "amod", "NUM": "nummod", "DET": "det", "PROPN": "appos"}


def harmonize_parse(parse: Parse, doc: Doc, language: str) -> Parse:
    """Returns `parse` with stems as lemmas, and without the subtypes of its relations.

    # Parameters

    parse : `Parse`
        The columns of `doc`.
    doc : `Doc`
        If it has no tags, they are guessed, and each sentence's words depend on its first.
    language : `str`
        Its ISO 639-1 code.
    """
    stemmer = load_stemmer(language)
    lemmas = stemmer.stemWords(parse.lemmas) if stemmer else parse.lemmas
    parse = replace(parse, lemmas=lemmas, language=language)
    if not doc.has_annotation("DEP"):
        heads = [start for start, end in parse.sentences for _ in range(start, end)]
        pos = list(map(_guess_pos, doc))
        return replace(parse, pos=pos, tags=pos, heads=heads)
    return replace(parse, deps=[_get_relation(token, language) for token in doc])


def _get_relation(token: Token, language: str) -> str:
    if language != "de":
        return token.dep_.partition(":")[0]
    if token.dep_ == "nk":
        is_object = token.head.pos_ == "ADP"
        return "pobj" if is_object else _RELATION_BY_NOUN_KERNEL_POS.get(token.pos_, "nmod")
    return _RELATION_BY_TIGER_LABEL.get(token.dep_, "dep")


def _guess_pos(token: Token) -> str:
    if token.is_punct or token.is_quote:
        return "PUNCT"
    if token.like_num or token.text[0].isdigit():
        return "NUM"
    if token.is_stop:
        return "PART"
    return "PROPN" if token.text[0].isupper() else "NOUN"
