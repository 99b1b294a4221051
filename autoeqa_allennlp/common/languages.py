"""Languages by their ISO 639-1 codes: detection, stemmers and spaCy's pipelines."""

import copy
import json
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

import Stemmer

from autoeqa_allennlp.common.resources import get_resource_path
from autoeqa_allennlp.errors import AutoEQAError, InputError

MAX_SAMPLE_COUNT = 100
_MAX_SAMPLE_CHARACTERS = 500
_MIN_LETTER_COUNT = 40
_MIN_PROBABILITY = 0.8
_NOT_FOREIGN = "en", "zxx"  # the latter is "no linguistic content"
_MIN_FRACTION = 2 / 3


def detect_language(texts: Sequence[str]) -> str:
    """Returns the language that most of `texts` are clearly in, and otherwise `en`."""
    samples = texts[:: len(texts) // MAX_SAMPLE_COUNT + 1]
    votes = Counter(_classify_text(text[:_MAX_SAMPLE_CHARACTERS]) for text in samples)
    foreign = Counter({code: count for code, count in votes.items() if code not in _NOT_FOREIGN})
    return foreign.most_common(1)[0][0] if foreign.total() > _MIN_FRACTION * len(samples) else "en"


def require_english(texts: Sequence[str], name: str) -> None:
    """Raises `InputError` if `texts`, from the input `name`, are clearly in another language."""
    if (code := detect_language(texts)) != "en":
        raise InputError(
            f"{name}: the text is in the language {code!r}, and this model or config is for"
            f" English. Run `autoeqa setup --language {code}`, and train"
            f""" autoeqa_multilingual.jsonnet with "language": "{code}" in --overrides."""
        )


@cache
def load_stemmer(language: str) -> Stemmer.Stemmer | None:
    """Returns Snowball's stemmer for `language`, if it has one."""
    try:
        return Stemmer.Stemmer(language, maxCacheSize=200_000)
    except KeyError:
        return None


def load_language_table() -> dict[str, dict[str, Any]]:
    """Returns the shipped entry of each language, with its `pipeline`."""
    return json.loads(get_resource_path("training_config/languages.json").read_bytes())


def expand_language(config: dict[str, Any]) -> None:
    """Replaces `language` and `languages` in `config` with the readers' keys that are null."""
    if "language" not in config:
        return
    code, table = config.pop("language"), config.pop("languages", None)
    if table is None:
        raise AutoEQAError("`language` is a key of autoeqa_multilingual.jsonnet only.")
    if not isinstance(code, str) or not re.fullmatch("[a-z]{2,3}", code):
        raise AutoEQAError('Set `language` to an ISO 639 code, such as "de", in --overrides.')
    entry = {"question": "Q", "answer": "A", "pipeline": None} | table.get(code, {})
    parsed = ["entities", "dependency", {"type": "ngrams", "max_words": 3}]
    settings = {
        "language": code,
        "pipeline": entry["pipeline"] or f"blank:{code}",
        "extractors": parsed if entry["pipeline"] else ["ngrams"],
        "template": f"{{passage}} {entry['question']}: {{question}} {entry['answer']}:"
        " {mask}{mask}.",
    }
    for key in config.keys() & {"dataset_reader", "validation_dataset_reader"}:
        missing = {name: value for name, value in settings.items() if not config[key].get(name)}
        config[key] |= copy.deepcopy(missing)


def _classify_text(text: str) -> str:
    """Numbers, codes and a few words are no evidence."""
    words = [word for word in text.split() if not any(c.isdigit() for c in word)]
    letter_count = sum(c.isalpha() for word in words for c in word)
    if letter_count < _MIN_LETTER_COUNT:
        return "en"
    code, probability = _load_identifier().classify(" ".join(words).lower())
    return code if probability > _MIN_PROBABILITY else "en"


@cache
def _load_identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
