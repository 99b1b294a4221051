"""Reads a review sheet: which rows are labels, and why any other answer in it is not one."""

import re
from dataclasses import dataclass, replace

from autoeqa_allennlp.formats.examples import Example, build_example
from autoeqa_allennlp.formats.files import read_records
from autoeqa_allennlp.formats.records import FileOptions
from autoeqa_allennlp.formats.references import Reference
from autoeqa_allennlp.parsing.normalization import normalize_text


@dataclass(frozen=True)
class ReviewSheet:
    """The rows of the file that a model is fine-tuned on."""

    reviewed: list[Example]
    """Each has one reference that is in its passage, or none if it has no answer."""
    unreviewed: list[Example]
    problems: list[str]
    """A message for each answer that is not used."""


def read_review_sheet(path: str, options: FileOptions) -> ReviewSheet:
    """Reads the data file `path` with `options`. Of two answers to a question, the last counts."""
    reviewed: dict[tuple[str, str], tuple[str, Example]] = {}
    unreviewed, problems = {}, []
    for record in read_records(path, replace(options, require_columns=True)):
        example = build_example(record)
        key, location = (example.question, example.passage), record.location
        if example.references:
            answer = next(
                filter(None, (_locate_answer(r, example) for r in example.references)), None
            )
            if answer is None:
                text = example.references[0].text[:80]
                problems.append(f"{location}: the answer {text!r} is not in the passage.")
            example = replace(example, references=(answer,) if answer else None)
        if example.references is None:
            unreviewed[key] = example
            continue
        if key in reviewed and reviewed[key][1].answer_spans != example.answer_spans:
            problems.append(f"{reviewed[key][0]}: {location} gives this question another answer.")
        reviewed[key] = location, example
    return ReviewSheet(
        [example for _, example in reviewed.values()],
        [example for key, example in unreviewed.items() if key not in reviewed],
        problems,
    )


def _locate_answer(reference: Reference, example: Example) -> Reference | None:
    """A typed answer may differ in case, spacing, quotation marks and surrounding punctuation."""
    if reference.start is not None:
        return reference if normalize_text(reference.text).text else None
    words = normalize_text(reference.text).text.strip("'\".,;: ").split()
    pattern = r"\s+".join(map(re.escape, words))
    pattern = re.sub("['\"\u2018\u2019\u201c\u201d]", "['\"\u2018\u2019\u201c\u201d]", pattern)
    match = re.search(rf"(?<!\w){pattern}(?!\w)", example.passage, re.IGNORECASE)
    return Reference(match.group(), match.start()) if words and match else None
