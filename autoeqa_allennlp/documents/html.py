"""HTML to blocks. Markdown and DOCX are converted to HTML first, so they share this."""

import re
from collections.abc import Iterator
from copy import deepcopy
from itertools import count

import lxml.html
from lxml.html import HtmlElement

from autoeqa_allennlp.documents.blocks import Block, BlockKind, build_table_rows, collapse_spaces

LINE_ATTRIBUTE = "data-source-line"
"""On an element converted from Markdown: its line in the original file."""

_HEADING_TAGS = {f"h{level}": level for level in range(1, 7)}
_BLOCK_TAGS = frozenset(
    """address article aside blockquote body caption center dd details div dl dt fieldset
    figcaption figure footer form header hr li main ol p pre section summary table tbody td th thead
    tr ul""".split()
).union(_HEADING_TAGS)
_INVISIBLE = """.//head | .//script | .//style | .//template | .//noscript | .//svg | .//iframe
    | .//comment() | .//processing-instruction()"""
_PAGE_CONTROLS = """.//nav | .//footer | .//select | .//dialog | .//textarea
    | .//button[not(@aria-expanded or @aria-controls or ancestor::p or ancestor::li)]
    | .//header[not(.//h1 or ancestor::article or ancestor::main or ancestor::section)]
    | .//aside[not(ancestor::article or ancestor::main)]
    | .//*[@role='navigation' or @role='banner' or @role='contentinfo' or @role='search']"""
_BOILERPLATE_NAME = re.compile(
    r"(?<![a-z])(breadcrumbs?|cookie[-_]?(banner|bar|consent|notice)|footer|nav|navbar|navigation"
    r"|sidebar|toc|headerlink)(?![a-z])"
)


def read_html_page(text: str) -> list[Block]:
    """Returns the blocks of the web page `text`, without its navigation, controls and footer."""
    document = _parse_html(text)
    title = collapse_spaces(document.findtext(".//title") or "")
    _remove_elements(document.xpath(_INVISIBLE))
    _remove_elements(document.xpath(_PAGE_CONTROLS))
    root = _find_main_content(document)
    half_length = len(root.text_content()) / 2
    _remove_elements(
        [
            element
            for element in root.iterdescendants()
            if _is_boilerplate(element) and len(element.text_content()) < half_length
        ]
    )
    has_title = not title or root.find(".//h1") is not None
    return [*([] if has_title else [Block(BlockKind.HEADING, title)]), *_convert_element(root)]


def read_converted_html(text: str) -> list[Block]:
    """Returns the blocks of `text`, which a converter wrote and which is all content."""
    document = _parse_html(text)
    _remove_elements(document.xpath(_INVISIBLE))
    return list(_convert_element(document))


def _parse_html(text: str) -> HtmlElement:
    """From bytes, because lxml refuses a string that declares an encoding."""
    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
    return lxml.html.document_fromstring((text + "<p></p>").encode(errors="replace"), parser)


def _remove_elements(elements: list[HtmlElement]) -> None:
    for element in elements:
        if element.getparent() is not None:
            element.drop_tree()


def _find_main_content(document: HtmlElement) -> HtmlElement:
    """The innermost `main` or `article` that holds most of the text around it."""
    root = document
    for element in document.xpath(".//main | .//*[@role='main'] | .//article"):
        threshold = 0.8 if element.tag == "article" else 0.2
        inner, outer = (len(collapse_spaces(e.text_content())) for e in (element, root))
        if root in element.iterancestors() and inner > threshold * outer:
            root = element
    return root


def _is_boilerplate(element: HtmlElement) -> bool:
    """It is named as navigation, or is a list of nothing but links."""
    if _BOILERPLATE_NAME.search(element.get("class", "").lower()):
        return True
    if element.get("id", "").lower() in ("footer", "sidebar", "nav", "toc"):
        return element.tag == "div"
    is_list = element.tag in ("ul", "ol")
    return is_list and not "".join(element.xpath(".//text()[not(ancestor::a[@href])]")).strip()


