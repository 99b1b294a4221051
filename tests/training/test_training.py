import json
import shutil
import subprocess
from pathlib import Path
from statistics import fmean

import pytest
from allennlp.common.checks import ConfigurationError
from support import (
    BIN,
    PASSAGE,
    QUESTION,
    ROOT,
    TEST,
    TINY_BERT,
    TRAIN,
    allennlp,
    approximate_floats,
    evaluate,
    get_config_path,
    have_same_weights,
    read_flat_records,
    read_lines,
    read_metrics,
    read_weights,
    train,
    write_derived_config,
    write_lines,
)

from autoeqa_allennlp import AutoEQA
from autoeqa_allennlp.data.components import AnswerPrior, PhraseExtractor
from autoeqa_allennlp.errors import AutoEQAError, InputError
from autoeqa_allennlp.formats.references import Reference
from autoeqa_allennlp.metrics.squad import score_answer

SCORES = "em", "f1", "sentence_accuracy"
SEPARATELY_TESTED = """autoeqa_distributed autoeqa_finetune autoeqa_multilingual autoeqa_small
    constituency_parser""".split()
CONFIGS = sorted(
    str(path.relative_to(ROOT / "training_config").with_suffix(""))
    for path in (ROOT / "training_config").rglob("*.jsonnet")
    if path.stem not in SEPARATELY_TESTED
)


@pytest.mark.parametrize("name", CONFIGS)
def test_every_config_trains_evaluates_and_predicts(name, tmp_path):
    changes = """{
        encoder:: if super.encoder != null then 'fixtures/tiny_bert',
        trainer+: if std.objectHas(super.trainer, 'num_epochs') then { num_epochs: 1 } else {},
    }"""
    run = train(write_derived_config(tmp_path, name, changes), tmp_path / "run")
    output = tmp_path / "answers.jsonl"
    options = "--use-dataset-reader", "--silent", "--batch-size", 64, "--output-file", output
    allennlp("predict", run / "model.tar.gz", TEST, *options)
    records, answers = read_flat_records(TEST), read_lines(output)
    scores = [
        score_answer(answer["best_span_str"], [Reference(a["text"], 0) for a in record["answers"]])
        for record, answer in zip(records, answers, strict=True)
    ]
    assert evaluate(run, TEST)["f1"] == pytest.approx(fmean(f1 for _, f1 in scores))
    for record, answer in zip(records, answers, strict=True):
        assert record["passage"][answer["start"] : answer["end"]] == answer["best_span_str"] != ""


def test_the_question_becomes_more_probable(tiny_run):
    first, last = (json.loads((tiny_run / f"metrics_epoch_{i}.json").read_bytes()) for i in (0, 1))
    assert last["training_question_nll"] < first["training_question_nll"]
    assert last["validation_question_nll"] < first["validation_question_nll"]


@pytest.mark.parametrize("answers", ["wrong", "absent"])
def test_answers_change_no_weight(tiny_run, tmp_path, answers):
    records = read_flat_records(TRAIN)
    for record in records:
        del record["answers"]
        if answers == "wrong":
            record["answers"] = [{"text": record["passage"][:9], "answer_start": 0}]
    data = write_lines(tmp_path / "train.jsonl", records)
    assert have_same_weights(train("tiny", tmp_path / "run", {"train_data_path": data}), tiny_run)


def test_saving_and_loading_change_nothing(tmp_path):
    run = train("tiny", tmp_path / "run", {"validation_data_path": TEST})
    in_memory, loaded = read_metrics(run), evaluate(run, TEST)
    assert [loaded[name] for name in SCORES] == [in_memory[f"best_validation_{n}"] for n in SCORES]


def test_evaluation_inherits_no_limit_from_training(tmp_path):
    run = train("tiny", tmp_path / "run", {"dataset_reader.max_instances": 3})
    output = tmp_path / "answers.jsonl"
    allennlp("predict", run / "model.tar.gz", TEST, "--use-dataset-reader", "--output-file", output)
    assert len(read_lines(output)) == len(read_flat_records(TEST))


def test_an_override_of_one_copy_of_a_setting_is_refused(tmp_path):
    with pytest.raises(ConfigurationError, match="must have the same"):
        train("tiny", tmp_path / "run", {"dataset_reader.overlap_filter": "none"})


def test_a_users_mistake_gets_no_traceback(tmp_path):
    overrides = json.dumps({"train_data_path": str(tmp_path / "missing.csv")})
    command = [BIN / "allennlp", "train", get_config_path("tiny"), "-s", tmp_path, "-o", overrides]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert result.returncode == 1 and "Traceback" not in result.stdout + result.stderr
    assert result.stderr.endswith("missing.csv: No such file or directory\n")


