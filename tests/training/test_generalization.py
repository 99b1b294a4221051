"""Training on pseudo-labels teaches something that the teacher does not know.

Every training question asks what the company makes, in its passage's own words, so the prior labels
it correctly. The test questions paraphrase that, and the prior then prefers a location.
"""

import random

from support import evaluate, train, write_lines

PRODUCTS = "salt fish plums coffee flour cake eggs vinegar".split()
LOCATIONS = "lake bridge tower canal school harbour railway library".split()


def generate_records(count, seed, question):
    generator = random.Random(seed)
    for _ in range(count):
        product, locations = generator.choice(PRODUCTS), generator.sample(LOCATIONS, 3)
        index = generator.randint(1, 2)
        before, after = locations[:index], locations[index:]
        passage = (
            f"Near the {' by the '.join(before)}, the company makes {product}"
            f" for the {' at the '.join(after)}."
        )
        yield {"question": question, "passage": passage, "answer": product}


def test_the_trained_model_beats_the_same_model_untrained(tmp_path):
    records = generate_records(1000, 1, "What does the company make?")
    data = write_lines(tmp_path / "train.jsonl", (r | {"answer": None} for r in records))
    test = write_lines(
        tmp_path / "test.jsonl", generate_records(100, 2, "What is the company known for?")
    )
    frozen = {"trainer.optimizer": {"type": "sgd", "lr": 0}}
    trained = train("tiny", tmp_path / "trained", {"train_data_path": data})
    untrained = train("tiny", tmp_path / "untrained", {"train_data_path": data} | frozen)
    assert evaluate(untrained, test)["em"] < 0.3
    assert evaluate(trained, test)["em"] > 0.7
