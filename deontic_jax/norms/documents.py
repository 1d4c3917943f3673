"""The rules of a document, in Markdown or plain text, each with its place."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from deontic_jax.norms.grammar.phrase import Phrase
from deontic_jax.norms.grammar.verb_phrases import is_surely_verb, starts_with_verb
from deontic_jax.norms.lead_ins import Lead, completed, force_of, in_setting, lead_of
from deontic_jax.norms.markup import Table
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.outline import CROSSES, Block, Kind, outline, plain
from deontic_jax.norms.parser import Reading, Settle, read_rules

_SENTENCE_BREAK = re.compile(r"(?<=[.!?])(?<!\b\w\.\w\.)(?<!\b[MD]r\.)(?<!etc\.)\s+(?=[A-Z])")
_ITEM_END = re.compile(r"(?:[;,] (?:and|or|nor|and/or)|[;,.])$")
_EXCEPTION = re.compile(
    r"except|unless|provided|but only|(?:the |one |only )+exceptions?\b|exceptions?:"
    r"|(?:this|that|these)(?: \w+)? (?:does|do)(?: not|n't) apply",
    re.IGNORECASE,
)
# A list after one of these words holds the cases of one rule, and no rules of its own.
_CASES = re.compile(
    r"\b(?:except(?: for| when| where)?|unless|if|when|where|provided(?: that)?|as long as"
    r"|other than|apply to|only (?:in|on|at|for|by)|^exceptions?)"
    r"(?: \w+ following(?: \w+){0,2})?:$",
    re.IGNORECASE,
)
_RULE_HEADERS = ("norm", "norms", "rule", "rules", "policy", "requirement", "description", "text")
_SETTING_HEADERS = {
    **dict.fromkeys(("who", "role", "applies to"), "For {}"),
    **dict.fromkeys(("when", "condition"), "When {}"),
    **dict.fromkeys(("where", "area", "place", "location", "room"), "In the {}"),
}
_EXCEPTION_HEADERS = ("unless", "except", "exception", "exceptions")
_ANSWERS = {"yes": True, "y": True, "✓": True, "✔": True, "✅": True, "no": False, "n": False}
_ANSWERS |= dict.fromkeys(CROSSES, False)
_UNJOINED = "cannot be read together with its lead-in: write it as a whole sentence"


@dataclass(frozen=True)
class Rule:
    """One rule of a rulebook, or a text that looks like one and has a `reading.problem`.

    Attributes:
        norm: Its own sentence or bullet, as written.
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
    settle: Settle | None
    column: str

    def blocks(self, blocks: Sequence[Block], outer: Lead) -> Iterator[Rule]:
        """The rules of blocks that stand side by side."""
        blocks = _with_exceptions(blocks)
        among_verbs = _are_verbs([block.text for block in blocks if block.kind is Kind.ITEM])
        running, is_tight = None, False  # A lead-in whose items are lines without markers.
        for at, block in enumerate(blocks):
            if block.marker or block.kind is Kind.HEADING or (is_tight and block.follows_gap):
                running, is_tight = None, False
            if block.table:
                yield from self.table(block.table, outer)
            elif block.kind in (Kind.HEADING, Kind.TITLE):
                yield from self.section(block, outer)
            elif block.children:
                yield from self.list_with_lead_in(block, outer, among_verbs)
            elif at + 1 < len(blocks) and (opened := _unmarked_lead(block, outer)):
                running, is_tight = opened, not blocks[at + 1].follows_gap
                among_verbs = _are_verbs([below.text for below in blocks[at + 1 : at + 4]])
                yield from self.passage(_split_last(block.text)[0], block.line, outer)
            else:
                lead = running or outer
                if block.kind is Kind.TEXT and _SENTENCE_BREAK.search(block.text) and not is_tight:
                    lead, running = outer.without_force(), None  # Prose is no item of a list.
                yield from self.passage(block.text, block.line, lead, among_verbs)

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
        is_item = block.kind is Kind.TITLE and bool(block.marker) and outer.has_force
        inner = outer if block.kind is Kind.TITLE else replace(outer, verb="")
        below = list(self.blocks(block.children, outer.without_force() if is_item else inner))
        title = replace(self, settle=None).passage(
            block.text.rstrip(":"), block.line, outer if is_item else outer.without_force()
        )
        yield from (rule for rule in title if is_item or _is_stated_by(block, rule, below))
        yield from below

    def list_with_lead_in(self, block: Block, outer: Lead, among_verbs: bool) -> Iterator[Rule]:
        before, last = _split_last(block.text)
        is_open = not last.endswith((".", "!", "?")) or last.endswith("...")
        is_heading = not last.endswith((":", "...", "…", "—"))
        lead = lead_of(_one_line(last), outer, is_heading=is_heading) if is_open else None
        own = outer if block.kind is Kind.ITEM else outer.without_force()
        if lead is None:
            rules = list(self.passage(block.text.rstrip(":"), block.line, own, among_verbs))
            yield from rules
            lead = replace(outer, verb="") if rules or not is_heading else outer
            if not is_heading and rules and rules[-1].reading.operator is Operator.IMPERMISSIBLE:
                lead = lead.forcing(Operator.IMPERMISSIBLE, verbs=False)
        else:
            yield from self.passage(before, block.line, own, among_verbs)
            stated = re.sub(r",? (including|such as|for example)\b.*:$", "", last)
            if stated != last:  # "No pets, including:" is a rule too.
                yield from self.passage(stated, block.line + before.count("\n"), own)
            if lead == outer and (force := force_of(_split_last(before.strip())[1])):
                lead = outer.forcing(force, verbs=False)  # "No spam. This includes:"
        yield from self.blocks(block.children, lead)

    def passage(
        self, text: str, line: int, lead: Lead, among_verbs: bool = False
    ) -> Iterator[Rule]:
        """The rules of a paragraph or an item. Only its first sentence completes a lead-in."""
        written = _one_line(text).strip()
        if not written:
            return
        if written[0] in CROSSES and (bare := written.lstrip(CROSSES + "\ufe0f ")):
            written, lead, among_verbs = bare, lead.forcing(Operator.IMPERMISSIBLE), True
        first = _SENTENCE_BREAK.split(written, maxsplit=1)[0]
        item = _ITEM_END.sub("", first)
        joined = completed(item, lead, among_verbs=among_verbs) if item.strip() else None
        opening = f"{joined}." if joined else first
        found = read_rules(opening + written[len(first) :], self.settle)
        if joined and not (found and joined[:20] in found[0][0]):
            yield Rule(first, Reading(None, None, None, _UNJOINED), f"line {line}", {}, opening)
        cursor = 0
        for sentence, reading in found:
            norm = sentence.replace(opening, first, 1)
            at = max(written.find(norm, cursor, cursor + 5000 + len(norm)), cursor)
            line, cursor = line + text.count("\n", cursor, at), at
            whole, reading = self.situated(sentence, reading, lead)
            yield Rule(norm, reading, f"line {line}", {}, None if whole == norm else whole)

    def situated(self, sentence: str, reading: Reading, lead: Lead) -> tuple[str, Reading]:
        """A rule with the role and the condition of its lead-in."""
        if reading.problem or not (lead.role or lead.condition):
            return sentence, reading
        role = lead.role.lower() or None
        when = re.sub(r"^(when|whenever|if) ", "", lead.condition, flags=re.IGNORECASE)
        when = when.lower() if when.isupper() else when[:1].lower() + when[1:]
        part = "unless" if when.startswith("unless ") else "when"
        own = getattr(reading, part)
        parts = {
            part: (" or " if part == "unless" else " and ").join(
                filter(None, [when.removeprefix("unless "), own])
            )
            or None
        }
        return in_setting(sentence, lead), replace(reading, who=reading.who or role, **parts)

    def table(self, table: Table, outer: Lead) -> Iterator[Rule]:
        """Rules stand in the column that is named for them, or else in any column."""
        names = [plain(name) for name in table.header]
        keys = [name.lower().rstrip("?:") for name in names]
        leads = [lead_of(key, outer, is_heading=True) for key in keys]
        forcing = [i for i, lead in enumerate(leads) if lead and lead.has_force and lead != outer]
        named = [i for i, key in enumerate(keys) if key == self.column.lower()]
        named = named or [i for i, key in enumerate(keys) if key in _RULE_HEADERS]
        others = [
            i for i, key in enumerate(keys) if key not in (*_SETTING_HEADERS, *_EXCEPTION_HEADERS)
        ]
        for line, row in table.rows:
            texts = [plain(cell) for cell in row]
            cells = {name or f"column {i + 1}": texts[i] for i, name in enumerate(names)}
            setting, exception = _setting(keys, texts, outer)
            verdict = _verdict(texts, leads, setting)
            chosen = [*named, *(i for i in forcing if i not in named)] if named else others
            chosen = [i for i in chosen if re.search(r"[^\W\d]{2}", texts[i])]
            if verdict:
                chosen = [i for i in chosen if i != verdict[0]][:1]
            for i in chosen:
                lead = verdict[1] if verdict else lead_of(keys[i], setting, is_heading=True)
                blocks = outline(f"{texts[i]}\n\n{exception}")
                blocks = [replace(block, kind=Kind.ITEM) for block in blocks]
                for rule in self.blocks(blocks, lead or setting):
                    yield replace(rule, place=f"line {line}", cells=cells)


