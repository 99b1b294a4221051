"""SQuAD's scoring functions, from allennlp-models."""

import runpy
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from autoeqa_allennlp.errors import SetupError
from autoeqa_allennlp.formats.references import Reference, are_all_absent


def score_answer(answer: str, references: Sequence[Reference]) -> tuple[float, float]:
    """Returns exact match and F1, each the maximum over the references.

    # Parameters

    answer : `str`
        The predicted text.
    references : `Sequence[Reference]`
        The reference answers. If there are none, the empty answer is correct.
    """
    scorer = _load_scorer()
    texts = [r.text for r in references if scorer["normalize_answer"](r.text)]
    em, f1 = scorer["get_metric_score"](answer, texts or [""])
    return float(em), f1


def count_scores(answer: str, references: Sequence[Reference] | None) -> dict[str, float]:
    """Returns what one question adds to the totals that `average_scores` takes.

    # Parameters

    answer : `str`
        The predicted text.
    references : `Sequence[Reference] | None`
        The reference answers. If they are unknown, the question adds nothing. If the passage
        contains none of them, it adds to `absent_answers` only.
    """
    if references is None:
        return {}
    if are_all_absent(references):
        return {"absent_answers": 1}
    em, f1 = score_answer(answer, references)
    return {"em": em, "f1": f1, "questions": 1, "answerable": bool(references)}


def average_scores(totals: Mapping[str, float]) -> dict[str, float]:
    """Returns mean `em` and `f1` from the `totals` of `count_scores`, if any was answerable."""
    if not totals.get("answerable"):
        return {}
    return {name: totals[name] / totals["questions"] for name in ("em", "f1")}


@cache
def _load_scorer() -> dict[str, Callable]:
    """Runs the scorer's file directly, because importing its package would load every model."""
    package = find_spec("allennlp_models")
    if package is None or package.origin is None:
        raise SetupError("allennlp-models")
    path = Path(package.origin).parent / "rc" / "tools" / "squad.py"
    return runpy.run_path(str(path))
