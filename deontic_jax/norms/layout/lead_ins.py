"""What a lead-in or a heading gives to the items below it: a force, a role and a condition.

An item and its lead-in are put together as one sentence, so the grammar reads them as any other.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from deontic_jax.norms.grammar.conditions import Kind, split_clauses
from deontic_jax.norms.grammar.lexicon import (
    ATTITUDES,
    BLAME,
    FINITE_BE,
    MODALS,
    PREDICATES,
    RULINGS,
    WORDS,
    base_form,
    is_gerund,
    is_noun,
    is_plural,
    is_verb,
)
from deontic_jax.norms.grammar.phrase import Phrase
from deontic_jax.norms.grammar.subjects import is_anyone, is_person, modifier_position, names_people
from deontic_jax.norms.grammar.verb_phrases import (
    is_surely_verb,
    main_clause,
    starts_with_verb,
    verb_position,
)
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import Reading, read_rules

_SLOT = "\x04"  # Where an item goes in a frame.
_LONGEST = 400  # Characters in a lead-in.

_OB, _IM, _OP = Operator.OBLIGATORY, Operator.IMPERMISSIBLE, Operator.OPTIONAL
_MODAL = {_OB: "must", _IM: "must not", _OP: "may"}
_NOUN_FRAME = {_OB: "We require", _IM: "We do not allow", _OP: "We allow"}
_LABELS = {
    **dict.fromkeys(("do", "dos", "do's", "always", "musts", "requirements", "duties"), _OB),
    **dict.fromkeys(("responsibilities", "obligations", "what to do", "things to do"), _OB),
    **dict.fromkeys(("do not", "don'ts", "donts", "do nots", "never", "avoid", "no-nos"), _IM),
    **dict.fromkeys(("what not to do", "prohibitions", "violations", "offences", "offenses"), _IM),
    **dict.fromkeys(("misconduct", "bans"), _IM),
}
_CONDUCT = {"behavior", "behaviors", "behaviour", "behaviours", "conduct", "actions", "activities"}
# Words that leave a label a mere label: "Some examples of things that are not allowed include".
_FILLERS = _CONDUCT | {
    *("a", "the", "some", "our", "your", "of", "to", "that", "what", "which", "is", "are", "here"),
    *("example", "examples", "list", "following", "these", "this", "include", "includes", "things"),
    *("items", "acts", "practices", "content", "uses", "strictly", "also", "other", "gross", "all"),
}
_NOT_LIMITED = re.compile(
    r",? \(?(but|and) (is |are )?not limited to\)?|,? without limitation", re.I
)
_PLACEHOLDER = re.compile(
    r"\b(?P<verb>do |engage in )?(?:(?:any|all|each|one) of )?(?:the following|these|the below)"
    r"(?P<noun> (?!(?:is|are|in|on|at|to|into|from|will|may|must|shall|when|if)\b)[a-z]+)?",
    re.IGNORECASE,
)
_ABOUT_RULES = WORDS["titles"] | {"instructions", "steps", "points", "terms", "conditions", "tips"}
_EXAMPLES = re.compile(
    r"(?:^|,? )(?:(?:this|that|these|which|examples)(?: \w+)? (?:includes?|means|covers?|are)"
    r"|including|such as|for example|for instance|examples?|e\.g\.|namely)(?: the following)?$",
    re.IGNORECASE,
)
_SUBJECTLESS = re.compile(
    r"(?:must|may|should|can(?:not)?)(?: not|n't|'t| never| only)? (?:be|stay|remain) (?!\d)"
    r"|(?:not |only )?(?:allowed|permitted|prohibited|required)(?: (?!to\b)|$)",
    re.IGNORECASE,
)
_BEFORE_OBJECT = re.compile(
    r"(?:(?:please|always|never|do not|don't|you (?:may|must|can|should)(?: ?not|n?'t)?) )*"
    r"(?!(?:keep|make|take) it )\w+ (?:with )?(?P<object>it|them)\b(?!')",
    re.IGNORECASE,
)
_DEFINES_WRONG = re.compile(
    r"(?:examples of )?(?:\w+ )?(?:harassment|bullying|cheating|plagiarism|dishonesty|abuse|spam"
    r"|misuse|discrimination)(?: can| may)? (?:includes?|means|covers)(?: the following)?",
    re.IGNORECASE,
)
_PUNISHES = re.compile(
    r"(?:(?:things|what|ways|how)\b.* get (?:you |yourself )?(?:banned|kicked|removed|fired|muted)"
    r"|(?:instant|immediate|automatic|permanent) (?:ban|dismissal|expulsion|removal)s?"
    r"|grounds for \w+)(?: \w+)?",
    re.IGNORECASE,
)
_DUTIES = ("responsibilities", "duties", "obligations")
_ASIDES = ("note", "remember", "be aware", "keep in mind", "bear in mind", "see", "do not forget")
_CLAUSE_OPENERS = ("when", "whenever", "while", "if", "before", "after", "during", "unless")
_PRELUDES = {f"before {who} {verb}" for who in ("you", "we") for verb in ("start", "begin")}
_PLACE_OPENERS = ("in", "at", "on", "inside", "outside")
_ROLE = re.compile(r"(?:(?:\w+ )?(?:for|as) )?(?:an? |all |the |our )?(?P<who>[\w -]+)", re.I)


@dataclass(frozen=True)
class Lead:
    """The frames are sentences with a slot, for an item that is a verb phrase or a noun."""

    verb: str = ""  # "Guests must not _"
    noun: str = ""  # "Do not bring _ into the hall"
    label: Operator | None = None  # The force of a mere label, such as "Prohibited items".
    is_unclear: bool = False  # It seems to forbid its items, and cannot be read.
    role: str = ""
    condition: str = ""  # "When welding"
    topic: str = field(default="", compare=False)  # "Dogs", above "Must be kept on a lead".
    # In a list of verbs, "Smoke indoors" is one too. Among nouns, "Smoke bombs" is not.
    among_verbs: bool = field(default=False, compare=False)

    @property
    def has_force(self) -> bool:
        return bool(self.verb or self.noun)

    def without_force(self) -> "Lead":
        return Lead(role=self.role, condition=self.condition, topic=self.topic)

    def about(self, label: str) -> "Lead":
        """With a short label as the subject of the items that have none."""
        words = _words(label)
        last = words.key(len(words) - 1)
        is_topic = len(words) < 4 and (is_plural(last) or is_gerund(last) or is_noun(last))
        is_topic &= last != "general"
        return replace(self, topic=str(words) if is_topic and not words.has(_ABOUT_RULES) else "")

    def forcing(self, operator: Operator, *, verbs: bool = True) -> "Lead":
        verb = f"{self.role or 'You'} {_MODAL[operator]} {_SLOT}" if verbs else ""
        noun = f"{_NOUN_FRAME[operator]} {_SLOT}"
        return replace(self.without_force(), verb=verb, noun=noun, label=operator)

    def unclear(self) -> "Lead":
        return replace(self.forcing(_IM), is_unclear=True)

    def for_subsection(self) -> "Lead":
        """Further below "Prohibited items", a noun is still one of them, but a command is not."""
        is_kept = self.label is _IM and not self.is_unclear
        return replace(self, verb="") if is_kept else self.without_force()


def completed(item: str, lead: Lead) -> str | None:
    """The sentence that an item makes with its lead-in, or None if it says all by itself."""
    subject = lead.role or lead.topic
    if subject and not lead.has_force and _lacks_subject(item, subject):
        return f"{subject} {uncapitalized(item)}"
    if lead.topic and not lead.has_force and (named := _with_topic(item, lead.topic)):
        return named
    phrase = Phrase.of(item[:_LONGEST]) if lead.has_force else None
    if not phrase or _stands_alone(phrase, lead):
        return None
    expects_verb = bool(lead.verb) and lead.label is None
    is_verb_phrase = is_surely_verb(phrase, verb_position(phrase)) or (
        starts_with_verb(phrase) and (lead.among_verbs or expects_verb)
    )
    frame = lead.verb if is_verb_phrase else lead.noun
    if is_verb_phrase and not frame and (item[0].isupper() or lead.label):
        return None
    frame = frame or lead.noun or lead.verb
    return frame.replace(_SLOT, item if frame.startswith(_SLOT) else uncapitalized(item))


def _with_topic(item: str, topic: str) -> str | None:
    """Below "Knives", "Never leave them in the sink" is about knives."""
    pronoun = "them" if is_plural(topic.split()[-1].lower()) else "it"
    opening = _BEFORE_OBJECT.match(item)
    if not opening or opening["object"] != pronoun or not force_of(item):
        return None
    return re.sub(rf"\b{pronoun}\b(?!')", lambda _: uncapitalized(topic), item)


def _lacks_subject(item: str, subject: str) -> bool:
    """Below "Dogs", "Must be on a lead" is said of them, and "Must carry bags" is not."""
    opens = Phrase.of(item[:20]).key(0) in ("must", "may", "should", "shall", "can", "are")
    return bool(_SUBJECTLESS.match(item)) or opens and names_people(Phrase.of(subject))


def situated(sentence: str, reading: Reading, lead: Lead) -> tuple[str, Reading]:
    """A rule with the condition of its lead-in, and with the role unless it has its own."""
    if reading.problem:
        return sentence, reading
    if lead.role and not reading.who:
        sentence, reading = _for_role(sentence, lead.role), replace(reading, who=lead.role.lower())
    if lead.condition:
        sentence = f"{lead.condition}, {uncapitalized(sentence)}"
        place, clauses = split_clauses(Phrase.of(lead.condition).uncapitalized(), is_condition=True)
        when = [
            str(place),
            *(str(c.body) for c in clauses if c.kind is Kind.OCCASION),
            reading.when,
        ]
        unless = [*(str(c.body) for c in clauses if c.kind is Kind.EXCEPTION), reading.unless]
        reading = replace(
            reading,
            when=" and ".join(filter(None, when)) or None,
            unless=" or ".join(filter(None, unless)) or None,
        )
    return sentence, reading


def _for_role(sentence: str, role: str) -> str:
    phrase = Phrase.of(sentence)
    start = phrase.skip({"please", "always"})
    negation = phrase.match({"do not", "never"}, start)
    if negation or is_surely_verb(phrase, start) or _is_command(sentence):
        act = phrase[start + negation :].uncapitalized()
        return f"{role} {_MODAL[_IM if negation else _OB]} {act}"
    if phrase.key(0) == "you" and phrase.key(1) in MODALS:
        return f"{role} {phrase[1:]}"
    return (
        sentence
        if role.lower() in sentence.lower()
        else f"For {role.lower()}, {uncapitalized(sentence)}"
    )


def are_verbs(items: Sequence[str]) -> bool:
    """Whether a list is one of verb phrases. Its items are taken to be alike."""
    phrases = [Phrase.of(item[:80]) for item in items]
    if any(is_surely_verb(phrase, 0) for phrase in phrases):
        return True
    return all(starts_with_verb(phrase) and len(phrase) > 1 for phrase in phrases)


def may_forbid(text: str) -> bool:
    """Whether words that could not be read as a lead-in might turn their items around."""
    phrase = _words(_NOT_LIMITED.sub("", text[-_LONGEST:]))
    if phrase.key(0) in _CLAUSE_OPENERS:
        phrase = phrase[phrase.find({","}) :]
    if phrase.has({"?"}) or phrase.match({"do and", "do's and"}):
        return False
    blames = (RULINGS.get(key) or ATTITUDES.get(key) for key in phrase.keys)
    return phrase.has({"not", "never", "avoid"}) or BLAME in blames


def lead_of(text: str, outer: Lead, *, is_heading: bool = False) -> Lead | None:
    """What the words above a list give to it, or None if they lead into nothing."""
    text = _NOT_LIMITED.sub("", text.replace("\n", " ")).strip(" :,.…-–—")
    if len(text) > _LONGEST or not (phrase := _words(text)):
        return None
    if text.isupper():
        text = text.capitalize()
    if phrase.spelled() in _PRELUDES:
        return outer
    if _is_condition(phrase, is_heading):
        return replace(outer, condition=", ".join(filter(None, [outer.condition, text])))
    if role := _role(text, is_heading):
        lead = replace(outer, role=role)
        return replace(lead, verb=re.sub(r"^You(?= m)", lambda _: role, lead.verb))
    if labelled := _label(phrase, outer):
        return labelled
    if _DEFINES_WRONG.fullmatch(text):
        return outer.forcing(_IM, verbs=False)
    if _PUNISHES.fullmatch(str(phrase)):
        return outer.forcing(_IM)
    role, _, duties = text.rpartition(" ")
    if duties.lower() in _DUTIES and (role := _role(role.removesuffix("'s").rstrip("'"), False)):
        return replace(outer, role=role).forcing(_OB)
    if examples := _EXAMPLES.search(text):
        force = force_of(text[: examples.start()])
        return outer.forcing(force, verbs=False) if force else outer
    if not is_heading:
        text = completed(text, replace(outer, among_verbs=True)) or text
    text = re.sub(r"(?i)^(?:things|what)(?: that)? ((?:you|we|\w+s) .*?)(?: do)?$", r"\1", text)
    return _frame(text, outer.without_force(), is_heading)


def force_of(sentence: str) -> Operator | None:
    operators = {reading.operator for _, reading in read_rules(sentence)} if sentence else set()
    return operators.pop() if len(operators) == 1 else None


def _stands_alone(phrase: Phrase, lead: Lead) -> bool:
    """Whether an item states its own force, or is a whole clause."""
    if phrase.match({"never", "not", "always"}) and lead.verb:
        is_positive = force_of(lead.verb.replace(_SLOT, "sing songs")) is not _IM
        return not (is_positive and starts_with_verb(phrase))
    if phrase.match({"no", "do not", "never", "always", "please", "only", "feel free"}):
        return True
    if phrase.key(0) in _CLAUSE_OPENERS:
        return phrase.has({","})
    clause = main_clause(phrase[: phrase.find({"(", ",", ":", "-", "–", "—"})])
    if is_surely_verb(clause, 0):
        return False
    if lead.among_verbs and lead.verb and clause.key(0) in WORDS["determiners"]:
        return True
    is_ruling = bool(clause) and clause.keys[-1] in RULINGS and len(clause) > 1
    has_verb = clause[1:].has(WORDS["auxiliaries"] | {"need", "needs"})
    return is_ruling or has_verb or clause.key(0) in WORDS["subject pronouns"]


def _is_command(sentence: str) -> bool:
    phrase = Phrase.of(sentence)
    return starts_with_verb(phrase) and not main_clause(phrase).has(WORDS["auxiliaries"])


def _is_condition(phrase: Phrase, is_heading: bool) -> bool:
    """ "When welding" and "In the kitchen" are, but not "When to call" or "In general"."""
    if phrase.has({",", "?", "following"} | MODALS.keys() | RULINGS.keys()) or len(phrase) < 2:
        return False
    if phrase.key(0) in _CLAUSE_OPENERS:
        return phrase.key(1) != "to" and not phrase.has({"never", "please", "always"})
    is_idiom = phrase.key(1) in ("general", "short", "addition", "particular", "summary", "this")
    is_place = phrase.key(0) in _PLACE_OPENERS and not is_idiom and len(phrase) < 6
    return is_place and (not is_heading or phrase.key(1) == "the")


def _role(text: str, is_heading: bool) -> str:
    """A heading names a role only after "for" or "as", since "Guests" may be just its topic."""
    named = _ROLE.fullmatch(text)
    if not named or (is_heading and not re.search(r"\b(for|as) ", text, re.IGNORECASE)):
        return ""
    who = Phrase.of(named["who"])
    noun = who[: modifier_position(who)]
    before, modifier = noun.keys[:-1], who[len(noun) :]
    if not noun or not names_people(noun) or is_anyone(noun) or len(before) > 1:
        return ""
    if (
        any(word in PREDICATES for word in before)
        or not is_plural(noun.keys[-1])
        and not is_person(noun)
    ):
        return ""
    if modifier and (modifier.key(0) not in ("under", "over", "aged", "with") or len(modifier) > 4):
        return ""
    return "" if any(map(is_verb, before)) else named["who"].capitalize()


def _label(phrase: Phrase, outer: Lead) -> Lead | None:
    """Reads "Don'ts", "Prohibited items" and "Examples of unacceptable behavior include"."""
    place = phrase.find({"in", "at", "on", "during", "when", "while", "by", "for"}, 1)
    label, setting = phrase[:place], phrase[place:]
    if label.has({"and", "or", "/", "vs", "vs.", "we"} | MODALS.keys() | WORDS["titles"]):
        return None
    core = Phrase(word for word in label.words if word.key not in _FILLERS)
    operator = _LABELS.get(label.spelled()) or (None if setting else _LABELS.get(core.spelled()))
    is_bare = True
    if operator is None:
        # "Important" and "Welcome" head all kinds of list, so they judge only what is conduct.
        judging = PREDICATES if label.has(_CONDUCT) else _VERDICTS
        found = [(i, n) for i in range(len(label)) if (n := label.match(judging, i))]
        if len(found) != 1 and not (found and found[0][1] > 1):
            return None
        at, length = found[0]
        word = label.spelled(at, at + length)
        negations = sum(key in WORDS["negators"] for key in label.keys[:at])
        stance = judging[word].after(negations)
        operator = stance if stance in _MODAL else _OP
        is_bare = len(core) <= length + negations and (operator is not _OP or word in _LEAVES)
        is_statement = label[:at].has(FINITE_BE) or (at + length == len(label) and at > 0)
        if is_statement and len(core) > length + negations and label.key(0) != "what":
            return None  # "Smoking is prohibited" and "Dogs allowed" are rules.
    if setting.key(0) in ("by", "for"):
        outer = replace(outer, role=_role(str(setting[1:]), False) or outer.role)
    elif setting and not setting.has({"include", "includes", *FINITE_BE}):
        outer = replace(outer, condition=str(setting).capitalize())
    lead = outer.forcing(operator, verbs=is_bare)
    if label.spelled() in ("do", "always", "do not", "never"):  # These open a sentence.
        return replace(lead, label=None)
    return lead


_VERDICTS = {
    word: force
    for word, force in PREDICATES.items()
    if word in {*RULINGS, "ok", "okay"} - {"welcome", "legal", "requirement", "voluntary"}
}
_LEAVES = {"allowed", "permitted", "optional", "ok", "okay", "required", "mandatory"}


def _frame(text: str, outer: Lead, is_heading: bool) -> Lead | None:
    """Reads a sentence that its items complete: "Guests must not", "Do not bring the following"."""
    phrase = _words(text)
    is_aside = phrase.match(_ASIDES, phrase.skip({"please"})) or phrase.spelled(-2) == "to know"
    if is_aside and phrase.keys[-1] != "to":
        return outer
    if placeholder := _PLACEHOLDER.search(text):
        before, after = text[: placeholder.start()], text[placeholder.end() :]
        if (placeholder["noun"] or "").strip().lower() in _ABOUT_RULES:
            return replace(outer, role=_subject(before) or outer.role)
        if placeholder["verb"] and before:
            return _verb_frame(before + _SLOT + after, outer)
        frame = before + _SLOT + after
        force = force_of(frame.replace(_SLOT, "balloons"))
        if force is None:
            return None
        return replace(outer.forcing(force, verbs=not before), noun=frame, label=None)
    last = phrase.keys[-1]
    if last in ("not", "never", "always", "please", "to") or (last in MODALS and len(phrase) > 1):
        return _verb_frame(f"{text} {_SLOT}", outer)
    if last in ("will", "shall") or phrase.spelled(-2) == "that you":
        return _verb_frame(f"{text} {_SLOT}", outer)
    is_open = last in WORDS["prepositions"] or last in ATTITUDES or last in ("no", "be")
    is_open |= last == base_form(last) and is_verb(last) and _follows_auxiliary(phrase)
    if is_open and not (is_heading and len(phrase) == 1) and force_of(f"{text} the balloons"):
        return replace(outer, noun=f"{text} {_SLOT}")
    return None


def _verb_frame(frame: str, outer: Lead) -> Lead | None:
    force = force_of(frame.replace(_SLOT, "sing songs"))
    if force is None:
        return None
    if frame.endswith(f"and not {_SLOT}"):  # "Posts must be questions, and not:"
        return outer.forcing(_IM)
    lead = replace(outer, role=_subject(frame) or outer.role)
    return replace(lead.forcing(force), verb=frame, label=None)


def _follows_auxiliary(phrase: Phrase) -> bool:
    """Whether the last word is the main verb: "Do not bring", "Posts must include", "Wear"."""
    return len(phrase) == 1 or phrase.keys[-2] in {
        "not",
        "never",
        "always",
        "please",
        "to",
        *MODALS,
    }


def _subject(text: str) -> str:
    """The people before a modal: "Guests" in "Guests must not"."""
    phrase = Phrase.of(text)
    subject = phrase[: phrase.find(WORDS["auxiliaries"])]
    return _role(str(subject), False) if len(subject) < len(phrase) else ""


def _words(text: str) -> Phrase:
    """Without the symbols that decorate a heading."""
    words = Phrase.of(text).words
    return Phrase(word for word in words if word.key[0].isalnum() or word.key in ",?/")


def uncapitalized(text: str) -> str:
    first = text.partition(" ")[0]
    keeps_capital = first == "I" or not first[1:].islower() and len(first) > 1
    return text if keeps_capital else text[:1].lower() + text[1:]
