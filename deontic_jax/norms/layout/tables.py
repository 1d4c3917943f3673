"""Which cells of a Markdown table hold rules, and what the header and the row give to them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from deontic_jax.norms.grammar.lexicon import WORDS, is_time, singular
from deontic_jax.norms.grammar.phrase import Phrase
from deontic_jax.norms.layout.lead_ins import Lead, lead_of, uncapitalized
from deontic_jax.norms.layout.markup import Table
from deontic_jax.norms.layout.outline import CROSSES, plain
from deontic_jax.norms.layout.provisos import EXCEPTION
from deontic_jax.norms.operators import Operator

_SETTINGS = {
    **dict.fromkeys(("who", "role", "applies to"), "For {}"),
    **dict.fromkeys(("when", "condition"), "When {}"),
    **dict.fromkeys(("where", "area", "place", "location", "room"), "In the {}"),
}
_EXCEPTIONS = ("unless", "except", "exception", "exceptions")
_ASIDE = re.compile(r"penalt|consequence|sanction|fine|reason|why|rationale|example|topic|category")
_OFFENCE = re.compile(r"(?:offen[cs]e|violation|infraction|infringement|breach|misconduct)e?s?")
_LIMIT = re.compile(r"limit|max")
_NO_LIMIT = re.compile(
    r"\W*(none|n/a|always|(at )?(all|any|every) ?(one|body|where|times?|areas?|day)?)?\W*", re.I
)
_ANSWERS = {"yes": True, "y": True, "✓": True, "✔": True, "✅": True, "no": False, "n": False}
_ANSWERS |= dict.fromkeys(CROSSES, False)


class Cell(NamedTuple):
    text: str
    lead: Lead
    line: int
    row: dict[str, str]


def rule_cells(table: Table, outer: Lead, column: str) -> Iterator[Cell]:
    """Rules stand in `column`, if the table has it, or else in any column that may hold one."""
    names = [plain(name) for name in table.header]
    keys = [name.lower().rstrip("?:") for name in names]
    for i, name in enumerate(names):
        if not name or name in names[:i]:
            names[i] = f"column {i + 1}"
    named = [i for i, key in enumerate(keys) if key == column.lower()]
    others = [
        i
        for i, key in enumerate(keys)
        if not (key in (*_SETTINGS, *_EXCEPTIONS) or _ASIDE.match(key))
    ]
    for line, cells in table.rows:
        texts = list(map(plain, cells))
        row = dict(zip(names, texts, strict=True))
        setting, exception = _setting(keys, texts, outer)
        setting = setting.about(texts[0]) if len(texts) > 1 else setting
        chosen = [i for i in named or others if re.search(r"[^\W\d]{2}", texts[i])]
        leads = {i: _column_lead(keys[i], setting) for i in chosen}
        verdict = None if named else _verdict(keys, texts, setting)
        if verdict:
            at, lead = verdict
            judged = [i for i in chosen if i != at]
            leads = {i: lead if i == judged[0] else setting.without_force() for i in judged}
        answers = {i: _answer(texts[i]) for i in range(1, len(texts))}
        answers = {i: answer for i, answer in answers.items() if answer is not None}
        if not (named or verdict) and answers and chosen and chosen[0] not in answers:
            for i, answer in answers.items():  # "Use the sauna", with "No" below "Guests".
                whom = lead_of(f"For {keys[i]}", setting.without_force())
                force = Operator.OPTIONAL if answer else Operator.IMPERMISSIBLE
                lead = whom.forcing(force) if whom and whom.role else setting.unclear()
                yield Cell(f"{texts[chosen[0]]}\n\n{exception}", lead, line, row)
            continue
        if not named and chosen and _OFFENCE.fullmatch(keys[chosen[0]]):
            leads = {chosen[0]: setting.forcing(Operator.IMPERMISSIBLE)}  # The rest are penalties.
        elif not named and len(keys) > 1 and _LIMIT.match(keys[1]) and re.search(r"\d", texts[1]):
            amount = re.sub(r"(?i)^(?:max\w*\.?|up to) ", "", texts[1])
            texts[1], leads = f"{texts[0]}: maximum {amount}", {1: setting.without_force()}
        for i, lead in leads.items():
            yield Cell(f"{texts[i]}\n\n{exception}", lead, line, row)


def _column_lead(key: str, outer: Lead) -> Lead:
    """What a column's header gives to its cells: "Don't", or "May not"."""
    is_modal = re.fullmatch(r"(?:may|must|can|should)(?: ?not|n?'t)?", key)
    said = f"{outer.role or 'You'} {key}" if is_modal else key
    return lead_of(said, outer, is_heading=True) or outer


def _setting(keys: list[str], texts: list[str], outer: Lead) -> tuple[Lead, str]:
    """What the columns for who, when and where give to a row's rule, and the row's exception."""
    exception = ""
    for key, text in zip(keys, texts, strict=True):
        if _NO_LIMIT.fullmatch(text):
            continue
        if key in _EXCEPTIONS:
            opener = "Unless" if key == "unless" else "Except"
            exception = text if EXCEPTION.match(text) else f"{opener} {uncapitalized(text)}"
        elif key == "area" and not _names_place(text):
            continue  # An area may be a topic, such as "Clothing".
        elif key in _SETTINGS:
            phrased = _SETTINGS[key].format(text.lower())
            if key == "when" and is_time(text.split()[0].lower()):
                phrased = f"When it is {text}"
            outer = lead_of(text, outer) or lead_of(phrased, outer) or outer
    return outer, exception


def _names_place(text: str) -> bool:
    words = Phrase.of(text)
    is_prepositional = words.key(0) in WORDS["prepositions"]
    return is_prepositional or any(
        noun == place or len(place) > 3 and noun.endswith(place)  # "boathouse"
        for noun in map(singular, words.keys)
        for place in WORDS["premises"]
    )


def _answer(text: str) -> bool | None:
    return _ANSWERS.get(text.lower().rstrip(".\ufe0f"))


def _verdict(keys: list[str], texts: list[str], outer: Lead) -> tuple[int, Lead] | None:
    """A cell that judges the rest of its row: "Prohibited", or "No" below "Allowed?"."""
    for i, text in enumerate(texts[1:], 1):
        answer = _answer(text)
        lead = lead_of(text if answer is None else keys[i], outer.without_force(), is_heading=True)
        if lead and lead.verb and lead.label:
            is_leave = lead.label is Operator.OPTIONAL
            denied = Operator.IMPERMISSIBLE if is_leave else Operator.OPTIONAL
            return i, outer.forcing(denied) if answer is False else lead
    return None
