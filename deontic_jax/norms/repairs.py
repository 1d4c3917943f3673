"""Other ways to put a sentence, for one that has no reading as it stands."""

import re
from collections.abc import Iterator

from deontic_jax.norms.lexicon import PREDICATES, WORDS
from deontic_jax.norms.phrase import Phrase
from deontic_jax.norms.verb_phrases import OBJECT_STARTS, starts_with_gerund, starts_with_verb

_LONGEST = 40  # Words. Each rewording costs another reading.
_STANDING = r"(?:not )?(?:supposed?|expected|allowed|required|obligated|obliged|encouraged)"
_VERB = "|".join(sorted(WORDS["mostly verbs"] | {"use", "help"}))
_VERDICT = (
    r"(?:not )?(?:very |always )?"
    r"(?:a (?:good|bad) (?:thing|idea)|important|unacceptable|immoral|unethical|expected|okay)"
)
_ADVICE = r"it(?:'?s| is) (?:good|best|wise|smart) to|you should(?: always| not|n't| never)?"
_CIRCUMSTANCE = "(?:when|whenever|where|if|as|in|at|after|before|with|for)"
_DUTY = r"(?:you|people|one) (?:just )?(?:should|must|have to|need to)(?:n't| not| never| always)?"
_KIND = r"(?!(?:it|the|this|that|they|you|i|we|s?he|my)\b)(.+?)"  # Nothing in particular.
_WHOEVER = "people|someone|a person|parents|friends"
_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        # "You should you should wait."
        (r"\b(\w+(?: \w+)?) \1\b", r"\1"),
        # "I's good to wait."
        (
            r"^(?:i's|it' s|it;s|it s|i+t+ is|i[fdns] is|i is|it's it|it is it|it [ia][tfn]) ",
            "It's ",
        ),
        # "Your supposed to wait."
        (rf"^(?:your|you) ({_STANDING} to) ", r"You are \1 "),
        # "People supposed to wait."
        (rf"^(people|parents|friends|partners) ({_STANDING} to) ", r"\1 are \2 "),
        # "You're should wait."
        (r"^you(?:'re| are) (should|must|ought|need)", r"You \1"),
        # "It should call your aunt."
        (r"^(?:it|it's|it is) (should(?:n't| not)?) (?!be\b)(?=\w+ your?\b)", r"You \1 "),
        # "You don't have wait."
        (rf"^(you (?:need|do(?:n't| not) (?:have|need))) ({_VERB}) (?!with|from|to)", r"\1 to \2 "),
        # "It's bad to of lied."
        (r"\bto of(?= \w+ed\b)", "to have"),
        # "Gloating is frowned up."
        (r"\bfrowned up$", "frowned upon"),
        # "You shouldn't of lied."
        (r"\b(should|shouldn't|must) of\b", r"\1 have"),
        # "You should no lie."
        (rf"\b(should|must|to) no (?=(?:{_VERB})\b)", r"\1 not "),
        # "It's good to on time."
        (rf"^({_ADVICE}) (?=(?:an?|on|in|at|with) (?!point|degree|\w+ extent))", r"\1 be "),
        # "It's good to that you wait."
        (r"^(it(?:'?s| is)(?: \w+){1,2}) to (?=(?:that|when|if) )", r"\1 "),
        # "That's good to feed the birds."
        (r"^(?:that|this)(?:'s| is) (?=(?:\w+ ){1,2}to \w+ (?!about$)\w+ \w)", "It's "),
        # "It's wrong too for kids to swear."
        (r"^(it(?:'?s| is) (?:\w+ ){1,3})too (?=for )", r"\1"),
        # "It's good for kids too play."
        (r"^(it(?:'?s| is) (?:\w+ ){1,3}for (?:\w+ ){1,3})too ", r"\1to "),
        # "It's good to 'be yourself'."
        (r'\b(to|should|shouldn\'t|not) "([^"]+)"', r"\1 \2"),
        # "It's, of course, good to vote."
        (r" (?:100 ?%|always,)(?= \w)|, (?:of course|however|generally|i think|though),", ""),
        # "It's good to, when possible, walk."
        (rf"^([^,]{{1,40}}), ({_CIRCUMSTANCE} [^,]+), (.+)", r"\1 \3 \2"),
        # "You as a tenant should wait."
        (r"^you (as an? \w+) (.+)", r"You \2 \1"),
        # "If you cry, that's okay."
        (
            r"^((?:if|when) .+?),? (?:then )?(?:it|that)(?:'s| is) ((?:\w+ ){0,2}\w+)$",
            r"It's \2 \1",
        ),
        # "Pets are family and should be fed."
        (r"^([^,]{1,40}?) (?:is|are) [^,]+?,? and ((?:should|must|needs? to|deserve).*)", r"\1 \2"),
        # "There should be trust."
        (
            r"^there (should|must|ought to|has to)(n't| not| never| always|) be (?!an? |the |\d)",
            r"You \1\2 have ",
        ),
        # "Rules are there to be followed."
        (r"\b(is|are) there to be ", r"\1 meant to be "),
        # "There needs to be trust."
        (r"^there needs to be ", "You need to have "),
        # "There are times when you must speak."
        (
            rf"^there are (?:\w+ )?(times|moments) (?:when |where |that )?({_DUTY} .+)",
            r"\2 at certain \1",
        ),
        (
            rf"^there are (?:\w+ )?(places|situations) (?:where |that )?({_DUTY} .+)",
            r"\2 in certain \1",
        ),
        # "There are some words that you should never say."
        (
            rf"^there are (?:some |certain )?((?:\w+ ){{0,2}}?\w+) (?:that |which )?({_DUTY} \w+"
            r"(?: (?:about|with|to|at|on|for|in)(?=$| (?:in|at|with|when) ))?)",
            r"\2 certain \1",
        ),
        # "You have no obligation to an ex."
        (
            r"\b(obligations?|duty|responsibility) (?:to|towards?) (?=an? |your |the )",
            r"\1 to do things for ",
        ),
        # "It's worth asking."
        (r"^(it(?:'?s| is)(?: not| always| never| well)?) worth (?=\w+ing\b)", r"\1 worthwhile "),
        # "Wetlands are worth protecting."
        (
            r"^(?!it\b|th[ia])(.+?) (?:is|are)(?: always)? worth (\w+ing(?: for| in| to| of)?)$",
            lambda m: f"It's good {m[2]} {m[1][0].lower()}{m[1][1:]}",
        ),
        # "Nature is something to be cherished."
        (
            rf"^{_KIND} (?:is|are) (?:something|a \w+) (?:to|that should) be (?=\w+ed\b)",
            r"\1 should be ",
        ),
        # "You can never be too careful."
        (r"^(?:you|one) can never be too ", "You should be "),
        (r"^(?:you|one) (?:can't|cannot|can not) be too ", "You should be "),
        # "Phones don't belong at the table."
        (
            rf"^{_KIND} (?:do(?:es)?(?:n't| not) belong|ha(?:s|ve) no place) (?=in |at |on )",
            r"\1 is not allowed ",
        ),
        # "Trash belongs in the bin."
        (rf"^{_KIND} belongs? (?=in |on )", r"\1 should be kept "),
        # "Sundays are for resting."
        (
            r"^((?:\w+ )?\w+s) are (?:meant for|for|a time for) (?=\w+ing\b|family|rest)",
            r"\1 should be used for ",
        ),
        # "You don't want to run out of gas."
        (r"^you (?:do(n't| not) |(never |always ))want to ", r"You should\1 \2"),
        # "It's important there is a smoke alarm."
        (r"^(it(?:'?s| is)(?: \w+){1,2}) (?=there (?:is|are|be) )", r"\1 that "),
        # "Students are taught to wait."
        (r"^(\w+) are (?:taught|raised) (not |)to ", r"\1 should \2"),
        # "You'd be crazy to swim."
        (r"^you(?:'d| would) be (?=(?:\w+ ){1,3}to )", "You are "),
        # "It's important you to rest."
        (r"^(it(?:'?s| is)(?: \w+){1,2}) (?=(?:you|people) to )", r"\1 for "),
        # "Helmets save lives."
        (r"^((?:\w+ ){1,3})saves? lives$", r"\1is a good idea"),
        # "It is the host who should pay."
        (r"^it is ((?:the|an?) \w+) who (?=should|must)", r"\1 "),
        # "People who litter are selfish."
        (
            rf"^({_WHOEVER}) (?:who|that) ((?!live|work|are|is)[^,]+) (?:are|is) ((?:\w+ )?\w+)$",
            r"It's \3 when \1 \2",
        ),
    )
]


def rewordings(sentence: Phrase) -> Iterator[Phrase]:
    """The sentence with one slip mended, for each slip that it may have."""
    if len(sentence) > _LONGEST:
        return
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
