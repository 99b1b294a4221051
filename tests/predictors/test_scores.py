import numpy as np
import pytest
from support import PASSAGE, QUESTION, allennlp, read_lines, write_lines


def test_the_components_scores_explain_the_answer(tiny_run, trained, tmp_path):
    records = [{"id": 3, "question": QUESTION, "passage": p} for p in (PASSAGE, " ")]
    source, output_path = write_lines(tmp_path / "in.jsonl", records), tmp_path / "out.jsonl"
    options = "--predictor", "autoeqa_scores", "--output-file", output_path
    allennlp("predict", tiny_run, source, *options)
    result, blank = read_lines(output_path)
    assert blank == {"id": 3, "candidates": []}
    rows, answer = result["candidates"], trained.answer(QUESTION, PASSAGE)
    assert (rows[0]["text"], rows[0]["start"]) == (answer.text, answer.start)
    assert rows[0]["probability"] == pytest.approx(answer.confidence, abs=1e-4)
    assert len({row["decoder"] for row in rows}) > 1 and all(row["decoder"] < 0 for row in rows)
    # log(probability) is linear in the other columns, with the mixture's weights.
    columns = [[r["prior"], r["masked_lm"] + r["encoder"], np.log(len(r["text"])), 1] for r in rows]
    weights, residual, *_ = np.linalg.lstsq(columns, [np.log(r["probability"]) for r in rows])
    assert weights[1:3] == pytest.approx([0.6, 0.3], abs=0.01) and residual < 1e-3
