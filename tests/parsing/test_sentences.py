import re

import numpy as np
from support import TEST, read_flat_records

from autoeqa_allennlp.candidates.generator import CandidateGenerator
from autoeqa_allennlp.parsing.parser import DEFAULT_PIPELINE, parse_texts
from autoeqa_allennlp.parsing.sentences import MAX_SEGMENT_WORDS

PROSE = " ".join(dict.fromkeys(record["passage"] for record in read_flat_records(TEST)))
UNPUNCTUATED = re.sub("[.!?]", "", PROSE).lower()


def test_text_without_full_stops_has_sentences_no_longer_than_prose_allows():
    passages = CandidateGenerator().get_passages([PROSE, UNPUNCTUATED])
    prose_length, length = (np.diff(p.sentences).max() for p in passages.values())
    assert length < 2 * prose_length


def test_each_segment_of_a_run_on_sentence_is_one_tree():
    for parse in parse_texts(DEFAULT_PIPELINE, "en", [], [UNPUNCTUATED, "gulls circle and " * 100]):
        assert sorted(parse.topological_order) == list(range(len(parse)))
        for start, end in parse.sentences:
            assert 0 < end - start <= MAX_SEGMENT_WORDS
            assert all(start <= head < end for head in parse.heads[start:end])
            assert sum(parse.heads[index] == index for index in range(start, end)) == 1


def test_a_long_sentence_of_ordinary_prose_is_not_split():
    items = ", ".join(f"a boat from the port of {name}" for name in ["Oslo", "Bergen", "Hull"] * 3)
    [parse] = parse_texts(DEFAULT_PIPELINE, "en", [], [f"The fleet included {items} and a barge."])
    assert len(parse) > MAX_SEGMENT_WORDS and len(parse.sentences) == 1
