"""Renders the report's template."""

from collections.abc import Sequence
from pathlib import Path

from autoeqa_allennlp.formats.results import RecordResult
from autoeqa_allennlp.report import statistics
from autoeqa_allennlp.report.script_data import build_script_data
from autoeqa_allennlp.report.statistics import ScoredRow


def render_report(results: Sequence[RecordResult], model: str, file: str) -> str:
    """Returns the report as one self-contained HTML page.

    # Parameters

    results : `Sequence[RecordResult]`
        The result of each record.
    model : `str`
        The model's path, for the heading.
    file : `str`
        The input's path, for the heading.
    """
    from jinja2 import Environment, PackageLoader, StrictUndefined

    rows = [
        ScoredRow.from_prediction(r.row_number, r.example, r.prediction)
        for r in results
        if r.example
    ]
    is_scored = any(row.scores.get("answerable") for row in rows)
    loader = PackageLoader("autoeqa_allennlp.report", "templates")
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    return templates.get_template("report.html").render(
        model=Path(*Path(model).parts[-2:]),  # every archive is a model.tar.gz
        file=Path(file).name,
        rows=rows,
        scored=[row for row in rows if row.em is not None and is_scored],
        errors=[result.error for result in results if result.error],
        absent_answers=list(filter(None, map(RecordResult.describe_absent_answer, results))),
        uncovered_questions=[
            r.example.question
            for r in results
            if r.example and r.is_from_documents and not r.prediction.answers
        ],
        statistics=statistics,
        confidence_histogram=statistics.compute_confidence_bars(
            rows, lambda group: len(group) / len(rows)
        ),
        data=build_script_data(rows, results, is_scored),
    )
