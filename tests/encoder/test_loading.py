import pytest
from support import TINY_BERT, train, write_derived_config
from transformers import (
    AutoConfig,
    AutoModelForMaskedLM,
    AutoModelForQuestionAnswering,
    AutoTokenizer,
)

from autoeqa_allennlp.errors import AutoEQAError


def write_config(directory, model, changes=""):
    model.save_pretrained(directory / "encoder")
    AutoTokenizer.from_pretrained(TINY_BERT).save_pretrained(directory / "encoder")
    return write_derived_config(
        directory, "tiny", f"{{ encoder:: '{directory}/encoder', {changes} }}"
    )


def test_a_checkpoint_without_a_head_is_refused_only_where_the_head_is_needed(tmp_path):
    model = AutoModelForQuestionAnswering.from_pretrained(TINY_BERT)
    with pytest.raises(AutoEQAError, match="no pretrained masked-LM head"):
        train(write_config(tmp_path, model), tmp_path / "student")
    student = "model+: { decoder: null, cloze: null },"
    with pytest.raises(AutoEQAError, match="no pretrained masked-LM head"):
        train(write_config(tmp_path, model, student), tmp_path / "teacher")
    teacher = f"pseudo_labeling+: {{ teacher+: {{ encoder: '{TINY_BERT}' }} }}"
    run = train(write_config(tmp_path, model, student + teacher), tmp_path / "run")
    assert (run / "model.tar.gz").exists()


def test_an_unsupported_architecture_is_named(tmp_path):
    config = AutoConfig.for_model("mobilebert", num_hidden_layers=1, vocab_size=961)
    with pytest.raises(AutoEQAError, match="unsupported architecture mobilebert"):
        train(write_config(tmp_path, AutoModelForMaskedLM.from_config(config)), tmp_path / "run")
