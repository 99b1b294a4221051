"""Upgrades what an earlier format version stored to the current one."""

import copy
import json
import re
from typing import Any

FORMAT_VERSION = 2
_FORMAT_1_PRIOR_WEIGHTS = """
    {"sentence_keywords":7, "best_sentence":1, "previous_sentence_keywords":2,
    "sentence_bigrams":0.5, "fits_type":3, "unexpected_number":-1.5, "missing_number":-1,
    "unexpected_clause":-1.5, "no_content":-2.5, "name_for_which":0.8, "list_for_plural":0.8,
    "offered_choice":5, "keywords_near":2, "keywords_near_in_tree":2.5, "gap_keywords_near":1.5,
    "keywords_in_order":1, "continues_left":1, "continues_right":0.8, "same_verb":1.2,
    "same_role":0.7, "same_preposition":0.8, "contains_focus":1.2, "beside_focus":1.3,
    "kind_of_focus":1.5, "equated_with_focus":1.5, "repeats_question":-5, "stops_before_of":-1,
    "one_of_list":-0.8, "is_entity":0.9, "is_noun_chunk":0.6, "is_noun_phrase":0.6,
    "is_coordination":0.9, "is_fragment":-1, "cuts_entity":-1.2, "cuts_word":-1.2,
    "holds_aside":-1, "ends_clause":0.4, "length":-0.12}
"""


def migrate_config(config: dict[str, Any], version: int) -> dict[str, Any]:
    """Returns `config` in the format `FORMAT_VERSION`. Every load of an archive calls this.

    # Parameters

    config : `dict[str, Any]`
        The archive's `config.json`, before the user's overrides are applied.
    version : `int`
        The archive's format version, from 1 to `FORMAT_VERSION`.
    """
    return _migrate_format_1(copy.deepcopy(config)) if version == 1 else config


def migrate_trainer_state(state: dict[str, Any]) -> None:
    """Removes from a checkpoint's `state` the callback that format 1 kept its labels in."""
    state["callbacks"] = [callback for callback in state["callbacks"] if "lessons" not in callback]


def _migrate_format_1(config: dict[str, Any]) -> dict[str, Any]:
    """Format 1 labelled inside the trainer, and its mixture's schedules had other keys."""
    for key in "dataset_reader", "validation_dataset_reader":
        _pin_format_1_defaults(_get_section(config, key))
    model, trainer = _get_section(config, "model"), _get_section(config, "trainer")
    mixture = _get_section(model, "mixture")
    for name in mixture:
        if schedule := _get_section(mixture, name):
            schedule["since_questions"] = schedule.pop("since", 0)
            schedule["until_questions"] = schedule.pop("until", 1)

    _get_section(config, "validation_data_loader").pop("lesson_share", None)
    keep_fraction = _get_section(config, "data_loader").pop("lesson_share", None)
    terms = _get_section(model, "prior_terms")
    if keep_fraction and model.get("cloze"):
        teacher = {"type": "masked_lm", "cloze": model["cloze"], "mixture": mixture}
        config["pseudo_labeling"] = copy.deepcopy(
            {"teacher": teacher, "keep_fraction": keep_fraction}
        )
    elif any(_get_section(terms, name).get("type") == "teacher" for name in terms):
        config["pseudo_labeling"] = {
            "teacher": {"type": "prior"},
            "keep_fraction": keep_fraction or 1,
        }
    if isinstance(callbacks := trainer.get("callbacks"), list):
        trainer["callbacks"] = [item for item in callbacks if item != {"type": "autoeqa_lessons"}]
    config.setdefault("evaluation", {"batch_serializer": {"type": "autoeqa"}})
    return config


def _pin_format_1_defaults(reader: dict[str, Any]) -> None:
    """The default extractors and prior weights have changed since, and a line break in the
    template was dropped before a placeholder."""
    if isinstance(template := reader.get("template"), str):
        reader["template"] = re.sub(r"\s+(?=\{(?:question|passage|sep|mask)\}|\Z)", " ", template)
    if reader.get("extractors") is None:
        reader["extractors"] = ["entities", "dependency"]
    if reader.get("prior") in (None, "lexical", {"type": "lexical"}):
        reader["prior"] = {"type": "lexical", "weights": json.loads(_FORMAT_1_PRIOR_WEIGHTS)}


def _get_section(config: dict[str, Any], key: str) -> dict[str, Any]:
    section = config.get(key)
    return section if isinstance(section, dict) else {}
