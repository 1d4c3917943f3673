"""What the first release wrote opens, and gives the predictions that it stored then."""

import json
import runpy
import shutil
import tarfile
from pathlib import Path

import pytest
from flax.traverse_util import flatten_dict
from ml_collections import ConfigDict

from deontic_jax import InputError, Point, Sweep, Tagger, default_config, train
from deontic_jax.api.tasks import PACKAGED
from deontic_jax.configs.overrides import overridden
from deontic_jax.runs.workdir import Workdir
from deontic_jax.sweeps.folder import Plan, PlannedPoint, store_plan, stored_plan
from deontic_jax.sweeps.reading import plan_of, point_name
from tests.reference.stored import FOLDER
from tests.tagging.baselines.stand_in import serving
from tests.training.runs import lines

TASKS = [task for task in PACKAGED if task != "selftrained"]  # Those that it had.


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("version_1")
    with tarfile.open(FOLDER / "workdirs-v1.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(autouse=True)
def beside_their_data(unpacked, monkeypatch):
    monkeypatch.chdir(unpacked)


def read(path):
    return json.loads(Path(path).read_text())


@pytest.mark.parametrize("task", TASKS)
def test_a_workdir_of_each_task_predicts_as_it_did(task, deontic, tmp_path, monkeypatch):
    workdir, again = Path("workdirs", task), tmp_path / "predictions.jsonl"
    config = read(workdir / "config.json")
    with serving() as server:
        monkeypatch.setenv("DEONTIC_ENDPOINT", server.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        test = config["data"]["test"]
        status, _, errors = deontic("evaluate", test, "--model", workdir, "--predictions", again)
    assert status == 0, errors

    before = lines(workdir / "predictions.jsonl")
    assert before
    for ours, theirs in zip(lines(again), before, strict=True):
        assert flatten_dict(ours, sep=".") == pytest.approx(flatten_dict(theirs, sep="."), abs=1e-4)
    assert train(ConfigDict(config), workdir) == read(workdir / "results.json")


@pytest.mark.parametrize("task", TASKS)
def test_a_run_of_each_task_that_died_before_its_test_resumes(task, tmp_path, monkeypatch):
    """Today's code must find the same training data, and the optimizer's state where it was."""
    whole = Path("workdirs", task)
    unfinished = shutil.ignore_patterns("results.json", "predictions.jsonl")
    workdir = shutil.copytree(whole, tmp_path / "run", ignore=unfinished)
    config = read(workdir / "config.json")
    with serving() as server:
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        if task == "remote":  # The server that it asked then is gone.
            config["model"]["endpoint"] = server.url
            (workdir / "config.json").write_text(json.dumps(config))
        ours, theirs = train(ConfigDict(config), workdir), read(whole / "results.json")
    for split in ("dev", "test"):  # Later releases may add scores.
        assert ours[split].items() >= theirs[split].items()
    for key in ("steps", "best_step", "data_fingerprint"):
        assert ours[key] == theirs[key]


def test_a_stopped_run_resumes():
    assert not Path("stopped/results.json").exists()
    train(ConfigDict(read("stopped/config.json")), "stopped")
    ours, whole = (lines(Path(run, "predictions.jsonl")) for run in ("stopped", "workdirs/action"))
    assert ours == [pytest.approx(row, abs=1e-3) for row in whole]


def test_a_sweep_stays_finished_and_is_reported(deontic):
    _, listed, _ = deontic("sweep", "sweep.py", "--workdir", "sweep", "--list", "--format", "jsonl")
    assert json.loads(listed)["state"] == "finished"
    status, printed, _ = deontic("report", "sweep", "workdirs/normmark")
    assert status == 0 and "TF-IDF" in printed and "normmark" in printed


def test_a_stored_sweep_keeps_each_points_name_and_model_and_gives_them_to_new_seeds(tmp_path):
    def sweep(seeds):
        """The rows were the same model but for its shared layer, and today's default has none."""
        rows = {"Without": {"model.shared_size": 0}, "Default": {}}
        configs = {row: overridden(default_config("normmark"), rows[row]) for row in rows}
        return Sweep([Point(overridden(configs[r], {"seed": s}), r) for s in seeds for r in rows])

    old = flatten_dict(read("workdirs/normmark/config.json"), sep=".")
    default = flatten_dict(default_config("normmark").to_dict(), sep=".")
    default = {key: default[key] for key in old} | {"model.shared_size": 256}
    default |= {"model.encoding_dropout": 0.4, "data.labelled_share": 0.5}
    configs = {"Without": default | {"model.shared_size": 0}, "Default": default}
    points = [PlannedPoint(point_name(x, default), row, x) for row, x in configs.items()]
    plan = Plan("mine", "chosen", [], points)
    for _ in range(2):  # Its plan is stored anew at each start.
        store_plan(plan, tmp_path)
        plan = plan_of(sweep([0, 1]), "mine", {}, stored_plan(tmp_path))
        assert [point.name for point in plan.points[:2]] == [point.name for point in points]
        assert [point.config["model.shared_size"] for point in plan.points] == [0, 256] * 2
        assert not any(point.config["model.evidence"] for point in plan.points)


def test_a_command_that_left_keys_to_their_earlier_defaults_still_finds_its_run():
    config = ConfigDict(read("workdirs/normmark/config.json"))
    assert config.data.labelled_share != default_config("normmark").data.labelled_share
    del config.data.labelled_share
    assert train(config, "workdirs/normmark") == read("workdirs/normmark/results.json")
    config.data.labelled_share = 0.3
    with pytest.raises(InputError, match="labelled_share is 0.5 there and 0.3 here"):
        train(config, "workdirs/normmark")


def test_the_terms_of_a_run_that_set_its_own_dev_aside_can_be_measured():
    script = runpy.run_path(str(Path(__file__).parents[1] / "experiments" / "normmark_terms.py"))
    run = "workdirs/normmark"
    _, is_first = script["dev_turns"](Workdir(run), Tagger(run))
    assert len(is_first) == read(f"{run}/results.json")["counts"]["dev"]["turns"]
