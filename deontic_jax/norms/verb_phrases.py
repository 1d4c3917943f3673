"""The grammar of a verb phrase: where its verbs are, its gerund, its voice and its negation."""

from deontic_jax.norms import morphology
from deontic_jax.norms.compounds import compound_gerund, head_position, is_compound
from deontic_jax.norms.lexicon import PREDICATES, WORDS
from deontic_jax.norms.morphology import is_adjective, is_adverb, is_gerund, is_noun, is_verb
from deontic_jax.norms.phrase import Phrase

_LINKS = WORDS["conjunctions"] | {",", "than", "then"}
_COMPARERS = {"rather", "more", "less", "other"}
OBJECT_STARTS = WORDS["determiners"] | WORDS["object pronouns"]
OBJECT_CASE = {"i": "me", "we": "us", "he": "him", "she": "her", "they": "them"}
_FUNCTION_WORDS = (
    OBJECT_STARTS | WORDS["conjunctions"] | WORDS["prepositions"] | WORDS["subordinators"]
)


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
    word = phrase.key(verb_position(phrase))
    if is_verb(word) or word == "back" or is_compound(phrase, verb_position(phrase)):
        return True
    return word.replace("-", "").isalpha() and word not in _FUNCTION_WORDS and not is_gerund(word)


def with_base_verb(phrase: Phrase) -> Phrase:
    """Mends two common slips after "to" or "should": "rude to guests" and "expected a gift"."""
    at = verb_position(phrase)
    word, after = phrase.key(at), phrase.skip({"very", "too", "so", "more", "less"}, at)
    if is_verb(word) or word in WORDS["auxiliaries"] or is_compound(phrase, at):
        return phrase
    adjective = is_adjective(phrase.key(after)) and (after > at or word in PREDICATES)
    stands_alone = phrase.key(after + 1) in WORDS["prepositions"] | {"", "and", "when"}
    if (adjective or word == "there") and stands_alone:
        return phrase[:at] + Phrase.of("be") + phrase[at:]
    if word == "been" or morphology.is_past(word) or morphology.is_third_person(word):
        return phrase[:at] + Phrase.of(morphology.base_form(word)) + phrase[at + 1 :]
    return phrase


def coordinated_verbs(phrase: Phrase) -> list[int]:
    """The positions of the first verb and of those joined to it: "lie, cheat or steal"."""
    verbs = [verb_position(phrase)]
    for i in range(verbs[0] + 1, len(phrase)):
        key = phrase.key(i)
        if key in WORDS["subordinators"] - {"that", "as", "so"}:
            break  # Later verbs belong to the inner clause.
        if key == "to" and _opens_infinitive(phrase, i) and not phrase[i:].has({"than"}):
            break
        if key in _LINKS:
            at = verb_position(phrase, i + 1 + (phrase.spelled(i, i + 2) == "than to"))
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
    if is_compound(phrase, at) and head_position(phrase, previous) == link - 1:
        return True  # "speed or tail gate"
    if not is_verb(word):
        return False
    if all(key in WORDS["particles"] | {",", "rather"} for key in between):  # "go out and drink"
        return True
    if phrase.key(link) == "then" or at > link + 1:  # "and never call"
        return True
    if phrase.key(previous) == "be" and is_adjective(phrase.key(link - 1)):
        return not is_adjective(word)
    return is_surely_verb(phrase, at)


def is_surely_verb(phrase: Phrase, at: int) -> bool:
    """Tells "and support your friends" from "love and support"."""
    word, following = phrase.key(at), phrase.key(at + 1)
    if not is_verb(word):
        return False
    if following in OBJECT_STARTS - {"that"} or following in ("up", "out", "off", "away", "down"):
        return True
    return word in WORDS["mostly verbs"] or not (is_noun(word) or is_adjective(word))


def to_gerund(phrase: Phrase) -> Phrase:
    """Turns "lie or steal" into "lying or stealing"."""
    if phrase.match({"try and"}):
        phrase = Phrase.of("try to") + phrase[2:]
    progressive = phrase.key(0) == "be" and is_gerund(phrase.key(1))
    if progressive and phrase.key(1) not in PREDICATES and phrase.key(2) not in ("", "to", "of"):
        return phrase[1:]
    phrase = with_rather(phrase)
    verbs = [head_position(phrase, at) for at in coordinated_verbs(phrase)]
    words = []
    for i, word in enumerate(phrase.words):
        if i in verbs and _takes_ending(word.key, phrase.key(i + 1)):
            word = word._replace(text=compound_gerund(word.key))
        elif word.key == "to" and i + 1 in verbs:
            continue
        words.append(word)
    return Phrase(words)


def _takes_ending(word: str, following: str) -> bool:
    """A coinage does, but not what is left where a writer dropped the verb: "to healthy food"."""
    describes = is_adjective(word) and following not in OBJECT_STARTS
    return is_verb(word) or word == "back" or not (word in _FUNCTION_WORDS or describes)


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
    verb, rest = morphology.verb_of_participle(phrase.key(at)), phrase[at + 1 :]
    if verb is None or rest.key(0) in _LINKS:
        return None
    by = rest.find({"by"})
    if by < len(rest) and not _is_deadline(rest[by + 1 :]):
        return None  # The agent is named, and would be lost.
    stranded = rest.key(0) in WORDS["prepositions"] and rest.key(1) in WORDS["prepositions"] | {""}
    particle = int(stranded or rest.key(0) in WORDS["particles"] - {"on", "in", "over", "around"})
    verb_phrase = phrase[1:at] + Phrase.of(verb)
    if pronoun := OBJECT_CASE.get(subject.spelled()):  # "switch them off"
        before = int(stranded)
        return verb_phrase + rest[:before] + Phrase.of(pronoun) + rest[before:]
    return verb_phrase + rest[:particle] + subject + rest[particle:]


def _is_deadline(phrase: Phrase) -> bool:
    times = ("noon", "midnight", "end", "deadline", "due", "hand")
    return any(key[0].isdigit() or key.endswith("day") or key in times for key in phrase.keys[:2])


def without_negation(phrase: Phrase) -> tuple[Phrase, bool]:
    """The phrase without its leading negations, and whether they were odd in number.

    A negation that covers only part of the phrase stays: "not pay and then leave".
    """
    negated = False
    while length := _negation_length(phrase):
        rest = phrase[length:]
        rest = rest[rest.skip({"ever", "to"}) :]
        if not rest or rest.key(0) in ("only", "just", "merely") or _has_second_act(rest):
            break
        phrase, negated = rest, not negated
    return phrase, negated


def _negation_length(phrase: Phrase) -> int:
    length = phrase.match(WORDS["negators before a gerund"])
    if length and (phrase.key(length - 1) == "from" or starts_with_gerund(phrase[length:])):
        return length
    return phrase.match(WORDS["negators before a verb"])


def _has_second_act(phrase: Phrase) -> bool:
    """Whether "and" or "but" brings in an act of its own, unlike "love and support your kids"."""
    main = phrase[: phrase.find(WORDS["subordinators"] - {"that"})]
    gerunds = starts_with_gerund(main)
    verbs = [] if gerunds else coordinated_verbs(main)
    for i, key in enumerate(main.keys):
        if key in ("and", "but"):
            at = verb_position(main, i + 1)
            shares_object = i == 1 and at == 2 and key == "and"
            if not shares_object and (is_gerund(main.key(at)) if gerunds else at in verbs):
                return True
    return False
