"""Plain text, Markdown and DOCX to blocks."""

import re
import zipfile
from collections.abc import Iterator
from typing import IO

from autoeqa_allennlp.documents.blocks import Block, BlockKind
from autoeqa_allennlp.documents.html import LINE_ATTRIBUTE, read_converted_html
from autoeqa_allennlp.errors import InputError
from autoeqa_allennlp.formats.limits import check_decompressed_size

_PARAGRAPH = re.compile(r"\S.*(?:\n[^\S\n]*\S.*)*")
_UNDERLINED_HEADING = re.compile(r"(.{1,100})\n[^\S\n]*(={3,}|-{3,})[^\S\n]*(?:\n|\Z)")
_COMPOUND_FILE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_DOCX_STYLE_MAP = """
p[style-name='Title'] => h1:fresh
p[style-name='Heading 1'] => h2:fresh
p[style-name='Heading 2'] => h3:fresh
p[style-name='Heading 3'] => h4:fresh
p[style-name^='toc '] => !
p[style-name='TOC Heading'] => !
"""


def read_plain_text(text: str) -> Iterator[Block]:
    """Yields the paragraphs of `text` unchanged. An underlined line is a heading."""
    line_number, offset = 1, 0
    for match in _PARAGRAPH.finditer(text):
        start = match.start()
        if heading := _UNDERLINED_HEADING.match(text, start, match.end()):
            yield Block(BlockKind.HEADING, heading[1].strip(), level=1 + ("-" in heading[2]))
            start = heading.end()
        line_number, offset = line_number + text.count("\n", offset, start), start
        if start < match.end():
            yield Block(BlockKind.PARAGRAPH, text[start : match.end()], f"line {line_number}")


def read_markdown(text: str) -> list[Block]:
    """Returns the blocks of the GitHub-flavoured Markdown `text`, without its front matter."""
    from markdown_it import MarkdownIt
    from mdit_py_plugins.front_matter import front_matter_plugin

    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(front_matter_plugin)
    tokens = parser.parse(text)
    for token in tokens:
        if token.map:
            token.attrSet(LINE_ATTRIBUTE, token.map[0] + 1)
    return read_converted_html(parser.renderer.render(tokens, parser.options, {}))


def read_docx(stream: IO[bytes], name: str) -> list[Block]:
    """Returns the blocks of the Word file `stream`, without its page headers and footers.

    # Parameters

    stream : `IO[bytes]`
        The open file.
    name : `str`
        Its name, for messages.
    """
    import mammoth

    if stream.read(len(_COMPOUND_FILE_SIGNATURE)) == _COMPOUND_FILE_SIGNATURE:
        raise InputError(f"{name}: encrypted, or in the old .doc format. Save it as plain .docx.")
    members = zipfile.ZipFile(stream).infolist()
    size, stored_size = map(
        sum, zip(*((m.file_size, m.compress_size) for m in members), strict=True)
    )
    check_decompressed_size(name, size, stored_size)
    result = mammoth.convert_to_html(stream, style_map=_DOCX_STYLE_MAP, convert_image=lambda _: [])
    return read_converted_html(result.value)
