"""Mends what hasty writers type: a slip in one of the grammar's words, or in a whole wording.

A repair belongs here only if it wins a reading on real norms, prevents a reversed one, or is
listed in the manual. A sentence's frame is its words other than the behavior: "It's good to".
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from deontic_jax.norms.grammar.lexicon import PREDICATES, WORDS, is_gerund, is_verb, is_word
from deontic_jax.norms.grammar.phrase import Phrase

_LONG_WORD = 6  # Shorter words lie so close together that a wrong letter may make another real one.
_LONGEST_WORD = 30
_FRAME_LENGTH = 8  # Past this many words, a misspelling is taken to be the behavior's own.
_LONGEST_REWORDED = 40  # Words. Each rewording costs another reading.

_REAL_WORD_SLIPS = {"god": "good", "rue": "rude"}
_AFTER_WHERE = WORDS["subject pronouns"] - {"it"} | {"possible", "necessary", "needed"}
_AFTER_WHERE |= {"appropriate", "applicable", "required", "practicable"}

_STANDING = r"(?:not )?(?:supposed?|expected|allowed|required|obligated|obliged|encouraged)"
_VERB = "|".join(sorted(WORDS["mostly verbs"] | {"use", "help"}))
_CIRCUMSTANCE = "(?:when|whenever|where|if|as|in|at|after|before|with|for)"
_DUTY = r"(?:you|people|one) (?:just )?(?:should|must|have to|need to)(?:n't| not| never| always)?"
_MUST = "(?:must|should|shall|ought to)"
_JOB = "(?:first |main |top )?(?:job|duty|responsibility|role|obligation|priority)"
_DEBTS = "(?:rents?|dues|fees?|payments?|fines?|deposits?|subscriptions?|balance|invoices?)"
_DEADLINE = "by |within |before |no later "
_KIND = r"(?!(?:it|the|this|that|they|you|i|we|s?he|my)\b)(.+?)"  # Nothing in particular.
_REWORDINGS = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        # "You should you should wait."
        (r"\b(\w+(?: \w+)?) \1\b", r"\1"),
        # "I's good to wait."
        (r"^(?:i's|it' s|it s|i[fdns]? is|i+t+ is|it's it|it [ia][tfn]) ", "It's "),
        # "Your supposed to wait."
        (rf"^(?:your|you) ({_STANDING} to) ", r"You are \1 "),
        # "You don't have wait."
        (rf"^(you (?:need|do(?:n't| not) (?:have|need))) ({_VERB}) (?!with|from|to)", r"\1 to \2 "),
        # "It's bad to of lied."
        (r"\bto of(?= \w+ed\b)", "to have"),
        # "Office pranks are frowned up."
        (r"\bfrowned up$", "frowned upon"),
        # "You should no lie."
        (rf"\b(should|must|to) no (?=(?:{_VERB})\b)", r"\1 not "),
        # "It's good to, when possible, not drive."
        (rf"^([^,]{{1,40}}), ({_CIRCUMSTANCE} [^,]+), (.+)", r"\1 \3 \2"),
        # "If you cry, that's okay."
        (
            r"^((?:if|when) .+?),? (?:then )?(?:it|that)(?:'s| is) ((?:\w+ ){0,2}\w+)$",
            r"It's \2 \1",
        ),
        # "Pets are family and should be fed."
        (r"^([^,]{1,40}?) (?:is|are) [^,]+?,? and ((?:should|must|needs? to|deserve).*)", r"\1 \2"),
        (
            r"^((?:(?:the|all|our) )?(?:[\w-]+ )??\w+s) [^,]+?,? (?:and|but) ((?:must|shall|may"
            r" not|are) .*)",
            r"\1 \2",
        ),
        # "There are some words that you should never say."
        (
            rf"^there are (?:some |certain )?((?:\w+ ){{0,2}}?\w+)"
            rf"(?<!where)(?<!when)(?<!times) (?:that |which )?({_DUTY} \w+"
            r"(?: (?:about|with|to|at|on|for|in)(?=$| (?:in|at|with|when) ))?)",
            r"\2 certain \1",
        ),
        # "You have no obligation to an ex."
        (
            r"\b(obligations?|duty|responsibility) (?:to|towards?) (?=an? |your |the )",
            r"\1 to do things for ",
        ),
        # "Phones don't belong at the table."
        (
            rf"^{_KIND} (?:do(?:es)?(?:n't| not) belong|ha(?:s|ve) no place) (?=in |at |on |here)",
            r"\1 is not allowed ",
        ),
        # "The lobby is no place for games."
        (
            r"^(?:the |an? )(.+?) is (?:no|not an?|not the) place for (.+)",
            r"\2 is banned in the \1",
        ),
        # "You don't need a ticket."
        (r"^(you do(?:n't| not) need) (?=an? |your )", r"\1 to have "),
        # "There must not be food in the lab."
        (rf"^there ({_MUST}(?:n't| not| never| always)?) be (?!an? \w+ at \w+$)", r"You \1 have "),
        (r"^there (?:has|have|needs?) to be ", "You have to have "),
        # "A host's job is to pour." "The job of a host is to pour."
        (rf"^your {_JOB} is to ", "You must "),
        (rf"^((?:an?|the|every) [\w ]+|\w+s(?='\s))'s? {_JOB} is to ", r"\1 must "),
        (rf"^the {_JOB} of (.+?) is to ", r"\1 must "),
        # "Glass goes in the blue bin."
        (
            rf"^{_KIND} (?:go|goes) (?=in |into the |behind )(?!.* (?:his|her|and|to) )",
            r"\1 should be put ",
        ),
        (
            rf"^{_KIND} (?:never goe?s?|do(?:es)?(?:n't| not) go) (?=in |down )",
            r"\1 must not be put ",
        ),
        # "Sharing answers violates the code."
        (
            rf"^{_KIND} (?:violates|breaches) .*\b(?:rules|policy|code|terms)\b.*",
            r"\1 is forbidden",
        ),
        # "Rent is due on the first." "Essays are due by Friday."
        (
            rf"^(.*\b{_DEBTS}) (?:is|are) (?:due|payable) (?={_DEADLINE}|on |in )",
            r"\1 must be paid ",
        ),
        (rf" (?:is|are) payable (?={_DEADLINE})", " must be paid "),
        (rf"^{_KIND} (?:is|are) due (?={_DEADLINE})", r"\1 must be handed in "),
        # "Children are fine to come."
        (r"\b(are|is) (?:fine|ok|okay) to\b", r"\1 allowed to"),
        (
            r"\b(are|is) (?:fine|ok|okay) (?=for up to|until|only|as long|if |provided)",
            r"\1 allowed ",
        ),
        # "Medicine will be given only if it is prescribed."
        (r"\bwill (?=only be |be \w+ only )", "may "),
        (r"^(\w+ing .*) is(?: not|n't) on$", r"\1 is not allowed"),
        # "Trash belongs in the bin."
        (rf"^{_KIND} (?:belongs?|lives?(?=.*, not )) (?=in |on )", r"\1 should be kept "),
    )
]


def rewordings(sentence: Phrase) -> Iterator[Phrase]:
    """Other ways to put a sentence that has no reading as it stands, each with one change."""
    if len(sentence) > _LONGEST_REWORDED:
        return
    text = str(sentence)
    for pattern, replacement in _REWORDINGS:
        if (reworded := pattern.sub(replacement, text, count=1)) != text:
            yield Phrase.of(reworded)
    judged = sentence.match(PREDICATES)
    if judged and sentence.key(judged) in ("for", "that") and len(sentence) > judged + 3:
        yield Phrase.of("It's") + sentence  # "Normal for cats to hunt."


@lru_cache(maxsize=4096)
def intended_judgment(word: str) -> str | None:
    """The judgment that a word misspells, unless judgments of different force are as close."""
    for participle in (f"{word}d", f"{word}ed"):  # "You are suppose to"
        if participle in WORDS["clipped participles"]:
            return participle
    close = sorted(known for known in PREDICATES if _is_slip(word, known))
    if len({PREDICATES[known] for known in close}) != 1 or is_word(word):
        return None
    return close[0]


def respelled(sentence: Phrase) -> Phrase:
    """The sentence with the modals, negations and pronouns of its frame spelled right."""
    mended = Phrase()
    start = 0
    for at, word in enumerate(sentence.words[:_FRAME_LENGTH]):
        named = at and word.text[0].isupper()
        if named or word.key != word.text.lower():
            continue
        if meant := _meant_in_context(sentence, at) or _meant_frame_words(word.key):
            mended += sentence[start:at]
            mended += Phrase.of(meant.capitalize() if word.text[0].isupper() else meant)
            start = at + 1
    return mended + sentence[start:] if start else sentence


def _meant_in_context(sentence: Phrase, at: int) -> str | None:
    """For a slip that is too short, or too like a real word, to be known without its neighbors."""
    before, word, after = (sentence.key(i) for i in (at - 1, at, at + 1))
    if word in ("nt", "ot") and (before in ("should", "must", "is") or after == "to"):
        return "not"
    if (before, word) == ("to", "nt"):
        return "not"
    if word == "is't":  # It is as near to "isn't".
        return "it's"
    if word == "where" and after not in _AFTER_WHERE and _calls_for_verb(sentence, at):
        return "wear"
    if before in ("is", "its", "not", "always") and after in ("to", "for", "not", "when"):
        return _REAL_WORD_SLIPS.get(word)
    return None


def _calls_for_verb(sentence: Phrase, at: int) -> bool:
    at -= sentence.key(at - 1) in ("not", "never", "always")
    judged = sentence.key(at - 1) == "to" and sentence.key(at - 2) in PREDICATES
    return judged or sentence.key(at - 1) in ("should", "must")


@lru_cache(maxsize=65536)
def _meant_frame_words(word: str) -> str | None:
    """Gives "must" for "msut", and "to lend" for "tolend"."""
    frame = WORDS["frame words"]
    if word in frame or word in PREDICATES or not 2 < len(word) < _LONGEST_WORD:
        return None
    close = [known for known in frame if _is_slip(word, known)]
    if close == ["should"] and ("n" in word or word == "shouldt"):
        return "shouldn't"  # "shouldn" is nearer to "should", and means the opposite.
    if not close and "n" in word and _is_slip(word, "shouldnt"):
        return "shouldn't"
    close = close or [
        f"{word[:cut]} {word[cut:]}"
        for cut in range(2, len(word) - 1)
        if _run_together(word[:cut], word[cut:])
    ]
    return close[0] if len(close) == 1 and not is_word(word) else None


def _run_together(first: str, second: str) -> bool:
    if not second.isalpha():  # "top-level" is not "to p-level".
        return False
    if first in ("to", "not", "should", "shouldn't") and (is_verb(second) or second == "not"):
        return True
    if first == "not" and is_gerund(second):
        return is_word(second)
    if first in ("is", "it's", "its", "not", "never", "very", "always"):
        return second in PREDICATES or second == "not"
    if first in PREDICATES:
        return len(first) > 2 and second in ("to", "that", "for", "not")
    return (first, second) in (("it", "is"), ("you", "should"), ("should", "never"))


def _is_slip(typed: str, meant: str) -> bool:
    """Whether one letter is missing, doubled or swapped, or in a long word wrong or added."""
    if abs(len(typed) - len(meant)) > 1 or typed == meant or not 2 < len(typed) < _LONGEST_WORD:
        return False
    at = next((i for i, (a, b) in enumerate(zip(typed, meant, strict=False)) if a != b), None)
    at = min(len(typed), len(meant)) if at is None else at
    left, right = typed[at:], meant[at:]
    if len(left) > 1 and left[1] + left[0] + left[2:] == right:
        return True
    if not at:
        return left == right[1:]  # Another first letter can reverse a word: "amoral".
    if left == right[1:] or (left[1:] == right and left[0] == typed[at - 1]):
        return True
    return len(meant) >= _LONG_WORD and left[1:] in (right, right[1:])
