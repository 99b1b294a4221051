"""Arguments that several commands take."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from autoeqa_allennlp.api import AutoEQA
from autoeqa_allennlp.archives import import_allennlp
from autoeqa_allennlp.common.languages import require_english
from autoeqa_allennlp.errors import AutoEQAError
from autoeqa_allennlp.formats.files import expand_path
from autoeqa_allennlp.formats.records import FileOptions
from autoeqa_allennlp.retrieval.library import DEFAULT_PASSAGE_COUNT, Library
from autoeqa_allennlp.retrieval.retrievers import BM25, Retriever


def parse_positive_integer(text: str) -> int:
    """Converts the argument `text`, for use as an argparse `type`."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a positive integer, not {text!r}")
    return int(text)


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds MODEL and the inference options to `parser`."""
    parser.add_argument(
        "model",
        metavar="MODEL",
        help="an archive, a run directory, `lexical` (needs no training), or hf:NAME for a"
        " question-answering model of transformers",
    )
    parser.add_argument(
        "--allow-no-answer",
        action="store_true",
        help="give no answer where the text seems to have none",
    )
    parser.add_argument(
        "--cuda-device",
        type=int,
        metavar="N",
        help="-1 for the CPU (default: a GPU if there is one)",
    )


def add_output_argument(parser: argparse.ArgumentParser, help_text: str) -> None:
    """Adds `-o`, described by `help_text`, to `parser`."""
    parser.add_argument(
        "-o", "--output", type=expand_path, required=True, metavar="OUT", help=help_text
    )


def add_file_arguments(parser: argparse.ArgumentParser, fields: Sequence[str]) -> None:
    """Adds `--encoding`, and a column option for each of `fields`, to `parser`."""
    parser.add_argument("--encoding", default=FileOptions.encoding, help="if it is not UTF-8")
    for name in fields:
        parser.add_argument(
            f"--{name}-column", metavar="NAME", help=f"the column that holds each {name}"
        )


def build_file_options(args: argparse.Namespace) -> FileOptions:
    """Returns the file options in `args`. A column that they name must exist."""
    columns = {
        key.removesuffix("_column"): name
        for key, name in vars(args).items()
        if key.endswith("_column") and name
    }
    return FileOptions(args.encoding, columns, require_columns=True)


def add_document_arguments(parser: argparse.ArgumentParser, name: str = "documents") -> None:
    """Adds to `parser` the document paths, as the argument `name`, and `--retriever`."""
    parser.add_argument(
        name,
        nargs="+",
        metavar="PATH",
        help="a .pdf, .docx, .html, .md or .txt file, a data file with a `passage` column, or a"
        " directory of them",
    )
    parser.add_argument(
        "--retriever",
        metavar="NAME",
        help="hybrid (the default), bm25, tfidf, or one of your own plugin",
    )


def add_passage_count_argument(parser: argparse.ArgumentParser) -> None:
    """Adds `--passages` to `parser`."""
    parser.add_argument(
        "--passages",
        type=parse_positive_integer,
        default=DEFAULT_PASSAGE_COUNT,
        metavar="N",
        help=f"how many of the best passages to read (default {DEFAULT_PASSAGE_COUNT})",
    )


def build_library(args: argparse.Namespace, paths: Sequence[str | Path]) -> Library:
    """Indexes the documents at `paths`, with the retriever and file options in `args`."""
    retriever = _create_retriever(args.retriever) if args.retriever else None
    return Library.read(paths, retriever, build_file_options(args))


def load_model(args: argparse.Namespace, texts: Sequence[str], name: str) -> AutoEQA:
    """Loads the model in `args`, unless the `texts` of the input `name` are not in its language."""
    model = AutoEQA.load(args.model, args.cuda_device)
    if model.requires_english:
        require_english(texts, name)
    return model


def _create_retriever(name: str) -> Retriever:
    if name == "bm25":  # without AllenNLP, which takes seconds to import
        return BM25()
    import_allennlp()
    from allennlp.common.plugins import import_plugins

    from autoeqa_allennlp.data.components import PassageRetriever

    import_plugins()
    if name not in (names := PassageRetriever.list_available()):
        raise AutoEQAError(f"There is no retriever {name!r}. There are {', '.join(names)}.")
    return PassageRetriever.by_name(name)()
