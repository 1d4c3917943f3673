"""Puts brackets, marks and set turns of phrase into the plain words that the readers know."""

import re

from deontic_jax.norms.grammar.lexicon import WORDS, is_time, is_word
from deontic_jax.norms.grammar.phrase import Phrase

_CROSSES = set("❌🚫⛔✗✘❎✖")
_WAIVERS = {"optional", "not required", "not compulsory", "not mandatory", "voluntary"}
_PERMITTED = {"allowed", "welcome", "fine", "ok", "okay", "permitted"}
_NARROWING = WORDS["exceptions"] | WORDS["provisos"] | WORDS["occasions"] | WORDS["ceilings"]
_NARROWING |= WORDS["prepositions"] - {"to", "about", "per", "via", "of"}
_NARROWING |= {"until", "or", "and", "but"}
_EXAMPLES = {"for example", "for instance", "e.g.", "i.e.", "such as", "see", "in other words"}
_CLAUSE_WORDS = WORDS["auxiliaries"] | WORDS["subject pronouns"] | {"do"}

_ALLOWED = "(allowed|permitted|tolerated|welcome|fine|okay|ok)"
_RULED = (
    "(?:not )?(?:allowed|permitted|optional|required|mandatory|banned|prohibited|forbidden"
    "|compulsory|encouraged|discouraged|recommended|welcome|fine)"
)
_WHERE = "(?:for|in|on|at|during|after|before|when|inside|outside)"
_NUMBER = r"(?:\d+|one|two|three|four|five|six|seven|eight|nine|ten|twelve|fifteen|twenty|thirty)\b"
_PREMISES = "(?:building|campus|zone|area|site|school|workplace|venue|property|home|house|facility)"
_WHEN = "(?:if|when|after|once|with|in|on)"
_SUBJECT = r"(you|(?:the|an?) \w+|\w+s|staff|children)"
_GRANT = rf".*?\b(?:(?:may|can) \w+|{_ALLOWED.replace('(', '(?:')})"
_NOT_OTHERWISE = "(?:not|never) (?:otherwise|at (?:any )?other times?|for any other \\w+|elsewhere)"
_IDIOMS = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        # "Do not: smoke; drink"
        (r":\s*;", ":"),
        (r"((?:\bnot|n't|\bnever|\bno):.*);(?: (?:and|or)\b)?", r"\1, or"),
        (r";", ","),
        (r"(\b(?:must|shall|should|may|not|never|to|always|please|cannot|no)|n't):", r"\1"),
        (r"^(we [\w' ]{0,16}(?:allow|forbid|prohibit|permit|tolerate|accept)):", r"\1"),
        (r"^don'?ts:", "Don't"),
        # "Do not smoke, nor may you vape." "Dogs are not allowed, nor are cats."
        (
            r",? nor (do|does|may|shall|should|must|can|will) (you|we|they|the \w+|\w+s) ",
            r", and \2 \1 not ",
        ),
        (rf"\b{_ALLOWED}\b([^,]*?),? (?:nor|and neither) (is|are) (.+)", r"\1\2, and \4 \3 not \1"),
        # "Cats are allowed, dogs are not."
        (
            rf"\b{_ALLOWED}((?: {_WHERE} [\w ]{{1,30}}?)?)((?:,| but|, but) [\w -]{{1,40}} "
            r"(?:is|are)(?: not|n't))$",
            r"\1\2\3 \1\2",
        ),
        (
            r"\b(must|shall|may|should|do) not (.* (?:when|while|if|unless|except) [^,]*), nor ",
            r"\1 not \2, and \1 not ",
        ),
        # "This is a nut-free school." "We have a no-phones policy."
        (rf"^(?:this is|we are|[\w ]+ is) an? (?:\w+ )?(\w+)-free {_PREMISES}$", r"No \1"),
        (rf"^(?:the|this|our) {_PREMISES} is (?:\w+ly )?(\w+)-free$", r"No \1"),
        (
            r"^(?:this is|we have|there is) an? (?:strict )?no[- ](\w+) (?:policy|zone|rule)$",
            r"No \1",
        ),
        (
            r"^there(?:'s| is)(?: to be)? (?=(?:strictly )?no"
            r" (?:smok|vap|div|runn|swimm|fish|camp|talk|eat)ing)",
            "",
        ),
        (r" (is|are) a (?:(?:hard|firm|definite) )?no$", r" \1 forbidden"),
        (r"(?<=\wing)'s (?=fine|ok|not |allowed|banned)", " is "),
        (r"^no smoke$", "No smoking"),
        # "Curfew is 11pm." "Check-out is at ten." "Visiting hours are 2pm to 8pm."
        (r"^curfew(?: is|:)?(?: at)? (?=\d|midnight)", "Be back by "),
        (r"^check[- ]?out(?: time)?(?: is|:)?(?: at| by)? (?=\d|noon)", "You must check out by "),
        (r"^visiting hours(?: are|:)?(?: from)? (?=\d)", "Visiting is allowed only from "),
        (r"^dress code(?: is|:) ", "Wear "),
        (r"^\w+(?: \w+)? are (?:reminded|advised|informed) that ", ""),
        # "It is the tenant's job to mow." "Our policy is that guests sign in."
        (r"^it(?:'s| is) ((?:the|each|every) \w+)'s (?:responsibility|duty|job) to ", r"\1 must "),
        (
            r"^(?:our|the) (?:policy|rule) is that (?!.*\b(?:must|may|should|no)\b)",
            "We require that ",
        ),
        (
            r"^(.+?) (?:is|are) ((?:the|each) \w+)'s responsibility$",
            r"\2 must take responsibility for \1",
        ),
        (
            r"^((?:the )?\w+) (?:shall|must) (?:ensure|make sure) that (no\w*\b.*?) (?:is|are) ",
            r"For \1, \2 may be ",
        ),
        (r"^(?:our|the) (?:policy|rule) is (?:that |(?=no ))", ""),
        (r"^(entry|admission|access|\w+ing) is (?=(?:by|with) .* only$)", r"\1 is allowed "),
        (r"\b(?:shall|must|may) (only )?take place (?(1)|(?=only ))", r"is allowed \1"),
        # "Only if you ask may you leave." "The chef alone may cook."
        (rf"^only ({_WHEN} .+?) (may|can) {_SUBJECT} (.+)", r"\3 \2 \4 only \1"),
        (rf"^not (until .+?) (may|can) {_SUBJECT} (.+)", r"\3 \2 not \4 \1"),
        (r"^((?:the )?\w+) alone (?=may |can )", r"Only \1 "),
        # "This is not the place for politics." "Minors are not admitted."
        (r"^[\w/ ]{1,30} (?:is not|isn't) (?:the|a) (?:place|platform|forum) for ", "No "),
        (r"^[\w/ ]{1,30} (?:is not|isn't) (?:the|a) (?:place|platform|forum) to ", "Do not "),
        (r"\b(is|are)( not| only)? admitted\b(?! to [a-z])", r"\1\2 allowed"),
        (r"^(\S+(?: \S+)?s) admitted (?=only|if|with)", r"\1 are allowed "),
        # "Burn nothing but logs." "Do not dig elsewhere than in the plot."
        (r"(?<!\bis)(?<!\bare)(?<!\bbe) nothing but ", " only "),
        (r"^nothing but (?=.* (?:may|can|is|are|goes|go) )", "Only "),
        (r"\b(?:elsewhere|otherwise|anywhere other) than (?=in |on |at |by |for )", "except "),
        (r"\banywhere but (?=in |on |at )", "except "),
        # "Mark it as much as you like, but only ever in pencil."
        (r"\bonly ever\b", "only"),
        (
            r"(\b(?:may|shall|must) (?!not\b)[^,]*?)\b(?:solely|exclusively) (?=for|by|in|to|on)",
            r"\1only ",
        ),
        (r"^we(?:'re| are) (?=\w+ only\b(?! \w))", ""),
        (r"\b((?:may|can) \w+) (.+?),? (?:but|and) no other(?: \w+)?$", r"\1 only \2"),
        (r"\bbut (?:definitely|absolutely|certainly|please|strictly) (?=not |never )", "but "),
        (rf",? subject to a (?:limit|maximum) of (?={_NUMBER})", " up to "),
        # "Dishes get washed the same day, no exceptions."
        (r"^([\w ]{1,30}) (?:is|are|gets?) (?=\w+ed .*, no exceptions$)", r"\1 must be "),
        (r", no exceptions$", ""),
        (r"^(\w+ing) is (?=(?:between|from) \d)", r"\1 is allowed "),
        (
            r"^((?:all )?(?:\w+ing|music|noise)) (?:stops|must stop|must end) (?:at|by) ",
            r"No \1 after ",
        ),
        (r"(\b(?:needs?|requires?) .+?),? but \w+(?: \w+)? do(?:es)?(?: not|n't)$", r"\1"),
        (r" (?:as \w+ as|whenever|wherever|however) you (?:like|want|wish),? but (?=only )", " "),
        # "Borrow it for a week at most."
        (r"\b(up to|a maximum of) an? (?=(?:hour|day|week|month|year)\b)", r"\1 one "),
        (r"\bfor an? (\w+),? (?:at (?:the )?most|max|maximum)$", r"for at most one \1"),
        (rf"(?<=for )({_NUMBER} \w+),? (?:at (?:the )?most|max|maximum|only)$", r"at most \1"),
        # "Last one out locks up."
        (
            r"^(?:the )?last (?:one|person) (?:out|to leave)\b,?",
            "Everyone who is the last to leave",
        ),
        # "Fishing is banned, as is hunting."
        (r"^(.+?) (?:is|are) ([\w ]{1,24}), (?:as|and so) (?:is|are) (.+)", r"\1 or \3 is \2"),
        # "Hats are optional for adults but required for children."
        (
            rf"^(.+? (?:is|are) )({_RULED} .+?),? (?:but|and) ({_RULED} {_WHERE} )",
            r"\1\2, but \1\3",
        ),
        # "Adults need not book, but children must."
        (r"\b(?:need not|(?:have|need) to) (.+?),? but \w+(?: \w+)? must$", r"\g<0> \1"),
        (r"\b(?:may|can) ((?!not\b).+?),? but \w+(?: \w+)? (?:can't|cannot|may not)$", r"\g<0> \1"),
        (rf"(?: not|n't) {_ALLOWED}[^,]*, but [\w -]{{1,40}} (?:is|are)$", r"\g<0> \1"),
        (rf"\b{_ALLOWED}, (?={_WHERE} [^,]+ only$)", r"\1 "),
        # "Only the captain may speak, and only at half time."
        (r"^only .+? (may|can) (.+?)(?=,? and (?:then )?only )", r"\g<0>, and you \1 \2"),
        (r"(, and you (?:may|can) .+?),? and (?:then )?(?=only )", r"\1 "),
        # "Guests are allowed, but no more than two." "Limit showers to five minutes."
        (rf"\b{_ALLOWED},? but (?:no more than|at most|only) (?={_NUMBER})", r"\1 up to "),
        (
            rf"(\b(?:may|can) [^,]+),? but (?=(?:for )?(?:no more than|at most) {_NUMBER}|no"
            r" more than (?:once|twice))",
            r"\1 ",
        ),
        (rf"^(?:please )?limit (.+?) to (?={_NUMBER})", r"\1 is limited to "),
        (r"^(?:there is an? )?(\d+)[- ](\w+?)s? limit\b", r"Limit of \1 \2s"),
        (r"^(\d\d) ?\+ only$", r"No one under \1"),
        # "Water is the only drink allowed."
        (rf"^(.+?) (is|are) the only (?:\w+ ){{1,2}}{_ALLOWED}", r"Only \1 \2 \3"),
        # "Spam = ban." "£50 fine for littering." "Latecomers will not be admitted."
        (r"\s*(?:=>?|→|->)\s*(?=[^=]*$)", " results in "),
        (r"^([$£€]\d[\d,.]* (?:fine|penalty)) for ", r"There is a \1 for "),
        (r"\bwill not be (?:admitted|let in)\b", "will be refused entry"),
        (r"\bwill not be (?:considered|marked|graded)$", "will be rejected"),
        # "We'd rather you didn't smoke." "You agree that you will not spam."
        (r"^(?:we|i)(?:'d| would) (?:rather|prefer(?: that| if)?) you did(?:n't| not) ", "Do not "),
        (
            r"^(?:(?:we|i)(?:'d| would) (?:\w+ly )?(?:appreciate it|be grateful)|it(?:'d| would) be"
            r" (?:great|nice|appreciated)) if (?:you|everyone) (?:could |would )(?=\w)",
            "Please ",
        ),
        (r"^you agree that you (?=will|shall)", "You "),
        (
            r"\bnot,? and (?:shall|must|will) (?:not (?:permit|allow) [\w ]+ to|[\w ]+"
            r" not(?=,)),? ",
            "not ",
        ),
        (r",? nor to ", " or "),
        (
            r"^(?:we|i)(?:'d| would) (?:\w+ly )?(?:love|like|appreciate) it if you (?=\w+ed )",
            "You should ",
        ),
        (
            r"^(?:please )?(?:don't|do not|no need to) (?:worry|bother) (?:about|with) (?=the"
            r" |\w+ing\b)",
            "There is no need for ",
        ),
        # "Nothing in this lease shall prevent the tenant from hanging pictures."
        (
            r"^nothing (?:in|herein)\b.{0,60}? (?:prevent|prohibit|preclude)s? (.+?) from ",
            r"\1 is not prohibited from ",
        ),
        # "Should you break it, tell us." "Whoever breaks it must tell us."
        (r"^should (you|any\w*|the|an?) (?=.*,)", r"If \1 "),
        (r"^whoever\b", "Anyone who"),
        # "Painting happens in the yard and nowhere else."
        (r"\b(?:happens|takes place|is done) (?=.* nowhere else$)", "is allowed "),
        (r"(?:,|,? and|,? but) no(?:where|body| one) else$", " only"),
        # "You may ring if it is urgent, but not otherwise."
        (
            rf"^(?!.*\bonly\b)({_GRANT}.*?) "
            rf"((?:{_WHEN}|{_WHERE}|by) .+?),? (?:(?:but|and) )?{_NOT_OTHERWISE}$",
            r"\1 only \2",
        ),
        # "There shall be no limit on guests" is as little a ban as "There is no limit".
        (
            r"^there (?:shall|will) be (?=no (?:limit|restriction|cap\b|maximum|charge|fee))",
            "There is ",
        ),
        # "No dogs, guide dogs excepted."
        (
            r", (?!(?:step|stand|move|put|set) )(\w+(?: \w+){0,2}) (?:excepted|aside)$",
            r", except for \1",
        ),
        (r"(\b(?:all|every\w*)\b[^,]*), \w+(?: \w+)? included$", r"\1"),
        # "No shirt, no service."
        (
            r"^no (.+), no (?:service|entry|admission|ride|travel|swim|play|sale)$",
            r"Do not enter without \1",
        ),
        (r"(?<=without )(\w+), no ", r"\1 or "),
        # "Quiet hours are from ten to seven." "Silence in the hall."
        (r"^quiet (?:hours|time)(?: are| is| run|:)? (?=from |between )", "Do not make noise "),
        (r"^quiet (?:hours|time)(?: are| is|:)? (?=\d)", "Do not make noise from "),
        (r"^(?:silence|quiet)(?=,? please| in | during | after |$)", "Keep quiet"),
    )
]


