"""The grammar of a verb phrase: where its verbs are, its gerund and its voice."""

from deontic_jax.norms.grammar.lexicon import (
    MODIFIER_STARTS,
    OBJECT_CASE,
    OBJECT_STARTS,
    PREDICATES,
    WORDS,
    base_form,
    gerund,
    is_adjective,
    is_adverb,
    is_gerund,
    is_noun,
    is_number,
    is_past,
    is_plural,
    is_third_person,
    is_verb,
    verb_of_participle,
)
from deontic_jax.norms.grammar.phrase import Phrase

_LINKS = WORDS["conjunctions"] | {",", "than", "then"}
_COMPARERS = {"rather", "more", "less", "other"}
_FUNCTION_WORDS = OBJECT_STARTS | MODIFIER_STARTS | WORDS["conjunctions"]
_SMALL_WORDS = WORDS["prepositions"] | WORDS["particles"]
_PREFIXES = {"self", "re", "co", "pre", "mis", "un", "de", "dis", "over", "under", "multi", "micro"}
_QUANTITIES = WORDS["determiners"] | {"more", "less", "much"}
_CLAUSE_OPENERS = WORDS["occasions"] | WORDS["exceptions"] | WORDS["concessions"]
_CLOSED_PARTICLES = ("out", "up", "in", "off", "down", "over", "away", "back", "on")


def main_clause(phrase: Phrase) -> Phrase:
    """The phrase as far as its first inner clause."""
    return phrase[: phrase.find(WORDS["subordinators"])]


def verb_position(phrase: Phrase, at: int = 0) -> int:
    """The position after any adverbs at `at`."""
    while True:
        if phrase.spelled(at, at + 2) == "at least":
            at += 2
        elif at + 1 < len(phrase) and _modifies_next_word(phrase, at):
            joined = phrase.key(at + 1) in ("and", "or") and phrase.key(at + 2).endswith("ly")
            at += 1 + joined  # "physically or emotionally"
        else:
            return at


def _modifies_next_word(phrase: Phrase, at: int) -> bool:
    word, following = phrase.key(at), phrase.key(at + 1)
    if word in ("please", "second", "double", "further", "better"):  # Verbs themselves, too.
        return is_verb(following) or is_gerund(following) or following in WORDS["adverbs"]
    return is_adverb(word) or (
        word in ("more", "very") and following.endswith("ly") and is_adverb(following)
    )


def starts_with_verb(phrase: Phrase) -> bool:
    return is_verb(phrase.key(verb_position(phrase)))


def starts_with_gerund(phrase: Phrase) -> bool:
    return is_gerund(phrase.key(verb_position(phrase)))


def could_start_with_verb(phrase: Phrase) -> bool:
    """For places where grammar calls for a verb, so that a new or misspelled one will do."""
    at = verb_position(phrase)
    word = phrase.key(at)
    if is_verb(word) or _is_compound(phrase, at):
        return True
    return word.replace("-", "").isalpha() and word not in _FUNCTION_WORDS and not is_gerund(word)


def is_surely_verb(phrase: Phrase, at: int) -> bool:
    """Tells "and support your friends" from "love and support"."""
    word, following = phrase.key(at), phrase.key(at + 1)
    if not is_verb(word):
        return False
    if following in OBJECT_STARTS - {"that"} or following in ("up", "out", "off", "away", "down"):
        return True
    return word in WORDS["mostly verbs"] or not (is_noun(word) or is_adjective(word))


def infinitive_position(phrase: Phrase, at: int) -> int:
    """Where the first "(not) to" before a verb is, or the phrase's length."""
    for i in range(at, len(phrase)):
        if phrase.key(i) == "to" and is_verb(phrase.key(verb_position(phrase, i + 1))):
            return i - (phrase.key(i - 1) in ("not", "never"))
    return len(phrase)


def coordinated_verbs(phrase: Phrase) -> list[int]:
    """The positions of the first verb and of those joined to it: "lie, cheat or steal"."""
    verbs = [verb_position(phrase)]
    for i in range(verbs[0] + 1, len(phrase)):
        key = phrase.key(i)
        is_timed = key in ("before", "after") and phrase.key(i + 1) in ("you", "they", "we")
        if is_timed or key in WORDS["subordinators"] - {"that", "as", "so"}:
            break  # Later verbs belong to the inner clause.
        if key == "to" and _opens_infinitive(phrase, i) and not phrase[i:].has({"than"}):
            break
        if key in _LINKS:
            repeats_to = phrase.key(i + 1) == "to" and (key == "than" or not phrase[:i].has({"to"}))
            repeats_to &= key in ("than", "or")
            at = verb_position(phrase, i + 1 + repeats_to)
            if at > verbs[-1] and _is_joined_verb(phrase, verbs[-1], i, at):
                verbs.append(at)
    return verbs


def _opens_infinitive(phrase: Phrase, to: int) -> bool:
    if phrase.key(to - 1) in ("want", "try", "need", "how", "refuse", "learn", "pretend"):
        return True
    return phrase.key(to - 1) != "than" and is_surely_verb(phrase, to + 1)


