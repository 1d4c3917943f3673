"""Joins each exception or list of cases to the rule that it limits, wherever it is written."""

import re
from collections.abc import Sequence
from dataclasses import replace

from deontic_jax.norms.grammar.lexicon import WORDS
from deontic_jax.norms.layout.lead_ins import force_of, uncapitalized
from deontic_jax.norms.layout.outline import Block, Kind, first_sentence, unpunctuated

EXCEPTION = re.compile(
    r"except\b|unless\b|provided\b|but only|(?:the |one |only )+exceptions?\b|exceptions?:"
    r"|(?:this|that|these)(?: \w+)? (?:does|do)(?: not|n't) apply",
    re.IGNORECASE,
)
_FOLLOWING = r"(?:(?: (?:all|any|one|each) of)? the following(?: \w+){0,3})?:$"
# A list after one of these words holds the cases of one rule, and no rules of its own.
_CASES = re.compile(
    r"\b(?:except(?: for| when| where)?|unless|if|when|where|provided(?: that)?|as long as"
    rf"|other than|apply to|only (?:in|on|at|for|by)|^exceptions?){_FOLLOWING}",
    re.IGNORECASE,
)
_ROOM = 600  # Characters of exceptions to one block, which each of its items must take.
_CASE_OPENERS = (WORDS["prepositions"] - {"to"}) | {"when", "while", "if", "where"}


def with_provisos(blocks: Sequence[Block]) -> list[Block]:
    """Blocks that stand side by side, without those that only limit the one before."""
    joined: list[Block] = []
    room = 0
    for block in map(_with_cases, blocks):
        text, below = block.text, block.children
        if block.kind is Kind.TITLE and len(below) == 1:  # "**Exception:** guide dogs"
            text, below = f"{text} {below[0].text}", below[0].children
        if len(text) <= room and block.kind is not Kind.HEADING and _is_exception(text):
            room -= len(text)
            joined[-1] = _limited(joined[-1], text)
            joined += below
        else:
            joined.append(block)
            room = 0 if block.kind in (Kind.HEADING, Kind.TABLE) else _ROOM
    return joined


def _is_exception(text: str) -> bool:
    """Not so "Unless you are staff, keep out", which is a rule."""
    if not EXCEPTION.match(text):
        return False
    _, comma, rest = first_sentence(text).partition(",")
    return not (comma and (rest.endswith(":") or force_of(rest.strip())))


def _limited(block: Block, exception: str) -> Block:
    """An exception below a lead-in's list limits each of its items, and else the last passage."""
    if block.children:
        first = 0 if block.text.endswith(":") else len(block.children) - 1
        limited = [_limited(child, exception) for child in block.children[first:]]
        return replace(block, children=block.children[:first] + limited)
    exception = re.sub(r"^exceptions?:", "Except", exception, flags=re.IGNORECASE)
    stop = "." if exception[0].isupper() else ""
    return replace(block, text=f"{unpunctuated(block.text)}{stop} {exception}")


def _with_cases(block: Block) -> Block:
    """Makes one sentence of "No dogs, except:" and the cases that are listed below it."""
    if block.kind in (Kind.HEADING, Kind.TABLE) or not block.children:
        return block
    is_whole = block.kind is Kind.ITEM or block.kind is Kind.TEXT and not block.text.endswith(":")
    is_bold_rule = block.kind is Kind.TITLE and EXCEPTION.match(block.children[0].text)
    if is_bold_rule and force_of(block.text):
        text = block.text.capitalize() if block.text.isupper() else block.text
        block, is_whole = (
            replace(block, kind=Kind.ITEM if block.marker else Kind.TEXT, text=text),
            True,
        )
    if is_whole and _is_exception(block.children[0].text):
        first, *others = block.children
        limited = _limited(replace(block, children=[]), _with_cases(first).text)
        return replace(limited, children=others)
    if not block.text.endswith(":") or any(child.children for child in block.children):
        return block
    cases = _CASES.search(block.text[-80:].replace("\n", " "))
    listed = [uncapitalized(unpunctuated(child.text) or child.text) for child in block.children]
    are_places = all(case.split()[0] in _CASE_OPENERS and "," not in case for case in listed)
    if not cases and not (are_places and force_of(block.text[:-1])):  # "It is banned: in the hall"
        return block
    needs_all = cases and re.match(r"provided|as long|if (all|each)", cases[0], re.IGNORECASE)
    link = " and " if needs_all or any(c.text.endswith(" and") for c in block.children) else " or "
    opening = re.sub(r"(?i)^exceptions?$", "Except", re.sub(_FOLLOWING, "", block.text))
    kind = Kind.ITEM if block.marker else Kind.TEXT
    return replace(block, kind=kind, text=f"{opening} {link.join(listed)}.", children=[])
