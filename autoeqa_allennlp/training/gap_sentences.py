"""Training without questions: a sentence is removed from each passage and serves as one."""

import zlib

from autoeqa_allennlp.data.reader import AutoEQAReader
from autoeqa_allennlp.documents.reading import find_files, read_corpus
from autoeqa_allennlp.errors import InputError
from autoeqa_allennlp.formats.examples import MAX_QUESTION_CHARACTERS, Example


def build_gap_examples(reader: AutoEQAReader, path: str) -> list[Example]:
    """Returns one example for each passage that has at least two sentences.

    # Parameters

    reader : `AutoEQAReader`
        Supplies the file options and the sentence boundaries.
    path : `str`
        Anything that `autoeqa ask` reads, or a URL.
    """
    files = [path] if "://" in path else find_files([path])
    texts = [passage.text for passage in read_corpus(files, reader.file_options).passages]
    examples = []
    for text, passage in reader.candidate_generator.get_passages(texts).items():
        if len(passage.sentences) > 1:
            index = zlib.crc32(ascii(text.split()).encode()) % len(passage.sentences)
            start, end = passage.sentences[index].tolist()
            question = text[start:end][:MAX_QUESTION_CHARACTERS]
            examples.append(Example(question, text[:start] + text[end:]))
    if not examples:
        raise InputError(f"{path}: no passage has two sentences.")
    return examples
