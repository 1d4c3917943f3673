import json
from pathlib import Path

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from deontic_jax import derive_sets
from deontic_jax.data.examples import Example
from deontic_jax.errors import InputError
from deontic_jax.inverting.inverter import Inverter
from deontic_jax.inverting.sets import derive_splits
from deontic_jax.norms.pools import Pools

PLAIN = Pools([("It's good", 1), ("It's bad", 1), ("It's okay", 1)], "a test")
VERBS = ["hum", "gloat", "peek", "shove", "yawn", "spit", "boast", "sulk", "nag", "snoop"]
EXAMPLES = [Example("", f"Don't {verb}.", f"Ida {verb}s.", False) for verb in VERBS]


def derive(examples, chosen_seed=0, **choice):
    inverter = Inverter(seed=chosen_seed, pools=PLAIN)
    return derive_splits({"train": examples}, inverter, **choice)["train"]


def inverted(derived):
    return {row["original_norm"] for row in derived.sets["anti"] if row["variant"] == "anti"}


@seed(0)
@settings(max_examples=40, deadline=None, database=None)
@given(st.lists(st.tuples(st.sampled_from(VERBS), st.booleans(), st.booleans()), min_size=1))
def test_labels_follow_table_3(rows):
    examples, expected = [], {"original": [], "anti": [], "optional": []}
    for verb, required, does_it in rows:
        norm = f"You must {verb}." if required else f"Never {verb}."
        examples.append(Example("", norm, f"Ida: {does_it}", does_it == required))
        expected["original"].append((norm, does_it == required))
        contrary = f"It's {'bad' if required else 'good'} to {verb}."
        expected["anti"].append((contrary, does_it != required))
        expected["optional"].append((f"It's okay to {verb}.", True))
    sets = derive(examples).sets
    found = {name: [(row["norm"], row["label"]) for row in sets[name]] for name in sets}
    assert sorted(found.pop("conflicting")) == sorted(sum(expected.values(), []))
    assert found == expected


def test_every_row_is_in_a_set_or_among_its_problems():
    odd = [
        Example("a", "You may nap.", "Ida naps.", True),
        Example("b", "The sky is blue.", "Ida naps.", True),
        Example("c", "Don't hum.", "", True),
    ]
    derived = derive([*odd, *EXAMPLES], leave_out=["don't  SULK"])
    assert derived.left_out("anti") == dict.fromkeys(
        ["already optional", "unreadable", "blank norm or action", "left out by choice"], 1
    )
    for name in ("original", "anti", "optional"):
        assert len(derived.sets[name]) + derived.left_out(name).total() == 13
    assert [row["id"] for row in derived.problems] == ["a", "b", "c", "11"]


def test_norms_that_are_not_chosen_stay_as_they_are():
    derived = derive(EXAMPLES[:2], only=["Don’t gloat"])
    assert [(row["norm"], row["label"]) for row in derived.sets["anti"]] == [
        ("Don't hum.", 0),
        ("It's good to gloat.", 1),
    ]
    assert len(derived.sets["conflicting"]) == 4


def test_a_share_depends_on_the_seed_and_the_norm_alone(caplog):
    caplog.set_level("INFO", "deontic_jax")
    half = inverted(derive(EXAMPLES, share=0.5))
    assert f"Norms chosen to invert: {len(half)} of 10." in caplog.messages
    assert inverted(derive([e for e in EXAMPLES if e.norm in half], share=0.5)) == half
    train, dev = (inverted(derive(part, share=0.5)) for part in (EXAMPLES[:7], EXAMPLES[:2:-1]))
    assert train | dev == half
    assert half < inverted(derive(EXAMPLES, share=0.9))
    assert half != inverted(derive(EXAMPLES, 1, share=0.5))


def test_a_share_is_about_as_large_as_asked():
    examples = [Example("", f"Don't hum {n} tunes.", "Ida hums.", False) for n in range(2, 402)]
    assert len(inverted(derive(examples, share=0.2))) == pytest.approx(80, abs=24)  # 3 sigma