def _convert_element(element: HtmlElement, marker: str = "") -> Iterator[Block]:
    """`marker` is the number or hyphen of the list item that `element` is."""
    location = _get_location(element)
    if element.tag in _HEADING_TAGS:
        if text := _get_text(element):
            yield Block(BlockKind.HEADING, text, location, _HEADING_TAGS[element.tag])
    elif element.tag == "table" and not element.xpath(".//table | .//h1 | .//h2 | .//h3"):
        yield from _convert_table(element)
    else:
        blocks = _convert_children(element, location)
        if marker and (first := next(blocks, None)):
            yield Block(BlockKind.LIST_ITEM, f"{marker} {first.text}", first.location or location)
        yield from blocks


def _convert_children(element: HtmlElement, location: str) -> Iterator[Block]:
    """Text between block elements is a paragraph."""
    start = element.get("start", "")
    numbers = count(int(start) if start.isdecimal() and len(start) < 9 else 1)
    texts = [element.text or ""]
    for child in element:
        if any(node.tag in _BLOCK_TAGS for node in child.iter()):
            yield from _build_paragraph(texts, location)
            marker = f"{next(numbers)}." if element.tag == "ol" else "-"
            yield from _convert_element(child, marker if child.tag == "li" else "")
            texts = []
        else:
            texts.append(_get_spaced_text(child))
        texts.append(child.tail or "")
    yield from _build_paragraph(texts, location)


def _build_paragraph(texts: list[str], location: str) -> Iterator[Block]:
    if text := collapse_spaces("".join(texts)):
        yield Block(BlockKind.PARAGRAPH, text, location)


def _convert_table(table: HtmlElement) -> Iterator[Block]:
    for caption in table.findall("caption"):
        yield from _convert_element(caption)
    rows = [row for row in table.iter("tr") if row.xpath("./td | ./th")]
    # Where only the first column has header cells, the first row is data.
    has_header = bool(rows) and {cell.tag for cell in rows[0].xpath("./td | ./th")} != {"th", "td"}
    has_header = has_header or bool(rows and not _get_text(rows[0].xpath("./td | ./th")[0]))
    yield from build_table_rows(_expand_cells(rows), list(map(_get_location, rows)), has_header)


def _expand_cells(rows: list[HtmlElement]) -> list[list[str]]:
    """A merged cell is repeated in each row and column that it spans."""
    grid: list[dict[int, str]] = [{} for _ in rows]
    for row_index, row in enumerate(rows):
        column = 0
        for cell in row.xpath("./td | ./th"):
            while column in grid[row_index]:
                column += 1
            columns = range(column, column + _get_span(cell, "colspan"))
            for cells in grid[row_index : row_index + _get_span(cell, "rowspan")]:
                cells.update(dict.fromkeys(columns, _get_text(cell)))
    return [[cells.get(i, "") for i in range(max(cells, default=-1) + 1)] for cells in grid]


def _get_span(cell: HtmlElement, attribute: str) -> int:
    value = cell.get(attribute, "")
    return max(int(value), 1) if value.isdecimal() and len(value) <= 2 else 1


def _get_text(element: HtmlElement) -> str:
    return collapse_spaces(_get_spaced_text(element))


def _get_spaced_text(element: HtmlElement) -> str:
    """Its text, with a space for each line break and block boundary."""
    if not len(element):
        return " " if element.tag == "br" else element.text or ""
    element = deepcopy(element)
    for node in element.iterdescendants("br", *_BLOCK_TAGS):
        node.text, node.tail = f" {node.text or ''}", f" {node.tail or ''}"
    return element.text_content()


def _get_location(element: HtmlElement) -> str:
    lines = element.xpath(f"(ancestor-or-self::* | ./code)/@{LINE_ATTRIBUTE}")
    return f"line {lines[-1]}" if lines else ""
