"""What a reader sees of Markdown or plain text: its headings, lines and tables, without markup."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from markdown_it import MarkdownIt
from markdown_it.token import Token

# These stand around bold words and links, which may be titles and not sentences.
BOLD, LINK = "\x02", "\x03"

# People indent prose as well as code, so only fences and backticks are taken for code here.
_MARKDOWN = MarkdownIt("js-default", {"html": True}).disable("code")
_WITHIN_HTML = MarkdownIt("js-default", {"html": True}).disable(["code", "html_block"])

# Without a key on its first line, text between two horizontal rules is no front matter.
_FRONT_MATTER = re.compile(
    r"\A\s*+(---|\+\+\+) *\n(?:#[^\n]*\n)*+[\w-]+ ?[:=].*?\n(?:\1|\.\.\.) *$",
    re.DOTALL | re.MULTILINE,
)
_UNSEEN = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|pre|head)\b.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE
)
_BLOCK_TAG = re.compile(
    r"</?(?:p|div|ul|ol|li|h[1-6]|hr|blockquote|details|summary|center|section|table|thead|tbody"
    r"|tr|td|th|html|body|!doctype)\b[^<>]*>",
    re.IGNORECASE,
)
_TAG = re.compile(r"<(/?)(\w+)")
_STYLES = {"a", "i", "u", "em", "span", "mark", "small", "font", "code", "q", "sup", "sub", "img"}
_ADDRESS = re.compile(r" ?[(<]?\b(?:https?://|www\.)\S*[\w/#=][)>]?")
_POINTER = re.compile(  # "See our wiki for more." commands nothing.
    rf"(?:^|(?<=[.!?] )){LINK}?(?:Please see|See|Visit|Click|Go to|Refer to)\b"
    rf"(?![^.!?\n]{{0,200}} (?:if|when|before|after) )[^.!?\n]{{0,60}}{LINK}[^.!?\n]*[.!?]?",
    re.MULTILINE,
)
_OWN_MARKS = str.maketrans(f"{BOLD}{LINK}\r", "  \n")


@dataclass(frozen=True)
class Line:
    text: str
    number: int
    indent: int = 0
    marker: str = ""  # Of the Markdown list item that the line opens.
    heading: int = 0  # The level of a heading.


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[tuple[int, list[str]]]  # Each with the number of its line.


def read_markup(text: str) -> Iterator[list[Line] | Table]:
    """The lines of each paragraph or heading, and each table, in order."""
    text = text.replace("\r\n", "\n").translate(_OWN_MARKS)
    text = _FRONT_MATTER.sub(_line_feeds, text)
    tokens = _MARKDOWN.parse(text)
    if len(tokens) == 1 and tokens[0].type == "fence" and tokens[0].info in ("markdown", "md", ""):
        text = "\n" * (_start(tokens[0]) + 1) + tokens[0].content  # As it is copied from a chat.
        tokens = _MARKDOWN.parse(text)
    return _blocks(tokens, text.split("\n"), first=1)


def _blocks(tokens: Sequence[Token], source: list[str], first: int) -> Iterator[list[Line] | Table]:
    marker, stream = "", iter(tokens)
    for token in stream:
        if token.type in ("list_item_open", "list_item_close"):
            marker = token.info + token.markup if token.nesting > 0 else ""
        elif token.type == "table_open":
            yield _table(list(takewhile(lambda t: t.type != "table_close", stream)), first)
        elif token.type == "html_block":
            inner = _BLOCK_TAG.sub(_as_markdown, _UNSEEN.sub(_line_feeds, token.content))
            parts = inner.split("\n")
            for offset, part in enumerate(parts, first + _start(token)):
                for piece in filter(str.strip, part.split("\r")):
                    yield from _blocks(_WITHIN_HTML.parse(piece), [piece], offset)
        elif token.type in ("paragraph_open", "heading_open"):
            texts = _visible(next(stream)).split("\n")
            # A line of dashes below sentences is meant as a divider, and makes no heading of them.
            is_divided = token.markup in "-=" and (len(texts) > 1 or texts[0].endswith("."))
            level = int(token.tag[1]) if token.tag != "p" and not is_divided else 0
            lines = []
            for at, text in enumerate(texts, _start(token)):
                for piece in filter(str.strip, text.split("\r")):
                    indent = _indent(source[min(at, len(source) - 1)])
                    lines.append(Line(piece.strip(), first + at, indent, marker, level))
                    marker = ""
            yield lines


def _table(tokens: list[Token], first: int) -> Table:
    rows: list[tuple[int, list[str]]] = []
    for token in tokens:
        if token.type == "tr_open":
            rows.append((first + _start(token), []))
        elif token.type == "inline":
            rows[-1][1].append(_visible(token).replace("\r", "\n").strip())
    return Table(rows[0][1], rows[1:])


def _visible(inline: Token) -> str:
    """A line feed stands for each one in the source, and a carriage return for a <br>."""
    children = inline.children or []
    if [child.type for child in children] == ["code_inline"]:
        return ""
    parts, is_struck, link_end = [], False, ""
    for token in children:
        tag = _TAG.match(token.content) if token.type == "html_inline" else None
        name, opens = (tag[2].lower(), not tag[1]) if tag else (token.tag, token.nesting > 0)
        if name in ("s", "del", "strike"):
            is_struck = opens
        elif token.type in ("softbreak", "hardbreak") or token.content.startswith("<!--"):
            parts.append("\n" * token.content.count("\n") if token.content else "\n")
        elif is_struck or token.type == "image":
            continue
        elif name in ("strong", "b", "br"):
            parts.append("\r" if name == "br" else BOLD)
        elif token.type == "link_open":
            # A second mark tells a link within the page, such as an entry of its contents.
            link_end = LINK * (2 if str(token.attrs["href"]).startswith("#") else 1)
            parts.append(link_end)
        elif token.type == "link_close":
            parts.append(link_end)
        elif not tag or not (name in _STYLES or _BLOCK_TAG.match(token.content)):
            parts.append(_ADDRESS.sub(LINK, token.content))
    return _POINTER.sub("", re.sub(r"[^\S\r\n]+", " ", "".join(parts)))


def _as_markdown(tag: re.Match[str]) -> str:
    name = tag[0].lower()
    if re.match(r"<h\d", name):
        return f"\r{'#' * int(name[2])} "
    return "\r- " if name.startswith("<li") else "\r"


def _line_feeds(hidden: re.Match[str]) -> str:
    """Takes the place of hidden text, so that later lines keep their numbers."""
    return "\n" * hidden[0].count("\n")


def _start(token: Token) -> int:
    return token.map[0] if token.map else 0


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))
