"""Classifies a question by the form of answer that it needs. The rules are English."""

import re
from enum import Enum, auto

from autoeqa_allennlp.common.languages import detect_language
from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.parsing.normalization import normalize_text

_AUXILIARY = (
    r"(?:am|is|are|was|were|do|does|did|has|have|can|could|will|would|should|shall|may|must)"
    r"(?:n?['\u2019]?t)?"
)
_WH_WORD = re.compile(r"\b(?:whats?|which|whom?|whose|when|where|why|how)\b")
_INITIAL_AUXILIARY = re.compile(rf"\W*{_AUXILIARY}\b")
_INVERSION = re.compile(rf"\b{_AUXILIARY} (?:i|we|you|they|he|she|it|there)\b")
_SUBORDINATE_CLAUSE = re.compile(
    rf"\b(?:when|where|who|which) (?!{_AUXILIARY} (?:i|we|you|the|my)\b).+"
)
_REQUEST = re.compile(
    r"(?:can|could|do|would) you (?:please )?(?:tell|explain|know|list|name|say)\b"
)
_HOW_TO = re.compile(
    r"how (?:(?:do|can|could|should|would) (?:i|we)\b|to\b)|what (?:do|can|should) (?:i|we) do\b"
    r"|what are the steps\b"
)
_IMPERATIVE = re.compile(
    r"(?:add|change|connect|create|delete|disable|edit|enable|install|remove|rename|reset) "
)
_EXPLANATION = re.compile(r"why\b|what happens\b")
_MAX_KEYWORD_COUNT = 6


class Intent(Enum):
    """What a question asks for."""

    FACT = auto()
    YES_NO = auto()
    HOW_TO = auto()
    EXPLANATION = auto()
    KEYWORDS = auto()
    """A query or a statement, with no question word."""


def classify_question(question: str) -> Intent:
    """Returns the intent of `question`, which need have no capitals or punctuation."""
    text = normalize_text(question).text.lower()
    is_inverted, is_request = _INITIAL_AUXILIARY.match(text), _REQUEST.match(text)
    if is_inverted and not is_request:  # "Is there a fee when I cancel?"
        text = _SUBORDINATE_CLAUSE.sub("", text)
    if wh_word := _WH_WORD.search(text):
        if _HOW_TO.match(text, wh_word.start()):
            return Intent.HOW_TO
        return Intent.EXPLANATION if _EXPLANATION.match(text, wh_word.start()) else Intent.FACT
    if is_inverted or _INVERSION.search(text):
        return Intent.FACT if is_request or " or " in text else Intent.YES_NO
    return Intent.HOW_TO if _IMPERATIVE.match(text) else Intent.KEYWORDS


def classify_example(example: Example) -> Intent:
    """Returns the intent of `example`. German "was" and Dutch "is" are no English auxiliaries."""
    intent = classify_question(example.question)
    is_foreign = intent is Intent.YES_NO and detect_language([example.passage]) != "en"
    return Intent.FACT if is_foreign else intent


def rewrite_question(example: Example) -> str:
    """Returns the question for the reader. A search query becomes a question."""
    text = normalize_text(example.question).text
    if not example.is_retrieved:
        return text
    text = text.rstrip("?!. ")
    if _IMPERATIVE.match(text.lower()) and not _WH_WORD.search(text.lower()):
        return f"How do I {text[0].lower()}{text[1:]}?"
    if classify_question(text) is Intent.KEYWORDS and len(text.split()) <= _MAX_KEYWORD_COUNT:
        return f"What is the {text}?"
    return f"{text[:1].upper()}{text[1:]}?"
