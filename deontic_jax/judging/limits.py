"""A norm's limit on a number or on the time of day, checked by arithmetic.

NLI models find that two guests are "more than two", and that 3pm is "between 10pm and 8am".
"""

import functools
import operator
import re
from collections.abc import Callable
from typing import NamedTuple

from deontic_jax.norms.grammar.lexicon import is_past, is_plural, is_third_person

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: i for i, word in enumerate(_SMALL.split())}
_VALUES |= {word: 10 * i for i, word in enumerate(_TENS.split(), 2)}
_WORD = f"(?:(?:{_TENS.replace(' ', '|')})[- ])?(?:{'|'.join(_VALUES)})"
_NUMBER = rf"(?:\d{{1,9}}(?:,\d{{3}}){{0,4}}(?:\.\d{{1,9}})?(?!\d)|{_WORD}\b)"

_MINUTES = {"second": 1 / 60, "minute": 1, "min": 1, "hour": 60, "day": 1440, "night": 1440}
_MINUTES |= {"week": 10_080, "fortnight": 20_160, "month": 43_800, "year": 525_600}
_SCALES: dict[str, dict[str, float]] = {
    "duration": _MINUTES,
    "length": {
        "mm": 0.001,
        "millimetre": 0.001,
        "millimeter": 0.001,
        "cm": 0.01,
        "centimetre": 0.01,
        "centimeter": 0.01,
        "m": 1,
        "metre": 1,
        "meter": 1,
        "km": 1000,
        "kilometre": 1000,
        "kilometer": 1000,
        "mile": 1609.344,
    }
    | {"inch": 0.0254, "inche": 0.0254, "foot": 0.3048, "feet": 0.3048, "ft": 0.3048},
    "weight": {"g": 0.001, "gram": 0.001, "kg": 1, "kilo": 1, "kilogram": 1, "lb": 0.4536},
    "data": {"kb": 0.001, "mb": 1, "megabyte": 1, "gb": 1000, "gigabyte": 1000},
    "speed": {"mph": 1, "miles per hour": 1, "miles an hour": 1, "km/h": 0.6214, "knot": 1.151},
    "£": {"£": 1, "pound": 1},
    "$": {"$": 1, "dollar": 1},
    "€": {"€": 1, "euro": 1},
    **{unit: {unit: 1} for unit in ("%", "litre", "liter", "ml", "degree")},
}
_UNITS = {unit: (kind, size) for kind, units in _SCALES.items() for unit, size in units.items()}
_AMOUNT = (
    rf"(?<![\w.:])(?P<sign>[£$€])?(?P<number>{_NUMBER}"
    rf"|(?:half )?an?(?= (?:{'|'.join(_MINUTES)})\b))"
    r"(?: \(\d+\))?(?P<age>[- ]years?[- ](?:old|of age))?"
    rf"(?:[- ]?(?:consecutive |full |whole )?"
    rf"(?P<unit>{'|'.join(map(re.escape, sorted(_UNITS, key=len, reverse=True)))})s?(?![\w/]))?"
)
_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "(?:no|not) (?:more|longer|taller|higher|larger|faster|heavier) than|not exceed(?:ing)?|at most"
    "|up to|within|a maximum of": operator.le,
    "(?:no|not) (?:less|fewer) than|at least|a minimum of": operator.ge,
    "(?:more|longer|taller|higher|larger|faster|heavier|older) than|over|above|exceeding"
    "|in excess of": operator.gt,
    "(?:less|fewer|shorter|younger) than|under|below": operator.lt,
}
# Each pattern has an amount, and says how an action's amount must compare with it.
_BOUNDS = [
    (rf"\bno later than {_AMOUNT} (?:in advance|ahead)", operator.ge),
    *(
        (rf"\b(?:{words})(?: the age of)?[ -]{_AMOUNT}", compare)
        for words, compare in _COMPARISONS.items()
    ),
    (rf"(?:\bto )?{_AMOUNT}(?: [a-z]+s)? or (?:less|fewer|under)", operator.le),
    (rf"{_AMOUNT}(?: [a-z]+s)? or (?:more|over)", operator.ge),
]
# With one of these, the number that an action states is not the total.
_INEXACT = re.compile(
    r"\b(?:another|second|third|more|extra|further|additional|already|again|each|twice|plus|over"
    r"|less|fewer|than|hundred|thousand|million|dozen|half(?! an? )|late|early|not|never)\b(?!-)"
    r"|n't"
)

_SEVERAL = {"and", "both", "all", "many", "several", "whole", "entire", "of", "new", "other"}
_SEVERAL |= {"family", "group", "team", "crowd", "class", "band", "club", "party", "couple"}
_AGE = re.compile(rf"\b(?:who is|aged) ({_NUMBER})(?=[,.]| and\b)")

_CLOCK = re.compile(
    rf"\b(?:(?P<named>noon|midday|midnight)|(?:(?P<part>half|quarter|{_WORD}) (?P<side>past|to) )?"
    rf"(?P<hour>[012]?\d|{_WORD})(?:[:.](?P<minute>[0-5]\d))?(?P<oclock> o'clock)?"
    r"(?: ?(?P<half>[ap]\.?m\b\.?|in the (?:morning|afternoon|evening)|at night))?)(?!\w)"
)
_DAY = 1440
_DAWN = 300  # "After 9pm" lasts until five in the morning.