def _setting(keys: list[str], texts: list[str], outer: Lead) -> tuple[Lead, str]:
    """What the columns for who, when and where give to a row's rule, and the row's exception."""
    exception = ""
    for key, text in zip(keys, texts, strict=True):
        if text.lower().strip("-–—. ") in ("", "none", "n/a", "all", "any", "always", "everyone"):
            continue
        if key in _EXCEPTION_HEADERS:
            opener = "Unless" if key == "unless" else "Except"
            exception = text if _EXCEPTION.match(text) else f"{opener} {text[0].lower()}{text[1:]}"
        elif key in _SETTING_HEADERS and not re.match(r"every|any|all ", text, re.IGNORECASE):
            phrased = _SETTING_HEADERS[key].format(text.lower())
            outer = lead_of(text, outer) or lead_of(phrased, outer) or outer
    return outer, exception


def _verdict(texts: list[str], leads: list[Lead | None], outer: Lead) -> tuple[int, Lead] | None:
    """A cell that judges the rest of its row: "Prohibited", or "No" below "Allowed?"."""
    for i, text in enumerate(texts[1:], 1):
        header, answer = leads[i], _ANSWERS.get(text.lower().rstrip(".\ufe0f"))
        if answer is not None and header and header.has_force:
            stance = force_of(header.noun.replace("\x04", "balloons")) or Operator.OPTIONAL
            denied = Operator.IMPERMISSIBLE if stance is Operator.OPTIONAL else Operator.OPTIONAL
            return i, outer.forcing(stance if answer else denied)
        lead = lead_of(text, outer.without_force(), is_heading=True) if len(text) < 25 else None
        if lead and lead.verb:
            return i, lead
    return None


