"""The last guard: a reading that has left a part of its sentence's force unused is not trusted."""

from dataclasses import replace

from deontic_jax.norms.grammar.lexicon import RULINGS, WORDS, is_number
from deontic_jax.norms.grammar.parts import parts_of
from deontic_jax.norms.grammar.phrase import Phrase
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.statement import Form, Statement, Unreadable

_MODALS = {"must", "shall", "should", "may", "can"}
_LINKS = {",", "and", "but", "though", "although", "however"}
_TURNS = {"but only", ", though", ", although", "nothing but", "other than and"}
_LIMITS = {"only", "but not", "but never", "but no", ", not", ", never", ", no", "at most", "max"}
_LIMITS |= {"can not", "may not", "nowhere else", ", but"}
_INNER = WORDS["subordinators"] - {"though", "although"} | WORDS["subject pronouns"] - {"it"}
_INNER |= {'"', "before", "after"}


def doubt(statement: Statement, *, is_rule: bool) -> Unreadable | None:
    """Why the statement cannot be the whole of what its sentence says, or None.

    An opinion may permit a limited act: "It's fine to invite only two". One that `is_rule` may not.
    """
    parts = parts_of(statement)
    behavior = Phrase.of(parts.behavior)
    for clause in filter(None, (parts.when, parts.unless)):
        if Phrase.of(clause).key(0) in ("and", "but"):
            return _unread(Phrase.of(clause))
    main = behavior[: behavior.find(_INNER, 1)]
    permits = is_rule and statement.operator is Operator.OPTIONAL
    for at in range(len(main)):
        if _starts_second_norm(main, at) or permits and _starts_limit(main, at):
            return _unread(behavior[at:].trimmed())
    return None


def _unread(part: Phrase) -> Unreadable:
    return Unreadable(f'has a part that could not be read ("{part}"): give it its own sentence')


def first_part(statement: Statement) -> Statement | None:
    """The duty or ban that holds whatever its unread second predicate says, if there is one."""
    act = Phrase.of(statement.act)
    main = act[: act.find(_INNER, 1)]
    at = next((i for i in range(2, len(main)) if _starts_second_norm(main, i)), 0)
    is_duty = statement.form is Form.VERB and statement.operator is not Operator.OPTIONAL
    if not is_duty or act.key(at - 1) != "and":
        return None
    return replace(statement, act=str(act[: at - 1].trimmed()))


def _starts_second_norm(main: Phrase, at: int) -> bool:
    key, before = main.key(at), main.key(at - 1)
    if key in _MODALS:  # Not the month, a tin, or "tools a child can reach".
        is_modal = main.words[at].text != "May" and bool(main[at + 1 :])
        return is_modal and (before in _LINKS or key in ("must", "shall"))
    is_ruled = before == "but" and key in RULINGS  # "in labs but forbidden in tests"
    return bool(main.match(_TURNS, at)) or is_ruled or key in ("is", "are") and before in _LINKS


def _starts_limit(main: Phrase, at: int) -> bool:
    ceiling = main.match(WORDS["ceilings"], at)
    is_idle = main.key(at - 1) in WORDS["determiners"] | {"not"}  # "the only one"
    return not is_idle and bool(
        main.match(_LIMITS, at) or ceiling and is_number(main.key(at + ceiling))
    )
