"""Finds the spans whose meaning changes if an answer has only a part: quantities and negations."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from autoeqa_allennlp.common.arrays import Span
from autoeqa_allennlp.parsing.parse import Parse

YEAR_PATTERN = re.compile(r"1\d{3}|20\d\d")
NEGATION_WORDS = frozenset("not n't n’t never no non".split())
_MAX_NEGATION_WORDS = 16
_COMPLEMENTS = frozenset("acomp attr dobj oprd prt xcomp".split())
# With these, "from 5 to 10" is two values and not a range.
_CHANGE_WORDS = frozenset(
    """change climb cut decline decrease drop expand extend fall grow growth increase jump lower
    raise reduce reduction rise shrink""".split()
)
# A quantity is a regular expression over one letter for each word's class.
_WORDS_BY_CLASS = {
    "u": """second minute hour day night week month year decade century ms sec min h hr s
        mm cm m km meter metre millimeter millimetre centimeter centimetre kilometer kilometre inch
        foot feet ft yard mile mi acre hectare mg g kg gram milligram kilogram ton tonne lb pound oz
        ounce ml l liter litre gallon kb mb gb tb byte kilobyte megabyte gigabyte terabyte kbps mbps
        gbps hz khz mhz ghz w kw mw kwh watt v volt mah mph kph rpm knot psi degree ° c f celsius
        fahrenheit % percent dollar euro cent usd eur gbp""",
    "m": "business working work calendar square sq cubic metric nautical",
    "c": "$ £ € ¥",
    "r": "to or - – —",
    "b": "between",
    "a": "and",
    "/": "/",
}
_CLASS_BY_WORD = {word: key for key, words in _WORDS_BY_CLASS.items() for word in words.split()}
_NUMBER, _UNIT = "c?n{1,4}", "(?:m{0,2}u{1,2}(?:/u)?)?"
_QUANTITY = re.compile(
    f"(?P<value>(?P<range>b{_NUMBER}{_UNIT}a|{_NUMBER}{_UNIT}r)?{_NUMBER}){_UNIT}"
)


class Quantity(NamedTuple):
    """A number or a range, with its unit if it has one.

    # Parameters

    start : `int`
        The index of its first word.
    value_end : `int`
        The index after its last number.
    end : `int`
        The index after its unit.
    is_range : `bool`
        Whether it has two bounds.
    """

    start: int
    value_end: int
    end: int
    is_range: bool


class Negation(NamedTuple):
    """A negated predicate or noun phrase, such as "not refundable" or "do not accept cheques".

    # Parameters

    start : `int`
        The index of its first word.
    negation_index : `int`
        The index of the negation word.
    end : `int`
        The index after its last word.
    """

    start: int
    negation_index: int
    end: int


@dataclass(frozen=True)
class IndivisiblePhrases:
    """Extracts whole quantities and negations, which the parser often splits."""

    def __call__(self, parses: Sequence[Parse]) -> Iterable[Iterable[Span]]:
        for parse in parses:
            spans = [(start, end) for start, _, end, _ in find_quantities(parse) if end - start > 1]
            yield spans + [(start, end) for start, _, end in find_negations(parse)]


def find_quantities(parse: Parse) -> Iterator[Quantity]:
    """Yields quantities such as "15 GB" and "5 to 10 business days". Years are not quantities.

    # Parameters

    parse : `Parse`
        The parsed passage.
    """
    classes = "".join(_classify_word(parse, index) for index in range(len(parse)))
    for sentence_start, sentence_end in parse.sentences:
        for match in _QUANTITY.finditer(classes, sentence_start, sentence_end):
            start = match.start()
            is_change = parse.lower[start - 1] == "from" and not _CHANGE_WORDS.isdisjoint(
                parse.lemmas[sentence_start:start]
            )
            if not is_change:
                yield Quantity(start, match.end("value"), match.end(), bool(match["range"]))


def find_negations(parse: Parse) -> Iterator[Negation]:
    """Yields each negation word with the words that it negates.

    # Parameters

    parse : `Parse`
        The parsed passage.
    """
    for index, word in enumerate(parse.lower[:-1]):
        if word not in NEGATION_WORDS or parse.lower[index + 1] in ("only", "just"):
            continue
        start, head = index, parse.heads[index]
        if word == "non":
            end = index + 2 + (parse.words[index + 1] == "-")
        elif word == "no":
            end = head + 1 if parse.deps[index] == "det" else index
        else:
            is_contraction = index > 0 and parse.ends[index - 1] == parse.starts[index]
            start -= is_contraction or (index > 0 and parse.deps[index - 1] == "aux")
            dependents = [child for child in parse.children[head] if child > max(index, head)]
            complements = [child for child in dependents if parse.deps[child] in _COMPLEMENTS]
            if head < index and not complements:  # "is not in stock"
                complements = dependents[:1]
            end = max([head + 1, *(parse.subtrees[child][1] for child in complements)])
        if index + 1 < end <= min(start + _MAX_NEGATION_WORDS, len(parse)):
            yield Negation(start, index, end)


def _classify_word(parse: Parse, index: int) -> str:
    word = parse.lower[index]
    if word_class := _CLASS_BY_WORD.get(word) or _CLASS_BY_WORD.get(parse.lemmas[index]):
        return word_class
    is_number = parse.pos[index] == "NUM" or word.isdecimal()
    return "n" if is_number and not YEAR_PATTERN.fullmatch(word) else "x"
