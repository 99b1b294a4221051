import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autoeqa_allennlp.parsing.normalization import (
    MAX_BLOCK_CHARACTERS,
    MAX_WORD_CHARACTERS,
    normalize_question,
    split_blocks,
)

MARKUP = st.sampled_from([" ", "\n", "\r\n", "- ", "# ", "1. ", "\u200b", "\xa0", "word"])


def get_block_texts(text):
    return [block.text for block in split_blocks(text)]


@settings(max_examples=300)
@given(st.lists(MARKUP | st.text(st.characters(), max_size=5)).map("".join))
def test_blocks_keep_every_letter_once_with_its_offset(text):
    offset_characters = [
        (offset, character)
        for block in split_blocks(text)
        for offset, character in zip(block.offsets, block.text, strict=True)
        if character != " "
    ]
    assert all(text[offset] == character for offset, character in offset_characters)
    assert [i for i, c in offset_characters if c.isalpha()] == [
        i for i, c in enumerate(text) if c.isalpha()
    ]


def test_headings_and_list_items_are_blocks_but_wrapped_lines_are_not():
    text = "# Port\r\nIt is\r\nold.\r\n\r\nIt has:\r\n- a wall\r\n- a light"
    assert get_block_texts(text) == ["Port", "It is old.", "It has:", "a wall", "a light"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It sold\n12. Nobody came.", ["It sold 12. Nobody came."]),
        ("It sold\r\n1. Nobody came.", ["It sold 1. Nobody came."]),
        ("It is old (see page\n  3) and red.", ["It is old (see page 3) and red."]),
        ("The total:\n40. It rose.", ["The total: 40. It rose."]),
        ("1. Count\n2. It sold\n12. Fine", ["Count", "It sold 12. Fine"]),
        ("1. Count\n\nIt sold\n2. Fine", ["Count", "It sold 2. Fine"]),
        ("Steps\n1. Open\n2) Close", ["Steps", "Open", "Close"]),
        ("Steps\n1. Open\n1. Close", ["Steps", "Open", "Close"]),
        ("Steps:\n1. Open", ["Steps:", "Open"]),
        ("# Steps\n4. Open\n\n7. Close", ["Steps", "Open", "Close"]),
    ],
)
def test_a_number_is_a_list_marker_only_in_a_list(text, expected):
    assert get_block_texts(text) == expected


def test_the_parser_gets_blocks_and_words_of_bounded_length():
    parts = get_block_texts("A short sentence. " * 1000)
    assert all(len(part) <= MAX_BLOCK_CHARACTERS and part.endswith(".") for part in parts)
    words = " ".join(get_block_texts("x" * 20_000)).split()
    assert max(map(len, words)) == MAX_WORD_CHARACTERS
    assert "".join(words) == "x" * 20_000


def test_question_variants_are_normalized_to_one_form():
    forms = ["who built it", "WHO BUILT IT?", " Who  built\xa0it? "]
    assert set(map(normalize_question, forms)) == {"Who built it?"}
