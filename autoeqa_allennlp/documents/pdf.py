"""PDF to blocks. A PDF has only positioned characters, so structure is inferred from layout."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import IO, Any

from more_itertools import split_when

from autoeqa_allennlp.documents.blocks import Block, BlockKind, build_table_rows, collapse_spaces
from autoeqa_allennlp.errors import InputError

logger = logging.getLogger(__name__)

_MARGIN = 0.1
"""The fraction of a page's height, at the top and at the bottom, that may hold running text."""
_BULLET = re.compile(r"(?:[•◦▪●○■·–*\uf0a7\uf0b7-]|\(cid:\d+\))\s+")
_NUMBER = re.compile(r"\d{1,2}[.)]\s")
_PAGE_NUMBER = re.compile(r"\W*(page\s*)?\d+(\s*(of|/)\s*\d+)?\W*", re.IGNORECASE)
_MAX_HEADING_CHARACTERS = 120


@dataclass(frozen=True)
class _Line:
    text: str
    page_number: int
    top: float
    size: float
    is_bold: bool
    is_in_margin: bool
    table: list[list[str]] | None = None
    """The cells, if this stands for a whole table."""


def read_pdf(stream: IO[bytes], name: str) -> list[Block]:
    """Returns the blocks of the PDF `stream`, without its running headers and footers.

    # Parameters

    stream : `IO[bytes]`
        The open file.
    name : `str`
        Its name, for messages.
    """
    import pdfplumber
    from pdfminer.pdfdocument import PDFEncryptionError
    from pdfplumber.utils.exceptions import PdfminerException

    lines, scanned_pages = [], []
    try:
        with pdfplumber.open(stream) as pdf:  # type: ignore[arg-type]
            for page in pdf.pages:
                lines += sorted(_extract_lines(page), key=lambda line: line.top)
                if page.images and not page.chars:
                    scanned_pages.append(page.page_number)
                page.close()
    except PdfminerException as error:
        if isinstance(error.args[0], PDFEncryptionError):
            raise InputError(
                f"{name}: the PDF is encrypted. Save it without a password."
            ) from error
        raise
    if not lines:
        raise InputError(f"{name}: the PDF has no text; it is probably scanned. Run OCR on it.")
    if scanned_pages:
        logger.warning("Skipped %s, pages %s: scanned, with no text.", name, scanned_pages)
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.size] += len(line.text)
    [(body_size, _)] = sizes.most_common(1)
    return list(_group_lines(_remove_running_text(lines, body_size), body_size))


def _extract_lines(page: Any) -> Iterator[_Line]:
    page_number, (_, page_top, _, page_bottom) = page.page_number, page.bbox
    for table in page.find_tables():
        cells = [[collapse_spaces(cell or "") for cell in row] for row in table.extract()]
        if len(cells) > 1 and len(cells[0]) > 1:  # otherwise it is a box around ordinary text
            yield _Line("", page_number, table.bbox[1], 0, False, False, cells)
            page = page.outside_bbox(table.bbox, strict=False)
    for line in page.extract_text_lines(x_tolerance_ratio=0.15):
        characters = line["chars"]
        height = (line["top"] - page_top) / (page_bottom - page_top)
        yield _Line(
            line["text"],
            page_number,
            line["top"],
            size=round(median(character["size"] for character in characters), 1),
            is_bold=all("bold" in character["fontname"].lower() for character in characters),
            is_in_margin=not _MARGIN < height < 1 - _MARGIN,
        )


def _remove_running_text(lines: list[_Line], body_size: float) -> list[_Line]:
    """In a margin: a page number, small print, or a line that recurs at the same height."""

    def get_key(line: _Line) -> tuple[str, int]:
        return re.sub(r"\d+", "", line.text), round(line.top)

    counts = Counter(get_key(line) for line in lines if line.is_in_margin)
    return [
        line
        for line in lines
        if not line.is_in_margin
        or not (
            counts[get_key(line)] > 1
            or line.size < 0.95 * body_size
            or _PAGE_NUMBER.fullmatch(line.text)
        )
    ]


def _group_lines(lines: list[_Line], body_size: float) -> Iterator[Block]:
    def is_heading(line: _Line) -> bool:
        is_emphasised = line.is_bold and not line.text.endswith((".", ":", ","))
        is_short = len(line.text) <= _MAX_HEADING_CHARACTERS
        return is_short and (line.size > 1.1 * body_size or is_emphasised)

    # The smallest common distance between lines is the one within a paragraph.
    distances = Counter(
        round(after.top - before.top)
        for before, after in pairwise(lines)
        if before.size == after.size == body_size and after.top - before.top > 0.8 * body_size
    )
    common = [distance for distance, n in distances.items() if n >= 0.2 * distances.total()]
    leading = min([2 * body_size, *common]) / (body_size or 1)

    def is_boundary(before: _Line, after: _Line) -> bool:
        if before.table or after.table or is_heading(before) != is_heading(after):
            return True
        is_sentence_end = before.text.endswith((".", ":", "?", "!"))
        if _BULLET.match(after.text) or (_NUMBER.match(after.text) and is_sentence_end):
            return True
        if before.page_number != after.page_number:
            return is_sentence_end or is_heading(after)
        is_gap = after.top - before.top > 1.2 * leading * max(before.size, after.size)
        is_next_step = bool(_NUMBER.match(after.text) and _NUMBER.match(before.text))
        return is_gap or is_next_step or (is_heading(after) and before.size != after.size)

    for group in split_when(lines, is_boundary):
        first, text = group[0], " ".join(line.text for line in group)
        location = f"page {first.page_number}"
        if first.table:
            yield from build_table_rows(first.table, [location] * len(first.table))
        elif is_heading(first):
            yield Block(BlockKind.HEADING, text, location, level=-first.size)
        elif bullet := _BULLET.match(text):
            yield Block(BlockKind.LIST_ITEM, f"- {text[bullet.end() :]}", location)
        else:
            kind = BlockKind.LIST_ITEM if _NUMBER.match(text) else BlockKind.PARAGRAPH
            yield Block(kind, text, location)
