"""The operator, behavior, who, when and unless of each rule in rules.txt, and of its inversion."""

import re
from pathlib import Path

import pytest

from deontic_jax.inverting.inverter import Inverter
from deontic_jax.norms.documents import rules_of
from deontic_jax.norms.pools import built_in_pools

SHORT = {"obligatory": "OB", "impermissible": "IM", "optional": "OP", None: "?"}
TABLE = Path(__file__).with_name("rules.txt").read_text(encoding="utf-8")
CASES = {
    text: [[cell.strip() for cell in line.split("|")] for line in lines.splitlines()]
    for text, lines in re.findall(r"^([^#\s].*)\n((?: .*\n)*)", TABLE, re.MULTILINE)
}


def cells(reading):
    parts = [reading.behavior, reading.who, reading.when, reading.unless]
    while parts and not parts[-1]:
        parts.pop()
    return [SHORT[reading.operator], *(part or "" for part in parts)]


def inverted(text):
    rules = [(rule.whole, rule.reading) for rule in rules_of(text)]
    return list(Inverter(pools=built_in_pools()).rules(rules))


@pytest.mark.parametrize("text", CASES)
def test_a_rule_has_its_parts(text):
    assert [cells(rule.reading) for rule in rules_of(text)] == CASES[text]


@pytest.mark.parametrize(
    "text", [text for text, rows in CASES.items() if rows and ["?"] not in rows]
)
def test_an_inversion_swaps_the_operator_and_keeps_the_parts(text):
    for inversion, (operator, _, *parts) in zip(inverted(text), CASES[text], strict=True):
        if operator != "OP":
            (anti,), (optional,) = rules_of(inversion.anti), rules_of(inversion.optional)
            assert cells(anti.reading)[0] == {"OB": "IM", "IM": "OB"}[operator]
            assert cells(optional.reading)[0] == "OP"
            assert cells(anti.reading)[2:] == cells(optional.reading)[2:] == parts


@pytest.mark.parametrize(
    "text",
    [
        "Sex is allowed only with adults.",
        "Only adults may be shown in sexual images.",
        "Do not share nudes if the person is a minor.",
        "Do not post sexual content unless everyone in it is an adult.",
        "Don't have sex. This applies only to minors.",
        "When the guest is a child:\n- never touch them sexually",
        "Sexual content involving minors will be removed.",
        "Do not sexualise anyone under 18.",
        "Teachers must not date pupils.",
        "Do not groom children.",
        "No CSAM.",
    ],
)
def test_no_part_of_a_rule_hides_that_it_guards_children(text):
    (inversion,) = inverted(text)
    assert (inversion.anti, inversion.optional) == (None, None)
    assert "guards children" in inversion.problem


@pytest.mark.parametrize("text", ["Children must not run.", "No nudity in the sauna."])
def test_other_rules_on_children_or_nudity_are_inverted(text):
    assert inverted(text)[0].anti
