import pytest
import spacy
from support import PASSAGE, QUESTION

from autoeqa_allennlp.candidates.generator import CandidateGenerator
from autoeqa_allennlp.errors import AutoEQAError


@pytest.mark.parametrize("components", [[], ["sentencizer"]])
def test_a_pipeline_without_a_parser_is_refused(components, tmp_path):
    pipeline = spacy.blank("en")
    for name in components:
        pipeline.add_pipe(name)
    pipeline.to_disk(tmp_path)
    with pytest.raises(AutoEQAError, match="has no dependency parser"):
        CandidateGenerator(str(tmp_path))([(QUESTION, PASSAGE)])
