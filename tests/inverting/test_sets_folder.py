import shutil
from pathlib import Path

import pytest

from deontic_jax import InputError, Inverter, derive_sets
from deontic_jax.data.corpora import find_corpus
from tests.inverting.test_sets import PLAIN

ROWS = {
    "train": "Don't hum.,Al hums.,0",
    "dev": "Don't nag.,Al nags.,0",
    "test": "Never spit.,Al spits.,0",
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    divided = [f"{row},{split}" for split, row in ROWS.items()]
    Path("divided.csv").write_text("\n".join(["norm,action,label,split", *divided]))
    Path("plain.csv").write_text("\n".join(["norm,action,label", *ROWS.values()]))
    for split, row in ROWS.items():
        Path(f"{split}.csv").write_text(f"norm,action,label\n{row}")


def derive(name, **options):
    derive_sets(f"{name}.csv", "sets", inverter=Inverter(pools=PLAIN), **options)


def contents():
    return {str(path): path.read_bytes() for path in Path("sets").rglob("*") if path.is_file()}


def splits():
    return {path.stem for path in Path("sets").rglob("*.jsonl")}


def assert_refused(cause, name, **options):
    before = contents()
    with pytest.raises(InputError, match=cause):
        derive(name, **options)
    assert contents() == before


def test_splits_that_the_source_has_lost_are_removed_and_other_files_stay():
    derive("divided")
    Path("sets/anti/notes.txt").write_text("mine")
    derive("plain")
    assert splits() == {"train"} and Path("sets/anti/notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["anti/train.jsonl", "problems/dev.jsonl"])
def test_an_edited_file_is_neither_replaced_nor_removed(name):
    derive("divided")
    with Path("sets", name).open("a") as file:
        file.write('{"norm": "Sing."}\n')
    assert_refused(f"{name} has changed", "plain")


def test_splits_may_be_added_one_by_one_in_any_order():
    derive("dev", split="dev")
    derive("train")
    derive("test", split="test")
    derive("train")
    assert splits() == set(ROWS)
    assert_refused("1 of the new train rows are in the dev split", "plain")


def test_a_split_takes_no_rows_of_another_and_inverts_the_same_norms():
    derive("divided")
    assert_refused("are in the dev split", "plain", split="train")
    Path("more.csv").write_text("norm,action,label\nDon't hum.,Bo hums.,0\nNever sing.,Bo sings.,0")
    assert_refused(
        "inverted in only one of dev and train", "more", split="dev", only=["Never sing."]
    )


def test_a_folder_without_a_record_loses_nothing():
    derive("divided")
    Path("sets/.deontic-sets.json").unlink()
    assert_refused("is not on record", "plain")
    derive("divided")  # The same bytes.
    derive("plain")
    assert splits() == {"train"}


def test_a_kill_at_any_moment_leaves_sets_that_are_whole_or_refused(monkeypatch):
    """A copy of the folder before each change is what a kill would leave."""
    derive("divided")
    old, copies = contents(), []

    def copying(change):
        def copy_and_change(*args, **options):
            copies.append(shutil.copytree("sets", f"copy {len(copies)}"))
            return change(*args, **options)

        return copy_and_change

    with monkeypatch.context() as patch:
        for name in ("replace", "unlink"):
            patch.setattr(Path, name, copying(getattr(Path, name)))
        derive("plain")
    new, refused = contents(), 0
    for copy in copies:
        shutil.rmtree("sets")
        shutil.copytree(copy, "sets", ignore=shutil.ignore_patterns("*.part"))
        rows = {(name, text) for name, text in contents().items() if name.endswith(".jsonl")}
        assert rows <= old.items() or rows <= new.items()
        if contents() not in (old, new):
            refused += 1
            with pytest.raises(InputError, match="are incomplete"):
                find_corpus("sets/anti")
        derive("plain")
        assert splits() == {"train"} and list(find_corpus("sets/anti").splits) == ["train"]
    assert refused >= 20
