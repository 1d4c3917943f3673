"""A document as a tree, in which each passage stands below its heading, title or lead-in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from deontic_jax.norms.grammar.lexicon import WORDS, is_word
from deontic_jax.norms.grammar.phrase import Phrase
from deontic_jax.norms.grammar.verb_phrases import starts_with_verb
from deontic_jax.norms.layout.markup import BOLD, LINK, Line, Table, read_markup

CROSSES = "❌✗✘✖✕🚫⛔☒❎👎"

_MARKER = re.compile(
    rf"""(?P<bold>{BOLD}?)
    (?P<marker> [•◦▪▫■□●○‣⁃·►▶➤➢→–—✓✔✅☐☑👍\uf0a7\uf0b7]\ufe0f? | [-*+](?=\ ?[A-Za-z])
    | \d\ufe0f?\u20e3 | 🔟 | [①-⑳❶-❿] | :[a-z_]++:
    | (?=[{CROSSES}]) | o(?=\ [A-Z]) | \[[ xX]\]
    | (?i:rule|section|article|clause|§)\ ?\#?\d[\d.]*+(?:[:)]|\ [-–—]|(?=\ [A-Z])|(?<=\.))
    | \#\d{{1,3}}[.:]?(?=\ ) | \d{{1,3}}(?:\.\d{{1,3}})++(?=\ {BOLD}?[A-Z(])
    | \d{{1,3}}[.)](?=[A-Z])
    | \(?(?:\d{{1,3}}(?:\.\d{{1,3}})*+|[a-zA-Z]|[ivx]{{2,5}}|[IVX]{{2,5}})[.)](?=[ {BOLD}])
    | \d{{1,3}}(?::|\ [-–—])(?=\ {BOLD}?[A-Z]) )\ *""",
    re.VERBOSE,
)
_LABEL = re.compile(
    rf"{BOLD}(?P<label>[^{BOLD}]++)(?P<stop>{BOLD}(?:[.:!]|\s?[–—]|\s-(?=\s))?)\s*(?P<rest>.*)",
    re.DOTALL,
)
_STOP = re.compile(rf"[.!?;:][\"')\]{BOLD}{LINK}]*$")
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])(?<!\b\w\.\w\.)(?<!\b[MD]r\.)(?<!etc\.)\s+(?=[A-Z])")
_ITEM_END = re.compile(r"(?:[;,] (?:and|or|nor|and/or)|[;,.])$")
_NO_MARKS = str.maketrans("", "", BOLD + LINK)
# No sentence ends in one of these.
_DANGLING = {
    *("a", "an", "the", "your", "my", "our", "their", "its", "every", "any", "and", "or", "nor"),
    *("but", "of", "than", "unless", "if", "when", "except", "must", "shall", "be", ",", "("),
}
_SEQUELS = ("this", "that", "these", "those", "they", "but", "however", "otherwise", "doing so")
_RULE_STARTS = ("no", "do not", "never", "always", "please", "you", "it is", "we", "only")
_WRAPPED_WIDTH = 55  # No editor wraps lines that are shorter.
_TITLE_LEVEL = 7  # Below Markdown's six levels of headings.
_DEEPEST = 30


class Kind(Enum):
    HEADING = auto()
    TITLE = auto()  # Bold words or a link, alone on a line or before a passage.
    ITEM = auto()
    TEXT = auto()
    TABLE = auto()


@dataclass
class Block:
    """A passage. Its text keeps the line feeds of the source, so that a rule's line is known."""

    kind: Kind
    text: str
    line: int
    marker: str = ""
    follows_gap: bool = True  # Whether it opens a paragraph.
    table: Table | None = None
    children: list["Block"] = field(default_factory=list)


def plain(text: str) -> str:
    return text.translate(_NO_MARKS).strip()


def first_sentence(text: str) -> str:
    return _SENTENCE_BREAK.split(text, maxsplit=1)[0]


def split_last_sentence(text: str) -> tuple[str, str]:
    """All but the last sentence, and the last."""
    start = max((gap.end() for gap in _SENTENCE_BREAK.finditer(text)), default=0)
    return text[:start], text[start:]