def test_the_first_line_names_the_training_data(tmp_path, capsys):
    train("tiny", tmp_path / "run", None, "--dry-run")
    assert capsys.readouterr().err.startswith(f"Training on {TRAIN}")


def test_a_mistyped_column_name_is_an_error(tmp_path):
    with pytest.raises(InputError, match="Qeustion"):
        train("tiny", tmp_path / "run", {"dataset_reader.columns": {"question": "Qeustion"}})


def test_force_never_deletes_the_training_data(tmp_path):
    data = write_lines(tmp_path / "train.jsonl", read_flat_records(TRAIN))
    with pytest.raises(AutoEQAError, match="--force would delete"):
        train("tiny", tmp_path, {"train_data_path": data}, "--force")
    assert data.exists()


@pytest.mark.parametrize(
    ("overrides", "dropped_range"),
    [
        ({"data_loader.drop_last": True}, range(1, 12)),
        ({"data_loader.max_instances_in_memory": 25, "data_loader.num_workers": 2}, [0]),
        ({"model.decoder": None}, [0]),
    ],
    ids=["drop_last", "max_instances_in_memory", "null decoder"],
)
def test_allennlps_options_train_on_the_selected_labels(overrides, dropped_range, tmp_path):
    run = train("tiny", tmp_path / "run", overrides)
    label_count = sum(x["selected"] for x in read_lines(run / "pseudo_labels/round_1.jsonl"))
    seen_count = read_weights(run)["questions_seen"].item()
    assert label_count - seen_count / (read_metrics(run)["best_epoch"] + 1) in dropped_range


def test_a_run_from_an_archive_continues_it_and_does_not_depend_on_it(tiny_run, tmp_path):
    source = shutil.copy(tiny_run / "model.tar.gz", tmp_path)
    model = {"type": "from_archive", "archive_file": source}
    run = train("tiny", tmp_path / "run", {"model": model})
    Path(source).unlink()
    before, after = (read_weights(path)["questions_seen"] for path in (tiny_run, run))
    assert after == 2 * before
    assert AutoEQA.load(run / "model.tar.gz").answer(QUESTION, PASSAGE).text == "1871"


def test_plain_subclasses_of_the_extractor_and_the_prior_train_and_load(tmp_path):
    @PhraseExtractor.register("test_single_words")
    class SingleWords(PhraseExtractor):
        def __call__(self, parses):
            return [[(i, i + 1) for i in range(len(parse))] for parse in parses]

    @AnswerPrior.register("test_word_position")
    class WordPosition(AnswerPrior):
        def __init__(self, slope: float):
            self.slope = slope

        def __call__(self, match):
            return self.slope * match.phrases.starts

    for slope, expected in (20, "red"), (-20, "Mara"):
        prior = f"{{ type: 'test_word_position', slope: {slope} }}"
        changes = f"{{ reader+:: {{ extractors: ['test_single_words'], prior: {prior} }} }}"
        run = train(write_derived_config(tmp_path, "tiny", changes), tmp_path / str(slope))
        assert AutoEQA.load(run).answer(QUESTION, PASSAGE).text == expected


def test_diagnostics_are_logged_within_an_epoch_and_change_no_weight(tiny_run, tmp_path):
    config = write_derived_config(tmp_path, "tiny", "{ diagnostics+:: { validate: true } }")
    overrides = {"validation_data_path": TEST}
    run = train(config, tmp_path / "run", overrides)
    assert have_same_weights(run, train("tiny", tmp_path / "plain", overrides))
    points = read_lines(run / "diagnostics.jsonl")
    names = {"teacher_loss", "decoder_loss", "question_nll", "entropy", "copy_gate"}
    assert len(points) == 10 and points[0]["training"].keys() == names
    assert points[0]["validation"].keys() == {*names, "swap_gap", *SCORES}
    final = {name: read_metrics(run)[f"validation_{name}"] for name in points[-1]["validation"]}
    assert points[-1]["validation"] == approximate_floats(final)


def test_one_override_sets_the_encoder_and_one_the_teacher(tmp_path):
    run = train(
        "autoeqa_base", tmp_path / "run", {"encoder": TINY_BERT, "teacher_model": "lexical"}
    )
    label = read_lines(run / "pseudo_labels/round_1.jsonl")[0]
    passage = next(r["passage"] for r in read_flat_records(TRAIN) if r["id"] == label["id"])
    expected = AutoEQA.load("lexical").answer(label["question"], passage)
    assert label["spans"][0]["text"] == expected.text
    assert label["spans"][0]["probability"] == pytest.approx(expected.confidence, abs=1e-3)
    assert AutoEQA.load(run / "model.tar.gz").answer(QUESTION, PASSAGE).text == "1871"