def in_plain_words(sentence: Phrase, mark: str) -> Phrase:
    """The sentence without its idioms. `mark` came before it, and forbids it if it is a cross."""
    text = original = str(sentence)
    if mark in _CROSSES and not sentence.has(WORDS["negators"] | WORDS["auxiliaries"]):
        text = f"Forbidden: {sentence.uncapitalized()}"
    for pattern, replacement in _IDIOMS:
        text = pattern.sub(replacement, text)
    first = sentence[:1]
    if text != original and not text.startswith(str(first)) and is_word(first.spelled()):
        text = text.replace(f" {first} ", f" {first.uncapitalized()} ", 1)  # It has been moved.
    return sentence if text == original else Phrase.of(text)


def without_brackets(text: Phrase) -> Phrase:
    """Keeps a bracket that narrows a norm, as plain words, and drops one that is an aside."""
    kept, start = Phrase(), 0
    while (end := text.find({")"}, opening := text.find({"("}, start))) < len(text):
        inner, is_last = text[opening + 1 : end].trimmed(), text.key(end + 1) in ("", ".")
        kept += text[start:opening]
        is_sentence = is_last and kept.key(len(kept) - 1) in ("", ".", "!")
        kept += inner + Phrase.of(".") if is_sentence else _unbracketed(inner, is_last)
        start = end + 1
    return Phrase([*kept.words, *text.words[start:]])


def _unbracketed(inner: Phrase, is_last: bool) -> Phrase:
    last = inner.key(len(inner) - 1)
    if inner.spelled() in _WAIVERS:
        return Phrase.of(f". It is {inner}") if is_last else Phrase()
    if last in ("excepted", "exempt", "excluded"):
        return Phrase.of(f", except for {inner[:-1].without('are').without('is')},")
    if inner.match(_EXAMPLES) or inner.key(0) in ("use", "try", "visit", "check"):
        return Phrase()
    if inner.match(WORDS["exceptions"]):
        return Phrase.of(f", {inner},")
    if inner.match(_NARROWING):
        return inner
    if inner.has(_CLAUSE_WORDS) or last in _PERMITTED:  # It may be a norm, or an exception.
        is_about_it = inner.has(_PERMITTED | {"apply", "applies", "exception", "must", "may"})
        return Phrase.of(f". {inner}") if is_last and is_about_it else Phrase()
    return inner if inner.has({"only", "not"}) or any(map(is_time, inner.keys)) else Phrase()