def unpunctuated(item: str) -> str:
    """Without the stop, or the "; and", that ends an item of a list."""
    return _ITEM_END.sub("", item)


def outline(text: str) -> list[Block]:
    """The document's outermost blocks."""
    tree = _Tree()
    for part in read_markup(text):
        if isinstance(part, Table):
            tree.add_table(part)
        else:
            for number, passage in enumerate(_passages(part)):
                tree.add(passage, follows_gap=not number)
    return tree.sections[0][1].children


def _passages(paragraph: list[Line]) -> Iterator[Line]:
    """Joins the lines that were wrapped, and leaves apart those that stand for themselves."""
    lines = [_with_typed_marker(line) for line in paragraph]
    is_wrapped = any(map(_breaks_sentence, lines, lines[1:]))
    run: list[Line] = []
    for line in lines:
        if run and not _continues(run[0], run[-1], line, is_wrapped):
            yield _joined(run)
            run = []
        run.append(line)
    if run:
        yield _joined(run)


def _joined(run: list[Line]) -> Line:
    return replace(run[0], text="\n".join(line.text for line in run))


def _with_typed_marker(line: Line) -> Line:
    """Takes off the markers that Markdown does not know, such as "•", "(a)" and "2.1"."""
    for _ in range(2):  # "2.1 (a)"
        if typed := _MARKER.match(line.text):
            text = (typed["bold"] + line.text[typed.end() :]).removeprefix(BOLD * 2).strip()
            line = replace(line, text=text, marker=line.marker or typed["marker"] or "-")
    return line


def _breaks_sentence(above: Line, below: Line) -> bool:
    """Whether the words on either side show that a line break is within a sentence."""
    if below.marker or _STOP.search(above.text):
        return False
    before, after = Phrase.of(above.text[-80:]), Phrase.of(below.text[:80])
    if before.key(len(before) - 1) in _DANGLING and not above.text.endswith(" A"):
        return len(before) > 3 or not plain(below.text)[:1].isupper()  # "Guests must" leads in.
    if not plain(below.text)[:1].islower():
        return False
    if _STOP.search(below.text) and not _is_lower(above):
        return True
    if after.match(_RULE_STARTS) or (starts_with_verb(after) and len(above.text) < _WRAPPED_WIDTH):
        return False
    is_link = after.key(0) in WORDS["conjunctions"] | {"unless", "except", "without"}
    return is_link or not _is_lower(above) or len(above.text) >= _WRAPPED_WIDTH


def _is_lower(line: Line) -> bool:
    return plain(line.text)[:1].islower()


def _continues(first: Line, above: Line, below: Line, is_wrapped: bool) -> bool:
    """Whether `below` belongs to the passage that runs from `first` to `above`."""
    if below.marker or plain(above.text).endswith(":"):
        return False
    if (first.marker and below.indent > first.indent) or _breaks_sentence(above, below):
        return True
    if above.text.endswith(BOLD) and above.text.startswith(BOLD):
        return False
    after = Phrase.of(below.text[:80])
    is_full = len(above.text) >= _WRAPPED_WIDTH
    if _STOP.search(above.text):
        return bool(after.match(_SEQUELS)) or (is_wrapped and is_full)
    if _is_lower(below):
        return not _is_lower(first) and above is not first and not after.match(_RULE_STARTS)
    opens_rule = after.match(_RULE_STARTS) or starts_with_verb(after)
    is_name = not is_word(after.key(0)) and bool(_STOP.search(below.text))
    return is_full and not opens_rule and (is_wrapped or is_name)


@dataclass(frozen=True)
class _OpenItem:
    indent: int
    style: str
    block: Block


