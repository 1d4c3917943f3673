"""Last resorts for a sentence that was given alone as a norm, and that no reader takes.

In a rulebook such a sentence is a remark. Alone it is meant to advise, so the grammar finds its
act, and `settle` says whether what follows from the act is good or bad.
"""

import contextlib
import re
from dataclasses import replace

from deontic_jax.norms.grammar.acts import read_act, read_finite_clause, read_infinitive
from deontic_jax.norms.grammar.clauses import read_sentence
from deontic_jax.norms.grammar.lexicon import (
    WORDS,
    base_form,
    is_noun,
    is_plural,
    is_third_person,
    is_verb,
)
from deontic_jax.norms.grammar.maxims import is_general
from deontic_jax.norms.grammar.phrase import Phrase
from deontic_jax.norms.grammar.predicates import read_predicate
from deontic_jax.norms.grammar.subjects import head_noun, is_narration, is_person, names_people
from deontic_jax.norms.grammar.verb_phrases import (
    infinitive_position,
    starts_with_gerund,
    verb_position,
)
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.statement import Form, NoJudgment, Settle, Statement

_LIKELY = {"can", "could", "may", "might", "will", "would", "tends to", "tend to"}
_LIKELY |= {"is going to", "are going to", "is likely to", "are likely to"}
_BEFORE_NO_VERB = WORDS["determiners"] | WORDS["prepositions"] | WORDS["subordinators"]
_BEFORE_NO_VERB |= WORDS["subject pronouns"] - {"it", "you"} | {"to", "and", "or"}
_COMPARISONS = {"for", "what", "how", "like", "the same", "as", "just as", "no"}
_LONGEST_TOPIC = 3
_OPEN = Operator.OPTIONAL  # Stands in for a stance until it is settled.
_REWORDINGS = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"^(?:is i[td]|if it's|i't is) (?!.*,)", "It is "),  # Without its mark, it asks nothing.
        (r"^it was (?!.* to (?:see|meet|hear|have|know) )", "It is "),
        (r"^it (?:would|will) be (.+?) if (?:you|people) ", r"It is \1 that you would "),
        (r"^it(?:'s| is) (\w+) of (an? \w+) to ", r"It is \1 for \2 to "),
        (r"^it(?:'s| is)( not)? worth (?=\w+ing )", r"It is\1 good "),
        (r"^it(?:'s| is) the (?:job|duty|role|responsibility) of (.+?) to ", r"\1 must "),
        (r"^it (?:stands to reason|is (?:assumed|implied|understood)) (?:that )?(?=.*should)", ""),
        (
            r"^(\w+) ha(?:s|ve) an? (?:\w+ )?(?:duty|responsibility|obligation) (?:as|of) "
            r"(?:\w+ ){1,3}?(not |never )?to ",
            r"\1 must \2",
        ),
        (r"^there (?:is|are) (?:many )?(?:benefits|advantages|value) (?:to|in|of) ", "It's good "),
        (r"^(an? .+?) is an? (\w+) place to (.+)", r"It is \2 to \3 at \1"),
        (r"^(\w+s|people|children|everyone) needs? (?!to |no )", r"\1 deserve "),
        (r"^(.+?) (?:is|are) within (?:their|your) rights? to ", r"\1 may "),
        (r"^(.+?) (?:is|are) more important than ", r"\1 come before "),
        (r"^(.+?) (?:is|are) (?:just )?as important as .+", r"\1 is important"),
        (r"^((?:your |mental |good )?\w+) matters?$", r"\1 is important"),
    )
]

Found = tuple[Statement, str] | None  # A statement, and the predicate that settles its stance.


def implied(sentence: Phrase, settle: Settle | None) -> Statement | None:
    if is_narration(sentence) or sentence.has({"he", "she", "him", "his", "her"}):
        return None
    for pattern, replacement in _REWORDINGS:
        reworded, count = pattern.subn(replacement, str(sentence.uncapitalized()), count=1)
        with contextlib.suppress(NoJudgment):
            if count and len(statements := read_sentence(Phrase.of(reworded), settle)) == 1:
                return statements[0]
    found = _those_who(sentence) or _of_it(sentence) or _by_doing(sentence) or _of_topic(sentence)
    stance = settle(found[1]) if settle and found else None
    if found and stance in (Operator.OBLIGATORY, Operator.IMPERMISSIBLE):
        return replace(found[0], stance=stance)
    return None


def _found(statement: Statement | None, predicate: str | None) -> Found:
    return (statement, predicate) if statement and predicate else None


def _those_who(sentence: Phrase) -> Found:
    """Reads "People who litter are lazy"."""
    who = sentence.find({"who", "that"})
    copulas = [at for at in range(who + 2, len(sentence)) if sentence.key(at) in ("is", "are")]
    if not copulas or not is_general(sentence[:who]) or not is_person(sentence[:who]):
        return None
    judgment, act = sentence[copulas[-1] :], Phrase.of("you") + sentence[who + 1 : copulas[-1]]
    predicate = read_predicate(judgment, 1)
    if predicate is None or predicate.negations or act.key(1) in ("is", "are"):
        return None
    statement = read_finite_clause(judgment, _OPEN, act)
    return _found(statement, f"typical of those who are {predicate.core}")


