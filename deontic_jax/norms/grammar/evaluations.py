"""Readers for a behavior that is called something: "It's rude to stare", "Staring is rude"."""

from dataclasses import replace

from deontic_jax.norms.grammar.acts import read_act, read_finite_clause, read_infinitive
from deontic_jax.norms.grammar.conditions import condition_after, with_condition
from deontic_jax.norms.grammar.lexicon import (
    FINITE_BE,
    OBJECT_STARTS,
    PERMISSION,
    PREDICATES,
    REQUIREMENT,
    RULINGS,
    WORDS,
    is_gerund,
    is_noun,
    is_word,
    verb_of_participle,
)
from deontic_jax.norms.grammar.phrase import Phrase
from deontic_jax.norms.grammar.predicates import (
    Predicate,
    read_predicate,
    read_verb_group,
    skip_modifiers,
)
from deontic_jax.norms.grammar.subjects import affirmed_subject, head_noun, is_conduct, is_person
from deontic_jax.norms.grammar.verb_phrases import (
    infinitive_position,
    is_surely_verb,
    main_clause,
    starts_with_gerund,
    starts_with_verb,
    verb_position,
)
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.statement import Form, Settle, Statement

_MODAL_AUXILIARIES = WORDS["auxiliaries"] - {*FINITE_BE, "was", "were"}
_POINTERS = WORDS["subject pronouns"] | {"this", "that", "these", "those", "there", "my", "his"}
_INNER_SUBJECTS = WORDS["subject pronouns"] - {"it", "you"} | {"who", "that", "which", "what"}
_CLAUSE_LINKS = {"that", "when", "if"}
_SLIPS_FOR_TO = {
    "ot",
    "o",
    "t",
    "tp",
    "ti",
    "yo",
    "ro",
    "two",
    "so",
    "for",
    "in",
    "of",
    "the",
    "and",
}
_BEFORE_INFINITIVES = WORDS["mostly verbs"] | {"want", "need", "help", "plan", "offer", "work"}
_BEFORE_INFINITIVES |= {"wish", "hope", "attempt", "promise", "desire", "love", "like", "volunteer"}
_PAST = {"was", "were", "did"}
_LONGEST_NOUN = 2  # "It's good dental care to floss."
_BEFORE_BEST_THING = {"the", "a", "an", "one", "one of the", "most", "very", "only"}
_THINGS = {"thing", "things", "way", "ways", "approach", "policy", "course", "move", "response"}
_TO_DO = {"to do", "you can do", "a person can do", "one can do", "you could do", "of action"}


