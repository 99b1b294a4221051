"""The predictor that generates questions for a passage and an answer."""

from dataclasses import replace
from itertools import groupby

from allennlp.common.util import JsonDict
from allennlp.data import DatasetReader, Instance
from allennlp.models import Model
from allennlp.nn.util import move_to_device
from allennlp.predictors import Predictor
from more_itertools import chunked

from autoeqa_allennlp.common.arrays import Span
from autoeqa_allennlp.data.fields import get_metadata
from autoeqa_allennlp.data.reader import Dataset
from autoeqa_allennlp.errors import AutoEQAError, InputError
from autoeqa_allennlp.formats.examples import Example, build_example
from autoeqa_allennlp.inference.scored_spans import ScoredSpans
from autoeqa_allennlp.modules.generation import MAX_GENERATED_TOKENS, Hypothesis, generate_questions
from autoeqa_allennlp.parsing.normalization import normalize_text
from autoeqa_allennlp.predictors.answers import AnswerPredictor

_MIN_BEAM_SIZE = 5
_MAX_BATCH_BEAMS = {"cpu": 40, "cuda": 1280}
_GENERIC_QUESTION = "What?"
"""For this question the prior prefers whole names and noun phrases."""


@Predictor.register("autoeqa_question")
class QuestionPredictor(AnswerPredictor):
    """Generates questions. `docs/research.md` describes the input and output JSON.

    # Parameters

    model, dataset_reader, frozen
        As for AllenNLP's `Predictor`. The model must have a decoder.
    """

    def __init__(self, model: Model, dataset_reader: DatasetReader, frozen: bool = True) -> None:
        if getattr(model, "decoder", None) is None:
            raise AutoEQAError("This model has no decoder, so it cannot generate questions.")
        super().__init__(model, dataset_reader, frozen)
        self._dataset_reader.default_question = _GENERIC_QUESTION

    def predict_batch_instance(self, instances: list[Instance]) -> list[JsonDict]:
        examples = [get_metadata(instance).example for instance in instances]
        for example in examples:
            _check_example(example, "The input" if example.id is None else f"Record {example.id}")
        beam_limit = _MAX_BATCH_BEAMS["cpu" if self._model.device.type == "cpu" else "cuda"]
        return [
            result
            for beam_size, group in groupby(examples, lambda e: max(_MIN_BEAM_SIZE, e.top_k))
            for batch in chunked(group, max(beam_limit // beam_size, 1))
            for result in self._generate_batch(batch, beam_size)
        ]

    def _build_example(self, item: JsonDict, location: str) -> Example:
        columns = [("question", _GENERIC_QUESTION), *item.items()]
        example = build_example(self._dataset_reader.file_options.build_record(location, columns))
        _check_example(example, location)
        return example

    def _generate_batch(self, examples: list[Example], beam_size: int) -> list[JsonDict]:
        reader, model = self._dataset_reader, self._model
        labels = list(map(ScoredSpans.from_references, examples))
        questions = [replace(example, question=_GENERIC_QUESTION) for example in examples]
        instances = reader.build_instances(Dataset(questions, labels, compute_loss=True))
        max_length = model.bert.max_length - 1 - MAX_GENERATED_TOKENS
        features = [
            instance["batch"].build_features().crop_passage(max_length).select_best_candidate()
            for instance in instances
        ]
        batch = move_to_device(reader.collator.collate_features(features, True), model.device)
        inputs, segments = model.mark_answers(batch.candidates.mask[None].float(), batch)
        hypotheses = generate_questions(
            model.bert, model.decoder, reader.collator.template, inputs, segments, beam_size
        )
        answers = [
            get_metadata(instance).candidates.passage.phrases[index].tolist()
            for instance, (index,) in zip(instances, batch.candidate_indices, strict=True)
        ]
        return list(map(self._build_result, examples, answers, hypotheses, strict=True))

    def _build_result(
        self, example: Example, answer: Span, hypotheses: list[Hypothesis]
    ) -> JsonDict:
        decode_question = self._dataset_reader.tokenizer.decode_question
        questions = [
            {"text": decode_question(token_ids, example.passage), "log_probability": score}
            for token_ids, score in hypotheses[: example.top_k]
        ]
        start, end = answer
        return {
            **({} if example.id is None else {"id": example.id}),
            "question": questions[0]["text"],
            "answer": {"text": example.passage[start:end], "start": start, "end": end},
            "questions": questions,
        }


def _check_example(example: Example, location: str) -> None:
    if not normalize_text(example.passage).text:
        raise InputError(f"{location}: `passage` is blank.")
    if any(reference.start is None for reference in example.references or ()):
        raise InputError(f"{location}: `answer` does not occur in `passage`.")