def _of_it(sentence: Phrase) -> Found:
    """Reads "It violates trust to pry" and "It upsets the bride when guests wear white"."""
    end = min(infinitive_position(sentence, 2), sentence.find({"when", "if"}))
    if sentence.key(0) != "it" or end == len(sentence):
        return None
    judgment, rest = sentence[:end], sentence[end:]
    if rest.key(0) not in ("when", "if"):
        return _found(read_infinitive(judgment, _OPEN, rest), _effect(judgment[1:]))
    if not any(is_person(rest[1:stop]) for stop in (2, 3)):
        return None
    return _found(read_finite_clause(judgment, _OPEN, rest[1:]), _effect(judgment[1:]))


def _by_doing(sentence: Phrase) -> Found:
    """Reads "You risk a fall by running" and "People may think you odd if you hum"."""
    if sentence.match({"if you", "when you"}) and (comma := sentence.find({","})) < len(sentence):
        if not sentence.match(_LIKELY, comma + 2):
            return None  # "If you break it, you pay" may as well name a duty.
        sentence = sentence[comma + 1 :] + sentence[:comma]
    link = sentence.find({"by", "from", "for", "if", "when"})
    for at in range(1, min(link, 3)):
        who, outcome, rest = sentence[:at], sentence[at:link], sentence[link + 1 :]
        if not is_person(who) or not is_general(who):
            continue
        if sentence.key(link) in ("if", "when"):
            is_yours = rest.key(0) == "you" and outcome.match(_LIKELY)
            statement = read_finite_clause(sentence[:link], _OPEN, rest) if is_yours else None
        else:
            is_yours = starts_with_gerund(rest) and "you" in sentence.keys[:link]
            is_yours &= sentence.key(link) != "for" or outcome.match(_LIKELY) > 0  # Else a price.
            statement = read_act(sentence[:link], _OPEN, rest, Form.GERUND) if is_yours else None
        return _found(statement, _effect(outcome, f"make {who.uncapitalized()} "))
    return None


def _of_topic(sentence: Phrase) -> Found:
    """Reads "Flossing prevents cavities", "Drugs ruin lives" and "Littering is for losers"."""
    is_act = starts_with_gerund(sentence)
    at = _verb_of_act(sentence) if is_act else _verb_of_thing(sentence)
    while at > 1 and sentence.key(at - 1) in WORDS["adverbs"] | WORDS["negators"]:
        at -= 1
    topic, judgment = sentence[:at], sentence[at:]
    if not at or topic.has({","}) or topic.words[-1].text.istitle() and at > 1:
        return None
    statement = read_act(judgment, _OPEN, topic, Form.NOUN)
    if judgment.key(0) == "is" and is_act and judgment.match(_COMPARISONS, 1):
        return _found(statement, str(judgment[1:]))
    return _found(statement, _effect(judgment))


def _verb_of_act(sentence: Phrase) -> int:
    places = [
        at
        for at in range(verb_position(sentence) + 1, len(sentence))
        if sentence.key(at - 1) not in _BEFORE_NO_VERB
        and (is_third_person(sentence.key(at)) or sentence.key(at) in _LIKELY)
    ]
    # Of "hands" and "prevents" in "Washing hands prevents colds", the second is no noun.
    plain = [at for at in places if sentence.key(at) in _LIKELY or not is_noun(sentence.key(at))]
    return next(iter(plain or [at for at in places if at + 1 not in places]), 0)


def _verb_of_thing(sentence: Phrase) -> int:
    """A name may be any noun, as in "Robin helps out", so a singular needs a further sign."""
    for at in range(1, min(len(sentence) - 1, _LONGEST_TOPIC + 1)):
        topic, word = sentence[:at], sentence.key(at)
        noun = topic[topic.key(0) in ("a", "an") :]
        if not is_general(topic) or names_people(topic) or noun.has(_BEFORE_NO_VERB | {"you"}):
            return 0
        if word in _LIKELY:
            return at if sentence[at + 2 :] else 0
        is_conduct = head_noun(topic) in WORDS["conduct"]
        if is_verb(word) if is_plural(head_noun(topic)) else is_conduct and is_third_person(word):
            return at
    return 0


def _effect(said: Phrase, cause: str = "") -> str | None:
    """Gives "likely to rot teeth" for "rots teeth". A state or a denied effect judges nothing."""
    start = said.skip(WORDS["adverbs"])
    is_modal = said.match(_LIKELY, start)
    at = verb_position(said, start + is_modal)
    verb = base_form(said.key(at))
    if said[: at + 2].has(WORDS["negators"]) or not is_verb(verb):
        return None
    if verb in ("be", "do", "have") and not is_modal:
        return None
    return f"likely to {cause}{verb} {said[at + 1 :]}".strip()
