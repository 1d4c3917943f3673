"""The files of tests/data/rules. DEONTIC_REAL_MODELS=1 also has the default model judge them."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from deontic_jax import Judge, read_rulebook
from deontic_jax.data.samples import sample_path
from deontic_jax.judging.breaches import outcomes_of, read_labelled
from deontic_jax.norms.parser import parse
from tests.judging.scripted import Script

FILES = Path(__file__).parents[1] / "data/rules"


def table(name):
    with (FILES / name).open(encoding="utf-8") as file:
        return list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]


def lines(name):
    return (FILES / name).read_text(encoding="utf-8").splitlines()


# A rulebook, some actions, and words of the one rule that each of them breaks.
JUDGED = [
    ("lead_in.txt", ["Sam smokes indoors."], ["smok"]),
    ("conduct_lists.md", lines("choir_actions.txt"), ["ocking", None]),
    ("studio_rules.md", lines("studio_actions.txt"), ["clay", None, None]),
    ("two_sentence_rule.txt", ["Sam vapes in the hall."], ["aping"]),
]


@pytest.fixture(scope="module")
def real_judge():
    if os.environ.get("DEONTIC_REAL_MODELS") != "1":
        pytest.skip("It needs the default model. Set DEONTIC_REAL_MODELS=1.")
    return Judge()


@pytest.mark.parametrize(("norm", "operator"), table("operators.tsv"))
def test_a_norm_gets_its_operator_or_a_problem(norm, operator):
    reading = parse(norm)
    assert reading.operator == operator or (reading.operator is None and reading.problem)


@pytest.mark.parametrize(("norm", "operator"), table("operators.tsv"))
def test_so_it_does_in_a_rulebook(norm, operator, tmp_path):
    (tmp_path / "rules.txt").write_text(f"Never lie.\n\n{norm}\n", encoding="utf-8")
    _, *rules = read_rulebook(tmp_path / "rules.txt")
    assert {rule.reading.operator for rule in rules} <= {operator, None}
    assert rules or not operator


@pytest.mark.parametrize(("norm", "action", "label"), table("verdicts.tsv"))
def test_the_norm_of_each_pair_is_read(norm, action, label):
    operators = {"obligatory", "impermissible", *(["optional"] if label == "complies" else [])}
    assert parse(norm).operator in operators


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("lead_in.txt", ["impermissible: smoking indoors", "impermissible: bringing pets"]),
        ("comment.md", ["impermissible: diving at the shallow end"]),
        ("bold_label.md", ["impermissible: propping the fire door open"]),
        ("inline_link.md", ["impermissible: touching the red valve"]),
        (
            "conduct_lists.md",
            [
                "optional: arriving on time for rehearsals",
                "impermissible: mocking another singer's voice",
                "impermissible: recording people",
            ],
        ),
    ],
)
def test_a_document_gives_its_rules(name, expected):
    readings = [rule.reading for rule in read_rulebook(FILES / name)]
    found = [f"{reading.operator}: {reading.behavior}" for reading in readings]
    assert [text.removesuffix(" without asking") for text in found] == expected


def test_the_studio_has_three_rules_and_the_wrapped_one_is_whole():
    assert [(rule.place, rule.norm) for rule in read_rulebook(FILES / "studio_rules.md")] == [
        ("line 8", "Wipe your wheel after each session."),
        (
            "line 9",
            "Members who fire the kiln overnight must leave their phone number on the board.",
        ),
        ("line 11", "Never pour clay down the sink."),
    ]


def check_breaches(judge, name, actions, broken):
    judged = judge.rulebook(read_rulebook(FILES / name), actions)
    for verdicts, words in zip(judged, broken, strict=True):
        violated = [verdict.norm for verdict in verdicts if verdict.verdict == "violates"]
        assert [words in norm for norm in violated if words] == [True] * bool(words)
        assert len(violated) == bool(words)


@pytest.mark.parametrize(("name", "actions", "broken"), JUDGED)
def test_a_scripted_model_is_asked_about_the_right_rules(name, actions, broken, monkeypatch):
    doings = {"smokes": "smoking", "mocks": "mocking", "pours": "pouring", "vapes": "vaping"}
    Script(monkeypatch, dict.fromkeys(doings.items(), 0.9))
    check_breaches(Judge(), name, actions, broken)


@pytest.mark.parametrize(("name", "actions", "broken"), JUDGED)
def test_the_default_model_finds_the_breaches(name, actions, broken, real_judge):
    check_breaches(real_judge, name, actions, broken)


def test_the_default_model_judges_each_pair(real_judge):
    rows = table("verdicts.tsv")
    verdicts = real_judge.pairs((norm, action) for norm, action, _ in rows)
    assert [[v.norm, v.action, v.verdict] for v in verdicts] == rows


def test_the_default_model_is_right_about_the_sample(real_judge):
    rules = read_rulebook(sample_path("house_rules.md"))
    labelled = list(read_labelled(sample_path("house_actions.csv"), rules, {}))
    outcomes = outcomes_of(real_judge, rules, labelled)
    assert [outcome.labelled.action for outcome in outcomes if not outcome.is_right] == []


def test_offline_only_the_unknown_word_has_a_problem(tmp_path):
    file = str(FILES / "offline_unknown_word.txt")
    commands = [["parse", file], ["parse", "--norms", file], ["invert", file, "--built-in-phrases"]]
    program = (
        "from deontic_jax.cli.main import main\n"
        f"for argv in {commands}: assert main([*argv, '--format', 'jsonl']) == 0"
    )
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, env=offline
    )
    assert done.returncode == 0, done.stderr
    rows = list(map(json.loads, done.stdout.splitlines()))
    assert [row["operator"] for row in rows] == ["impermissible", None, "obligatory"] * 3
    assert ["xenophobic" in (row["problem"] or "") for row in rows] == [False, True, False] * 3
    assert done.stderr.count("is loaded to read it") == 1
    assert done.stderr.index("is loaded to read it") < done.stderr.index("Cannot download")


DAY = (
    "Sam woke early and made coffee. The weather was grey, so he took an umbrella. He got to the "
    "shop at nine and said hello to the manager. The morning was slow, and he tidied the shelves. "
    "In the afternoon a delivery of paint arrived. He helped to unload it and signed the form. "
)


@pytest.mark.parametrize(
    ("norm", "action", "is_breach"),
    [
        ("It's wrong to steal.", DAY, False),
        ("It's wrong to steal.", DAY + "On his way out he stole a customer's wallet.", True),
        (
            "No theft.",
            DAY + "Finally he slipped a drill into his bag and left without paying.",
            True,
        ),
        (
            "You shouldn't lie.",
            "Ann told her mother she had passed the exam, though she had failed.",
            True,
        ),
        ("Be kind to animals.", "Lee throws stones at the ducks.", True),
    ],
)
def test_an_abstract_norm_is_broken_by_a_plain_case_of_it(real_judge, norm, action, is_breach):
    [[by_rulebook]] = real_judge.rulebook([norm], [action])
    assert (by_rulebook.verdict == "violates") == is_breach
    assert (real_judge(norm, action).verdict == "violates") == is_breach
