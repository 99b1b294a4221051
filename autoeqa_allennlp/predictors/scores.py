"""The predictor that shows how each component scores each candidate."""

import torch
from allennlp.common.util import JsonDict
from allennlp.data import DatasetReader, Instance
from allennlp.models import Model
from allennlp.nn.util import move_to_device
from allennlp.predictors import Predictor

from autoeqa_allennlp.data.batching import Batch
from autoeqa_allennlp.data.fields import get_metadata
from autoeqa_allennlp.data.reader import Dataset
from autoeqa_allennlp.errors import AutoEQAError
from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.models.autoeqa import AutoEQAModel
from autoeqa_allennlp.modules.sampler import encode_one_hot
from autoeqa_allennlp.predictors.answers import AnswerPredictor

_DECODER_BATCH_SIZE = 16


@Predictor.register("autoeqa_scores")
class ScorePredictor(AnswerPredictor):
    """Lists the candidates of one window with their scores. `docs/research.md` has the JSON.

    # Parameters

    model, dataset_reader, frozen
        As for AllenNLP's `Predictor`. The model must be of the type `autoeqa`.
    """

    def __init__(self, model: Model, dataset_reader: DatasetReader, frozen: bool = True) -> None:
        if not isinstance(model, AutoEQAModel):
            raise AutoEQAError("The predictor `autoeqa_scores` needs a model of type `autoeqa`.")
        super().__init__(model, dataset_reader, frozen)

    def predict_batch_instance(self, instances: list[Instance]) -> list[JsonDict]:
        return [
            {
                **({} if example.id is None else {"id": example.id}),
                "candidates": self._list_candidates(example),
            }
            for example in (get_metadata(instance).example for instance in instances)
        ]

    @torch.no_grad()
    def _list_candidates(self, example: Example) -> list[JsonDict]:
        reader, model = self._dataset_reader, self._model
        [instance] = reader.build_instances(Dataset([example], compute_loss=True))
        metadata, features = get_metadata(instance), instance["batch"].build_features()
        if not len(indices := features.candidate_indices):  # a blank passage
            return []
        batch = move_to_device(reader.collator.collate_features([features], True), model.device)
        scores, cloze_scores = model.score_candidates(batch)
        log_q = model.combine_scores(scores, cloze_scores, batch)
        [spans] = model.mix_with_prior(log_q, [metadata], batch, int(model.questions_seen))
        columns = {
            "start": spans.offsets[indices, 0],
            "end": spans.offsets[indices, 1],
            "probability": spans.probabilities[indices],
            "prior": features.log_prior,
            "masked_lm": None if cloze_scores is None else cloze_scores[0],
            "encoder": scores[0],
            "decoder": None if model.decoder is None else self._decode_candidates(batch),
        }
        rows = [
            {"text": example.passage[slice(*spans.offsets[index])]}
            | {name: None if c is None else c[row].item() for name, c in columns.items()}
            for row, index in enumerate(indices)
        ]
        return sorted(rows, key=lambda row: row["probability"], reverse=True)

    def _decode_candidates(self, batch: Batch) -> torch.Tensor:
        """log p(Q | a, c) of each candidate of a batch of one question."""
        count = batch.candidates.mask.size(1)
        samples = encode_one_hot(torch.arange(count, device=self._model.device)[:, None], count)
        outputs = (self._model.decode_samples(s, batch) for s in samples.split(_DECODER_BATCH_SIZE))
        return torch.cat([output.log_probabilities.sum(dim=(1, 2)) for output in outputs])
