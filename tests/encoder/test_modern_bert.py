"""ModernBERT has rotary positions, local attention in two layers of three, and no biases."""

import numpy as np
import pytest
import torch
from support import (
    PASSAGE,
    QUESTION,
    TINY_BERT,
    TRAIN,
    read_flat_records,
    read_lines,
    read_weights,
    train,
    write_derived_config,
)
from tokenizers import ByteLevelBPETokenizer, Tokenizer
from torch.testing import assert_close
from transformers import ModernBertConfig, ModernBertForMaskedLM, PreTrainedTokenizerFast

from autoeqa_allennlp import AutoEQA
from autoeqa_allennlp.data.reader import AutoEQAReader, Dataset
from autoeqa_allennlp.data.tokenization import OffsetTokenizer
from autoeqa_allennlp.encoder.hardware import has_fast_int8
from autoeqa_allennlp.encoder.key_value_cache import KeyValueCache
from autoeqa_allennlp.encoder.masked_lm import MaskedLanguageModel
from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.modules.cloze import PROBABILITY_FLOOR, Cloze

LENGTHS = [37, 3, 20, 38]
HALF_WINDOW = 4
MIN_LABEL_COUNT = "pseudo_labeling.min_label_count"


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    path = tmp_path_factory.mktemp("modern_bert")
    special = {
        f"{name}_token": f"[{name.upper()}]" for name in ("pad", "unk", "cls", "sep", "mask")
    }
    texts = [record["passage"] for record in read_flat_records(TRAIN)]
    trainer = ByteLevelBPETokenizer()
    trainer.train_from_iterator(texts, 900, show_progress=False, special_tokens=[*special.values()])
    tokenizer = Tokenizer.from_str(trainer.to_str())
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(path)
    token_ids = {f"{name}_token_id": 0 for name in ("pad", "bos", "eos", "cls", "sep")}
    config = ModernBertConfig(
        vocab_size=904,  # more than the tokenizer has, as in the published models
        hidden_size=32,
        intermediate_size=48,
        num_attention_heads=2,
        num_hidden_layers=4,
        local_attention=2 * HALF_WINDOW,
        initializer_range=0.3,
        **token_ids,
    )
    torch.manual_seed(0)
    ModernBertForMaskedLM(config).save_pretrained(path)
    return str(path)


@pytest.fixture(scope="module")
def reference(directory):
    return ModernBertForMaskedLM.from_pretrained(directory, attn_implementation="eager").eval()


@pytest.fixture
def token_ids():
    return torch.randint(5, 900, (sum(LENGTHS),), generator=torch.Generator().manual_seed(0))


def embed_tokens(model, token_ids):
    return model.embed_tokens(token_ids, torch.zeros_like(token_ids))


@pytest.mark.parametrize("is_training", [False, True])
def test_packed_sequences_match_transformers(directory, reference, token_ids, is_training):
    model = MaskedLanguageModel(directory, bf16=False).train(is_training)
    log_p = model.predict_tokens(model.encode(embed_tokens(model, token_ids), LENGTHS))
    logits = torch.cat([reference(ids[None]).logits[0] for ids in token_ids.split(LENGTHS)])
    assert_close(log_p, logits.log_softmax(dim=-1), atol=1e-4, rtol=1e-4)
    log_p.sum().backward()
    assert all(p.grad.isfinite().all() for p in model.model.parameters())


def test_the_decoders_mask_matches_transformers(directory, reference, token_ids):
    model, prefix_lengths = MaskedLanguageModel(directory).eval(), [30, 1, 5, 20]
    states, _ = model.decode(embed_tokens(model, token_ids), LENGTHS, prefix_lengths)
    rows = zip(token_ids.split(LENGTHS), prefix_lengths, states.split(LENGTHS), strict=True)
    for ids, prefix, actual in rows:
        key, query = torch.arange(len(ids)), torch.arange(len(ids))[:, None]
        is_hidden = (key >= prefix) & (key > query)
        masks = {
            "full_attention": is_hidden[None, None] * -1e9,
            "sliding_attention": (is_hidden | ((key - query).abs() > HALF_WINDOW))[None, None]
            * -1e9,
        }
        assert_close(actual, reference.model(ids[None], masks)[0][0], atol=1e-4, rtol=1e-4)


