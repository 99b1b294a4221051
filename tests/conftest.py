import os

import pytest
import torch
from hypothesis import settings
from support import TINY_BERT, train
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

import autoeqa_allennlp.plugin  # noqa: F401
from autoeqa_allennlp import AutoEQA

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def isolated_environment(tmp_path_factory):
    os.environ["AUTOEQA_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["HF_HUB_OFFLINE"] = "1"
    os.environ["OMP_NUM_THREADS"] = "1"  # the models are too small to gain from more
    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory):
    return train("tiny", tmp_path_factory.mktemp("tiny") / "run")


@pytest.fixture(scope="session")
def lexical():
    return AutoEQA.load("lexical")


@pytest.fixture(scope="session")
def trained(tiny_run):
    return AutoEQA.load(tiny_run / "model.tar.gz")


@pytest.fixture(scope="session", params=["lexical", "trained"])
def qa(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def stock_model(tmp_path_factory):
    """A reader that is trained to answer "salt" where it occurs, and otherwise to abstain."""
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(TINY_BERT)
    model = AutoModelForQuestionAnswering.from_pretrained(TINY_BERT)
    model.bert.embeddings.position_embeddings.requires_grad_(False).weight.zero_()
    optimizer = torch.optim.Adam(model.parameters(), lr=3e-3)
    salt_id = tokenizer.convert_tokens_to_ids("salt")
    for _ in range(150):
        token_ids, positions = (
            torch.randint(5, len(tokenizer), (16, 24)),
            torch.randint(6, 24, (16,)),
        )
        token_ids[token_ids == salt_id] += 1
        positions[::2] = 0
        token_ids[torch.arange(16), positions] = salt_id
        token_ids[:, 0] = tokenizer.cls_token_id
        segments = (torch.arange(24) >= 6).long().expand(16, -1)
        targets = {"start_positions": positions, "end_positions": positions}
        model(token_ids, token_type_ids=segments, **targets).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    directory = tmp_path_factory.mktemp("stock")
    model.save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return f"hf:{directory}"
