import json
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import (
    TEST,
    TINY_BERT,
    allennlp,
    autoeqa,
    evaluate,
    read_flat_records,
    read_lines,
    train,
    write_lines,
)

from autoeqa_allennlp import AutoEQA, Library
from autoeqa_allennlp.errors import AutoEQAError
from autoeqa_allennlp.multilingual.cue_learning import learn_cue_weights
from autoeqa_allennlp.multilingual.question_types import KINDS

GERMAN = [
    {
        "question": f"Wann wurde {building} in {town} gebaut?",
        "passage": f"Die Fähre fährt im Winter nur selten. {building.title()} in {town} wurde"
        f" {1800 + index} gebaut. Viele Gäste kommen an jedem Wochenende.",
        "answer": str(1800 + index),
    }
    for index, (building, town) in enumerate(
        product(["der Turm", "die Schule", "das Rathaus"], ["Kiel", "Bonn", "Ulm", "Trier"])
    )
]
TURKISH = [
    {
        "question": f"{town} kulesi ne zaman yapıldı?",
        "passage": f"Kış aylarında vapur çok seyrek çalışır. {town} kulesi {1800 + index} yapıldı.",
        "answer": str(1800 + index),
    }
    for index, town in enumerate(["Sinop", "Bursa", "Konya", "Mersin", "Sivas", "Urfa"])
]


def train_language(code, records, directory):
    data = write_lines(directory / "data.jsonl", records)
    overrides = {"language": code, "encoder": TINY_BERT, "train_data_path": data}
    return train("autoeqa_multilingual", directory / "run", overrides), data


@pytest.fixture(scope="module")
def german_run(tmp_path_factory):
    return train_language("de", GERMAN, tmp_path_factory.mktemp("german"))


def test_german_trains_and_answers_with_the_question_words_that_it_learned(german_run, tmp_path):
    run, data = german_run
    weights = json.loads((run / "autoeqa/cue_weights.json").read_bytes())["^wann"]
    assert max(weights, key=weights.get) in ("year", "date")
    assert evaluate(run, data)["f1"] > 0.6
    assert autoeqa("answer", run / "model.tar.gz", data, "-o", tmp_path / "out.jsonl") == 0
    assert "1800" in read_lines(tmp_path / "out.jsonl")[0]["best_span_str"]
    was = AutoEQA.load(run).answer("Was wurde in Kiel gebaut?", GERMAN[0]["passage"])
    assert was.answer_type == "phrase"


def test_a_language_without_a_parser_trains_and_answers_any_text(tmp_path):
    run, data = train_language("tr", TURKISH, tmp_path)
    assert evaluate(run, data)["f1"] > 0.6
    qa = AutoEQA.load(run / "model.tar.gz")

    @given(st.text(min_size=1).map(lambda text: f"{text}?"), st.text())
    def check_offsets(question, passage):
        result = qa.answer(question, passage, allow_no_answer=True)
        assert not result.answers or passage[result.start : result.end] == result.text

    check_offsets()


def test_the_language_must_be_given(tmp_path):
    with pytest.raises(AutoEQAError, match="Set `language`"):
        train("autoeqa_multilingual", tmp_path / "run")


def test_english_models_and_configs_refuse_a_german_file(tiny_run, tmp_path, capsys):
    data, message = write_lines(tmp_path / "de.jsonl", GERMAN), 'autoeqa_multilingual.*"de"'
    for model in "lexical", tiny_run:
        assert autoeqa("answer", model, data, "-o", tmp_path / "out.csv") == 1
    assert autoeqa("ask", "lexical", GERMAN[0]["question"], data) == 1
    assert capsys.readouterr().err.count("autoeqa setup --language de") == 3
    assert not (tmp_path / "out.csv").exists()
    with pytest.raises(AutoEQAError, match=message):
        train("tiny", tmp_path / "run", {"train_data_path": data})
    for command in "evaluate", "predict":
        with pytest.raises(AutoEQAError, match=message):
            allennlp(command, tiny_run / "model.tar.gz", data)


def test_a_few_foreign_rows_do_not_stop_an_english_model(tmp_path):
    data = write_lines(tmp_path / "mixed.jsonl", GERMAN[:9] + read_flat_records(TEST))
    assert autoeqa("answer", "lexical", data, "-o", tmp_path / "out.csv") == 0


@pytest.mark.parametrize(
    ("passages", "query"),
    [
        (
            [
                "Die Fähre fährt im Winter nur selten, denn das Eis ist dann zu dick.",
                "Die Häuser am Hafen wurden nach dem großen Brand aus Stein gebaut.",
            ],
            "Haus",
        ),
        (
            [
                "渡轮在冬天很少开航，因为河上的冰太厚了。" * 3,
                "港口旁边的灯塔是大火之后用石头建成的。" * 3,
            ],
            "灯塔在哪里",
        ),
    ],
)
def test_retrieval_matches_words_in_the_documents_language(passages, query, tmp_path):
    path = write_lines(tmp_path / "texts.jsonl", [{"passage": text} for text in passages])
    best = Library.read(path).search(query)[0]
    assert (best.text, best.relevance) == (passages[1], None)


def test_weak_guesses_add_up_to_a_preference():
    generator = np.random.default_rng(0)
    true_kinds = np.repeat([KINDS.index("year"), KINDS.index("person")], 100)
    cues = [["^wann" if kind == true_kinds[0] else "^wer", "^any"] for kind in true_kinds]
    posteriors = generator.dirichlet(np.ones(len(KINDS)), len(cues))
    posteriors = 0.8 * posteriors + 0.2 * np.eye(len(KINDS))[true_kinds]
    weights = learn_cue_weights(cues, np.full(posteriors.shape, 1 / len(KINDS)), posteriors)
    assert [max(KINDS, key=weights[cue].get) for cue in ("^wann", "^wer")] == ["year", "person"]