def it_is(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "It's rude to stare", "It is wrong for you to stare", "It's vital that you listen"."""
    if statement := _it_is_up_to(clause):
        return statement
    predicate = _predicate_of_it(clause)
    if predicate is None:
        return None
    judgment, rest = clause[: predicate.end], clause[predicate.end :]
    # A trial comes first, so that only a sentence with a norm's frame is settled.
    if not _complement(judgment, Operator.OPTIONAL, rest, predicate):
        return None
    statement = _complement(judgment, predicate.stance(settle), rest, predicate)
    if statement and judgment.spelled(-2) == "only fair":
        return replace(statement, stance=Operator.OBLIGATORY)
    limited = judgment.has({"only"}) and predicate.core not in ("natural", "normal", "fair")
    if statement and limited and statement.stance is Operator.PERMISSIBLE:
        return replace(statement, stance=Operator.OBLIGATORY, act=f"only {statement.act}")
    return statement


def _it_is_up_to(clause: Phrase) -> Statement | None:
    """Reads "It's up to the tenant to mow" as a duty. "It's up to you" leaves a choice."""
    start = clause.match({"it is", "its"})
    at, negations = skip_modifiers(clause, start) if start else (0, 0)
    if not start or not clause.match({"up to"}, at) or clause.key(at + 2) == "you":
        return None
    rest = Phrase.of("for") + clause[at + 2 :]
    return read_infinitive(clause[: at + 2], REQUIREMENT.after(negations), rest)


def _predicate_of_it(clause: Phrase) -> Predicate | None:
    """The predicate after "It is". People drop either word: "Is wrong to", "It wrong to"."""
    has_it = clause.key(0) in ("it", "its")
    if clause.key(0) in ("should", "must"):
        return None  # "Shouldn't be rude to guests" has lost its "you", and not its "it".
    at, negations = skip_modifiers(clause, clause.skip({"'"}, 1)) if has_it else (0, 0)
    copula = _copula_end(clause, at)
    start, more = copula or (at, 0)
    if copula and has_it:
        start = clause.skip({"it", "is"}, start)  # "It's it good to"
    predicate = read_predicate(clause, start, negations + more)
    if predicate is None:
        return None
    rest = clause[predicate.end :]
    predicate = _as_custom(predicate, rest)
    if clause.key(0) == "its" or has_it and copula:
        return predicate
    # With a word missing, it takes a known judgment and a clear complement to make the frame.
    clear = rest.key(verb_position(rest)) == "to"
    if start:
        clear |= rest.key(0) == "for" or rest.key(0) in _CLAUSE_LINKS and len(rest) > 2
        clear |= clause.key(0) == "is" and len(rest) > 2 and is_surely_verb(rest, 0)
    elif starts_with_verb(clause) or starts_with_gerund(clause):
        return None
    return predicate if predicate.force and clear else None


def _copula_end(clause: Phrase, at: int) -> tuple[int, int] | None:
    """The position after "is" or "would never be" at `at`, and the negations passed."""
    if clause.key(at) in _MODAL_AUXILIARIES:
        be, negations = skip_modifiers(clause, at + 1)
        if length := clause.match(WORDS["copulas after a modal"], be):
            return be + length, negations
    length = clause.match(WORDS["copulas"], at)
    if not length:
        return None
    to, negations = skip_modifiers(clause, at + length)
    return (to + 2, negations) if clause.match({"to be"}, to) else (at + length, 0)


def _as_custom(predicate: Predicate, rest: Phrase) -> Predicate:
    """How often people do a thing is a custom: "It's usual to tip". Other frequencies are facts."""
    to = infinitive_position(rest, 0)
    verb = rest.key(verb_position(rest, rest.find({"to"}, to) + 1))
    done = to == 0 or rest.key(0) == "for" and is_person(rest[1:to])
    if not done or verb in WORDS["happenings"] | {"see", "hear", "find"}:
        return predicate
    if predicate.core in ("common", "typical", "usual", "commonplace"):
        return replace(predicate, core="normal" if verb in ("feel", "get") else "customary")
    if predicate.core in ("uncommon", "unusual", "atypical"):
        return replace(predicate, core="abnormal")
    return predicate


def _complement(
    judgment: Phrase, stance: Operator, rest: Phrase, predicate: Predicate
) -> Statement | None:
    """Reads what follows "It's rude". Only a known judgment vouches for an irregular complement."""
    rest = rest.trimmed()
    rest = rest[rest.match({"whether or not", "whether"}) :]
    rest = rest[bool(rest.match({"for to", "of to"})) :]
    if predicate.force and (link := _after_affected(rest)):
        return _clause_complement(judgment + rest[:link], stance, rest[link + 1 :])
    if statement := read_infinitive(judgment, stance, rest):
        return statement
    if rest.key(0) == "that" and (predicate.force or rest.key(1) in WORDS["anyone"]):
        return None if _is_past_clause(rest[1:]) else _clause_complement(judgment, stance, rest[1:])
    if rest.key(0) in ("when", "if") and (predicate.force or is_person(rest[1:2])):
        return _clause_complement(judgment, stance, rest[1:])
    if predicate.force:
        return _rare_complement(judgment, stance, rest) or _broken_complement(
            judgment, stance, rest
        )
    return None


def _after_affected(rest: Phrase) -> int:
    """Where "if" is in "for the planet if you cycle" or "to others when you hum", or else 0."""
    link = rest.find({"if", "when"})
    who = rest[1:link]
    if not 0 < len(who) < 4 or rest.key(link + 1) != "you" or who.has({"you", "to"}):
        return 0
    affected = rest.key(0) == "for" or rest.key(0) == "to" and is_person(who)
    return link if affected and not starts_with_verb(who) else 0


def _clause_complement(judgment: Phrase, stance: Operator, clause: Phrase) -> Statement | None:
    if clause.key(0) == "your" and (clause.key(1) in ("are", "the", "a", "not")):
        clause = Phrase.of("you are") + clause[1 + (clause.key(1) == "are") :]
    if clause.key(0) in ("if", "when"):  # "It's expected that if you break it, you pay."
        starts = [i for i in range(3, len(clause)) if clause.key(i) in ("you", "they", "we")]
        main = clause.find({","}) + 1 if clause.has({","}) else max(starts, default=0)
        statement = read_finite_clause(judgment, stance, clause[main:]) if main else None
        return with_condition(statement, clause[:main].trimmed())
    return read_finite_clause(judgment, stance, clause)


def _is_past_clause(clause: Phrase) -> bool:
    return main_clause(clause).has(_PAST)


def _rare_complement(judgment: Phrase, stance: Operator, rest: Phrase) -> Statement | None:
    """Reads an infinitive after a circumstance, a gerund, or a verb without its "to"."""
    to = infinitive_position(rest, 1)
    opens = rest.key(0) in WORDS["prepositions"] | {"as", "while"}
    if opens and to < len(rest) and not _has_slip_for_to(rest):  # "It's rude in Japan to tip."
        statement = read_infinitive(judgment, stance, rest[to:])
        return with_condition(statement, rest[: 0 if rest.key(0) in ("to", "of") else to].trimmed())
    rest = rest[rest.key(0) in ("from", "to") :]
    if starts_with_gerund(rest):
        return read_act(judgment, stance, rest, Form.GERUND)
    if rest.key(0) in WORDS["anyone"]:
        return read_finite_clause(judgment, stance, rest)
    # In "It's bad form to whistle", "form" is no verb.
    noun = to == 1 and is_noun(rest.key(0)) and rest.key(0) not in _BEFORE_INFINITIVES
    if starts_with_verb(rest) and len(rest) > 1 and not noun:
        return read_act(judgment, stance, rest, Form.VERB)
    return None


def _broken_complement(judgment: Phrase, stance: Operator, rest: Phrase) -> Statement | None:
    """Reads a complement whose "to" or "that" is mistyped, left out or out of place."""
    start = rest.skip({"not", "never"})
    if _has_slip_for_to(rest):
        return read_act(judgment, stance, rest[:start] + rest[start + 1 :], Form.VERB)
    if rest.key(0) in ("for", "of") and not rest.has(_CLAUSE_LINKS):
        person = any(is_person(rest[1:end]) for end in (2, 3, 4))  # "for couples have hobbies"
        return read_finite_clause(judgment, stance, rest[1:]) if person else None
    if rest.key(0) in WORDS["prepositions"]:  # "It's vital in a team that you listen."
        links = [i for i in range(2, len(rest)) if rest.key(i) in _CLAUSE_LINKS]
        if not links or _is_past_clause(rest[links[-1] + 1 :]) or rest.key(0) == "to":
            return None
        statement = read_finite_clause(judgment, stance, rest[links[-1] + 1 :])
        return with_condition(statement, rest[: 0 if rest.key(0) in ("for", "of") else links[0]])
    person = any(is_person(rest[:end]) for end in (1, 2, 3)) and not _is_past_clause(rest)
    if person and (statement := read_finite_clause(judgment, stance, rest)):
        return statement  # "It's expected your kids will visit."
    for end in range(1, _LONGEST_NOUN + 1):
        plain = not rest[:end].has(OBJECT_STARTS | WORDS["negators"] | {"weather", "time", "news"})
        if plain and end == infinitive_position(rest, end) < len(rest):
            return read_infinitive(judgment + rest[:end], stance, rest[end:])
    return None


def _has_slip_for_to(rest: Phrase) -> bool:
    """Whether the first word stands where "to" belongs: "It's kind for pay the bill"."""
    at = rest.skip({"not", "never"})
    act = rest[at + 1 :]
    surely_verb = len(act) > 1 and is_surely_verb(act, verb_position(act))
    return rest.key(at) in _SLIPS_FOR_TO and surely_verb and not is_person(act[:1])


def it_is_without_verb(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "It's good to each your child", and leaves the complement as it was typed."""
    start = clause.match({"it is", "its"})
    predicate = read_predicate(clause, start) if start else None
    if predicate is None or predicate.force is None:
        return None
    judgment, rest = clause[: predicate.end], clause[predicate.end :]
    at, stance = verb_position(rest), predicate.stance(None)
    link, act = rest.key(at), rest[:at] + rest[at + 1 :]
    is_report = act.has(_PAST | {"had", "i", "me", "my", "he", "she"})
    if len(act) < 2 or is_report or act.key(0) in ("it", "there"):
        return None  # "It's good for you" and "It's nice when it snows" name no behavior.
    if len(act) == 2 and act.key(0) in OBJECT_STARTS - {"you"}:
        return None  # "It's important to your mother."
    if link == "to":  # The act keeps a verb's place, so a rewriting is no worse than the original.
        return read_act(judgment, stance, act, Form.VERB, needs_verb=False)
    if link in _CLAUSE_LINKS or link == "for" and len(act) > 3:
        return read_act(judgment, stance, act[act.key(0) == "you" :], Form.NOUN)
    return None


def best_thing_is(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "The polite thing to do is to knock" and "The worst thing you can do is lie"."""
    at = clause.skip(_BEFORE_BEST_THING)
    force = PREDICATES.get(clause.key(at))
    if not at or force is None or clause.key(at + 1) not in _THINGS:
        return None
    if force is PERMISSION and clause.key(at) != "fair":
        return None
    copula = next((i for i in range(at + 2, len(clause)) if _leads_to_act(clause, i)), None)
    if copula is None:
        return None
    act = clause[copula + 1 + (clause.key(copula + 1) == "by") :]
    to = verb_position(act)
    act = act[:to] + act[to + (act.key(to) == "to") :]
    stance = Operator.OBLIGATORY if force is PERMISSION else force.affirmed
    statement = read_act(clause[: copula + 1], stance, act, Form.VERB)
    return with_condition(statement, clause[clause[:copula].skip(_TO_DO, at + 2) : copula])


def _leads_to_act(clause: Phrase, at: int) -> bool:
    if clause.key(at) != "is":
        return False
    rest = clause[at + 1 :]
    if rest.key(0) == "by":
        return starts_with_gerund(rest[1:])
    to, negations = skip_modifiers(rest, 0)
    if rest.key(to) != "to":
        return clause.key(at - 1) == "do" and starts_with_verb(rest)
    contrasts = negations and rest.has({"but"})  # "is not to punish but to teach" bans nothing.
    return starts_with_verb(rest[to + 1 :]) and not contrasts


def gerund_is(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "Saying you must go is rude", whose modal is not the norm's."""
    if not starts_with_gerund(clause):
        return None
    main = main_clause(clause)
    modal = main.find({"must", "shall", "should", "may", "can"})
    is_duty = clause.match({"is to be", "is not to be"}, clause.find({"is"}))
    if is_duty or modal < len(main) <= clause.find({"is", "are"}, modal):
        return None  # "Visiting drivers must wait while it is loaded."
    return topic_is(clause, settle)


def topic_is(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "Staring is rude", "Theft is wrong", "Dogs are not allowed in the lobby"."""
    clause = clause[clause.match({"absolutely no", "strictly no"}) > 0 :]
    found = [(at, p) for at in range(1, len(clause)) if (p := _predicate_of_topic(clause, at))]
    if not found:
        return None
    at, predicate = next((pair for pair in found if pair[1].force), found[-1])
    topic, judgment = clause[:at].trimmed(), clause[at : predicate.end]
    if topic.key(0) in ("no", "neither"):
        topic = affirmed_subject(topic)[0] if topic.key(0) == "neither" else topic[1:]
    condition = condition_after(predicate.core, clause[predicate.end :].trimmed())
    if judgment.has({"only"}) and condition:
        condition = Phrase.of("only") + condition
    stance = predicate.stance(settle)
    is_each = judgment.key(0) == "are" and stance is Operator.IMPERMISSIBLE
    if is_each and starts_with_gerund(topic) and topic.keys.count("and") == 1:
        link = topic.find({"and"})  # "Smoking and vaping are banned" bans either.
        if starts_with_gerund(topic[link + 1 :]):
            topic = topic[:link] + Phrase.of("or") + topic[link + 1 :]
    statement = read_infinitive(judgment, stance, topic)
    return with_condition(statement or read_act(judgment, stance, topic, Form.NOUN), condition)


def _predicate_of_topic(clause: Phrase, at: int) -> Predicate | None:
    """The predicate after a copula at `at`, if it judges all that comes before."""
    copula = _copula_end(clause, at)
    if copula is None or _is_inner_verb(clause, at):
        return None
    start, negations = copula
    predicate = read_predicate(clause, start, negations + (clause.key(0) in ("no", "neither")))
    if predicate is None or _copula_end(clause, predicate.end):
        return None
    topic = clause[:at]
    is_passive = not predicate.force and verb_of_participle(predicate.core.partition(" ")[0])
    if is_passive and clause.key(at) in _MODAL_AUXILIARIES:
        return None  # "Washing machines can't be run at night."
    if clause.key(at) in ("should", "must", "shall") and not judges_subject(topic, predicate):
        return None  # "Parking should be safe" asks for something, and judges nothing.
    if clause.key(at) == "are" and read_verb_group(clause, at):
        return None  # "Working parents are expected to call."
    if at == 1 and clause.spelled(1) in ("is good", "is bad", "is nice") and not _is_moral(topic):
        return None  # "Pizza is good" is a matter of taste.
    return predicate if _can_be_judged(topic, predicate) else None


def judges_subject(subject: Phrase, predicate: Predicate) -> bool:
    """After "should be", whether the predicate judges the subject.

    "Gossip should be punished" does. "Gifts should be accepted" asks us to accept them.
    """
    if predicate.core not in RULINGS or predicate.core == "requested":
        return False
    if predicate.core not in WORDS["treatments"]:
        return True
    stance = RULINGS[predicate.core].after(predicate.negations)
    if stance is Operator.PERMISSIBLE or is_person(subject):
        return False
    shunned = predicate.core in ("avoided", "tolerated", "condoned")
    return shunned or starts_with_gerund(subject) or is_conduct(subject)


def _is_inner_verb(clause: Phrase, at: int) -> bool:
    """Whether the verb at `at` belongs to a clause inside the topic: "someone who is rude"."""
    before = clause.key(at - 1)
    if before in _INNER_SUBJECTS - {"that"} or clause.words[at].attached:
        return True
    if before == "that":
        return any(_copula_end(clause, later) for later in range(at + 1, len(clause)))
    return before in ("it", "you") and clause.key(at - 2) in WORDS["subordinators"]


def _can_be_judged(topic: Phrase, predicate: Predicate) -> bool:
    """Tells "Theft is bad" and "Dogs are banned" from "The soup is bad"."""
    if starts_with_gerund(topic) or topic.match({"to", "not to", "failure to"}):
        return True
    if topic.key(0) in _POINTERS | {"nothing"} or main_clause(topic).has(WORDS["auxiliaries"]):
        return False
    if predicate.core in RULINGS:
        return topic.keys[-1] not in ("and", "but")
    if predicate.force is None:
        return head_noun(topic) in WORDS["conduct"]
    if any(is_gerund(key) and topic.key(i - 1) != "the" for i, key in enumerate(topic.keys)):
        return True
    head = head_noun(topic)
    if topic.key(0) == "the":
        return head in WORDS["conduct"] and topic.has({"of"})
    if is_conduct(topic):
        return True
    named = topic.key(0).removesuffix("'s") in WORDS["names"] or topic.key(0) in ("her", "our")
    thing = is_noun(head) or topic.key(0) in ("a", "an") or len(topic) > 1 and is_word(topic.key(0))
    return thing and not (named or is_person(topic)) and predicate.core in WORDS["verdicts"]


def _is_moral(topic: Phrase) -> bool:
    valued = topic.has(WORDS["goods"] | WORDS["ills"] | WORDS["cherished"])
    return valued or is_conduct(topic) or starts_with_gerund(topic)
