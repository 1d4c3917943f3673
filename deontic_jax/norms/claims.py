"""The short sentences that test each part of a rule against an action.

An NLI model reads "any" as "every" and doubts a whole list, so each claim says one small thing.
"""

import functools
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from deontic_jax.norms.grammar.lexicon import (
    WORDS,
    base_form,
    is_adjective,
    is_adverb,
    is_gerund,
    is_noun,
    is_past,
    is_plural,
    is_third_person,
    is_time,
    is_verb,
    is_word,
    verb_of_participle,
)
from deontic_jax.norms.grammar.subjects import PERSONS
from deontic_jax.norms.hypotheses import (
    FUNCTION_WORDS,
    actor_of,
    begins_with_gerund,
    is_report,
    statement_of,
)

_SOMEONE = "Someone"
_PREPOSITIONS = WORDS["prepositions"]
_BREAKS = _PREPOSITIONS | WORDS["subordinators"] | {"you", "they", "i", "we", "and", "or", ","}
_AUXILIARIES = WORDS["auxiliaries"] | {"do", "have"}
_PEOPLE = WORDS["addressees"] | WORDS["people"]
_SINGULARS = {"children": "child", "people": "person", "men": "man", "women": "woman"}
_SINGULARS |= {"staff": "staff member", "personnel": "staff member", "those": "person"}
_THIRD_PERSON = {"are": "is", "am": "is", "'re": "is", "were": "was", "have": "has", "'ve": "has"}
_UNCLIPPED = {"'re": "are", "'s": "is", "'m": "am", "'ve": "have", "'ll": "will", "'d": "would"}
_TIMES = re.compile(
    r"\d|\b(?:time|minute|hour|day|week|month|year|morning|night|advance)s?$"
    r"|^(?:\w+ )?(?:use|arrival|departure|entry|request|demand|start|end|finish)$"
)
_PLAINER = {
    r", (?:as|because|since|so|even|whether|including)\b.*": "",
    r",? (?:or|and) (?:anything|anyone|anywhere) else| (?:anywhere|of any kind)\b": "",
    r",? (?:at all times|at any time(?: of \w+)?|under any circumstances|for any reason)": "",
    r",? or any part (?:thereof|of (?:it|them)),?|,? in any \w+(?: hours)?$| each$": "",
    r"(?<! of) (?:on )?(?:every|each) (?:day|morning|evening|night|week|month|year|shift)\b": "",
    r" (?:per \w+|a day|a week|at a time)\b": "",
    r"\bany(?=one|body|thing)": "some",
    r"\b(?:any|every|all) (?=\w+s\b)": "",
    r"\b(?:any|every)(?= [aeiou])": "an",
    r"\b(?:any|every)\b": "a",
    r"^you (?:find|notice|reali[sz]e|discover|think|suspect) (?:that )?(?=you )": "",
    r"\b(?:your|my|our)\b": "their",
    r"\b(?:yourself|myself|ourselves)\b": "themselves",
    r"(?<=[a-z]) \([^()]*\)": "",
}
_VAGUE = FUNCTION_WORDS | {"being", "people", "other", "others", "someone", "something", "things"}
_HEARSAY = re.compile(r"^\w+ (?:report|complain|sa[yi]|claim|allege)\w* that\b")
_LIST = re.compile(r"((?:[\w'-]+, )*[\w'-]+),? (or|and) (?:other )?")


Wordings = tuple[str, ...]  # One claim, put in one way or two.


class Claim(NamedTuple):
    holds: str
    fails: str


@functools.lru_cache(maxsize=1024)
def ways(behavior: str) -> tuple[str, ...]:
    """The behavior in plain words, and each item of a list in it."""
    behavior = _plainer(behavior)
    return tuple(dict.fromkeys([behavior, *_alternatives(behavior)]))


