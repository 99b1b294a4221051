"""Queries on the dependency labels of spaCy's English pipelines."""

from collections.abc import Iterator
from enum import Enum, auto

from autoeqa_allennlp.candidates.grammar import VERBS
from autoeqa_allennlp.parsing.parse import Parse

NAMING_VERBS = frozenset("call name know term refer title entitle nickname dub".split())
_LINKING_VERBS = NAMING_VERBS | {"be", "become", "include", "remain", "mean", "consider"}
_OBJECTS = frozenset({"dobj", "attr", "oprd", "acomp", "xcomp", "ccomp", "dative"})
_SUBJECTS = ("nsubj", "nsubjpass", "csubj")


class Role(Enum):
    """The grammatical role of a verb's argument."""

    SUBJECT = auto()
    OBJECT = auto()
    OBLIQUE = auto()


def find_arguments(parse: Parse, verb: int) -> Iterator[tuple[int, Role]]:
    """Yields the head index and role of each of a verb's arguments, an implicit subject included.

    # Parameters

    parse : `Parse`
        The parsed text.
    verb : `int`
        The index of the verb.
    """
    for child in parse.children[verb]:
        dep = parse.deps[child]
        if dep in ("prep", "agent"):
            yield child, Role.OBLIQUE
            for word in _find_prepositional_objects(parse, child):
                yield word, Role.SUBJECT if dep == "agent" else Role.OBLIQUE
        elif dep in _OBJECTS:
            yield child, Role.OBJECT
        elif dep in ("npadvmod", "advmod", "advcl"):
            yield child, Role.OBLIQUE
    subject = _find_subject(parse, verb)
    if subject is not None:
        is_passive = parse.find_child(verb, "auxpass") is not None or (
            parse.tags[verb] == "VBN" and parse.find_child(verb, "aux", "dobj") is None
        )
        yield subject, Role.OBJECT if is_passive else Role.SUBJECT


def find_conjuncts(parse: Parse, word: int) -> list[int]:
    """Returns the indices of a word, its conjuncts and its appositives.

    # Parameters

    parse : `Parse`
        The parsed text.
    word : `int`
        The index of the word.
    """
    while parse.deps[word] == "conj" and parse.pos[word] not in VERBS and parse.heads[word] != word:
        word = parse.heads[word]
    conjuncts = [word]
    for conjunct in conjuncts:
        conjuncts += [c for c in parse.children[conjunct] if parse.deps[c] in ("conj", "appos")]
    return conjuncts


def find_equivalents(parse: Parse, noun: int) -> Iterator[int]:
    """Yields the words that the text equates with a noun, or gives as its name or examples.

    # Parameters

    parse : `Parse`
        The parsed text.
    noun : `int`
        The index of the noun.
    """
    head, dep = parse.heads[noun], parse.deps[noun]
    if dep == "appos" or (dep == "compound" and parse.pos[head] == "PROPN" != parse.pos[noun]):
        yield head
    if dep == "pobj" and parse.lower[head] == "as":
        noun, head = head, parse.heads[head]
    if parse.lemmas[head] in _LINKING_VERBS and head != noun:
        yield from (word for word in _find_linked_arguments(parse, head) if word != noun)
    for child in parse.children[noun]:
        if parse.deps[child] == "appos":
            yield child
        elif parse.deps[child] == "prep" and parse.lower[child] in ("as", "including", "like"):
            yield from _find_prepositional_objects(parse, child)
        elif parse.deps[child] in ("acl", "relcl") and parse.lemmas[child] in _LINKING_VERBS:
            yield from (word for word in _find_linked_arguments(parse, child) if word != noun)


def _find_linked_arguments(parse: Parse, verb: int) -> Iterator[int]:
    for word, role in find_arguments(parse, verb):
        if role != Role.OBLIQUE or parse.lower[parse.heads[word]] == "as":
            yield word


def _find_prepositional_objects(parse: Parse, preposition: int) -> Iterator[int]:
    return (c for c in parse.children[preposition] if parse.deps[c] in ("pobj", "pcomp"))


def _find_subject(parse: Parse, verb: int) -> int | None:
    """Follows "who" to its noun, and a verb that has no subject to its governing verb."""
    while True:
        subject = parse.find_child(verb, *_SUBJECTS)
        head = parse.heads[verb]
        if subject is not None and not parse.tags[subject].startswith("W"):
            return subject
        if parse.deps[verb] in ("relcl", "acl"):
            return head
        if head == verb:
            return None
        verb = head