def _is_stated_by(title: Block, rule: Rule, below: list[Rule]) -> bool:
    """Whether a rule that was read in a heading or a title is meant as one."""
    operator, words = rule.reading.operator, Phrase.of(title.text)
    is_bold, is_sentence = title.kind is Kind.TITLE, title.text.endswith((".", "!"))
    if len(title.text.split()) < 2:
        return False
    if is_bold and is_sentence:
        return True
    if operator is None or words.key(len(words) - 1) in ("policy", "rules", "?"):
        return False
    if starts_with_verb(words) and operator is not Operator.IMPERMISSIBLE:  # "Contact us"
        is_listed = bool(title.marker) or (is_bold and title.text.endswith(":") and bool(below))
        return is_listed and not below
    return is_bold or not any(other.reading.operator is operator for other in below)


def _unmarked_lead(block: Block, outer: Lead) -> Lead | None:
    """The lead of a line such as "Guests must not:" or "PROHIBITED", above unmarked lines."""
    last = _one_line(_split_last(block.text)[1])
    if block.marker or not (last.endswith(":") or len(last.split()) < 5 and last[-1].isalpha()):
        return None
    outer = outer.without_force()
    lead = lead_of(last, outer, is_heading=not last.endswith(":"))
    if last.endswith(":"):
        return lead or (None if force_of(last[:-1]) else outer)
    return lead if lead and lead.verb else None