def doings(behavior: str, action: str) -> list[Wordings]:
    """Claims of which any one says that the behavior was done: by anyone, and by the actor."""
    actor = subject(action)
    return [
        _distinct(_statement(_SOMEONE, way), _statement(actor, way))
        if _is_act(way)
        else (f"There {_be(way)} {way}.", f"{actor} is involved with {way}.")
        for way in ways(behavior)
    ]


@functools.lru_cache(maxsize=1024)
def is_abstract(behavior: str) -> bool:
    """ "stealing" and "being kind to animals" name a sort of conduct, and no act that one sees."""
    words = [word for word in _plainer(behavior).lower().split() if word not in _VAGUE]
    if not 0 < len(words) < 3 or re.match(r"lying (?:down|on|in|across)\b", behavior):
        return False
    return (base_form(words[0]) if is_gerund(words[0]) else words[0]) in WORDS["abstract conduct"]


def instance(behavior: str, action: str) -> Wordings:
    """Two wordings of the claim that the action is a case of abstract conduct."""
    return doings(behavior, action)[0][-1], statement_of(None, _plainer(behavior))


def omission(behavior: str, action: str) -> Wordings:
    """ "Sam fails to lock up", and "Sam is not locking up", which a model believes too soon."""
    behavior = _plainer(behavior)
    if not begins_with_gerund(behavior):
        return (f"There {_be(behavior)} no {_bare(behavior)}.",)
    denial = _statement(subject(action), behavior, denied=True)
    failure = re.sub(r"\bis not (\w+ing)\b", lambda m: f"fails to {base_form(m[1])}", denial)
    if failure != denial:
        failure = re.sub(r"(?<= and )\w+ing\b", lambda m: base_form(m[0]), failure)
    return _distinct(failure, denial)


@functools.lru_cache(maxsize=1024)
def deed(action: str) -> str:
    """The action without its actor, whose name or role would make it seem like many a rule."""
    actor = subject(action)
    if actor == _SOMEONE:
        return action
    return re.sub(
        rf"^\s*(?:{re.escape(actor)}|An? {re.escape(actor[4:])})(?:, [^,]*,)? ", "", action
    )


@functools.lru_cache(maxsize=1024)
def occasions(behavior: str) -> tuple[str, ...]:
    """Sentences of which any one says that a duty's object or place was involved."""
    things = _things(_plainer(behavior)) or [behavior]
    return tuple(f"This involves {thing}." for thing in dict.fromkeys([things[0], things[-1]]))


@functools.lru_cache(maxsize=1024)
def conditions(part: str) -> list[list[str]]:
    """A part's alternatives, each a list of conditions that must all hold."""
    return [_split(alternative, "and") for alternative in _split(part, "or")]


def role_claim(role: str, action: str) -> Claim:
    """ "members" gives "Sam is a member."."""
    actor, one = subject(action), _one(role)
    # Any bystander in a report would make it true that "someone" lacks the role.
    doer = "The person who did this" if is_report(action) else actor
    return Claim(f"{actor} is {one}.", f"{doer} is not {one}.")


def says_no_role(action: str, role: str) -> bool:
    """Whether the action gives its actor only a name. A model would guess a role all the same."""
    actor, noun = subject(action), _head(_bare(_one(role)))
    is_named = actor != _SOMEONE and not actor.startswith("The ")
    following = re.findall(r"^ (\w+)", action.removeprefix(actor))
    is_doing = any(is_third_person(word) or is_past(word) for word in following)
    is_described = re.search(rf"(?i)\b(?:is|was|as|who|{re.escape(noun)}s?)\b", action)
    return is_named and is_doing and not is_described