def _is_joined_verb(phrase: Phrase, previous: int, link: int, at: int) -> bool:
    """Whether the word at `at` is a verb joined by `link` to the verb at `previous`."""
    word, between = phrase.key(at), phrase.keys[previous + 1 : link]
    if not is_verb(word):
        return False
    if all(key in WORDS["particles"] | {",", "rather"} for key in between):  # "go out and drink"
        return True
    if phrase.key(link) == "then" or at > link + 1:  # "and never call"
        return True
    if phrase.key(previous) == "be" and is_adjective(phrase.key(link - 1)):
        return not is_adjective(word)
    ends_list = phrase.key(link) == "or" and "," in between[:-1] and is_noun(word)
    if ends_list and phrase.key(at + 1) in WORDS["prepositions"] - {"to"} | {""}:
        return False  # "dump oil, sewage or refuse in the river"
    return is_surely_verb(phrase, at)


def with_base_verb(phrase: Phrase) -> Phrase:
    """Mends two common slips after "to" or "should": "rude to guests" and "expected a gift"."""
    at = verb_position(phrase)
    word, after = phrase.key(at), phrase.skip({"very", "too", "so", "more", "less"}, at)
    if is_verb(word) or word in WORDS["auxiliaries"] or _is_compound(phrase, at):
        return phrase
    adjective = is_adjective(phrase.key(after)) and (after > at or word in PREDICATES)
    stands_alone = phrase.key(after + 1) in WORDS["prepositions"] | {"", "and", "when"}
    if adjective and stands_alone:
        return phrase[:at] + Phrase.of("be") + phrase[at:]
    if word == "been" or is_past(word) or is_third_person(word):
        return phrase[:at] + Phrase.of(base_form(word)) + phrase[at + 1 :]
    return phrase


def without_do(phrase: Phrase) -> Phrase:
    """Turns "be late and don't call" into "be late and not call", which can follow "to"."""
    for i in coordinated_verbs(phrase)[:0:-1]:
        if phrase.match({"do not"}, i):
            phrase = phrase[:i] + Phrase.of("not") + phrase[i + 2 :]
    return phrase


def with_rather(phrase: Phrase) -> Phrase:
    """After "It's better to", "ask than to guess" means "ask rather than guess"."""
    than = phrase.find({"than"})
    verb = than + 1 + (phrase.key(than + 1) == "to")
    if verb not in coordinated_verbs(phrase) or phrase.has(_COMPARERS):
        return phrase
    return phrase[:than] + Phrase.of("rather than") + phrase[verb:]


def to_active(subject: Phrase, phrase: Phrase) -> Phrase | None:
    """Turns "phones" and "be switched off" into "switch off phones", if it is a plain passive."""
    at = verb_position(phrase, 1)
    if phrase.key(0) != "be" or phrase.key(at) in WORDS["states"]:
        return None
    verb, rest = verb_of_participle(phrase.key(at)), phrase[at + 1 :]
    if verb is None:
        return None
    for at_clause, key in enumerate(subject.keys):  # "Damage, however small," goes after the act.
        if key == "," and subject.match(_CLAUSE_OPENERS, at_clause + 1):
            active = to_active(subject[:at_clause], phrase)
            return active and active + Phrase.of(",") + subject[at_clause:].trimmed()
    if rest.key(0) in _LINKS and not rest.match(_CLAUSE_OPENERS, 1):  # "be washed and dried"
        other = to_active(subject, Phrase.of("be") + rest[1:])
        return other and phrase[1:at] + Phrase.of(verb) + rest[:1] + other
    for link in range(1, len(main_clause(rest)) - 1):  # "be taken out and placed in the bin"
        if rest.key(link) in ("and", "or") and _is_second_participle(rest, link + 1):
            halves = (phrase[: at + 1 + link], Phrase.of("be") + rest[link + 1 :])
            again = Phrase.of("they" if is_plural(subject.keys[-1]) else "it")
            first, second = to_active(subject, halves[0]), to_active(again, halves[1])
            return first + rest[link : link + 1] + second if first and second else None
    by = rest.find({"by"})
    if by < main_clause(rest).find({"except"}) and not _is_deadline(rest[by + 1 :]):
        return None  # The agent is named, and would be lost.
    no_object = rest.key(1) in WORDS["prepositions"] | {""} or rest.key(1) == "only"
    stranded = rest.key(0) in WORDS["prepositions"] - {"inside", "outside", "except"} and no_object
    stranded &= not rest.match(WORDS["ceilings"] | {"at least"}, 1) and not rest.match(
        {"on to", "in to"}
    )
    moves = rest.key(0) in WORDS["particles"] - {"on", "in", "over", "around"}
    moves &= not (rest.match({"up to"}) and is_number(rest.key(2)))
    particle = int(stranded or moves and rest.key(1) not in ("of", "the", "a", "an", "any"))
    verb_phrase = phrase[1:at] + Phrase.of(verb)
    if pronoun := (OBJECT_CASE | {"it": "it"}).get(subject.spelled()):  # "switch them off"
        before = int(stranded)
        return verb_phrase + rest[:before] + Phrase.of(pronoun) + rest[before:]
    return verb_phrase + rest[:particle] + subject + rest[particle:]


