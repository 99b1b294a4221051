"""The DatasetReader: one instance for each question."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from allennlp.data import DatasetReader, Instance
from allennlp.data.fields import MetadataField
from more_itertools import chunked, divide

from autoeqa_allennlp.candidates.candidates import Candidates
from autoeqa_allennlp.candidates.generator import QUESTION_CHUNK_SIZE, CandidateGenerator
from autoeqa_allennlp.common.archive_assets import ENCODER_DIRECTORY, get_asset_path
from autoeqa_allennlp.common.languages import require_english
from autoeqa_allennlp.data.batching import BatchCollator
from autoeqa_allennlp.data.components import (
    AnswerPrior,
    DependencyPhrases,
    Entities,
    IndivisiblePhrases,
    LexicalPrior,
    PhraseExtractor,
)
from autoeqa_allennlp.data.fields import InputFeaturesField, InstanceMetadata
from autoeqa_allennlp.data.skimming import Skimming
from autoeqa_allennlp.data.targets import Targets
from autoeqa_allennlp.data.template import DEFAULT_TEMPLATE, Template
from autoeqa_allennlp.data.tokenization import OffsetTokenizer
from autoeqa_allennlp.data.training_options import Selection, Supervision
from autoeqa_allennlp.english.intents import rewrite_question
from autoeqa_allennlp.errors import AutoEQAError
from autoeqa_allennlp.formats.examples import Example, build_example, log_repairs
from autoeqa_allennlp.formats.files import read_records
from autoeqa_allennlp.formats.records import FileOptions, Record
from autoeqa_allennlp.inference.scored_spans import ScoredSpans
from autoeqa_allennlp.multilingual.question_types import CueWeights
from autoeqa_allennlp.parsing.parser import DEFAULT_PIPELINE

_CUE_WEIGHTS_NAME = "cue_weights.json"


@dataclass(frozen=True)
class Dataset:
    """Examples in memory. `AutoEQAReader.read` takes one in place of a path.

    # Parameters

    examples : `Sequence[Example]`
        The questions.
    labels : `Sequence[ScoredSpans] | None`
        One label for each example, which becomes its targets.
    compute_loss : `bool`
        Whether the instances are for training or validation.
    """

    examples: Sequence[Example]
    labels: Sequence[ScoredSpans] | None = None
    compute_loss: bool = False

    def repeat_to_size(self, min_size: int) -> Dataset:
        """Repeats the examples until there are `min_size`, so that no process has none."""
        count = math.ceil(min_size / max(len(self.examples), 1))
        labels = self.labels and list(self.labels) * count
        return replace(self, examples=list(self.examples) * count, labels=labels)


@DatasetReader.register("autoeqa")
class AutoEQAReader(DatasetReader):
    """Reads questions and passages, finds the candidates and tokenizes.

    # Parameters

    encoder : `str | None`
        The name or directory of the tokenizer. With `None`, instances have no tokens.
    pipeline, extractors, overlap_filter, prior, language
        As for `CandidateGenerator`.
    skimming : `Skimming | None`
        Selects the sentences to encode. `None` encodes all.
    selection, supervision
        Which questions of a training file the training stage uses.
    gap_sentences : `bool`
        Whether the training stage makes its questions from the passages' sentences.
    template : `str`
        The encoder's prompt.
    max_length, max_question_length, window_overlap : `int`
        In tokens: of a window, of a question, and shared by adjacent windows.
    allow_no_answer : `bool`
        The default for records that do not set it.
    encoding, columns
        As for `FileOptions`.
    max_instances : `int | None`
        How many questions to read at most.
    serialization_dir : `str | None`
        The run directory or extracted archive, which AllenNLP supplies.
    """

    def __init__(
        self,
        encoder: str | None = None,
        pipeline: str = DEFAULT_PIPELINE,
        extractors: list[PhraseExtractor] | None = None,
        overlap_filter: str = "contained",
        prior: AnswerPrior | None = None,
        language: str = "en",
        skimming: Skimming | None = None,
        selection: Selection | None = None,
        supervision: Supervision | None = None,
        gap_sentences: bool = False,
        template: str = DEFAULT_TEMPLATE,
        max_length: int = 384,
        max_question_length: int = 64,
        window_overlap: int = 128,
        allow_no_answer: bool = False,
        encoding: str = FileOptions.encoding,
        columns: dict[str, str] | None = None,
        max_instances: int | None = None,
        serialization_dir: str | None = None,
    ) -> None:
        super().__init__(
            max_instances,
            manual_distributed_sharding=True,
            manual_multiprocess_sharding=True,
            serialization_dir=serialization_dir,
        )
        if selection is not None and supervision is not None:
            raise AutoEQAError("With `supervision`, set `selection` to null.")
        self.selection, self.supervision = selection, supervision
        self.gap_sentences = gap_sentences
        self.file_options = FileOptions(encoding, columns or {})
        self.allow_no_answer = allow_no_answer
        self.default_question: str | None = None
        """For records without one. Question generation sets it."""
        defaults = [Entities(), DependencyPhrases(), IndivisiblePhrases()]
        self._extractors = defaults if extractors is None else extractors
        self.candidate_generator = CandidateGenerator(
            pipeline,
            tuple(self._extractors),
            overlap_filter,  # type: ignore[arg-type]
            prior or LexicalPrior(),
            language,
        )
        cue_path = get_asset_path(serialization_dir, _CUE_WEIGHTS_NAME)
        if cue_path and Path(cue_path).exists():
            self.set_cue_weights(json.loads(Path(cue_path).read_bytes()))
        self.requires_english = pipeline.startswith("en_")
        self.skimming = skimming
        self._max_question_length, self._window_overlap = max_question_length, window_overlap
        self.set_encoder(
            encoder, template, max_length, get_asset_path(serialization_dir, ENCODER_DIRECTORY)
        )

    def set_encoder(
        self, encoder: str | None, template: str, max_length: int, directory: str | None = None
    ) -> None:
        """Sets how instances are tokenized. A teacher calls it on a copy of the student's reader.

        # Parameters

        encoder, template, max_length
            As for the constructor.
        directory : `str | None`
            A saved copy of the encoder's tokenizer, to load in its place.
        """
        self.encoder, self.template, self.max_length = encoder, template, max_length
        if encoder is not None:
            self.tokenizer = OffsetTokenizer(directory or encoder)
            self.collator = BatchCollator(
                Template(template, self.tokenizer), max_length, self._window_overlap
            )

    def set_cue_weights(self, cue_weights: CueWeights) -> None:
        """Gives the `multilingual` prior the `cue_weights` that training learned."""
        prior: Any = self.candidate_generator.prior
        prior = replace(prior, cue_weights=cue_weights)
        self.candidate_generator = replace(self.candidate_generator, prior=prior)

    def save_assets(self, asset_directory: Path) -> None:
        """Writes into `asset_directory` what is needed to build this reader without a network."""
        if self.encoder is not None:
            self.tokenizer.save(asset_directory / ENCODER_DIRECTORY)
        for extractor in self._extractors:
            extractor.save(asset_directory)
        if cue_weights := getattr(self.candidate_generator.prior, "cue_weights", None):
            (asset_directory / _CUE_WEIGHTS_NAME).write_text(json.dumps(cue_weights))

    def text_to_instance(self, question: str, passage: str) -> Instance:
        example = build_example(Record("The input", {"question": question, "passage": passage}))
        return self.build_instances(Dataset([example]))[0]

    def read_examples(
        self, path: str | PathLike[str], with_references: bool = True, require_columns: bool = False
    ) -> list[Example]:
        """Validates and returns all records of a file, so that a bad one fails before any work.

        # Parameters

        path : `str | PathLike[str]`
            A data file or URL.
        with_references : `bool`
            Whether to read the true answers.
        require_columns : `bool`
            Whether a name in `columns` that the file lacks is an error.
        """
        options, defaults = replace(self.file_options, require_columns=require_columns), {}
        if self.default_question is not None:
            options = replace(options, required_fields=("passage",))
            defaults = {"question": self.default_question}
        examples = [
            build_example(
                replace(record, values={**defaults, **record.values}) if defaults else record,
                with_references,
                allow_no_answer=self.allow_no_answer,
            )
            for record in read_records(path, options)
        ]
        if self.requires_english:
            require_english([e.passage for e in examples], str(path))
        repair_count = sum(r.is_repaired for example in examples for r in example.references or ())
        log_repairs(repair_count, str(path))
        return examples

    def generate_candidates(self, examples: Sequence[Example]) -> list[Candidates]:
        """Returns the candidates and the prior of each of `examples`."""
        return [
            candidates
            for chunk in chunked(examples, QUESTION_CHUNK_SIZE)
            for candidates in self.candidate_generator(
                [(rewrite_question(e), e.passage) for e in chunk]
            )
        ]

    def build_instances(
        self, dataset: Dataset, indices: Sequence[int] | None = None
    ) -> list[Instance]:
        """Returns the instances of the examples of `dataset` at `indices`; by default of all."""
        indices = range(len(dataset.examples)) if indices is None else indices
        examples = [dataset.examples[index] for index in indices]
        metadata = []
        for index, candidates in zip(indices, self.generate_candidates(examples), strict=True):
            label = dataset.labels[index] if dataset.labels else None
            targets = Targets.from_label(label, candidates.passage) if label else None
            metadata.append(InstanceMetadata(dataset.examples[index], index, candidates, targets))
        instances = [Instance({"metadata": MetadataField(item)}) for item in metadata]
        if self.encoder is not None:
            fields = self._build_fields(metadata, dataset.compute_loss)
            for instance, field in zip(instances, fields, strict=True):
                instance.add_field("batch", field)
        return instances

    def _read(self, source: str | PathLike[str] | Dataset) -> Iterator[Instance]:
        dataset = source if isinstance(source, Dataset) else Dataset(self.read_examples(source))
        indices = self._select_shard(range(len(dataset.examples))[: self.max_instances])
        for chunk in chunked(indices, QUESTION_CHUNK_SIZE):
            yield from self.build_instances(dataset, chunk)

    def _select_shard(self, indices: Sequence[int]) -> Sequence[int]:
        """Shards are contiguous, so that few passages are parsed by two processes."""
        if process := self.get_distributed_info():
            indices = list(divide(process.world_size, indices)[process.global_rank])
        if worker := self.get_worker_info():
            indices = list(divide(worker.num_workers, indices)[worker.id])
        return indices

    def _build_fields(
        self, metadata: list[InstanceMetadata], compute_loss: bool
    ) -> Iterator[InputFeaturesField]:
        texts = list(dict.fromkeys(item.candidates.text for item in metadata))
        tokens = dict(zip(texts, self.tokenizer.tokenize_passages(texts), strict=True))
        questions = self.tokenizer.encode_questions([item.candidates.question for item in metadata])
        masked_question = np.array([self.tokenizer.mask_id])
        limit = min(self._max_question_length, self.max_length // 2)
        for item, question_ids in zip(metadata, questions, strict=True):
            candidates = item.candidates
            yield InputFeaturesField(
                item,
                question_ids[:limit] if limit else masked_question,
                tokens[candidates.text],
                self.skimming(candidates, item.targets)
                if self.skimming
                else np.arange(len(candidates.passage.sentences)),
                self.collator,
                compute_loss,
            )