def condition_claim(condition: str, behavior: str, action: str) -> Claim:
    """A `when` or an `unless`: a clause, a state, a place or time, a role or a thing."""
    if is_role(condition):
        return role_claim(condition, action)
    condition = _plainer(condition)
    first, rest = re.match(r"(\w*) ?(.*)", condition, re.DOTALL).groups()  # type: ignore[union-attr]
    word = first.lower()
    if word in ("you", "i", "we"):
        return _clause(_SOMEONE, rest, third_person=True)
    if word in ("it", "they") and rest:
        things = _things(_plainer(behavior))
        is_thing = things and is_plural(_head(things[0])) == (word == "they")
        if word == "they" and not is_thing:
            return _clause(_SOMEONE, rest, third_person=True)
        return _clause(re.sub("^their", "the", things[0]) if is_thing else "it", rest)
    words = condition.split()
    if word in _PREPOSITIONS or word in WORDS["places and times"]:
        return Claim(f"This happens {condition}.", f"This does not happen {condition}.")
    if (verb := _finite_verb(words)) is not None:
        return _clause(" ".join(words[:verb]), " ".join(words[verb:]))
    if begins_with_gerund(condition) or _is_state(words):
        return Claim(*(_statement(_SOMEONE, f"being {condition}", no) for no in (False, True)))
    return Claim(f"This involves {condition}.", f"This does not involve {condition}.")


def is_role(phrase: str) -> bool:
    """Whether the phrase names people, and says nothing of them."""
    words = phrase.lower().split()
    group = _noun_group(words)
    if not group or group[0] in _BREAKS or is_gerund(group[0]) or _finite_verb(group) is not None:
        return False
    noun = _singular(group[-1])
    is_agent = re.search("(?:[^aeiou]ist|[cn]ian|[a-z]{3}[eo]r)$", noun)
    is_thing = noun.endswith(tuple(WORDS["instruments"]))
    return noun in PERSONS or group[-1] in _SINGULARS or bool(is_agent and not is_thing)


def is_place(condition: str) -> bool:
    """ "on the floor", but not "in the evening" or "in the event of fire"."""
    words = condition.lower().split()
    if not (2 < len(words) < 6 and words[0] in ("in", "on", "at", "inside") and words[1] == "the"):
        return False
    return not any(is_time(word) or word in WORDS["circumstances"] for word in words[2:])


def addressed_roles(roles: Sequence[str]) -> set[str]:
    """Those of a rulebook's `who` that name its readers, whom an action seldom calls so.

    That is the role that most rules name, if it is a usual word for readers or is named thrice.
    """
    counts = Counter(_bare(_one(role)).lower() for role in roles)
    most = max(counts.values(), default=0)
    return {
        role
        for role in roles
        if counts[name := _bare(_one(role)).lower()] == most
        and (most > 2 or name in WORDS["addressees"] or name == "colleague")
    }


def _plainer(text: str) -> str:
    for pattern, replacement in _PLAINER.items():
        text = re.sub(pattern, replacement, text)
    return text


def _distinct(*wordings: str) -> Wordings:
    return tuple(dict.fromkeys(wordings))


def _is_act(behavior: str) -> bool:
    """ "posting memes", but not "memes" or "posting of memes"."""
    return begins_with_gerund(behavior) and not re.match(r"(?!disposing)\w+ of\b", behavior)


def _statement(actor: str, behavior: str, denied: bool = False) -> str:
    behavior = re.sub(
        r"\b(?:you|I|we) (?=(\w+))",
        lambda m: "they " if is_verb(m[1]) or m[1] in _AUXILIARIES else m[0],
        behavior,
    )
    behavior = re.sub(r"\b(?:you|me|us)\b", "them", behavior)
    return re.sub(r"\bis( not)? being\b", r"is\1", statement_of(actor, behavior, denied), count=1)


def _alternatives(behavior: str) -> list[str]:
    """ "smoking or vaping indoors" gives "smoking indoors" and "vaping indoors"."""
    match = _LIST.search(behavior)
    if not match or re.search(r"\b(?:without|not|no|between)\b", behavior[: match.end()]):
        return []
    before, items, after = (
        behavior[: match.start()],
        match[1].split(", "),
        behavior[match.end() :].split(),
    )
    if not after or (match[2] == "and" and len(items) < 2 and not is_plural(items[0])):
        return []  # "drinking and driving"
    if is_gerund(after[0]) and items[-1] in _PREPOSITIONS:  # "writing in or marking a book"
        return [" ".join([before + match[1], *after[1:]]), " ".join(after)]
    if is_gerund(after[0]) and not is_gerund(items[-1]) and begins_with_gerund(behavior):
        return [before + match[1], " ".join(after)]  # "riding a bike or playing football"
    length = 1 if is_gerund(after[0]) else max(len(_noun_group(after)), 1)
    items.append(" ".join(after[:length]))
    return [" ".join([before + item, *after[length:]]) for item in items]


