"""Runs a teacher over the training questions, and selects its most confident labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from allennlp.common import FromParams, Lazy, Tqdm
from allennlp.common.checks import ConfigurationError
from more_itertools import chunked

from autoeqa_allennlp.common.atomic_write import open_atomically
from autoeqa_allennlp.common.distributed import gather_objects, get_rank, get_world_size
from autoeqa_allennlp.data.reader import AutoEQAReader, Dataset
from autoeqa_allennlp.errors import AutoEQAError
from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.inference.scored_spans import ScoredSpans
from autoeqa_allennlp.pseudo_labeling.labelers import PseudoLabeler
from autoeqa_allennlp.pseudo_labeling.records import (
    LabelRecord,
    build_label_record,
    compute_example_id,
    parse_label,
    read_label_records,
    serialize_records,
)
from autoeqa_allennlp.pseudo_labeling.selection import select_most_confident

_CHUNK_SIZE = 128
"""Questions that are labelled and saved together. A kill loses at most one chunk."""


@dataclass(frozen=True)
class PseudoLabeling(FromParams):
    """The config's `pseudo_labeling` key.

    # Parameters

    teacher : `Lazy[PseudoLabeler]`
        Labels the first round.
    keep_fraction : `float`
        The fraction of each answer type's labels, the most confident, that is trained on.
    rounds : `int`
        How many models are trained. Each one's answers are the labels of the next.
    min_label_count : `int`
        With fewer labels to train on, a `masked_lm` teacher is archived in the student's place.
    min_question_count : `int`
        Fewer training questions are filled up towards this number with generated ones.
    """

    teacher: Lazy[PseudoLabeler]
    keep_fraction: float = 1.0
    rounds: int = 1
    min_label_count: int = 0
    min_question_count: int = 0

    def __post_init__(self) -> None:
        if not 0 < self.keep_fraction <= 1 or self.rounds < 1:
            raise ConfigurationError(
                "pseudo_labeling needs 0 < keep_fraction <= 1 and rounds >= 1, not"
                f" {self.keep_fraction} and {self.rounds}."
            )


@dataclass(frozen=True)
class LabelingStage:
    """One round of labelling. Run again, it continues from the labels that it saved.

    # Parameters

    reader : `AutoEQAReader`
        Supplies each question's answer type.
    path : `Path`
        The JSON Lines file of the round's labels.
    keep_fraction : `float`
        As for `PseudoLabeling`. True answers are always kept.
    is_writer : `bool`
        Whether this process writes `path`: one does on each node.
    """

    reader: AutoEQAReader
    path: Path
    keep_fraction: float
    is_writer: bool

    def label_examples(self, examples: Sequence[Example], teacher: PseudoLabeler | None) -> Dataset:
        """Returns the selected examples with their labels.

        # Parameters

        examples : `Sequence[Example]`
            The training questions. One with a true answer takes that as its label.
        teacher : `PseudoLabeler | None`
            Labels the others. With `None` they are dropped.
        """
        by_id = {compute_example_id(example): example for example in examples}
        records = {
            compute_example_id(e): build_label_record(e, label, "true_answer")
            for e in examples
            if (label := ScoredSpans.from_references(e))
        }
        selected_ids = set(records)
        if teacher is not None:
            unlabeled = {key: example for key, example in by_id.items() if key not in records}
            answer_types = self._find_answer_types(list(unlabeled.values()))
            records |= self._run_teacher(unlabeled, teacher)
            confidences = [parse_label(e, records[key]).confidence for key, e in unlabeled.items()]
            keys = select_most_confident(
                list(unlabeled), answer_types, confidences, self.keep_fraction
            )
            selected_ids.update(key for key in keys if records[key]["spans"])
        if not selected_ids:
            raise AutoEQAError("No training question has a label.")
        self._save_records([r | {"selected": key in selected_ids} for key, r in records.items()])
        selected = [(e, key) for e in examples if (key := compute_example_id(e)) in selected_ids]
        labels = [parse_label(example, records[key]) for example, key in selected]
        return Dataset([example for example, _ in selected], labels, compute_loss=True)

    def _find_answer_types(self, examples: list[Example]) -> list[str]:
        if self.keep_fraction == 1:  # nothing is selected, so nothing needs a parser
            return [""] * len(examples)
        # Parsing all at once uses every core, and fills the cache for the teacher.
        return [item.prior_output.answer_type for item in self.reader.generate_candidates(examples)]

    def _run_teacher(
        self, examples: Mapping[str, Example], teacher: PseudoLabeler
    ) -> dict[str, LabelRecord]:
        """Each process labels its own chunks. A chunk's labels never depend on an earlier kill."""
        chunks = list(chunked(examples, _CHUNK_SIZE))[get_rank() :: get_world_size()]
        partial_path = self._get_partial_path()
        records = read_label_records(self.path) | read_label_records(partial_path)
        with open_atomically(partial_path, "wb") as stream:
            stream.write(serialize_records(records.values()))
        progress = Tqdm.tqdm(
            desc="labelling", total=sum(map(len, chunks)), unit="question", disable=get_rank() > 0
        )
        with progress, partial_path.open("ab") as stream:
            for keys in chunks:
                if not all(key in records for key in keys):
                    new_records = _label_chunk([examples[key] for key in keys], teacher)
                    stream.write(serialize_records(new_records))
                    stream.flush()
                    records.update(zip(keys, new_records, strict=True))
                progress.update(len(keys))
        shards = gather_objects({key: records[key] for keys in chunks for key in keys})
        records = {key: record for shard in shards for key, record in shard.items()}
        return {key: records[key] for key in examples}

    def _save_records(self, records: list[LabelRecord]) -> None:
        if self.is_writer:
            with open_atomically(self.path, "wb") as stream:
                stream.write(serialize_records(records))
        gather_objects(None)  # no partial file is removed before every node has the whole one
        self._get_partial_path().unlink(missing_ok=True)

    def _get_partial_path(self) -> Path:
        return self.path.with_suffix(f".rank_{get_rank()}.partial")


def _label_chunk(examples: list[Example], teacher: PseudoLabeler) -> list[LabelRecord]:
    labels = list(teacher(examples))
    if len(labels) != len(examples):
        raise AutoEQAError(
            f"{type(teacher).__name__} returned {len(labels)} labels for {len(examples)} examples."
        )
    pairs = zip(examples, labels, strict=True)
    return [build_label_record(example, label, "teacher") for example, label in pairs]
