"""The base class of the models that have a pretrained encoder."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

from allennlp.common import Params
from allennlp.data import Vocabulary
from allennlp.models import Model
from torch import Tensor

from autoeqa_allennlp.common.archive_assets import ENCODER_DIRECTORY, get_asset_path
from autoeqa_allennlp.data.batching import Batch
from autoeqa_allennlp.data.fields import InstanceMetadata
from autoeqa_allennlp.inference.scored_spans import ScoredSpans
from autoeqa_allennlp.models.span_model import SpanModel
from autoeqa_allennlp.modules.mixture import Mixture


class EncoderModel(SpanModel):
    """A subclass takes `encoder`, which loading gives an `archive_directory`.

    # Parameters

    mixture : `Mixture | None`
        How the encoder's scores combine with the prior. By default they replace it.
    """

    def __init__(self, vocab: Vocabulary, mixture: Mixture | None = None, **kwargs: Any) -> None:
        super().__init__(vocab, **kwargs)
        self.mixture = mixture or Mixture()

    def mix_with_prior(
        self,
        scores: Tensor,
        metadata: Sequence[InstanceMetadata],
        batch: Batch,
        question_count: int = 0,
    ) -> list[ScoredSpans]:
        """Returns each question's distribution over all the phrases of its passage.

        # Parameters

        scores : `Tensor`
            Of the encoded candidates. Shape: (batch, candidates)
        metadata, batch
            The arguments of `forward`.
        question_count : `int`
            How many questions the model was trained on.
        """
        rows = zip(metadata, batch.candidate_indices, scores.detach().cpu().numpy(), strict=True)
        return [
            ScoredSpans.from_candidates(
                item.candidates, self.mixture(item.candidates, indices, row, question_count)
            )
            for item, indices, row in rows
        ]

    @classmethod
    def _load(
        cls, config: Params, serialization_dir: str | PathLike[str], *args: Any, **kwargs: Any
    ) -> Model:
        """Builds the encoder from the archive's own files, so that no model hub is contacted."""
        config = config.duplicate()
        if directory := get_asset_path(str(serialization_dir), ENCODER_DIRECTORY):
            config.params["model"]["encoder"]["archive_directory"] = directory
        return super()._load(config, serialization_dir, *args, **kwargs)