class _Tree:
    """Nests sections by their level, and list items by their indent and kind of marker."""

    def __init__(self) -> None:
        self.sections = [(0, Block(Kind.HEADING, "", 0))]
        self.items: list[_OpenItem] = []  # Outermost first. A paragraph above a list is one too.

    def add_table(self, table: Table) -> None:
        """A table stands below a lead-in only if no list has come between them."""
        is_led = len(self.items) == 1 and not self.items[0].block.children
        parent = self.items[0].block if is_led else self.sections[-1][1]
        self.items = []
        parent.children.append(Block(Kind.TABLE, "", 0, table=table))

    def add(self, line: Line, follows_gap: bool) -> None:
        if not plain(line.text) or _is_code(line) or _is_contents_entry(line):
            return
        block = _block(line, follows_gap)
        is_bare_title = block.kind is Kind.TITLE and line.text.startswith(BOLD)
        is_bare_title &= not block.children and not (line.marker and not line.marker[0].isdigit())
        if line.heading or (is_bare_title and not line.indent and not _is_sentence(block.text)):
            level = line.heading or _TITLE_LEVEL
            while self.sections[-1][0] >= level:
                self.sections.pop()
            self.sections[-1][1].children.append(block)
            self.sections.append((level, block))
            self.items = []
            return
        style = self._style(line.marker)
        self._close_items(line.indent, style)
        (self.items[-1].block if self.items else self.sections[-1][1]).children.append(block)
        innermost = block.children[0] if block.children else block
        self.items.append(_OpenItem(line.indent, style, innermost))

    def _close_items(self, indent: int, style: str) -> None:
        """Leaves open only those that a new passage stands below."""
        items = self.items
        while items and (
            items[-1].indent > indent + 1 and items[-1].style or len(items) > _DEEPEST
        ):
            items.pop()
        level = [i for i, item in enumerate(items) if item.indent >= indent - 1]
        alike = [i for i in level if items[i].style == style or not style]
        if alike:
            del items[alike[0] :]
        elif not style and items and not items[-1].style and not items[-1].block.text.endswith(":"):
            items.pop()

    def _style(self, marker: str) -> str:
        """The same for "(a)" and "(b)", and for all bullets."""
        if not any(map(str.isalnum, marker)) or marker in ("o", "[x]", "[X]"):
            return marker and "-"
        letters = marker.strip("().").lower()
        before = chr(ord(letters[0]) - 1)
        follows_letter = any(i.block.marker.strip("().").lower() == before for i in self.items)
        if set(letters) <= set("ivx") and not (follows_letter and len(letters) == 1):
            return re.sub(r"[a-z]+", "i", re.sub(r"[A-Z]+", "I", marker))
        return re.sub(r"\d+", "1", re.sub(r"[a-z]", "a", re.sub(r"[A-Z]", "A", marker))).rstrip(".")


def _block(line: Line, follows_gap: bool) -> Block:
    """A passage that opens with a bold label becomes that title, with the rest below it."""
    kind = Kind.HEADING if line.heading else Kind.ITEM if line.marker else Kind.TEXT
    block = Block(kind, plain(line.text), line.number, line.marker, follows_gap)
    if line.heading:
        return block
    if re.fullmatch(rf"{LINK}[^{LINK}]*{LINK}\W*", line.text):
        return replace(block, kind=Kind.TITLE)
    bold = _LABEL.match(line.text)
    if not bold:
        return block
    label, rest = plain(bold["label"] + bold["stop"].rstrip("-–— ")), plain(bold["rest"])
    if not rest:
        return replace(block, kind=Kind.TITLE)
    is_set_off = len(bold["stop"]) > 1 or _STOP.search(label) or f"{BOLD}\n" in line.text
    if not is_set_off and not (rest[0].isupper() and _is_sentence(rest) and len(label.split()) > 1):
        return block
    number = line.number + line.text.count("\n", 0, bold.start("rest"))
    below = Block(kind, rest, number, follows_gap=False)
    return replace(block, kind=Kind.TITLE, text=label, children=[below])


def _is_sentence(text: str) -> bool:
    return text.endswith((".", "!")) and len(text.split()) > 3


def _is_code(line: Line) -> bool:
    """Indented, and with the signs of a program or a command."""
    return (
        line.indent >= 4 and not line.marker and bool(re.search(r"[={}]|^\$| -\w|\w\(", line.text))
    )


def _is_contents_entry(line: Line) -> bool:
    return bool(re.fullmatch(rf"\W*?{LINK * 2}[^{LINK}]*{LINK * 2}\W*", line.text))
