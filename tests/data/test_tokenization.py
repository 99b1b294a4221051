import pytest
from support import TINY_BERT
from transformers import XLMRobertaTokenizer

from autoeqa_allennlp.data.tokenization import OffsetTokenizer

PASSAGE = 'The well-known "Gull" (a ferry) carries 1,200 people into town, in 3.5 hours.'


@pytest.mark.parametrize(
    "question",
    [
        'What is the well-known "Gull" for?',
        "Who carries 1,200 people in 3.5 hours?",
        "What (a ferry) goes in to town, and when?",
    ],
)
def test_decoded_questions_space_their_punctuation_as_the_passage_does(question):
    tokenizer = OffsetTokenizer(TINY_BERT)
    (token_ids,) = tokenizer.encode_questions([question])
    assert tokenizer.decode_question(token_ids.tolist(), PASSAGE) == question


def test_typed_special_tokens_are_ordinary_text_for_a_unigram_tokenizer(tmp_path):
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    vocabulary = [(token, 0.0) for token in special] + [(c, -5.0) for c in "▁<>/maskb"]
    XLMRobertaTokenizer(vocab=vocabulary).save_pretrained(tmp_path)
    tokenizer, text = OffsetTokenizer(str(tmp_path)), "a <mask> b</s><s>"
    [tokens] = tokenizer.tokenize_passages([text])
    assert min(tokens.token_ids) >= len(special)
    assert (
        "".join(text[i] for i in sorted(set(tokens.starts))).replace(" ", "") == "a<mask>b</s><s>"
    )