@torch.no_grad()
def test_cached_decoding_matches_decoding_at_once(directory, token_ids):
    model, prefix = MaskedLanguageModel(directory).eval(), 12
    embeddings = embed_tokens(model, token_ids[:22])
    expected, layers = model.decode(embeddings, [22], [prefix])
    cache = KeyValueCache(layers, torch.arange(1, prefix)[None])
    mask = cache.prefix_mask
    for position in range(prefix, 22):
        step = cache.start_step(mask)
        state = model(embeddings[position, None], step.positions.flatten(), step)
        assert_close(state[0], expected[position], atol=1e-4, rtol=1e-4)
        mask = step.attention_mask.flatten(0, 1)


@pytest.mark.skipif(not has_fast_int8(), reason="needs an x86 processor with AVX2")
@torch.no_grad()
def test_int8_is_used_and_close(directory, token_ids):
    models = [MaskedLanguageModel(directory, layers=1, int8=x).eval() for x in (False, True)]
    exact, rounded = (model.encode(embed_tokens(model, token_ids), LENGTHS) for model in models)
    assert 0 < (rounded - exact).norm() / exact.norm() < 0.1


def test_token_offsets_exclude_the_space_before_a_word(directory):
    passage = "The  old\tbridge is  here"
    [tokens] = OffsetTokenizer(directory).tokenize_passages([passage])
    [(start, end)] = tokens.find_token_spans(np.array([[5, 8]]))
    assert (tokens.starts[start], tokens.ends[end - 1]) == (5, 8)


@torch.no_grad()
def test_the_cloze_sums_over_a_tokens_variants(directory, reference):
    reader = AutoEQAReader(directory, template="{passage} {question} Answer:\n{mask}")
    [instance] = reader.build_instances(Dataset([Example(QUESTION, "It is the wall.")]))
    inputs = reader.collator.collate_features([instance["batch"].build_features()], False).encoder
    assert reader.tokenizer.encode_literal("\n") == inputs.token_ids[-3:-2].tolist()
    model = MaskedLanguageModel(directory).eval()
    states = model.encode(embed_tokens(model, inputs.token_ids), inputs.lengths)
    [the_id] = reader.tokenizer.encode_literal(" the")
    start = inputs.token_ids[inputs.passage_indices[0]].tolist().index(the_id)
    spans = torch.tensor([[[start, start + 1]]])
    score = Cloze(1, 0, merge_variants=True)(
        model, states, inputs, spans, model.group_token_variants(), None
    )
    encodings = map(reader.tokenizer.encode_literal, [" the", "the", " The", "The"])
    variants = [token_ids[0] for token_ids in encodings if len(token_ids) == 1]
    expected = reference(inputs.token_ids[None]).logits[0, -2].softmax(dim=0)[variants].sum()
    assert len(variants) > 1
    assert_close(score[0, 0], (expected + PROBABILITY_FLOOR).log(), atol=1e-3, rtol=0)


def test_it_trains_and_its_archive_answers(directory, tmp_path):
    config = write_derived_config(tmp_path, "autoeqa_cpu", f"{{ encoder:: '{directory}' }}")
    archive = train(config, tmp_path / "run") / "model.tar.gz"
    assert AutoEQA.load(archive).answer(QUESTION, PASSAGE).text == "1871"


def test_with_few_questions_the_archived_model_is_the_teacher(directory, tmp_path, capsys):
    # The shipped config, with fixture encoders of two architectures in place of its two.
    overrides = {
        "pseudo_labeling.teacher.encoder": directory,
        "model.encoder.name": TINY_BERT,
        "dataset_reader.encoder": TINY_BERT,
        "validation_dataset_reader.encoder": TINY_BERT,
    }
    archive = train("autoeqa_cpu", tmp_path / "run", overrides) / "model.tar.gz"
    assert "Trained nothing: 160 questions are too few" in capsys.readouterr().err

    labelling_run = train("autoeqa_cpu", tmp_path / "labels", overrides | {MIN_LABEL_COUNT: 0})
    labels = read_lines(labelling_run / "pseudo_labels/round_1.jsonl")
    records = {record["id"]: record for record in read_flat_records(TRAIN)}
    answers = AutoEQA.load(archive).answer_batch(records[label["id"]] for label in labels)
    pairs = zip(answers, labels, strict=True)
    assert np.mean([answer.text == label["spans"][0]["text"] for answer, label in pairs]) > 0.85
    weights = read_weights(tmp_path / "run")
    assert any("Wqkv" in name for name in weights) and weights["questions_seen"] == 0