class Limit(NamedTuple):
    """In "keeping more than six hens", `words` is "more than six" and `rest` is "keeping hens"."""

    words: str
    rest: str
    is_met: Callable[[str], bool | None]  # By an action. None unless it states one such value.


@functools.lru_cache(maxsize=1024)
def limit_in(phrase: str) -> Limit | None:
    """The phrase's first limit on an amount, or else its limit on the time of day."""
    text = phrase.lower()
    matches = [(m, compare) for pattern, compare in _BOUNDS if (m := re.search(pattern, text))]
    if matches:
        match, compare = min(matches, key=lambda found: found[0].start())
        is_met = functools.partial(_amount_meets, compare, *_amount(match))
        return _limit(phrase, *match.span(), is_met)
    return _hours_in(phrase)


def _limit(phrase: str, start: int, end: int, is_met: Callable[[str], bool | None]) -> Limit:
    before = re.sub(r"\b(?:of|for|at|worth)\s*$", "", phrase[:start])
    return Limit(phrase[start:end], " ".join(f"{before} {phrase[end:]}".split()), is_met)


def _value(number: str) -> float:
    if number[0].isdigit():
        return float(number.replace(",", ""))
    words = re.split("[- ]", number)
    return 0.5 if words[0] == "half" else sum(_VALUES.get(word, 1) for word in words)


def _amount(match: re.Match[str]) -> tuple[str, float]:
    """Its kind, and its size in that kind's unit. A bare number is a count before a noun."""
    value = _value(match["number"])
    if unit := match["sign"] or match["unit"]:
        kind, size = _UNITS[unit]
        return kind, value * size
    rest = re.sub(r"^ \(\d+\)", "", match.string[match.end("number") :])  # "two (2) guests"
    following = re.match(r" ((?!(?:of|in|on|at|to|and|or)\b)[a-z]+ ?){1,3}", rest)
    words = following[0].split() if following else []
    is_count = any(map(is_plural, words)) or (value == 1 and bool(words))
    is_count |= bool(re.match("-[a-z]", rest))  # "a 200-page manual"
    return "age" if match["age"] else "count" if is_count else "bare", value


def _amount_meets(
    compare: Callable[[float, float], bool], kind: str, bound: float, action: str
) -> bool | None:
    text = _CLOCK.sub(lambda m: "" if _minutes(m) is not None else m[0], action.lower())
    wanted = "age" if kind == "bare" else kind  # "children under 12"
    text = _AGE.sub(r"\1 years old", text)
    amounts = [_amount(match) for match in re.finditer(_AMOUNT, text)]
    values = [value for of_kind, value in amounts if of_kind == wanted]
    if len(values) > 1 and kind == "count":  # "five threads in one day"
        values = [value for value in values if value != 1]
    if kind == "count" and not amounts and compare is operator.gt and _is_singular(text):
        values = [1]  # "Sam brings his sister" is not more than one guest.
    if len(values) != 1 or _INEXACT.search(text):
        return None
    return compare(values[0], bound)


def _is_singular(text: str) -> bool:
    """Whether nothing in a sentence may be several, though its verb ends as a plural does."""
    words = re.findall("[a-z]+", text)
    verb = next((word for word in words if is_third_person(word) or is_past(word)), None)
    return not any(word in _SEVERAL or (is_plural(word) and word != verb) for word in words)


def _minutes(match: re.Match[str]) -> int | None:
    """Since midnight, or None for a number that is not plainly a time of day."""
    if match["named"]:
        return 0 if match["named"] == "midnight" else _DAY // 2
    hour, half = int(_value(match["hour"])), match["half"]
    if hour > 24 or not (half or (":" in match[0] and (hour > 12 or match["hour"][0] == "0"))):
        return None
    if half:
        is_late = half[0] == "p" or "noon" in half or "evening" in half
        hour = hour % 12 + 12 * (is_late or (half == "at night" and hour % 12 > 5))
    offset = {"half": 30, "quarter": 15}.get(match["part"]) or int(_value(match["part"] or "0"))
    return (
        60 * hour + int(match["minute"] or 0) + (-offset if match["side"] == "to" else offset)
    ) % _DAY


def _times(text: str) -> list[tuple[int, re.Match[str]]]:
    return [(t, match) for match in _CLOCK.finditer(text) if (t := _minutes(match)) is not None]


def _hours_in(phrase: str) -> Limit | None:
    """ "between 10pm and 7am", "before 9am or after 6pm", "after 9am and before 6pm"."""
    text = phrase.lower()
    times = _times(text)
    if not 1 <= len(times) <= 2:
        return None
    (first, head), (last, tail) = times[0], times[-1]
    opener = re.search(
        r"\b(between(?: the hours of)?|from|after|past|before|by|until) $", text[: head.start()]
    )
    if not opener:
        return None
    is_start = opener[1] not in ("before", "by", "until")
    if len(times) == 2:
        if not re.fullmatch(
            r" (?:and|or|to|until)(?: before| after)? ", text[head.end() : tail.start()]
        ):
            return None
        start, end = (first, last) if is_start else (last, first)
    elif opener[1].startswith("between"):
        return None
    else:
        start, end = (first, _DAWN) if is_start else (0 if 0 < first < _DAY // 2 else _DAWN, first)

    def is_met(action: str) -> bool | None:
        inside = {(t - start) % _DAY <= (end - start) % _DAY for t, _ in _times(action.lower())}
        return inside.pop() if len(inside) == 1 else None

    return _limit(phrase, opener.start(), tail.end(), is_met)
