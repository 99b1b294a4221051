import shutil

import pytest
from support import (
    PASSAGE,
    QUESTION,
    TEST,
    TINY_BERT,
    TRAIN,
    autoeqa,
    evaluate,
    read_flat_records,
    train,
    write_derived_config,
    write_lines,
)
from transformers import AutoModelForMaskedLM

from autoeqa_allennlp import AutoEQA
from autoeqa_allennlp.baselines.logistic_features import compute_longest_match, is_in_apposition
from autoeqa_allennlp.candidates.generator import CandidateGenerator
from autoeqa_allennlp.errors import InputError


def train_baseline(name, directory, overrides=None, encoder=TINY_BERT):
    config = write_derived_config(directory, f"baselines/{name}", f"{{ encoder:: '{encoder}' }}")
    return train(config, directory / "run", overrides)


def test_the_baselines_without_an_encoder_rank_as_they_should(tmp_path):
    names = "random", "sliding_window", "tfidf", "logistic"
    random, window, tfidf, logistic = (
        evaluate(train(f"baselines/{name}", tmp_path / name), TEST) for name in names
    )
    assert random["f1"] + 0.05 < window["f1"] < logistic["f1"] - 0.1
    assert tfidf["sentence_accuracy"] > random["sentence_accuracy"] + 0.3


def test_sbert_takes_the_sentence_that_is_the_question(tmp_path):
    qa = AutoEQA.load(train_baseline("sbert", tmp_path))
    for sentence in "It is red.", "Mara Olsen designed the harbour wall.":
        assert qa.answer(sentence, PASSAGE).sentence.text == sentence


@pytest.mark.slow
def test_the_supervised_reader_learns_the_answers_that_autoeqa_wrote(tmp_path):
    answers_path, encoder = tmp_path / "answers.json", shutil.copytree(TINY_BERT, tmp_path / "bert")
    assert autoeqa("answer", "lexical", TEST, "-o", answers_path) == 0
    overrides = {
        "train_data_path": answers_path,
        "validation_data_path": answers_path,
        "trainer.num_epochs": 25,
        "trainer.optimizer.lr": 1e-2,
    }
    run = train_baseline("supervised", tmp_path, overrides, encoder)
    shutil.rmtree(encoder)
    assert evaluate(run, answers_path)["em"] > 0.6
    assert not AutoEQA.load(run).answer(QUESTION, " ").answers
    assert AutoEQA.load(run).answer(QUESTION, PASSAGE * 40).answers


def test_the_supervised_reader_takes_a_half_precision_encoder(tmp_path):
    encoder = shutil.copytree(TINY_BERT, tmp_path / "bert")
    AutoModelForMaskedLM.from_pretrained(TINY_BERT).bfloat16().save_pretrained(encoder)
    run = train_baseline("supervised", tmp_path, {"trainer.num_epochs": 1}, encoder)
    assert AutoEQA.load(run).answer(QUESTION, PASSAGE).text


def test_context_only_gives_every_question_the_same_answers(tmp_path):
    qa = AutoEQA.load(train_baseline("context_only", tmp_path, {"trainer.num_epochs": 1}))
    assert qa.answer(QUESTION, PASSAGE, 5) == qa.answer("Who designed the wall?", PASSAGE, 5)


def test_a_supervised_config_refuses_data_without_answers(tmp_path):
    data = write_lines(
        tmp_path / "in.jsonl", [r | {"answers": None} for r in read_flat_records(TRAIN)]
    )
    with pytest.raises(InputError, match="has no answers"):
        train("baselines/logistic", tmp_path / "run", {"train_data_path": data})


def test_the_logistic_readers_own_features():
    text = "Mara Olsen, the engineer, built the red wall. The wall fell."
    pairs, candidate_generator = (
        [("Which engineer built the red wall?", text)],
        CandidateGenerator(),
    )
    phrases = [
        text[start:end] for start, end in candidate_generator.get_passages([text])[text].phrases
    ]
    [beside], [runs] = (
        candidate_generator.map_matches(f, pairs) for f in (is_in_apposition, compute_longest_match)
    )
    assert beside[phrases.index("Mara Olsen")] and not beside[phrases.index("the red wall")]
    assert (runs[phrases.index("Mara Olsen")], runs[phrases.index("The wall")]) == (4, 2)
