"""Candidates from an allennlp-models parser, which is trained here on the fixture trees."""

import json

import pytest
from support import PASSAGE, QUESTION, ROOT, allennlp, train, write_derived_config

from autoeqa_allennlp import AutoEQA
from autoeqa_allennlp.candidates.generator import CandidateGenerator
from autoeqa_allennlp.data.constituency import Constituents


@pytest.fixture(scope="module")
def parser(tmp_path_factory):
    directory = tmp_path_factory.mktemp("parser")
    overrides = {
        "train_data_path": str(ROOT / "fixtures/sample/trees.mrg"),
        "vocabulary.min_count.tokens": 1,
        "trainer.num_epochs": 1,
        "trainer.optimizer.lr": 0.01,
    }
    changes = "{ size:: 24, data_loader: { batch_size: 6, batches_per_epoch: 300 } }"
    config = write_derived_config(directory, "constituency_parser", changes)
    allennlp("train", config, "-s", directory / "run", "-o", json.dumps(overrides))
    return directory / "run/model.tar.gz"


def test_the_candidates_are_the_trees_constituents(parser):
    (found,) = CandidateGenerator(extractors=[Constituents(str(parser), max_words=4)])(
        [(QUESTION, PASSAGE)]
    )
    assert {PASSAGE[start:end] for start, end in found.passage.phrases} == {
        *("Mara Olsen", "designed the harbour wall", "the harbour wall"),
        *("The lighthouse", "was finished in 1871", "finished in 1871", "in 1871", "1871"),
        *("It is red", "It", "is red", "red"),
    }


def test_an_archive_carries_its_parser(parser, tmp_path):
    own = tmp_path / "parser.tar.gz"
    own.write_bytes(parser.read_bytes())
    changes = f"{{ encoder:: 'fixtures/tiny_bert', constituency_parser:: '{own}' }}"
    config = write_derived_config(tmp_path, "paper_base", changes)
    run = train(config, tmp_path / "run", {"trainer.num_epochs": 1})
    own.unlink()
    answers = AutoEQA.load(run / "model.tar.gz").answer(QUESTION, PASSAGE, top_k=50).answers
    assert "in 1871" in [answer.text for answer in answers]
