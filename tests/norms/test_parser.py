import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

import deontic_jax
from deontic_jax.norms.grammar.lexicon import MODALS, OPENERS, PREDICATES, WORDS
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import analyze, norm_key, parse, read_rules
from deontic_jax.norms.statement import Form, Statement

OB, IM, OP = Operator.OBLIGATORY, Operator.IMPERMISSIBLE, Operator.OPTIONAL
LINES = Path(__file__).with_name("readings.txt").read_text(encoding="utf-8").splitlines()
ROWS = [line.split(" | ") for line in LINES if line and not line.startswith("#")]
NORMS = [row for row in ROWS if len(row) == 3]


def never_asked(predicate):
    pytest.fail(f"settle was asked about {predicate!r}")


@pytest.mark.parametrize(("text", "operator", "behavior"), NORMS)
def test_reads_a_norm_without_a_model(text, operator, behavior):
    reading = parse(text, never_asked)
    expected = {"OB": OB, "IM": IM, "OP": OP}[operator]
    assert (reading.operator, reading.conduct, reading.problem) == (expected, behavior, None)


@pytest.mark.parametrize("text", ["", " \n", *(row[0] for row in ROWS if len(row) == 1)])
def test_anything_but_one_norm_is_a_problem(text):
    reading = parse(text, never_asked)
    assert (reading.judgment, reading.behavior, reading.operator) == (None, None, None)
    assert reading.problem


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Should I tip the barber?", "question"),
        ("<del>Never</del> gloat.", "markup"),
        ("不要说谎。", "English"),
        ("You may sit, but you must not smoke.", "more than one norm"),
        ("It's xenophobic to mock a surname.", '"xenophobic"'),
        ("Do not " + "go " * 120, "120 words"),
        ("not " * 501, "2,000 characters"),
    ],
)
def test_a_problem_names_its_cause(text, cause):
    assert cause in parse(text).problem


@pytest.mark.parametrize(
    ("text", "judgment"),
    [
        ("It's not very nice to hide the remote.", "It's not very nice"),
        ("You shouldn't gloat.", "You shouldn't"),
        ("You are expected to knock.", "You are expected"),
        ("You don't have to knock.", "You don't have to"),
        ("Gloating is wrong.", "is wrong"),
        ("Never gloat.", "Never"),
        ("Knock first.", "Do"),
    ],
)
def test_the_judgment_keeps_its_wording(text, judgment):
    assert parse(text).judgment == judgment


@pytest.mark.parametrize(
    ("text", "predicate", "settled", "operator"),
    [
        ("It's deeply xenophobic to mock a surname.", "xenophobic", IM, IM),
        ("It isn't xenophobic to ask.", "xenophobic", IM, OP),
        ("It's a gaffe not to bow.", "a gaffe", IM, OB),
        ("Bowing is not very gallant.", "gallant", OB, IM),
        ("It is never copacetic to gloat.", "copacetic", OP, IM),
        ("It's a sign of sloth to nap.", "a sign of sloth", IM, IM),
        ("It's a truly ignoble thing to gloat.", "an ignoble thing", IM, IM),
        ("It's amoral to gloat.", "amoral", IM, IM),  # Not a slip for "moral".
        ("Juggling is aerobic.", "aerobic", None, None),
    ],
)
def test_an_unknown_word_is_settled_bare_and_once(text, predicate, settled, operator):
    asked = []
    reading = parse(text, lambda word: asked.append(word) or settled)
    assert (asked, reading.operator) == ([predicate], operator)


@pytest.mark.parametrize(
    ("text", "predicate", "settled", "operator", "behavior"),
    [
        ("Washing hands prevents colds.", "likely to prevent colds", OB, OB, "washing hands"),
        (
            "Not paying tax may land you in jail.",
            "likely to land you in jail",
            IM,
            OB,
            "paying tax",
        ),
        ("Seat belts save lives.", "likely to save lives", OB, OB, "seat belts"),
        ("It violates trust to pry.", "likely to violate trust", IM, IM, "prying"),
        ("You risk a fall by running.", "likely to make you risk a fall", IM, IM, "running"),
        ("People who litter are lazy.", "typical of those who are lazy", IM, IM, "littering"),
        ("Littering is for losers.", "for losers", IM, IM, "littering"),
        ("Reading takes time.", "likely to take time", None, None, None),
        ("Joining lets you vote.", "likely to let you vote", OP, None, None),
    ],
)
def test_a_consequence_is_settled_alone_and_is_a_remark_in_a_rulebook(
    text, predicate, settled, operator, behavior
):
    asked = []
    reading = parse(text, lambda word: asked.append(word) or settled)
    assert (asked, reading.operator, reading.behavior) == ([predicate], operator, behavior)
    assert parse(text).problem and read_rules(text, never_asked) == []


def test_a_statement_has_the_parts_that_a_rewriter_needs():
    assert analyze("At work, it's not okay for parents not to listen.") == Statement(
        "it's not okay", IM, "listen", Form.VERB, True, "parents", "at work"
    )
    assert analyze("Employees must knock.").subject == "employees"


@pytest.mark.parametrize("text", [row[0] for row in NORMS])
def test_a_behavior_reads_back_under_another_judgment(text):
    behavior = parse(text).conduct
    reading = parse(f"{behavior} is forbidden.")
    assert (reading.operator, reading.conduct) == (IM, behavior)


VOCABULARY = sorted({*MODALS, *OPENERS, *PREDICATES}.union(*WORDS.values()))
GLUE = ["it's", "you", "is", "to", "not", "no", "and", "only", "lie", "lying", *",.;:?\"'()-\n"]
WORD_SALAD = st.lists(st.sampled_from(GLUE) | st.sampled_from(VOCABULARY), max_size=12)


@seed(0)
@settings(max_examples=1000, deadline=None, database=None)
@given(st.text() | WORD_SALAD.map(" ".join))
def test_any_text_gets_a_whole_reading_or_a_problem(text):
    reading = parse(text, lambda predicate: IM)
    if reading.problem is None:
        assert reading.operator in (OB, IM, OP) and reading.behavior and reading.judgment
    else:
        assert (reading.judgment, reading.behavior, reading.operator) == (None, None, None)


def test_spellings_of_one_norm_share_a_key():
    assert norm_key("Don’t  gloat.") == norm_key("don't gloat") != norm_key("Do gloat.")


def test_parsing_does_not_import_jax():
    code = "from deontic_jax.norms.parser import parse; import sys; parse('Be kind.'); "
    subprocess.run([sys.executable, "-c", code + "assert 'jax' not in sys.modules"], check=True)


def test_other_packages_take_only_the_lexicon_from_the_grammar():
    root = Path(deontic_jax.__file__).parent
    others = [file for file in root.rglob("*.py") if not file.is_relative_to(root / "norms")]
    insides = re.compile(r"norms\.grammar(?!\.lexicon)")
    assert others and [f for f in others if insides.search(f.read_text("utf-8"))] == []


def test_an_omission_that_is_part_of_the_fault_is_no_contrast():
    assert parse("It's wrong to borrow, never repay.").behavior == "borrowing, never repaying"
