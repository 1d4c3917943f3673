"""Actions that no norm can judge: blanks, placeholders, and text in another language."""

import functools
import re

from deontic_jax.judging.passages import sentences
from deontic_jax.norms.grammar.lexicon import (
    base_form,
    is_gerund,
    is_past,
    is_third_person,
    is_verb,
    is_word,
)
from deontic_jax.norms.script import is_latin

# What spreadsheets, databases and people write in an empty cell.
_PLACEHOLDER = re.compile(
    r"#[a-z/0_]+[!?]?|\W*(?:n[./ ]?a|n\.?d|nan|nat|\\n|null|nil|none|undefined|unknown|missing"
    r"|blank|empty|tb[acd]|to ?do|x+|pending|placeholder|redacted|deleted|removed|true|false"
    r"|object object|no (?:data|value|text|comment|answer|response|entry)"
    r"|not (?:applicable|available|provided|specified|given|stated|recorded)"
    r"|to be (?:determined|decided|confirmed|announced|added)"
    r"|(?:see|same as|as) (?:above|below))\W*",
    re.IGNORECASE,
)
_WORD = re.compile(r"(?<!['’\w])[^\W\d_]+")
_FEW_WORDS = 4
_MARGIN = 12  # By which another language's log likelihood must exceed that of English.


@functools.lru_cache(maxsize=256)  # A rulebook asks once for each of its norms.
def action_problem(action: str) -> str | None:
    """Why no norm can judge the action."""
    if not any(character.isalpha() for character in action):
        return "the action has no words"
    if _PLACEHOLDER.fullmatch(action.strip()):
        return "the action is only a placeholder: say what was done"
    # One foreign sentence of a report may hold the breach. A word or two is only an exclamation.
    longer = [sentence for sentence in sentences(action) if len(sentence.split()) > _FEW_WORDS]
    if not is_latin(action) or any(map(_is_foreign, {action, *longer})):
        return "the action is not in English: only English can be judged"
    return None


def _is_foreign(text: str) -> bool:
    """Names and dishes mislead the identifier, so it is asked only about unfamiliar words."""
    words = _WORD.findall(text.lower() if text.isupper() else text)
    common = [word for word in words if word.islower()]
    if 3 * sum(map(is_word, common)) > 2 * len(common) or not common:
        return False
    if len(words) <= _FEW_WORDS and (_is_english_verb(common[0]) or is_gerund(words[0].lower())):
        return False
    if len(common[0]) > 3 and (is_third_person(common[0]) or is_past(common[0])):
        return False  # "Gino eats spaghetti alla carbonara."
    import py3langid  # Its tables take a second to load.

    ranked = py3langid.rank(text)
    return bool(ranked[0][1] - dict(ranked)["en"] > _MARGIN)


def _is_english_verb(word: str) -> bool:
    """Also one that is too new for the tables, by its ending: "Søren vapes"."""
    return is_verb(base_form(word)) or (len(word) > 4 and word.endswith(("s", "ed", "ing")))