def _with_exceptions(blocks: Sequence[Block]) -> list[Block]:
    """Joins each exception to the rule that it limits, wherever the layout has put it."""
    joined: list[Block] = []
    for block in blocks:
        block = _with_cases(block)
        text = block.text
        if block.kind is Kind.TITLE and len(block.children) == 1:  # "**Exception:** guide dogs"
            text = f"{text} {block.children[0].text}"
        above = joined[-1] if joined else None
        if above is None or above.kind in (Kind.HEADING, Kind.TABLE) or not _is_exception(text):
            joined.append(block)
        else:
            joined[-1] = _limited(above, text, by_all=not block.marker)
    return joined


def _is_exception(text: str) -> bool:
    """Not so "Unless you are staff, keep out", which is a rule."""
    opener = _EXCEPTION.match(text)
    if opener is None:
        return False
    _, comma, rest = _SENTENCE_BREAK.split(text, maxsplit=1)[0].partition(",")
    return not (comma and force_of(rest.strip()))


def _limited(block: Block, exception: str, by_all: bool) -> Block:
    """An exception below a list limits each of its items."""
    if block.children and (by_all or block.kind is Kind.TITLE):
        return replace(block, children=[_limited(c, exception, by_all) for c in block.children])
    exception = re.sub(r"^exceptions?:", "Except", exception, flags=re.IGNORECASE)
    text = _ITEM_END.sub("", block.text)
    return replace(block, text=f"{text}{'.' if exception[0].isupper() else ''} {exception}")


def _with_cases(block: Block) -> Block:
    """Makes one sentence of "No dogs, except:" and the cases that are listed below it."""
    if block.kind is Kind.HEADING or not block.children:
        return block
    if cases := _CASES.search(_one_line(block.text[-80:])):
        needs_all = re.match(r"provided|as long|if (all|each)", cases[0], re.IGNORECASE)
        is_joint = needs_all or any(child.text.endswith(" and") for child in block.children)
        listed = [_ITEM_END.sub("", child.text) for child in block.children]
        listed = [text[:1].lower() + text[1:] for text in listed]
        opening = re.sub(r"(?: \w+ following(?: \w+){0,2})?:$", "", block.text)
        opening = re.sub(r"^exceptions?$", "Except", opening, flags=re.IGNORECASE)
        text = f"{opening} {(' and ' if is_joint else ' or ').join(listed)}."
        return replace(block, kind=Kind.ITEM if block.marker else Kind.TEXT, text=text, children=[])
    if block.kind is Kind.ITEM and _is_exception(block.children[0].text):
        first, *others = block.children
        return _limited(replace(block, children=others), _with_cases(first).text, by_all=False)
    return block


def _are_verbs(items: Sequence[str]) -> bool:
    """Whether a list is one of verb phrases. Its items are taken to be alike."""
    phrases = [Phrase.of(item[:80]) for item in items]
    if any(is_surely_verb(phrase, 0) for phrase in phrases):
        return True
    return all(starts_with_verb(phrase) and len(phrase) > 1 for phrase in phrases)


def _split_last(text: str) -> tuple[str, str]:
    """All but the last sentence, and the last."""
    start = max((gap.end() for gap in _SENTENCE_BREAK.finditer(text)), default=0)
    return text[:start], text[start:]


def _one_line(text: str) -> str:
    return text.replace("\n", " ")