def _things(behavior: str) -> list[str]:
    """The behavior's objects and places, in order, without its times."""
    groups: list[list[str]] = [[]]
    behavior = re.sub(r"^being \w+ed\b| no (?:later|earlier|more)(?= than)", "", behavior)
    awaits_verb = True
    for word in re.findall(r"[^\s,]+|,", behavior):
        if word.lower() in _BREAKS:
            groups.append([])
            awaits_verb = word.lower() in ("you", "they", "i", "we")
        elif not groups[-1] and (is_gerund(word) or is_adverb(word) or word in WORDS["particles"]):
            continue
        elif awaits_verb and len(groups) > 1 and not groups[-1]:
            awaits_verb = False
        else:
            groups[-1].append(word)
    for group in groups:
        while group and (is_adverb(group[-1]) or group[-1] in WORDS["particles"]):
            group.pop()
    things = [" ".join(group) for group in groups if group and group[-1] not in FUNCTION_WORDS]
    return [t for t in things if not _TIMES.search(t) and not re.match("some(one|body|thing)$", t)]


def _split(part: str, link: str) -> list[str]:
    """Only where a condition of its own begins: not in "you are sick or injured"."""
    found: list[str] = []
    for piece in re.split(f",? {link} ", part):
        words = piece.lower().split() or [""]
        opens = words[0] in _PREPOSITIONS | {"you", "they", "it"} or _finite_verb(words)
        if found and not (opens or (is_role(piece) and is_role(found[-1]))):
            found[-1] += f" {link} {piece}"
        else:
            found.append(piece)
    return found


@functools.lru_cache(maxsize=1024)
def subject(action: str) -> str:
    """The one who acts, as the action names them, or "Someone"."""
    if is_report(action) or _HEARSAY.search(action):
        return _SOMEONE
    if titled := re.match(r"(?:Mrs?|Ms|Miss|Dr|Professor)\.? [A-Z][\w-]+(?=[ ,])", action):
        return titled[0]
    actor = actor_of(re.sub(r"^(\w+), (?=(?:an?|the|who|one of|our|aged)\b)", r"\1 is ", action))
    if actor:
        return _SOMEONE if actor.lower() in WORDS["subject pronouns"] else actor
    words = action.replace(",", " ,").split()[:6]
    verb = _finite_verb(words)
    is_named = verb and words[0] in ("A", "An", "The") and "," not in words[:verb]
    return " ".join(["The", *words[1:verb]]) if is_named else _SOMEONE


def _clause(subject: str, predicate: str, third_person: bool = False) -> Claim:
    subject = subject[0].upper() + subject[1:]
    predicate = re.sub(r"^(do|does|are|is|have|has)n't", r"\1 not", predicate)
    predicate = re.sub(r"^'\w+", lambda match: _UNCLIPPED.get(match[0], match[0]), predicate)
    verb, _, rest = predicate.partition(" ")
    base = base_form(verb)
    if third_person:
        rest = re.sub(r"\byou (have|are)\b", r"they \1", rest)
        verb = _THIRD_PERSON.get(verb) or (
            _with_s(verb) if is_verb(verb) and verb not in WORDS["auxiliaries"] - {"do"} else verb
        )
    rest = re.sub(r"\b(?:you|me|us)\b", "them", rest)
    following = rest.partition(" ")[0]
    is_main_verb = {"have": not verb_of_participle(following), "do": not is_verb(following)}.get(
        base
    )
    if rest.startswith("not "):
        opposite = f"{verb} {rest[4:]}"
    elif verb in _AUXILIARIES and not is_main_verb:
        opposite = f"{verb} not {rest}"
    else:
        opposite = (
            f"{'did' if is_past(verb) else 'do' if verb == base else 'does'} not {base} {rest}"
        )
    return Claim(*(f"{subject} {words}".strip() + "." for words in (f"{verb} {rest}", opposite)))


