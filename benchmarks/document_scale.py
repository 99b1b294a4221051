"""Times `autoeqa answer --documents` at one size and at ten times that, from an empty cache."""

import argparse
import tempfile
from pathlib import Path

from timing import BIN, print_table, read_questions, run_process

from autoeqa_allennlp.documents.sentences import split_sentences

GROWTH = 10
SENTENCES_PER_DOCUMENT = 2


def write_collection(records: list[dict[str, str]], directory: Path) -> tuple[Path, Path]:
    """A log with each record's question, and a document with the start of its passage."""
    log, documents = directory / "questions.txt", directory / "documents"
    documents.mkdir()
    log.write_text("".join(" ".join(record["question"].split()) + "\n" for record in records))
    for index, record in enumerate(records):
        _, end = split_sentences(record["passage"])[:SENTENCES_PER_DOCUMENT][-1]
        (documents / f"{index}.md").write_text(f"# Article {index}\n\n{record['passage'][:end]}\n")
    return log, documents


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="with at least ten times --count passages")
    parser.add_argument("--model", default="lexical")
    parser.add_argument("--count", type=int, default=1000, help="of questions, and of documents")
    args = parser.parse_args()
    records = list({r["passage"]: r for r in reversed(read_questions(args.data))}.values())
    rows = []
    for count in args.count, GROWTH * args.count:
        with tempfile.TemporaryDirectory() as directory:
            log, documents = write_collection(records[:count], Path(directory))
            options = "--documents", documents, "--allow-no-answer", "-o", f"{directory}/out.csv"
            usage = run_process(BIN / "autoeqa", "answer", args.model, log, *options)
        row = f"{usage.seconds:.0f}", f"{usage.cpu_seconds:.0f}", f"{usage.gigabytes:.1f}"
        rows.append([f"{len(records[:count]):,}", *row])
    print_table(["questions and documents", "seconds", "CPU seconds", "GB"], rows)


if __name__ == "__main__":
    main()
