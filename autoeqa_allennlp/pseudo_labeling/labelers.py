"""The teachers. `PseudoLabeler` is the extension point."""

import copy
from collections.abc import Sequence
from dataclasses import asdict

import torch
from allennlp.common import Lazy, Registrable
from allennlp.data import Vocabulary

from autoeqa_allennlp.data.reader import AutoEQAReader
from autoeqa_allennlp.data.skimming import Skimming
from autoeqa_allennlp.encoder.masked_lm import MaskedLanguageModel
from autoeqa_allennlp.errors import AutoEQAError
from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.inference.lexical import score_by_prior
from autoeqa_allennlp.inference.scored_spans import ScoredSpans
from autoeqa_allennlp.loading import load_model
from autoeqa_allennlp.models.autoeqa import AutoEQAModel
from autoeqa_allennlp.modules.cloze import Cloze
from autoeqa_allennlp.modules.mixture import Mixture
from autoeqa_allennlp.modules.scorer import BilinearScorer
from autoeqa_allennlp.predictors.answers import AnswerPredictor


class PseudoLabeler(Registrable):
    """Labels questions. Register a subclass, and name it as `pseudo_labeling.teacher`.

    A constructor may take `reader`, the training `AutoEQAReader`, and `device`.
    """

    uses_answers = False
    """Whether it needs the true answers. Otherwise its examples have none."""

    def __call__(self, examples: Sequence[Example]) -> Sequence[ScoredSpans]:
        """Returns one label for each of `examples`. A label without spans drops its example."""
        raise NotImplementedError


@PseudoLabeler.register("prior")
class PriorLabeler(PseudoLabeler):
    """The prior alone.

    # Parameters

    reader : `AutoEQAReader`
        Supplies the candidates and the prior.
    """

    def __init__(self, reader: AutoEQAReader) -> None:
        self._reader = reader

    def __call__(self, examples: Sequence[Example]) -> Sequence[ScoredSpans]:
        return list(map(score_by_prior, self._reader.generate_candidates(examples)))


@PseudoLabeler.register("masked_lm")
class MaskedLMLabeler(PseudoLabeler):
    """The prior times a pretrained masked LM's guess. Nothing is trained.

    # Parameters

    reader : `AutoEQAReader`
        Supplies the candidates and the prior.
    device : `torch.device`
        The trainer's device.
    cloze : `Cloze`
        The weights of the masked LM's guess.
    mixture : `Mixture`
        How that guess combines with the prior.
    encoder, template : `str | None`
        The masked LM and its prompt. By default the reader's.
    skimming : `Skimming | None`
        Selects the sentences to encode. By default the reader's.
    hierarchical : `bool`
        As for `BilinearScorer`. If true, a candidate of a sentence with few others is favoured.
    int8 : `bool`
        Whether it runs in 8-bit integers on an x86 CPU.
    """

    def __init__(
        self,
        reader: AutoEQAReader,
        device: torch.device,
        cloze: Cloze,
        mixture: Mixture,
        encoder: str | None = None,
        template: str | None = None,
        skimming: Skimming | None = None,
        hierarchical: bool = True,
        int8: bool = True,
    ) -> None:
        name, template = encoder or reader.encoder, template or reader.template
        if name is None or "{mask}" not in template:
            raise AutoEQAError("The `masked_lm` teacher needs `encoder`, and {mask} in `template`.")
        masked_lm = MaskedLanguageModel(name, int8=int8)
        self.reader = reader = copy.copy(reader)
        reader.skimming = skimming or reader.skimming
        reader.set_encoder(name, template, min(reader.max_length, masked_lm.max_length))
        scorer = Lazy(BilinearScorer, hierarchical=hierarchical)
        self.model = AutoEQAModel(
            Vocabulary.empty(), masked_lm, scorer, cloze=cloze, mixture=mixture
        )
        self._predictor = AnswerPredictor(self.model.to(device), reader)
        self.config_overrides = {
            "model": {
                "type": "autoeqa",
                "encoder": {"name": name, "int8": int8},
                "scorer": {"hierarchical": hierarchical},
                "cloze": asdict(cloze),
                "mixture": asdict(mixture),
            },
            "validation_dataset_reader.encoder": name,
            "validation_dataset_reader.template": template,
            "validation_dataset_reader.max_length": reader.max_length,
        }
        """What turns the student's config into that of `model`."""

    def __call__(self, examples: Sequence[Example]) -> Sequence[ScoredSpans]:
        return self._predictor.score_examples(examples)


@PseudoLabeler.register("archive")
class ArchiveLabeler(PseudoLabeler):
    """A trained model, with its own tokenizer, candidates and prior.

    # Parameters

    path : `str`
        A model archive, a run directory, `lexical` or `hf:NAME`.
    device : `torch.device`
        The trainer's device.
    """

    def __init__(self, path: str, device: torch.device) -> None:
        cuda_device = -1 if device.type == "cpu" else device.index
        self._predictor = load_model(path, cuda_device)

    def __call__(self, examples: Sequence[Example]) -> Sequence[ScoredSpans]:
        return self._predictor.score_examples(examples)


@PseudoLabeler.register("true_answers")
class TrueAnswerLabeler(PseudoLabeler):
    """Supervised: the answers in the training file."""

    uses_answers = True

    def __call__(self, examples: Sequence[Example]) -> Sequence[ScoredSpans]:
        return list(map(ScoredSpans.from_references, examples))