def test_one_list_serves_files_that_lack_some_of_it(caplog):
    absent = ["Don't sing.", "Don't row.", "Don't nap."]
    assert inverted(derive(EXAMPLES, only=["Don't hum.", *absent], is_part=True)) == {"Don't hum."}
    assert """"Don't sing.", chosen to invert, is in no row, nor are 2 more""" in caplog.text
    assert len(inverted(derive(EXAMPLES, leave_out=absent, is_part=True))) == 10
    assert "chosen to leave out, is in no row" in caplog.text


def test_a_split_may_lack_the_chosen_norms_if_another_has_them(caplog):
    splits = {"train": EXAMPLES[:1], "dev": EXAMPLES[1:2]}
    derived = derive_splits(splits, Inverter(pools=PLAIN), only=["Don't hum."])
    assert derived["dev"].sets["anti"] == derived["dev"].sets["original"] != []
    assert "No norm of the dev split was inverted." in caplog.messages


def test_results_about_the_old_norm_are_renamed():
    stale = ["operator", "Judgment", "polarity", "p_comply", "anti"]
    others = dict.fromkeys([*stale, "behavior"], "old") | {"verdict": "a", "input_verdict": "b"}
    (row,) = derive([Example("", "Don't hum.", "Ida hums.", False, others)]).sets["anti"]
    assert dict(list(row.items())[6:]) == {f"input_{name}": "old" for name in stale} | {
        "behavior": "old",
        "input_input_verdict": "a",
        "input_verdict": "b",
    }


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ({"only": ["Don't sing."]}, "sing.*is in no row"),
        ({"only": ["Don't hum."], "leave_out": ["Don't hum."]}, "both"),
        ({"only": ["Don't hum.", "Don't sing."]}, "sing.*is in no row"),
        ({"leave_out": ["Don't humm."]}, "leave out, is in no row"),
        ({"share": 30}, "at most 1"),
        ({"share": float("nan")}, "at most 1"),
        ({"share": 1e-9}, "No norm is left"),
    ],
)
def test_a_choice_that_cannot_be_met_is_an_error(choice, cause):
    with pytest.raises(InputError, match=cause):
        derive(EXAMPLES, **choice)


@pytest.fixture
def pairs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DEONTIC_DATA", str(tmp_path))
    rows = ["Don't hum.,Ida hums.,0", "You may nap.,Ida naps.,1", "Don't nag.,Ida nags.,0"]
    Path("pairs.csv").write_text("\n".join(["norm,action,label", *rows]))
    return "pairs.csv"


def test_python_writes_and_returns_what_the_command_does(pairs, deontic):
    files = derive_sets(pairs, "sets")
    assert files[1] == {
        "file": "sets/anti/train.jsonl",
        "rows": 2,
        "rewritten": 2,
        "left_out": 1,
        "reasons": {"already optional": 1},
    }
    written = {path: path.read_bytes() for path in Path("sets").rglob("*.jsonl")}
    Path("sets").rename("from_python")
    _, out, _ = deontic("invert", pairs, "--sets", "sets", "--format", "jsonl")
    assert [json.loads(line) for line in out.splitlines()] == files
    assert len(written) == 5 and written == {path: path.read_bytes() for path in written}


def test_norms_come_as_a_list_or_a_file_and_pairs_also_as_a_corpus(pairs):
    Path("only.txt").write_text("Don't hum.\n")
    for only in (["Don't hum."], "only.txt", Path("only.txt")):
        anti = derive_sets(Path(pairs), "sets", split="dev", only=only, leave_out=["Don't nag."])[1]
        assert (anti["file"], anti["rows"], anti["rewritten"]) == ("sets/anti/dev.jsonl", 2, 1)
    assert derive_sets("sets/original", "again")[1]["file"] == "again/anti/dev.jsonl"


def test_no_input_is_overwritten_and_no_split_is_made_up(pairs):
    derive_sets(pairs, "sets")
    own = "sets/original/train.jsonl"
    for source, options in ((own, {}), ("sets/anti", {}), (pairs, {"only": own})):
        with pytest.raises(InputError, match="would overwrite"):
            derive_sets(source, "sets", **options)
    with pytest.raises(InputError, match="no split 'valid'"):
        derive_sets(pairs, "sets", split="valid")
