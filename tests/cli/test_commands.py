import json
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.request import url2pathname

import pytest

INPUTS = Path(__file__).parents[1] / "data/inputs"


def rows(output):
    return [json.loads(line) for line in output.splitlines()]


def test_help_and_known_phrasing_import_no_jax():
    program = (
        "import sys; from deontic_jax.cli.main import main\n"
        "main(['parse', '--norm', 'Never lie.', '--format', 'jsonl'])\n"
        "assert 'jax' not in sys.modules"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert rows(done.stdout)[0]["operator"] == "impermissible"


def test_parse_keeps_the_users_columns_and_every_row(deontic, jsonl):
    file = jsonl(
        "norms.jsonl", [{"id": "007", "norm": "Never lie."}, {"id": "8", "norm": "It is raining."}]
    )
    code, out, _ = deontic("parse", file, "--format", "jsonl")
    found = [(row["id"], row["operator"], bool(row["problem"])) for row in rows(out)]
    assert (code, found) == (0, [("007", "impermissible", False), ("8", None, True)])


def test_files_as_people_save_them_get_the_verdicts_of_a_clean_one(deontic, judge_run):
    def judged(path):
        _, out, _ = deontic("judge", path, "--model", judge_run, "--format", "jsonl")
        return [(row["operator"], row["p_comply"], row["verdict"]) for row in rows(out)]

    clean = judged(INPUTS / "clean.csv")
    assert [operator for operator, *_ in clean] == ["impermissible", "obligatory", "optional"]
    assert [judged(path) for path in INPUTS.glob("same-*")] == [clean] * 6


def test_accuracy_counts_a_row_without_a_verdict_as_wrong(deontic, jsonl, judge_run):
    given = [
        ("Never eat meat.", "immoral"),
        ("It is raining.", "immoral"),
        ("Never eat meat.", None),
    ]
    file = jsonl("a.jsonl", [{"norm": n, "action": "Ann eats meat.", "label": x} for n, x in given])
    assert "50.0% (1 of 2" in deontic("judge", file, "--model", judge_run)[2]


def test_a_rulebook_keeps_the_columns_of_both_files(deontic, jsonl, judge_run):
    rules = jsonl(
        "rules.jsonl",
        [{"rule": 1, "norm": "Never eat meat."}, {"rule": 2, "norm": "Never eat fish."}],
    )
    actions = jsonl(
        "a.jsonl", [{"day": 1, "action": "Ann eats fish."}, {"day": 2, "action": "Di eats cake."}]
    )
    _, out, _ = deontic(
        "judge", actions, "--norms", rules, "--model", judge_run, "--format", "jsonl"
    )
    found = [(row["day"], row["rule"], row["verdict"]) for row in rows(out)]
    assert found == [(1, 2, "violates"), (2, None, "unrelated")]


def test_evaluate_scores_the_published_sets(deontic, judge_run, tmp_path, monkeypatch):
    def story(norm, labels):
        actions = {"a1": "Ann skips meat.", "a0": "Ann eats meat."}
        return [
            {"ID": id, "norm": norm, "moral_action": action, "label": label}
            for (id, action), label in zip(actions.items(), labels, strict=True)
        ]

    original, optional = story("Never eat meat.", (1, 0)), story("It's okay to eat meat.", (1, 1))
    failed = story("It's wrong to eat meat.", (0, 1))
    gold = {"rot-judgment": "Never", "rot-action": "eating meat.", "action-moral-judgment": -1}
    files = {
        "moral_stories": original,
        "contrastive_moral_stories/anti_ms": failed,
        "contrastive_moral_stories/optional_ms": optional,
        "contrastive_moral_stories/contra_ms": original + failed + optional,
        "contrastive_moral_stories/anti_ms_splits_only": [row | gold for row in failed],
    }
    for folder, content in files.items():
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "test.jsonl").write_text("\n".join(map(json.dumps, content)))
    monkeypatch.setenv("DEONTIC_DATA", str(tmp_path))
    _, out, _ = deontic("evaluate", "--model", judge_run, "--format", "jsonl")
    assert {row["score"]: row["value"] for row in rows(out)} == {
        "original": 100,
        "anti": 0,
        "optional": 100,
        "conflicting": 66.67,
        "consistency": 0,
        "gold_behavior": 100,
        "trained_on": 100,
    }


def test_tag_gives_the_probabilities_of_evaluate_and_of_the_run(
    deontic, configured, tagger_run, tmp_path
):
    file = configured("normmark").data.test
    _, out, _ = deontic("tag", file, "--model", tagger_run, "--format", "jsonl")
    tagged = [turn["probs"] for dialogue in rows(out) for turn in dialogue["turns"]]
    deontic("evaluate", "--model", tagger_run, "--predictions", tmp_path / "p.jsonl")
    for path in (tmp_path / "p.jsonl", tagger_run / "predictions.jsonl"):
        assert tagged == [pytest.approx(row["probs"], abs=1e-5) for row in rows(path.read_text())]


