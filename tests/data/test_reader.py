import pytest
from allennlp.data import Vocabulary
from allennlp.data.data_loaders import MultiProcessDataLoader
from support import PASSAGE, QUESTION, TINY_BERT, TRAIN, read_flat_records

from autoeqa_allennlp.data.components import Entities, NounPhrases
from autoeqa_allennlp.data.fields import get_metadata
from autoeqa_allennlp.data.reader import AutoEQAReader, Dataset
from autoeqa_allennlp.data.skimming import Skimming
from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.inference.scored_spans import ScoredSpans


def get_phrases(question, passage, **options):
    instance = AutoEQAReader(**options).text_to_instance(question, passage)
    candidates = get_metadata(instance).candidates
    return {passage[start:end] for start, end in candidates.passage.phrases[candidates.prior > 0]}


def test_extractors_combine():
    entities = get_phrases("What happened?", PASSAGE, extractors=[Entities()])
    assert entities == {"Mara Olsen", "1871"}
    assert get_phrases("What happened?", PASSAGE) > entities | {"the harbour wall", "harbour"}


def test_noun_phrases_are_whole():
    phrases = get_phrases("Why?", "She sold the red roof of a barn.", extractors=[NounPhrases()])
    assert phrases == {"the red roof", "the red roof of a barn", "a barn"}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("none", {"harbour", "the harbour wall", "Mara Olsen"}),
        ("contained", {"the harbour wall", "Mara Olsen"}),
        ("any_word", {"Mara Olsen"}),
    ],
)
def test_overlap_filters(name, expected):
    phrases = get_phrases("What protects this harbour?", PASSAGE, overlap_filter=name)
    assert phrases & {"harbour", "the harbour wall", "Mara Olsen"} == expected


def test_skimming_selects_the_priors_best_sentences():
    def select_sentences(skimming):
        instance = AutoEQAReader(TINY_BERT, skimming=skimming).text_to_instance(QUESTION, PASSAGE)
        return instance["batch"].selected_sentences.tolist()

    assert select_sentences(Skimming(mass=0.5)) == [1]
    assert select_sentences(Skimming(1, at_most=2)) == select_sentences(Skimming(0.5, at_least=2))
    assert select_sentences(None) == select_sentences(Skimming(0.5, min_characters=99)) == [0, 1, 2]
    assert select_sentences(Skimming(0.5, min_characters=50)) == [1]


@pytest.mark.parametrize("skimming", [None, Skimming(at_most=1)])
@pytest.mark.parametrize(
    ("label_text", "target_text"),
    [("Mara Olsen", "Mara Olsen"), ("ara Olse", "Mara Olsen"), ("The lighthouse",) * 2],
    ids=["a candidate", "not a candidate", "dropped by the overlap filter"],
)
def test_a_labels_candidate_survives_skimming_and_cropping(skimming, label_text, target_text):
    passage = f"Mara Olsen designed it. {'Bees drink water. ' * 30}{PASSAGE[38:]}"
    start = passage.index(label_text)
    label = ScoredSpans.from_offsets(passage, [(start, start + len(label_text))], [1])
    reader = AutoEQAReader(TINY_BERT, skimming=skimming, max_length=64)
    [instance] = reader.build_instances(Dataset([Example(QUESTION, passage)], [label], True))
    features = instance["batch"].build_features()
    [(start, end)] = features.spans[features.targets == 1]
    [expected] = reader.tokenizer.encode_questions([target_text])
    assert features.passage_ids[start:end].tolist() == expected.tolist()
    assert len(features.passage_ids) < 64


@pytest.mark.parametrize("limit", [None, 7])
def test_workers_read_each_question_once(limit):
    reader = AutoEQAReader(TINY_BERT, max_instances=limit)
    loader = MultiProcessDataLoader(reader, str(TRAIN), batch_size=16, num_workers=2)
    loader.index_with(Vocabulary.empty())
    expected = [record["id"] for record in read_flat_records(TRAIN)][:limit]
    ids = [item.example.id for batch in loader for item in batch["metadata"]]
    assert sorted(ids) == sorted(expected)
