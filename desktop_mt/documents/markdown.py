"""Markdown. Only the text of paragraphs, headings and cells is written anew."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from markdown_it import MarkdownIt
from markdown_it.token import Token

from desktop_mt.documents.inline import Document, Item, Paragraph, Tag, markup, nest, splice
from desktop_mt.text.decoding import decode_text
from desktop_mt.text.languages import Direction

_FRONT_MATTER = re.compile(r"(?s)(---|\+\+\+)\r?\n\w.*?\n\1[ \t]*\r?\n")
# Common extensions that CommonMark reads as text: footnotes, tasks, alerts, formulas, bare links.
_EXTENSION = re.compile(
    r"(\[\^[\w-]+\]:?|^\[[ xX]\] |\[![A-Z]+\]|\[\[[^\]]+\]\]|\$\$[^$]+\$\$|\$[^\s$\d][^$]*(?<! )\$"
    r"|https?://[^\s<>]*[\w/]| \{#[\w-]+\}$)"
)
_SPECIAL = re.compile(r"[\\*`\[\]|]|~(?=~)|(?<![^\W_])_|_(?![^\W_])|<(?=[\w/!?])|&(?=#?\w+;)")
_BLOCK_START = re.compile(r"(?m)^(?:\d+(?=[.)](?:\s|$))|(?=[#+-]+(?:\s|$)|>))")


class _Parser(MarkdownIt):
    """Leaves link targets as they were written."""

    def normalizeLink(self, url: str) -> str:  # noqa: N802
        return url

    def normalizeLinkText(self, link: str) -> str:  # noqa: N802
        return link

    def validateLink(self, url: str) -> bool:  # noqa: N802
        return True


def read_markdown(data: bytes, name: str) -> Document:
    text = decode_text(data, name)
    cursor = front.end() if (front := _FRONT_MATTER.match(text)) else 0
    parser = _Parser("commonmark", {"store_labels": True}).enable(["table", "strikethrough"])
    line_starts = list(
        accumulate(map(len, re.findall(r"[^\r\n]*(?:\r\n?|\n|$)", text[cursor:])), initial=cursor)
    )
    stretches, paragraphs, in_table = [], [], False
    for token in parser.parse(text[cursor:]):
        in_table = token.type == "table_open" or (in_table and token.type != "table_close")
        if token.type != "inline" or not token.map or not token.content.strip():
            continue
        found = []
        for number, line in enumerate(token.content.split("\n"), start=token.map[0]):
            written = line.strip().replace("|", "\\|") if in_table else line.strip()
            found.append(text.index(written, max(cursor, line_starts[number])))
            cursor = found[-1] + len(written)
        # What a line inside a quotation or a list starts with.
        indent = text[line_starts[token.map[0] + 1] : found[1]] if len(found) > 1 else ""
        newline = "\r\n" if "\r\n" in text[found[0] : cursor] else "\n"
        stretches.append((found[0], cursor))
        paragraphs.append(nest(_tokens(token.children or [], newline + indent, in_table=in_table)))

    def render(translated: Sequence[Paragraph], _: Direction) -> bytes:
        changes = (
            (*stretch, _BLOCK_START.sub(r"\g<0>\\", markup(new, _escape)))
            for stretch, old, new in zip(stretches, paragraphs, translated, strict=True)
            if new is not old
        )
        return splice(text, changes).encode()

    return Document(paragraphs, render)


def _escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def _destination(token: Token, attribute: str) -> str:
    if label := token.meta.get("label"):
        return f"][{label.lower()}]"
    target, title = str(token.attrGet(attribute)), str(token.attrGet("title") or "")
    if " " in target or target.count("(") != target.count(")"):
        target = f"<{target}>"
    return "](" + target + (' "' + title.replace('"', '\\"') + '"' if title else "") + ")"


def _tokens(children: list[Token], newline: str, *, in_table: bool) -> Iterator[str | Item | Tag]:
    closing, tokens = "", iter(children)
    for token in tokens:
        if token.type == "text":
            for index, part in enumerate(_EXTENSION.split(token.content)):
                in_grammar = part.startswith(("$", "http", "[["))
                yield Item(part, "word" if in_grammar else "anchor") if index % 2 else part
            if token.content.startswith("[!"):
                yield Item(newline, "break")
        elif token.type == "softbreak":
            yield " "
        elif token.type == "hardbreak":
            yield Item("  " + newline, "break")
        elif token.type == "code_inline":
            code = token.content.replace("|", "\\|") if in_table else token.content
            padding = " " if "`" in code else ""
            yield Item(token.markup + padding + code + padding + token.markup, "word")
        elif token.type == "link_open" and token.markup == "autolink":
            yield Item(f"<{next(tokens).content}>", "word")
            next(tokens)
        elif token.type == "link_open":
            closing = _destination(token, "href")
            yield Tag("a", True, "[")
        elif token.type == "link_close":
            yield Tag("a", False, closing)
        elif token.type == "image":
            yield Item(f"![{token.content}{_destination(token, 'src')}", "word")
        elif token.nesting:
            yield Tag(token.tag, token.nesting > 0, token.markup)
        elif (tag := re.match(r"<(/?)(\w+)", token.content)) and tag[2] != "br":
            yield Tag(f"<{tag[2]}", not tag[1], token.content)
        else:
            yield Item(token.content, "break" if tag else "anchor")