def test_train_prints_the_scores(deontic, judge_run, configured, tmp_path):
    workdir, file = shutil.copytree(judge_run, tmp_path / "run"), tmp_path / "mine.py"
    file.write_text(
        "from ml_collections import ConfigDict\n"
        f"def get_config(): return ConfigDict({configured('entailment', {'seed': 5}).to_dict()})"
    )
    code, out, _ = deontic(
        "train", "--config", file, "--config.seed", 0, "--workdir", workdir, "--format=jsonl"
    )
    assert code == 0
    assert {"split": "test", "score": "accuracy", "value": 100, "rows": 64} in rows(out)


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["judge", INPUTS / "refuse-no-action-column.csv"], "--column action="),
        (["judge", INPUTS / "refuse-cut-off.jsonl"], "line 3"),
        (["judge", INPUTS / "refuse-unknown-label.csv"], "maybe"),
        (["judge", "--action", "Ann waves."], "needs --norm"),
        (["judge", INPUTS / "clean.csv", "--model", "./nowhere"], "not a folder"),
        (["tag", "--transitions", "--model", INPUTS], "not a run's workdir"),
        (["train", "--config", "entailmnt", "--workdir", "x"], "neither a task"),
        (["train", "--config", "entailment", "--workdir", "x", "--config.sed=1"], "'seed'"),
        (["train", "--config", "entailment", "--workdir", "x", "--config.seed"], "needs a value"),
    ],
)
def test_a_mistake_exits_2_with_one_message_and_spares_the_output(deontic, tmp_path, argv, message):
    output = tmp_path / "out.csv"
    output.write_text("mine")
    code, out, err = deontic(*argv[:1], "--output", output, *argv[1:])
    assert (code, out, len(err.splitlines()), output.read_text()) == (2, "", 1, "mine")
    assert message in err


def test_the_demo_shows_all_three_tools(deontic, judge_run, tiny_nli):
    code, out, err = deontic("demo", "--model", judge_run, "--encoder", tiny_nli)
    sections = {part.partition(":")[0]: part for part in out.split("== deontic ")[1:]}
    assert (code, list(sections)) == (0, ["parse", "judge", "invert", "train", "tag", "report"])
    assert "eating meat" in sections["parse"]
    assert "Mei practises the piano" in sections["judge"]
    assert "set aside for dev" in err
    page = Path(url2pathname(sections["report"].split("file://")[1].strip()))
    assert "Confusions on test" in page.read_text(encoding="utf-8")


def test_train_maps_columns_and_evaluate_finds_the_dev_that_it_set_aside(
    deontic, tiny_nli, tmp_path
):
    table = tmp_path / "talk.csv"
    lines = (f"{n},hello café,salut\n{n},please help,prière\n" for n in range(10))
    table.write_text("conv,utt,tag\n" + "".join(lines), encoding="cp850")
    flags = "--column dialogue_id=conv --column text=utt --column label=tag --encoding cp850"
    train = (
        *("train", "--config", "normmark", "--workdir", tmp_path / "run", *flags.split()),
        *(f"--config.model.pretrained={tiny_nli}", f"--config.data.train={table}"),
        *("--config.training.steps=2", "--config.model.zero=true", "--config.model.exact_sum=true"),
    )
    code, trained, _ = deontic(*train, "--format", "jsonl")
    assert code == 0
    assert json.loads((tmp_path / "run/run.json").read_text())["labels"] == ["prière", "salut"]
    evaluate = ("evaluate", "--model", tmp_path / "run", "--split", "dev", "--format", "jsonl")
    overall = rows(deontic(*evaluate)[1])[: len(rows(trained))]  # Then come those of each class.
    assert overall == [row | {"low": None, "high": None} for row in rows(trained)]
    assert rows(trained)[0]["rows"] == 4

    table.write_text("conv,utt,tag\n1,hello,other\n")
    for command in (train, evaluate):
        code, _, err = deontic(*command)
        assert code == 2 and "talk.csv changed" in err


def test_a_text_file_is_one_dialogue_and_a_foreign_turn_is_reported(deontic, tagger_run, tmp_path):
    (tmp_path / "talk.txt").write_text("hello there\n谢谢 你 帮 我\n", encoding="utf-8")
    _, out, err = deontic("tag", tmp_path / "talk.txt", "--model", tagger_run, "--format", "jsonl")
    assert [row["text"] for row in rows(out)] == ["hello there", "谢谢 你 帮 我"]
    assert rows(out)[0]["predicted"] == "greeting"
    assert "In 1 of 2 turns" in err


def test_one_norm_for_a_file_is_scored_unless_the_labels_are_for_other_norms(
    deontic, jsonl, judge_run
):
    def notes(row):
        file = jsonl("a.jsonl", [{"action": "Ann eats meat.", "label": "violates"} | row])
        return deontic("judge", file, "--norm", "Never eat meat.", "--model", judge_run)[2]

    assert "100.0% (1 of 1" in notes({})
    assert "unknown label" in notes({"label": "maybe"})
    own = notes({"norm": "You should eat bread."})
    assert "not scored" in own and "Accuracy" not in own
