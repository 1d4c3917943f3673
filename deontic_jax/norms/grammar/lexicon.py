"""What the grammar knows about single words.

judgments.txt gives the force of each word that judges, and words.txt has the small words by kind.
Parts of speech and the forms of verbs come from lemminflect's tables.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files

from deontic_jax.norms.operators import Operator


@dataclass(frozen=True)
class Force:
    """What a judgment word says of a behavior, and what it says under "not"."""

    affirmed: Operator
    denied: Operator

    def after(self, negations: int) -> Operator:
        return self.denied if negations % 2 else self.affirmed


# "Not good" and "should not" condemn. Every other denial is the logical negation.
PRAISE = Force(Operator.OBLIGATORY, Operator.IMPERMISSIBLE)
REQUIREMENT = Force(Operator.OBLIGATORY, Operator.OMISSIBLE)
BLAME = Force(Operator.IMPERMISSIBLE, Operator.PERMISSIBLE)
PERMISSION = Force(Operator.PERMISSIBLE, Operator.IMPERMISSIBLE)
EXEMPTION = Force(Operator.OMISSIBLE, Operator.OBLIGATORY)

_FORCES = {
    "praise": PRAISE,
    "requirement": REQUIREMENT,
    "blame": BLAME,
    "permission": PERMISSION,
    "exemption": EXEMPTION,
}


def _sections(name: str) -> dict[str, frozenset[str]]:
    """The comma-separated entries under each `[heading]` of a file."""
    sections: dict[str, set[str]] = {}
    for line in files(__package__).joinpath(name).read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            entries = sections[line.strip("[]")] = set()
        elif line and not line.startswith("#"):
            entries.update(entry.strip() for entry in line.rstrip(",").split(","))
    return {heading: frozenset(entries) for heading, entries in sections.items()}


def _with_forces(*kinds: str) -> dict[str, Force]:
    return {
        entry: force
        for kind in kinds
        for name, force in _FORCES.items()
        for entry in _JUDGMENTS.get(f"{kind}: {name}", ())
    }


_JUDGMENTS = _sections("judgments.txt")

WORDS = _sections("words.txt")
MODALS = _with_forces("modal")
INNER_MODALS = _with_forces("inner modal")
OPENERS = _with_forces("opener")
REQUESTS = _with_forces("request")
ATTITUDES = _with_forces("attitude")
STANDINGS = _with_forces("standing")
RULINGS = _with_forces("ruling")
PREDICATES = _with_forces("opinion", "ruling", "standing")
DESCRIPTIONS = _JUDGMENTS["description"]
FAINT = _JUDGMENTS["faint"]

FINITE_BE = ("is", "are", "am")
OBJECT_CASE = {"i": "me", "we": "us", "he": "him", "she": "her", "they": "them"}
OBJECT_STARTS = WORDS["determiners"] | WORDS["object pronouns"]
MODIFIER_STARTS = WORDS["prepositions"] | WORDS["subordinators"]  # "at work", "who smoke"
_SHORT_PARTICIPLES = {"lit": "light", "burnt": "burn", "spilt": "spill"}  # The tables lack them.
_CLOCK = re.compile(r"[\d:.]*[ap]\.?m\.?|\d\d?:\d\d")
_LISTED = frozenset(word for entries in WORDS.values() for e in entries for word in e.split())


@lru_cache(maxsize=65536)
def _forms(lemma: str) -> dict[str, tuple[str, ...]]:
    """Penn tag -> spellings."""
    import lemminflect  # It brings in NumPy, and spaCy where that is installed.

    return lemminflect.getAllInflections(lemma)


@lru_cache(maxsize=65536)
def _lemmas(word: str) -> dict[str, tuple[str, ...]]:
    """Universal tag -> lemmas. A second table, loaded only by sentences that need it."""
    import lemminflect

    return lemminflect.getAllLemmas(word)


def _verb_with_form(word: str, *tags: str) -> str | None:
    for lemma in _lemmas(word).get("VERB", ()):
        forms = _forms(lemma)
        if word in next((forms[tag] for tag in tags if tag in forms), ()):
            return lemma
    return None


def is_verb(word: str) -> bool:
    """Whether the word can be a verb in its base form."""
    if word in WORDS["never verbs"]:
        return False
    return word in WORDS["newer verbs"] or "VBG" in _forms(word.rpartition("-")[2])


def is_word(word: str) -> bool:
    """Whether the tables or the word lists have the word."""
    return word in _LISTED or bool(_lemmas(word))


def is_noun(word: str) -> bool:
    return "NOUN" in _lemmas(word)


def is_adjective(word: str) -> bool:
    return "ADJ" in _lemmas(word)


def is_adverb(word: str) -> bool:
    """Whether the word is an adverb that can stand before a verb."""
    if word in WORDS["adverbs"]:
        return True
    return word.endswith("ly") and word not in WORDS["never adverbs"] and not is_verb(word)


def is_gerund(word: str) -> bool:
    stem = word.removesuffix("ing")
    if stem == word or word in WORDS["never gerunds"] or is_verb(word):
        return False
    return any(vowel in stem for vowel in "aeiouy")


def is_third_person(word: str) -> bool:
    return _verb_with_form(word, "VBZ") is not None


def is_past(word: str) -> bool:
    return not is_verb(word) and _verb_with_form(word, "VBD") is not None


def is_plural(noun: str) -> bool:
    if noun in WORDS["irregular plurals"]:
        return True
    if lemmas := _lemmas(noun).get("NOUN"):
        return lemmas[0] != noun
    return noun.endswith("s") and not noun.endswith(("ss", "us", "is"))


def singular(noun: str) -> str:
    return _lemmas(noun).get("NOUN", (noun.removesuffix("s"),))[0]


def is_number(word: str) -> bool:
    return word[:1].isdigit() or word.partition("-")[0] in WORDS["numbers"]


def is_time(word: str) -> bool:
    """Whether the word names a day or a part of one, or is a time on the clock."""
    return word.removesuffix("s") in WORDS["times"] or bool(_CLOCK.fullmatch(word))


def verb_of_participle(word: str) -> str | None:
    """Gives "wear" for "worn". The tables leave out a participle that is spelled like the past."""
    return _SHORT_PARTICIPLES.get(word) or _verb_with_form(word, "VBN", "VBD")


def base_form(word: str) -> str:
    """Gives "lie" for "lies". A word that is no verb's form stays as it is."""
    return word if is_verb(word) else _lemmas(word).get("VERB", (word,))[0]


def third_person(verb: str) -> str:
    return _forms(verb).get("VBZ", (f"{verb}s",))[0]


def gerund(verb: str) -> str:
    prefix, hyphen, head = verb.rpartition("-")
    if verb == "one-up":
        return "one-upping"
    if hyphen and head in WORDS["particles"]:  # "sign-in"
        return f"{gerund(prefix)}-{head}"
    if head in WORDS["doubling verbs"]:
        return f"{verb}{verb[-1]}ing"
    if forms := _forms(head).get("VBG"):
        return prefix + hyphen + forms[0]
    # lemminflect guesses at unknown verbs with a pickled network, and gives "rsvpping".
    silent_e = head.endswith("e") and not head.endswith(("ee", "oe", "ye"))
    return f"{verb[:-1] if silent_e else verb}ing"
