"""A paragraph as text with formatting and objects, whatever the format that it came from."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from desktop_mt.text.languages import Direction

DEEPEST = 60


@dataclass(frozen=True, eq=False)
class Item:
    """Something that is not text, and is kept as it is."""

    payload: Any
    role: Literal["word", "break", "anchor"]
    """A word has a place in the grammar, a break ends the sentence, an anchor takes no room."""


@dataclass(frozen=True, eq=False)
class Styled:
    """A stretch in bold, a link, or the like."""

    opening: Any
    closing: Any
    children: "Paragraph"


Paragraph: TypeAlias = Sequence[str | Item | Styled]


@dataclass(frozen=True)
class Document:
    paragraphs: Sequence[Paragraph]
    render: Callable[[Sequence[Paragraph], Direction], bytes]
    """Makes the file from the translations. An unchanged paragraph is the very same object."""
    languages: tuple[str | None, str | None] = (None, None)
    """The source and target that the file itself declares."""


class Tag(NamedTuple):
    name: str
    opens: bool
    payload: Any


def nest(tokens: Iterable[str | Item | Styled | Tag]) -> Paragraph:
    """Pair opening and closing tags. One without a partner becomes an anchor."""
    nodes: list[str | Item | Styled] = []
    opened: list[tuple[Tag, int]] = []
    for token in tokens:
        if not isinstance(token, Tag):
            nodes.append(token)
        elif token.opens or token.name not in (tag.name for tag, _ in opened):
            if token.opens and len(opened) < DEEPEST:
                opened.append((token, len(nodes)))
            nodes.append(Item(token.payload, "anchor"))
        else:
            opening, index = opened.pop()
            while opening.name != token.name:
                opening, index = opened.pop()
            nodes[index:] = [Styled(opening.payload, token.payload, nodes[index + 1 :])]
    return nodes


def leaves(paragraph: Paragraph) -> Iterator[str | Item]:
    for node in paragraph:
        if isinstance(node, Styled):
            yield from leaves(node.children)
        else:
            yield node


def plain_text(paragraph: Paragraph) -> str:
    return "".join(leaf for leaf in leaves(paragraph) if isinstance(leaf, str))


def markup(
    paragraph: Paragraph, escape: Callable[[str], str], write: Callable[[Any], str] = str
) -> str:
    """For formats whose tags are text."""
    return "".join(
        escape(node)
        if isinstance(node, str)
        else write(node.payload)
        if isinstance(node, Item)
        else write(node.opening) + markup(node.children, escape, write) + write(node.closing)
        for node in paragraph
    )


def splice(text: str, replacements: Iterable[tuple[int, int, str]]) -> str:
    """Replace stretches of a text, given in order."""
    parts, done = [], 0
    for start, end, new in replacements:
        parts += [text[done:start], new]
        done = end
    return "".join([*parts, text[done:]])
