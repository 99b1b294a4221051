"""Expected answer types, and their compatibility with phrase labels."""

from enum import Enum, auto


class AnswerType(Enum):
    """The type of answer that a question expects."""

    PERSON = auto()
    TIME = auto()
    YEAR = auto()
    NUMBER = auto()
    DURATION = auto()
    PLACE = auto()
    ORGANISATION = auto()
    PEOPLE = auto()
    NAME = auto()
    REASON = auto()
    MANNER = auto()
    ACTION = auto()
    THING = auto()


NUMERIC_TYPES = frozenset(
    {AnswerType.TIME, AnswerType.YEAR, AnswerType.NUMBER, AnswerType.DURATION}
)
CLAUSAL_TYPES = frozenset({AnswerType.REASON, AnswerType.MANNER, AnswerType.ACTION})

_FOCUS_WORDS = {
    AnswerType.PERSON: """person man woman president king queen emperor prince ruler leader
        minister author writer poet artist composer singer musician actor actress director player
        coach scientist philosopher historian architect inventor founder engineer professor
        researcher politician general governor senator judge manager owner doctor character""",
    AnswerType.TIME: "date day month century decade period time era season",
    AnswerType.YEAR: "year",
    AnswerType.NUMBER: """percentage percent number population amount age size rate cost price
        temperature speed length height weight distance depth width proportion fraction score
        value total capacity budget rank ranking""",
    AnswerType.PLACE: """country city state region river island town village county province
        continent nation place location capital mountain sea ocean lake street district
        territory""",
    AnswerType.ORGANISATION: """company team university agency party organization organisation
        institution firm corporation club college school network newspaper manufacturer""",
    AnswerType.PEOPLE: "language nationality religion ethnicity",
    AnswerType.NAME: "name term title nickname word",
    AnswerType.REASON: "reason purpose goal aim",
}
ANSWER_TYPE_BY_FOCUS = {
    word: answer_type for answer_type, words in _FOCUS_WORDS.items() for word in words.split()
}

# Upper-case labels are spaCy's entity types; `Phrases.labels` defines the others.
TYPE_COMPATIBILITY: dict[AnswerType, dict[str, float]] = {
    AnswerType.PERSON: {"PERSON": 1, "ORG": 0.6, "NORP": 0.6, "GPE": 0.6, "name": 0.6},
    AnswerType.TIME: {"DATE": 1, "TIME": 1, "year": 0.8, "duration": 0.4},
    AnswerType.YEAR: {"year": 1.2, "DATE": 0.5, "numeral": 0.5},
    AnswerType.NUMBER: {
        **dict.fromkeys(["CARDINAL", "QUANTITY", "MONEY", "PERCENT"], 1),
        "numeral": 0.9,
        "duration": 0.7,
        "ORDINAL": 0.5,
    },
    AnswerType.DURATION: {"duration": 1, "QUANTITY": 0.9, "DATE": 0.6, "numeral": 0.5},
    AnswerType.PLACE: {"GPE": 1, "LOC": 1, "FAC": 1, "name": 0.5},
    AnswerType.ORGANISATION: {"ORG": 1, "name": 0.6},
    AnswerType.PEOPLE: {"NORP": 1, "LANGUAGE": 1, "name": 0.5},
    AnswerType.NAME: {"name": 0.4, "quotation": 0.6},
    AnswerType.REASON: {"reason": 0.8},
    AnswerType.MANNER: {"means": 0.5},
    AnswerType.ACTION: {"action": 0.6},
    AnswerType.THING: {},
}
