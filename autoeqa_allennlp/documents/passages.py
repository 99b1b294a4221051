"""Groups a document's blocks into passages. No passage crosses a heading or contains one."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from autoeqa_allennlp.documents.blocks import Block, BlockKind, collapse_spaces
from autoeqa_allennlp.parsing.normalization import split_range, strip_invisible_characters

_MIN_PASSAGE_CHARACTERS = 100
_MAX_PASSAGE_CHARACTERS = 1500


@dataclass(frozen=True)
class SourcedPassage:
    """A passage of a document.

    # Parameters

    text : `str`
        The passage.
    source : `str`
        The file, and the position in it where the passage starts.
    headings : `tuple[str, ...]`
        The headings above it, from the document's title to its own section's.
    relevance : `float | None`
        In a result of `Library.search` with the `hybrid` retriever: its score, from 0 to 1.
    """

    text: str
    source: str
    headings: tuple[str, ...] = ()
    relevance: float | None = field(default=None, compare=False)

    @property
    def heading(self) -> str | None:
        """The heading of its own section."""
        return self.headings[-1] if self.headings else None

    def to_json(self) -> dict[str, Any]:
        """Returns it as an item of a record's `passages`."""
        item = {"text": self.text, "id": self.source, "heading": self.heading}
        return item if self.relevance is None else {**item, "relevance": self.relevance}


def build_passages(blocks: Iterable[Block], name: str) -> Iterator[SourcedPassage]:
    """Yields a passage for each table row, and for each paragraph with the list that follows it.

    A short paragraph joins the next, and a long passage is split at sentences.

    # Parameters

    blocks : `Iterable[Block]`
        The document.
    name : `str`
        Its file name, for the passages' sources.
    """
    headings: list[Block] = []
    group: list[Block] = []
    for block in blocks:
        if group and not _continues_passage(group, block):
            yield from _join_blocks(group, name, headings)
            group = []
        if block.kind is BlockKind.HEADING:
            headings = [*(h for h in headings if h.level < block.level), block]
        else:
            group.append(block)
    yield from _join_blocks(group, name, headings)


def _continues_passage(group: list[Block], block: Block) -> bool:
    if block.kind is BlockKind.HEADING or BlockKind.TABLE_ROW in (block.kind, group[-1].kind):
        return False
    if block.kind is BlockKind.LIST_ITEM:
        return True
    return sum(len(collapse_spaces(item.text)) for item in group) < _MIN_PASSAGE_CHARACTERS


def _join_blocks(group: list[Block], name: str, headings: list[Block]) -> Iterator[SourcedPassage]:
    separators = ("\n" if block.kind is BlockKind.LIST_ITEM else "\n\n" for block in group)
    text = "".join(s + block.text for s, block in zip(separators, group, strict=True)).strip()
    titles = tuple(heading.text for heading in headings)
    for start, end in split_range(text, 0, len(text), _MAX_PASSAGE_CHARACTERS):
        if strip_invisible_characters(text[start:end]).strip():
            source = ", ".join(filter(None, [name, group[0].location]))
            yield SourcedPassage(text[start:end].strip(), source, titles)
