"""The rules of a document, in Markdown or plain text, each with its place."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from deontic_jax.norms.grammar.phrase import Phrase
from deontic_jax.norms.grammar.verb_phrases import starts_with_verb
from deontic_jax.norms.layout.lead_ins import (
    Lead,
    are_verbs,
    completed,
    force_of,
    lead_of,
    may_forbid,
    situated,
)
from deontic_jax.norms.layout.outline import (
    CROSSES,
    Block,
    Kind,
    first_sentence,
    outline,
    split_last_sentence,
    unpunctuated,
)
from deontic_jax.norms.layout.provisos import with_provisos
from deontic_jax.norms.layout.questions import with_answers
from deontic_jax.norms.layout.tables import rule_cells
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import Reading, Settle, read_rules

_UNJOINED = Reading(
    None, None, None, "cannot be read together with its lead-in: write it as a whole sentence"
)
_NEAR = 5000  # Characters within which a rule follows the one before. It keeps the search linear.


@dataclass(frozen=True)
class Rule:
    """One rule of a rulebook, or a text that looks like one and has a `reading.problem`.

    Attributes:
        norm: Its own sentence or bullet, as written, without markup.
        reading: What it says, with all that it takes from its lead-in.
        place: Where it begins: "line 12" or "row 3".
        cells: The columns of its row, if it stands in a table.
        sentence: The rule with its lead-in, if `norm` alone does not say all of it.
    """

    norm: str
    reading: Reading
    place: str | None = None
    cells: Mapping[str, Any] = field(default_factory=dict, hash=False)
    sentence: str | None = None

    @property
    def whole(self) -> str:
        """The rule in words that stand by themselves."""
        return self.sentence or self.norm


def rules_of(text: str, settle: Settle | None = None, *, column: str = "norm") -> list[Rule]:
    """Every rule of a document, in order. `column` heads the rules in its tables."""
    return list(_Reader(settle, column).blocks(outline(text), Lead()))


@dataclass(frozen=True)
class _Reader:
    """Walks down the outline. `outer` is always what the blocks above give to those below."""

    settle: Settle | None
    column: str

    def blocks(self, blocks: Sequence[Block], outer: Lead) -> Iterator[Rule]:
        blocks = with_provisos(with_answers(blocks))
        items = [block.text for block in blocks if block.kind is Kind.ITEM]
        outer = replace(outer, among_verbs=are_verbs(items))
        unmarked, is_tight = None, False  # The lead of items that are lines without markers.
        for at, block in enumerate(blocks):
            if block.marker or block.kind is Kind.HEADING or (is_tight and block.follows_gap):
                unmarked, is_tight = None, False
            if block.table:
                for text, lead, line, row in rule_cells(block.table, outer, self.column):
                    cell = [replace(part, kind=Kind.ITEM) for part in outline(text)]
                    for rule in self.blocks(cell, lead):
                        yield replace(rule, place=f"line {line}", cells=row)
            elif block.kind in (Kind.HEADING, Kind.TITLE):
                yield from self.section(block, unmarked or outer)
            elif block.children:
                yield from self.list_with_lead_in(block, outer)
            elif at + 1 < len(blocks) and (opened := _unmarked_lead(block, outer)):
                lines = [below.text for below in blocks[at + 1 : at + 4]]
                unmarked = replace(opened, among_verbs=are_verbs(lines))
                is_tight = not blocks[at + 1].follows_gap
                before, _ = split_last_sentence(block.text)
                yield from self.passage(before, block.line, outer.without_force())
            elif block.kind is Kind.ITEM:
                yield from self.passage(block.text, block.line, outer)
            else:
                if not is_tight and first_sentence(block.text) != block.text:
                    unmarked = None
                is_prose = bool(items) or _is_prose(block.text, outer)
                lead = unmarked or (outer.without_force() if is_prose else outer)
                yield from self.passage(block.text, block.line, lead)

    def section(self, block: Block, outer: Lead) -> Iterator[Rule]:
        """A heading or a title is a label, unless it states a rule that would else be lost."""
        is_heading = not block.text.endswith(":")
        lead = lead_of(block.text, outer, is_heading=is_heading) if block.children else None
        has_list = any(child.marker or child.children for child in block.children)
        if lead and is_heading and not has_list and re.match("(?i)(in|at|on) ", block.text):
            lead = outer  # Above prose or notices, "At the gate" only sorts the rules.
        if lead:
            yield from self.blocks(block.children, lead)
            return
        reader, text = replace(self, settle=None), block.text.rstrip(":")
        if block.kind is Kind.TITLE and block.marker and outer.has_force and not outer.is_unclear:
            # In a list of what is forbidden, the bold words are the item and the rest explains it.
            yield from reader.passage(text, block.line, outer)
            yield from self.blocks(block.children, outer.without_force())
            return
        title = list(reader.passage(text, block.line, outer.without_force()))
        lead = (outer if block.kind is Kind.TITLE else outer.for_subsection()).about(text)
        if not title and has_list and may_forbid(text):
            lead = outer.unclear()
        below = list(self.blocks(block.children, lead))
        yield from (rule for rule in title if _is_meant(rule, block, below))
        yield from below

    def list_with_lead_in(self, block: Block, outer: Lead) -> Iterator[Rule]:
        before, last = split_last_sentence(block.text)
        has_colon = last.endswith((":", "...", "…", "—"))
        is_open = has_colon or not last.endswith((".", "!", "?"))
        lead = lead_of(last, outer, is_heading=not has_colon) if is_open else None
        own = outer if block.kind is Kind.ITEM else outer.without_force()
        if lead is None:
            rules = list(self.passage(block.text.rstrip(":"), block.line, own))
            yield from rules
            lead = (outer.for_subsection() if rules or has_colon else outer).about(last)
            force = force_of(last.rstrip(":")) if is_open else None
            if has_colon and force is Operator.IMPERMISSIBLE:  # Examples follow "No spam:".
                lead = outer.forcing(force, verbs=False)
            elif is_open and force is None and may_forbid(last):
                lead = outer.unclear()
        else:
            yield from self.passage(before, block.line, own)
            stated = re.sub(r"(?s),? (including|such as|for example)\b.*:$", "", last)
            if stated != last:  # "No pets, including:" is a rule too.
                yield from self.passage(stated, block.line + before.count("\n"), own)
            if lead == outer and (force := force_of(split_last_sentence(before.strip())[1])):
                lead = outer.forcing(force, verbs=False)  # "No spam. This includes:"
        yield from self.blocks(block.children, lead)

    def passage(self, text: str, line: int, lead: Lead) -> Iterator[Rule]:
        """The rules of a paragraph or an item. Only its first sentence completes a lead-in."""
        written = text.replace("\n", " ").strip()
        if not any(map(str.isalnum, written)):
            return
        first = first_sentence(written)
        item, rest = unpunctuated(first), written[len(first) :]
        if item[:1] in CROSSES:
            item = item.lstrip(CROSSES + "\ufe0f ")
            lead = replace(lead.forcing(Operator.IMPERMISSIBLE), among_verbs=True)
        joined = completed(item, lead)
        opening = f"{joined}." if joined else first
        found = read_rules(rest if joined and lead.is_unclear else opening + rest, self.settle)
        if joined and not (found and joined[:20] in found[0][0] and not lead.is_unclear):
            yield Rule(first, _UNJOINED, f"line {line}")
        cursor = 0
        for sentence, reading in found:
            norm = sentence.replace(opening, first, 1)
            at = max(written.find(norm, cursor, cursor + _NEAR + len(norm)), cursor)
            line, cursor = line + text.count("\n", cursor, at), at
            whole, reading = situated(sentence, reading, lead)
            yield Rule(norm, reading, f"line {line}", {}, None if whole == norm else whole)


def _is_prose(text: str, outer: Lead) -> bool:
    """Whether a paragraph below a heading such as "Prohibited items" is no item of it."""
    pieces = text.split(",")
    is_list = len(pieces) > 2 and all(len(piece.split()) < 4 for piece in pieces[:-1])
    is_sentence = text.endswith((".", "!", "?")) and not is_list
    return first_sentence(text) != text or (is_sentence and outer.label is not None)


def _is_meant(rule: Rule, title: Block, below: list[Rule]) -> bool:
    """Whether a rule that was read in a heading or a title is meant as one."""
    operator, words = rule.reading.operator, Phrase.of(title.text)
    is_bold = title.kind is Kind.TITLE
    if len(title.text.split()) < 2:
        return False
    if is_bold and title.text.endswith((".", "!")):
        return True
    if operator is None or words.keys[-1] in ("policy", "rules", "?"):
        return False
    if starts_with_verb(words) and operator is not Operator.IMPERMISSIBLE:
        return bool(title.marker) and not below  # "1. Be kind", and not "Contact us".
    return is_bold or not any(other.reading.operator is operator for other in below)


def _unmarked_lead(block: Block, outer: Lead) -> Lead | None:
    """The lead of a line such as "Guests must not:" or "PROHIBITED", above unmarked lines."""
    last, outer = split_last_sentence(block.text)[1], outer.without_force()
    if block.marker:
        return None
    if not last.endswith(":"):
        is_label = len(last.split()) < 5 and last[-1].isalpha()
        lead = lead_of(last, outer, is_heading=True) if is_label else None
        return lead if lead and lead.verb else None
    if lead := lead_of(last, outer):
        return lead
    return None if force_of(last[:-1]) else outer.unclear() if may_forbid(last) else outer
