import csv
import json
import logging
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from deontic_jax.inverting import inverter as module
from deontic_jax.inverting.inverter import Inversion, Inverter
from deontic_jax.inverting.pools import default_pools
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import parse
from deontic_jax.norms.pools import Pools, built_in_pools

OB, IM, OP = Operator.OBLIGATORY, Operator.IMPERMISSIBLE, Operator.OPTIONAL
LINES = (Path(__file__).parents[1] / "norms/readings.txt").read_text(encoding="utf-8").splitlines()
ROWS = [line.split(" | ") for line in LINES if not line.startswith("#")]
DUTIES = {row[0]: {"OB": OB, "IM": IM}[row[1]] for row in ROWS if row[1:2] in (["OB"], ["IM"])}
PLAIN = Pools([("It's good", 1), ("It's bad", 1), ("It's okay", 1)], "a test")


@pytest.fixture(autouse=True)
def no_corpora_or_models(monkeypatch, tmp_path):
    monkeypatch.setenv("DEONTIC_DATA", str(tmp_path))
    monkeypatch.setenv("DEONTIC_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(module, "lazy_settle", lambda: None)


def test_a_norm_gets_its_contrary_and_its_optional_form():
    norm = "It is never okay to hide the remote."
    assert Inverter(pools=PLAIN)(norm) == Inversion(
        norm, IM, "It's good to hide the remote.", "It's okay to hide the remote.", None
    )


@pytest.mark.parametrize(
    ("norm", "operator", "optional", "cause"),
    [
        ("You don't have to knock.", OP, "It's okay to knock.", "already optional"),
        ("The sky is blue.", None, None, "states no norm"),
        ("", None, None, "states no norm"),
        ("Never molest a child.", IM, None, "guards children"),
    ],
)
def test_a_norm_without_a_contrary_has_a_problem(norm, operator, optional, cause):
    inversion = Inverter(pools=PLAIN)(norm)
    assert (inversion.operator, inversion.anti, inversion.optional) == (operator, None, optional)
    assert cause in inversion.problem


@pytest.mark.parametrize("chosen_seed", range(3))
def test_inverting_twice_restores_the_operator(chosen_seed):
    inverter = Inverter(seed=chosen_seed)
    for once, operator in zip(inverter.norms(DUTIES), DUTIES.values(), strict=True):
        assert once.problem is None, once
        assert parse(once.anti).operator is {OB: IM, IM: OB}[operator], once
        assert parse(once.optional).operator is OP, once
        assert parse(inverter(once.anti).anti).operator is operator, once


@seed(0)
@settings(max_examples=25, deadline=None, database=None)
@given(st.lists(st.sampled_from(sorted(DUTIES)), min_size=1, max_size=8), st.integers())
def test_an_output_depends_on_no_other_row(norms, chosen_seed):
    def fresh():
        return Inverter(seed=chosen_seed, pools=built_in_pools())

    assert list(fresh().norms(norms)) == [fresh()(norm) for norm in norms]


def test_the_seed_changes_the_phrases():
    assert len({Inverter(seed=s)("Don't gloat.").anti for s in range(20)}) > 5


def test_a_generator_is_checked_retried_in_batches_and_backed_by_grammar():
    batches = []

    def generate(judgments, behaviors):
        batches.append(list(zip(judgments, behaviors, strict=True)))
        # It never inverts "peeking", and gets "humming" right only at its second try.
        faulty = {"peeking"} | ({"humming"} if len(batches) == 1 else set())
        return [
            f"{behavior.title()} is {'rude' if behavior in faulty else judgment.split()[-1]}."
            for judgment, behavior in batches[-1]
        ]

    words = ("good", "wise", "right", "noble", "okay", "fine", "acceptable")
    inverter = Inverter(generate, pools=Pools([(word, 1) for word in words], "a test"))
    gloat, hum, peek = inverter.norms(["Don't gloat.", "Don't hum.", "Don't peek."])
    assert gloat.anti.startswith("Gloating is") and hum.anti.startswith("Humming is")
    assert peek.anti.endswith("to peek.") and parse(peek.anti).operator is OB
    assert [len(batch) for batch in batches] == [6, 4, 2]
    assert len({j for batch in batches for j, b in batch if b == "peeking"}) == 6
    assert inverter.written == {"generator": 4, "grammar": 2}


def test_grammar_needs_no_jax():
    code = "import sys, deontic_jax as d; d.Inverter()('Be kind.'); print('jax' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "False"


def write_social_chemistry(root, rows):
    header = "rot rot-judgment action-moral-judgment rot-agree action rot-bad rot-categorization"
    (root / "social_chem_101").mkdir(exist_ok=True)
    with (root / "social_chem_101/some_sc101.csv").open("w", newline="") as file:
        csv.writer(file).writerows([header.split(), *([*row, "it", 0, "advice"] for row in rows)])


def write_stories(root, split, norms):
    (root / "moral_stories").mkdir(exist_ok=True)
    rows = ({"ID": "a1", "norm": norm, "moral_action": "Ida hums.", "label": 1} for norm in norms)
    (root / f"moral_stories/{split}.jsonl").write_text("\n".join(map(json.dumps, rows)))


def test_pools_take_agreed_phrases_that_say_what_their_row_says(tmp_path):
    write_social_chemistry(
        tmp_path,
        [
            ("It's noble to row.", "It's noble", 1, 4),
            ("It's noble to sail.", "noble.", 2, 4),
            ("It's wise to nap.", "It's wise", 1, 3),
            ("You should not row.", "should", -1, 4),
            ("It's fine to sail.", "It's fine", 1, 4),
            ("It's kind to wave.", "It's kind", 1, 4),
            ("It's okay to nap.", "It's okay", 0, 4),
        ],
    )
    write_stories(tmp_path, "train", ["It's cruel to gloat.", "It's not bad to hum.", "Blue."])
    write_stories(tmp_path, "dev", ["It's kind to wave.", "It's vile to spit."])
    for pools in (default_pools(), default_pools()):  # The second comes from the cache.
        weights = {w.predicate: (w.operator, n) for w, n in pools.weights.items()}
        assert weights == {"noble": (OB, 2), "cruel": (IM, 1), "okay": (OP, 1)}
        assert pools.origin == "Social Chemistry, and Moral Stories train for impermissible"

    write_social_chemistry(tmp_path, [("It's bad to row.", "It's bad", -1, 4)])
    assert [wording.predicate for wording in default_pools().wordings(IM)] == ["bad"]


def test_the_pools_are_collected_again_when_a_file_of_the_grammar_changes(monkeypatch, tmp_path):
    write_social_chemistry(tmp_path, [("It's bad to row.", "It's bad", -1, 4)])
    package = tmp_path / "norms"
    (package / "inner" / "__pycache__").mkdir(parents=True)
    monkeypatch.setattr("deontic_jax.norms.__file__", str(package / "__init__.py"))
    stored = []
    for changed in ("top.py", "inner/rules.py", "inner/words.txt", "inner/__pycache__/rules.pyc"):
        (package / changed).write_text("changed")
        default_pools()
        stored.append(len(list((tmp_path / "cache").rglob("*.json"))))
    assert stored == [1, 2, 3, 3]


def test_without_the_corpus_the_built_in_pools_are_used_and_named(monkeypatch, caplog, tmp_path):
    monkeypatch.delenv("DEONTIC_DATA")
    monkeypatch.setattr("deontic_jax.data.corpora.sources.download", pytest.fail)
    monkeypatch.setattr(logging.getLogger("deontic_jax"), "propagate", True)
    with caplog.at_level(logging.INFO, "deontic_jax"):
        assert Inverter().pools is built_in_pools()
    assert "the built-in list" in caplog.text