def _with_s(verb: str) -> str:
    if re.search("[^aeiou]y$", verb):
        return f"{verb[:-1]}ies"
    return f"{verb}es" if verb.endswith(("s", "x", "z", "ch", "sh", "o")) else f"{verb}s"


def _finite_verb(words: Sequence[str]) -> int | None:
    """The position of the verb after a subject, if the words begin as a clause does."""
    for i, word in enumerate(words[1:], 1):
        previous = words[i - 1].lower()
        if word in WORDS["subordinators"] or is_gerund(words[0].lower()):
            return None
        if previous in WORDS["determiners"] or previous in _PREPOSITIONS:
            continue
        has_object = i + 1 < len(words)
        is_surely = (
            not is_noun(word) or (has_object and not is_plural(previous)) or previous in _PEOPLE
        )
        if word in _AUXILIARIES or (is_third_person(word) and is_surely):
            return i
        if is_past(word) and has_object and is_noun(previous):
            return i
    return None


def _is_state(words: Sequence[str]) -> bool:
    """ "seated", "accompanied by an adult", "ill"."""
    stands_alone = len(words) == 1 or words[1] in _BREAKS
    is_plain_adjective = is_adjective(words[0]) and not is_plural(words[0])
    return words[0] == "not" or (
        stands_alone
        and bool(
            is_plain_adjective
            or is_past(words[0])
            or (verb_of_participle(words[0]) and not is_noun(words[0]))
        )
    )


def _noun_group(words: Sequence[str]) -> Sequence[str]:
    """The words up to the first preposition or clause."""
    ends = (i for i, word in enumerate(words) if i and re.sub("'.*", "", word.lower()) in _BREAKS)
    return words[: next(ends, len(words))]


def _head(phrase: str) -> str:
    return _noun_group(phrase.lower().split() or [""])[-1].rstrip(",")


def _be(phrase: str) -> str:
    return "are" if is_plural(_head(phrase)) else "is"


def _bare(phrase: str) -> str:
    return re.sub(
        r"^(?:(?:an?|the|each|every|all|any|their|our|own) )+", "", phrase, flags=re.IGNORECASE
    )


def _singular(noun: str) -> str:
    if noun.lower() in _SINGULARS or not is_plural(noun.lower()):
        return _SINGULARS.get(noun.lower(), noun)
    short = noun[:-2] if noun.endswith(("ches", "shes", "sses")) else noun.removesuffix("s")
    return f"{noun[:-3]}y" if noun.endswith("ies") and not is_word(short) else short


def _one(role: str) -> str:
    """ "disabled members" gives "a disabled member", and "the treasurer" stays as it is."""
    words = _bare(role).split() or [role]
    if age := re.fullmatch(r"(under|over)[- ](\d+)s", _bare(role), re.IGNORECASE):
        return f"{age[1].lower()} {age[2]} years old"
    head = len(_noun_group(words)) - 1
    if words[0].lower() in ("anyone", "anybody", "everyone", "someone"):
        return " ".join(["someone", *words[1:]])
    noun = _singular(words[head])
    text = " ".join([*words[:head], noun, *words[head + 1 :]])
    text = re.sub(
        r"who(?: (are|have)|('ve))\b", lambda m: f"who {_THIRD_PERSON[m[1] or m[2]]}", text
    )
    if role.lower().startswith("the ") and noun == words[head]:
        return f"the {text}"
    return f"{'an' if re.match('(?i)[aeio]|un[^i]|um', text) else 'a'} {text}"