def _is_second_participle(phrase: Phrase, at: int) -> bool:
    """Tells "and placed in a bag" from "for new and used books"."""
    word, following = phrase.key(at), phrase.key(at + 1)
    stands_alone = not following or following in _SMALL_WORDS | _FUNCTION_WORDS
    return stands_alone and not is_verb(word) and verb_of_participle(word) is not None


def _is_deadline(phrase: Phrase) -> bool:
    times = ("noon", "midnight", "end", "deadline", "due", "hand")
    if phrase.key(2) in ("day", "week", "month") or phrase.match({"the first of", "the start of"}):
        return True
    return any(key[0].isdigit() or key.endswith("day") or key in times for key in phrase.keys[:2])


def to_gerund(phrase: Phrase) -> Phrase:
    """Turns "lie or steal" into "lying or stealing"."""
    if phrase.match({"try and"}):
        phrase = Phrase.of("try to") + phrase[2:]
    progressive = phrase.key(0) == "be" and is_gerund(phrase.key(1))
    if progressive and phrase.key(1) not in PREDICATES and phrase.key(2) not in ("", "to", "of"):
        return phrase[1:]
    phrase = with_rather(phrase)
    verbs = [_head_position(phrase, at) for at in coordinated_verbs(phrase)]
    words = []
    for i, word in enumerate(phrase.words):
        if i in verbs and _takes_ending(word.key, phrase.key(i + 1)):
            word = word._replace(text=_compound_gerund(word.key))
        elif word.key == "to" and i + 1 in verbs:
            continue
        words.append(word)
    return Phrase(words)


def from_gerund(phrase: Phrase) -> Phrase | None:
    """Turns "lying or stealing" into "lie or steal", or gives None if it is no such phrase."""
    first = verb_position(phrase)
    words = [
        word._replace(text=base_form(word.key), key=base_form(word.key))
        if is_gerund(word.key) and (i == first or phrase.key(i - 1) in _LINKS)
        else word
        for i, word in enumerate(phrase.words)
    ]
    verb = Phrase(words)
    return verb if starts_with_verb(verb) and str(to_gerund(verb)) == str(phrase) else None


def said_of_you(predicate: Phrase) -> Phrase:
    """Turns "is late" or "arrives late" into "you are late" or "you arrive late"."""
    at = verb_position(predicate)
    verb = predicate.key(at)
    verb = {"be": "are", "is": "are", "was": "were"}.get(
        verb, base_form(verb) if is_third_person(verb) else verb
    )
    return Phrase.of("you") + predicate[:at] + Phrase.of(verb) + predicate[at + 1 :]


def _takes_ending(word: str, following: str) -> bool:
    """A coinage does, but not what is left where a writer dropped the verb: "to healthy food"."""
    describes = is_adjective(word) and following not in OBJECT_STARTS
    coined = word[0].isalnum() and word not in _FUNCTION_WORDS and not describes
    return is_verb(word) or word == "back" or coined


def _is_compound(phrase: Phrase, at: int) -> bool:
    """Whether a listed verb of two words is at `at`, or a verb after a loose prefix: "pre heat"."""
    first, second = phrase.key(at), phrase.key(at + 1)
    prefixed = is_verb(second) and (first in _PREFIXES or first == "hand" and not is_noun(second))
    return prefixed or phrase.spelled(at, at + 2) in WORDS["compound verbs"]


def _head_position(phrase: Phrase, at: int) -> int:
    """The word that takes the ending: that of "wash" if "hand wash" is at `at`, and else `at`."""
    first, second = phrase.key(at), phrase.key(at + 1)
    if _is_compound(phrase, at):
        return at + 1
    if not is_verb(second) or second in _SMALL_WORDS or first in _QUANTITIES:
        return at
    if second in WORDS["compound heads"] and is_noun(first) and first not in WORDS["mostly verbs"]:
        return at + (first not in ("help", "bring", "feel", "cause", "show", "avoid", "stop"))
    # A noun or an adjective that is never a verb can only modify one: "karate chop".
    modifier = is_noun(first) or is_adjective(first)
    return at + (modifier and not is_verb(first) and not _verb_and_particle(first))


def _compound_gerund(verb: str) -> str:
    """Gives "working out" for "workout", and the plain gerund for any other verb."""
    halves = _verb_and_particle(verb)
    return f"{gerund(halves[0])} {halves[1]}" if halves else gerund(verb)


def _verb_and_particle(word: str) -> tuple[str, str] | None:
    if is_verb(word) and "-" not in gerund(word):  # The tables give "logging-in" for "login".
        return None
    for particle in _CLOSED_PARTICLES:
        stem = word.removesuffix(particle)
        if stem != word and "-" not in stem and len(stem) > 2 and (is_verb(stem) or stem == "back"):
            return stem, particle
    return None
