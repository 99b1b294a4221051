"""Gives each question of a log its best passages, for `--documents`."""

from dataclasses import replace

from autoeqa_allennlp.documents.passages import SourcedPassage
from autoeqa_allennlp.formats.examples import Example, build_example, get_question
from autoeqa_allennlp.formats.records import Record
from autoeqa_allennlp.retrieval.library import Library


def build_retrieved_example(
    record: Record, library: Library, passage_count: int, top_k: int, allow_no_answer: bool
) -> Example:
    """Returns the question of `record` with the passages that `library` finds for it.

    # Parameters

    record : `Record`
        A row with a question, and perhaps its known answers. Its own passage is ignored.
    library : `Library`
        The documents.
    passage_count : `int`
        How many passages to read.
    top_k, allow_no_answer
        As for `build_example`.
    """
    passages = library.search(get_question(record), passage_count)
    values = {
        **record.values,
        "passage": None,
        "answer_start": "",
        "passages": list(map(SourcedPassage.to_json, passages)),
    }
    example = build_example(replace(record, values=values), True, top_k, allow_no_answer)
    # A known answer that retrieval missed is the system's error, so it is scored.
    references = example.references and tuple(
        replace(reference, is_absent=False, is_repaired=False) for reference in example.references
    )
    return replace(example, references=() if record.values.get("answer") == [] else references)
