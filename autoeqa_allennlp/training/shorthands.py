"""Top-level keys that stand for several others, so that one override sets them all."""

from typing import Any

from autoeqa_allennlp.common.languages import expand_language
from autoeqa_allennlp.errors import AutoEQAError


def expand_shorthands(config: dict[str, Any]) -> None:
    """Replaces `encoder`, `teacher_model` and `language` in `config` with the keys they set."""
    expand_language(config)
    if encoder := config.pop("encoder", None):
        for key in config.keys() & {"dataset_reader", "validation_dataset_reader"}:
            config[key]["encoder"] = encoder
        config["model"].setdefault("encoder", {})["name"] = encoder
    if "teacher_model" in config:
        if not (teacher := config.pop("teacher_model")):
            raise AutoEQAError(
                "Set `teacher_model` to an archive, a run directory or hf:NAME, in --overrides."
            )
        labeling = config.get("pseudo_labeling") or {}
        config["pseudo_labeling"] = labeling | {"teacher": {"type": "archive", "path": teacher}}
