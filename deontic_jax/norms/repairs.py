"""Other ways to put a sentence, for one that has no reading as it stands."""

import re
from collections.abc import Iterator

from deontic_jax.norms.lexicon import PREDICATES, WORDS
from deontic_jax.norms.phrase import Phrase
from deontic_jax.norms.verb_phrases import OBJECT_STARTS, starts_with_gerund, starts_with_verb

_STANDING = r"(?:not )?(?:supposed?|expected|allowed|required|obligated|obliged|encouraged)"
_VERB = "|".join(sorted(WORDS["mostly verbs"] | {"use", "help"}))
_VERDICT = (
    r"(?:not )?(?:very |always )?"
    r"(?:a (?:good|bad) (?:thing|idea)|important|unacceptable|immoral|unethical|expected|okay)"
)
_ADVICE = r"it(?:'?s| is) (?:good|best|wise|smart) to|you should(?: always| not|n't| never)?"
_CIRCUMSTANCE = "(?:when|whenever|where|if|as|in|at|after|before|with|for)"
_WHOEVER = "people|someone|a person|parents|friends"
_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        # Slips.
        (r"\b(\w+(?: \w+)?) \1\b", r"\1"),
        (
            r"^(?:i's|it' s|it;s|it s|i+t+ is|i[fdns] is|i is|it's it|it is it|it [ia][tfn]) ",
            "It's ",
        ),
        (rf"^(?:your|you) ({_STANDING} to) ", r"You are \1 "),
        (rf"^(people|parents|friends|partners) ({_STANDING} to) ", r"\1 are \2 "),
        (r"^you(?:'re| are) (should|must|ought|need)", r"You \1"),
        (r"^(?:it|it's|it is) (should(?:n't| not)?) (?!be\b)(?=\w+ your?\b)", r"You \1 "),
        (rf"^(you (?:need|do(?:n't| not) (?:have|need))) ({_VERB}) (?!with|from|to)", r"\1 to \2 "),
        (r"\bto of(?= \w+ed\b)", "to have"),
        (r"\bfrowned up$", "frowned upon"),
        (r"\b(should|shouldn't|must) of\b", r"\1 have"),
        (rf"\b(should|must|to) no (?=(?:{_VERB})\b)", r"\1 not "),
        (rf"^({_ADVICE}) (?=(?:an?|on|in|at|with) (?!point|degree|\w+ extent))", r"\1 be "),
        (r"^(it(?:'?s| is)(?: \w+){1,2}) to (?=(?:that|when|if) )", r"\1 "),
        (r"^(?:that|this)(?:'s| is) (?=(?:\w+ ){1,2}to \w+ (?!about$)\w+ \w)", "It's "),
        (r"^(it(?:'?s| is) (?:\w+ ){1,3})too (?=for )", r"\1"),
        (r"^(it(?:'?s| is) (?:\w+ ){1,3}for (?:\w+ ){1,3})too ", r"\1to "),
        # Words in the way of the verb.
        (r'\b(to|should|shouldn\'t|not) "([^"]+)"', r"\1 \2"),
        (r" (?:100 ?%|always,)(?= \w)|, (?:of course|however|generally|i think|though),", ""),
        (rf"^([^,]{{1,40}}), ({_CIRCUMSTANCE} [^,]+), (.+)", r"\1 \3 \2"),
        (r"^you (as an? \w+) (.+)", r"You \2 \1"),
        # Orders of words that no frame has.
        (
            r"^((?:if|when) .+?),? (?:then )?(?:it|that)(?:'s| is) ((?:\w+ ){0,2}\w+)$",
            r"It's \2 \1",
        ),
        (r"^([^,]{1,40}?) (?:is|are) [^,]+?,? and ((?:should|must|needs? to|deserve).*)", r"\1 \2"),
        (
            r"^there (should|must|ought to|has to)(n't| not| never| always|) be (?!an? |the |\d)",
            r"You \1\2 have ",
        ),
        (r"^there needs to be ", "You need to have "),
        (r"^it is ((?:the|an?) \w+) who (?=should|must)", r"\1 "),
        (
            rf"^({_WHOEVER}) (?:who|that) ((?!live|work|are|is)[^,]+) (?:are|is) ((?:\w+ )?\w+)$",
            r"It's \3 when \1 \2",
        ),
    )
]


def rewordings(sentence: Phrase) -> Iterator[Phrase]:
    """The sentence with one slip mended, for each slip that it may have."""
    text = str(sentence)
    for pattern, replacement in _REWRITES:
        if (mended := pattern.sub(replacement, text, count=1)) != text:
            yield Phrase.of(mended)
    judged = sentence.match(PREDICATES)
    if judged and sentence.key(judged) in ("for", "that") and len(sentence) > judged + 3:
        yield Phrase.of("It's") + sentence  # "Normal for cats to hunt."
    if starts_with_gerund(sentence) and not sentence.has({"feel", "be", "being", "look", "seem"}):
        yield Phrase.of(re.sub(rf"(?<=\w) ({_VERDICT})$", r" is \1", text, count=1))
    has_object = sentence.key(1) in OBJECT_STARTS | WORDS["particles"]
    if starts_with_verb(sentence) and has_object and sentence[3:].has({"is"}):
        yield Phrase.of(f"To {sentence.key(0)}") + sentence[1:]  # "Pick up litter is good."
