"""The paper's objective alone must find answers that nothing in the data points to.

A passage lists eight things of different kinds, in random order, and the question names one kind.
No word of a question is in its passage, and the prior is uniform. The only way for the decoder to
know which kind to ask about is that the encoder marks the thing of that kind.
"""

import random
import string

import torch
from support import evaluate, train, write_derived_config, write_lines
from transformers import BertConfig, BertForMaskedLM, BertTokenizer

from autoeqa_allennlp.data.components import PhraseExtractor

KINDS = [f"kind{letter}" for letter in string.ascii_lowercase]
THINGS = {kind: [f"{c}{kind[-1]}thing" for c in "xy"] for kind in KINDS}
CANDIDATE_COUNT = 8
OUTPUT_SCALE = 6


@PhraseExtractor.register("toy_words")
class SingleWords(PhraseExtractor):
    def __call__(self, parses):
        return [[(i, i + 1) for i in range(len(parse))] for parse in parses]


def generate_records(count, seed):
    generator = random.Random(seed)
    for _ in range(count):
        kinds = generator.sample(KINDS, CANDIDATE_COUNT)
        things = [generator.choice(THINGS[kind]) for kind in kinds]
        index = generator.randrange(CANDIDATE_COUNT)
        yield {
            "question": f"{kinds[index]}?",
            "passage": " ".join(things),
            "answer": things[index],
        }


def pretrain_encoder(directory):
    """Pretrained on pairs of texts, in each of which a mask stands for the kind of its thing."""
    facts = [(thing, kind) for kind, things in THINGS.items() for thing in things]
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "?", *KINDS, *dict(facts)]
    ids = {word: index for index, word in enumerate(words)}
    BertTokenizer(vocab=ids).save_pretrained(directory)

    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "intermediate_size": 16, "num_attention_heads": 1}
    config = BertConfig(vocab_size=len(ids), num_hidden_layers=1, initializer_range=0.1, **sizes)
    config.hidden_dropout_prob = config.attention_probs_dropout_prob = 0.0
    bert = BertForMaskedLM(config).eval()
    bert.bert.embeddings.position_embeddings.requires_grad_(False).weight.zero_()
    optimizer = torch.optim.Adam(bert.parameters(), lr=5e-3)
    texts = torch.tensor([[ids[thing], ids["[MASK]"]] for thing, _ in facts])
    labels = torch.tensor([[-100, ids[kind]] for _, kind in facts])
    segments = torch.tensor([[0, 0, 1, 1]])
    for _ in range(300):
        pairs = torch.randint(len(facts), (64, 2))
        batch = {"input_ids": texts[pairs].flatten(1), "labels": labels[pairs].flatten(1)}
        bert(**batch, token_type_ids=segments).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    # Adam moves a score in proportion to the hidden states' size. This scale gives the toy's 64
    # dimensions about the reach of bert-base's 768, and leaves its predictions unchanged.
    output_norm = bert.bert.encoder.layer[-1].output.LayerNorm
    with torch.no_grad():
        output_norm.weight *= OUTPUT_SCALE
        output_norm.bias *= OUTPUT_SCALE
        bert.cls.predictions.transform.dense.weight /= OUTPUT_SCALE
    bert.save_pretrained(directory)
    return directory


def test_the_papers_objective_alone_learns_the_task(tmp_path):
    records = ({**record, "answer": None} for record in generate_records(4000, seed=1))
    data = write_lines(tmp_path / "train.jsonl", records)
    # Only the encoder and the candidates, which define the task, differ from the shipped config.
    changes = f"""{{
        encoder:: '{pretrain_encoder(tmp_path / "bert")}',
        reader+:: {{ extractors: ['toy_words'] }},
    }}"""
    config = write_derived_config(tmp_path, "paper_base", changes)
    run = train(config, tmp_path / "run", {"train_data_path": data})
    held_out = write_lines(tmp_path / "test.jsonl", generate_records(300, seed=2))
    assert evaluate(run, held_out)["em"] >= 0.9
