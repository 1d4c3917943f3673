import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jax
import numpy as np
import pytest

from deontic_jax import (
    ArrayTask,
    InputError,
    Point,
    Sweep,
    default_config,
    load,
    register_task,
    report,
    run_sweep,
    train,
)
from deontic_jax.sweeps import worker
from deontic_jax.sweeps.reading import point_name

STAND_IN = (sys.executable, "-I", "-S", str(Path(__file__).with_name("stand_in.py")))
SWEEP = """
from deontic_jax import Point, Sweep, Table, default_config

def get_sweep():
    config, points, tables, keep = default_config("entailment"), [], [], "chosen"
    config.model.pretrained, config.data.train = {model!r}, {data!r}
    for config.optimizer.learning_rate in {rates}:
        for config.seed in (0, 1):
            points.append(Point(config, row="tiny"))
    {edit}
    return Sweep(points, tables, keep)
"""
ACTION = (  # A further point, whose config is `c`.
    "points.append(Point(default_config('action'), 'a')); c = points[6].config; "
    "c.data.train = config.data.train; "
)


class Bench:
    """A sweep of three rates and two seeds, whose points are run by the stand-in."""

    def __init__(self, folder, deontic, model):
        self.folder, self._deontic, self._model = folder, deontic, str(model)
        self.file, self.workdir, self.data = folder / "grid.py", folder / "out", folder / "rows.csv"
        self.data.write_text("norm,action,label\n")
        self.write()
        self.doom({})

    def write(self, edit="", rates=(1, 2, 3)):
        self.file.write_text(
            SWEEP.format(model=self._model, data=str(self.data), rates=rates, edit=edit)
        )

    def doom(self, fates):
        (self.folder / "fates").write_text(json.dumps(fates))
        (self.folder / "attempts").write_text("")
        (self.folder / "processes").write_text("")

    def __call__(self, *flags):
        code, out, self.err = self._deontic(
            "sweep", self.file, "--workdir", self.workdir, "--format", "jsonl", *flags
        )
        self.rows = [json.loads(line) for line in out.splitlines()]
        return code

    def column(self, name):
        return [row[name] for row in self.rows]

    def attempts(self):
        return (self.folder / "attempts").read_text().splitlines()

    def processes(self):
        """For each attempt, the number of its process."""
        ids = (self.folder / "processes").read_text().split()
        return [list(dict.fromkeys(ids)).index(own) for own in ids]

    def kept(self):
        self("--list")
        runs = (self.workdir / "runs" / name for name in self.column("name"))
        return ["+".join(sorted(p.name for p in run.glob("checkpoints/*"))) for run in runs]


@pytest.fixture
def bench(tmp_path, deontic, tiny_nli, monkeypatch):
    monkeypatch.setattr(worker, "COMMAND", STAND_IN)
    monkeypatch.setenv("FATES", str(tmp_path / "fates"))
    return Bench(tmp_path, deontic, tiny_nli)


def test_listing_runs_nothing_and_names_outlast_other_points(bench):
    assert bench("--list") == 0
    names = bench.column("name")
    assert bench.column("state") == ["waiting"] * 6
    assert "_rows.csv_learning-rate=2.0_seed=1_" in names[3]
    assert not bench.workdir.exists()
    bench.write(rates=(5, 3))
    bench("--list")
    assert bench.column("name")[2:] == names[4:]


def test_later_points_take_the_precision_that_the_first_chose(bench):
    bench.write("points[5].config.model.dtype = 'bfloat16'")
    bench.doom({"0": "float32"})
    assert bench("--index", 2) == 0
    bench.doom({"0": "bfloat16", "1": "bfloat16"})
    assert bench() == 0
    configs = (bench.workdir / "runs" / name / "config.json" for name in bench.column("name"))
    dtypes = [json.loads(path.read_text())["model"]["dtype"] for path in configs]
    assert dtypes == ["float32"] * 5 + ["bfloat16"]


def test_what_the_file_prints_is_not_listed(bench):
    bench.write("print('6 points')")
    assert (bench("--list"), len(bench.rows), "6 points" in bench.err) == (0, 6, True)


def test_a_row_may_choose_its_training_data_on_one_dev_file(bench):
    bench.write(
        "for p in points: p.config.data.dev = __file__\n    points[5].config.data.train = __file__"
    )
    assert bench("--list") == 0


def test_a_new_default_or_more_memory_saving_renames_nothing():
    old = {"task": "action", "model.pretrained": "a/b", "data.train": "t.csv", "seed": 0}
    new = old | {"new": 1, "training.accumulate": 1}
    name = point_name(old, old)
    assert point_name(new | {"training.accumulate": 4}, new) == name
    assert point_name(new | {"new": 2}, new) != name


def test_a_run_from_before_a_change_of_default_is_refused(bench):
    bench("--index", 0)
    config = bench.workdir / "runs" / bench.rows[0]["name"] / "config.json"
    config.write_text('{"optimizer": {"warmup": 0.5}}')
    assert (bench(), "optimizer.warmup changed" in bench.err) == (2, True)


def test_an_index_and_shares_cover_each_point_once(bench):
    assert bench("--index", 3) == bench("--share", "1/2") == 0
    assert bench.column("index") == [1, 3, 5]
    assert bench.attempts() == ["2.0 1", "1.0 1", "3.0 1"]
    assert bench("--share", "0/2") == bench() == 0
    assert len(bench.attempts()) == len(set(bench.attempts())) == 6
    assert (bench("--index", 6), "points 0 to 5" in bench.err) == (2, True)


@pytest.mark.parametrize(("fate", "cause"), [("killed", "memory"), ("refused", "not finite")])
def test_a_failure_spares_the_rest_and_is_retried(bench, deontic, fate, cause):
    bench.doom({0: fate})
    assert bench() == 1
    assert bench("--list") == 0
    assert bench.column("state") == ["failed", "finished"] * 3
    assert cause in bench.rows[0]["problem"]
    assert cause in deontic("report", bench.workdir)[1]
    assert bench.kept() == ["best+latest", "best"] * 3  # No setting has lost yet.
    bench.doom({})
    assert bench() == 0
    assert bench.attempts() == ["1.0 0", "2.0 0", "3.0 0"]
    assert bench.column("problem") == [None] * 6


@pytest.mark.parametrize(
    ("fate", "status", "processes"),
    [
        (None, 0, [0, 0, 0, 0]),
        ("busy", 0, [0, 0, 0, 0]),
        ("refused", 1, [0, 0, 1, 1]),
        ("killed", 1, [0, 0, 1, 2, 2, 3]),  # It has a second chance, in a new process.
        ("crowded", 0, [0, 0, 1, 1, 1, 2]),  # It dies only after other points.
    ],
)
def test_one_process_serves_until_a_point_fails(bench, fate, status, processes):
    bench.write(rates=(1, 2))
    bench.doom({1: fate})
    assert (bench(), bench.processes()) == (status, processes)
    with pytest.raises(ChildProcessError):  # None is left.
        os.waitpid(int((bench.folder / "processes").read_text().split()[-1]), os.WNOHANG)


def test_a_point_with_code_of_its_own_has_a_process_of_its_own(bench, registries):
    bench.write(
        "from deontic_jax import register_task; register_task('own', print); "
        "c = default_config('own'); points[2:] = [Point(c, 'own')]; c.seed = 1; "
        "points += [Point(c, 'own'), Point(config, 'tiny')]"
    )
    assert (bench(), bench.processes()) == (0, [0, 0, 1, 2, 3])


def test_a_busy_point_is_skipped(bench):
    bench.doom({0: "busy"})
    assert bench() == 0
    assert bench.column("state") == ["waiting", "finished"] * 3


@pytest.mark.parametrize(
    ("keep", "kept"),
    [
        ("chosen", ["", "", "best", "best", "", ""]),
        ("best", ["best"] * 6),
        ("all", ["best+latest"] * 6),
        ("none", [""] * 6),
    ],
)
def test_only_the_wanted_checkpoints_stay(bench, keep, kept):
    bench.write(f"keep = {keep!r}")
    assert bench() == bench() == 0
    assert (bench.kept(), len(bench.attempts())) == (kept, 6)


def test_a_setting_goes_as_soon_as_it_has_lost(bench):
    for index in range(5):
        bench("--index", index)
    assert bench.kept() == ["", "", "best", "best", "best", ""]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ("points[5].config.optimizer.warmup = 2.0", "Point 5 (tiny): optimizer.warmup is 2.0"),
        ("points[5].config.data.test = 'absent.csv'", "Point 5 (tiny): absent.csv: no such file"),
        ("points[5].config.data.train = __file__", "differ in data.train, so their dev"),
        ("points[5].config.data.dev = __file__", "differ in data.dev, so their dev"),
        ("points[5].config.data.max_eval_rows = 9", "differ in data.max_eval_rows, so their dev"),
        (
            "c = default_config('normmark'); c.data.train = __file__; points = [Point(c, 'n')]; "
            "c.data.train_stride = 2; points.append(Point(c, 'n'))",
            "differ in data.train_stride, so their dev",
        ),
        (ACTION + "c.data.test_sets = 'publishd'", "Point 6 (a): data.test_sets is 'publishd'"),
        ("points[5].config.model.pretrained = '/'", "has no config.json"),
        (ACTION + "c.data.train, c.data.corpus = '', 'tales'", "no corpus 'tales'"),
        ("points.append(Point(config, 'twin'))", "Points 5 (tiny) and 6 (twin) have the same"),
        ("points.append(Point(default_config('normmark'), 'tiny'))", "differ in task"),
        ("points.append(config)", "Point 6 is not a Point"),
        ("config.epochs = 2", "grid.py, line 10: AttributeError"),
        ("keep = 'some'", "Choose from: chosen"),
        ("tables = [Table('T', {'accuracy': 'A'}, rows=['tinny'])]", "the row 'tinny'"),
        ("tables = [Table('T', {'accuracy': 'A'}, {'tiny': {'A': 1}})]", "must map scores"),
        ("tables = [Table('T', {'a': 'A'}, plot_against='task')]", "which is no number"),
        ("tables = [Table('T', {'a': 'A'}, not_applicable={'tiny': 'No.'})]", "has points"),
    ],
)
def test_every_point_is_checked_before_the_first_starts(bench, edit, message):
    bench.write(edit)
    assert bench("--index", 0) == 2
    assert message in bench.err
    assert not bench.workdir.exists()


@pytest.mark.parametrize(
    ("task", "model", "message"),
    [
        ("action", "t5", "cannot serve as a classifier"),
        ("generator", "bert", "cannot write text"),
        ("normmark", "gpt-neo", "is not an encoder"),
        ("prompted", "bart", "is not a T5 model"),
        ("remote", "bert", "Set model.endpoint"),
    ],
)
def test_a_model_that_its_task_cannot_train_is_refused(bench, task, model, message):
    folder = Path(__file__).parents[1] / "reference" / model
    bench.write(ACTION.replace("action", task) + f"c.model.pretrained = {str(folder)!r}")
    assert (bench("--index", 0), message in bench.err, bench.attempts()) == (2, True, [])


def test_overrides_reach_every_point(bench):
    assert bench("--config.training.steps=7") == 0
    stored = json.loads((bench.workdir / "sweep.json").read_text())["points"]
    assert {(p["config"]["training.steps"], p["config"]["training.epochs"]) for p in stored} == {
        (7, 0)
    }
    assert (bench("--config.seed=3"), "same config" in bench.err) == (2, True)


def test_the_input_flags_that_launchers_pass_reach_every_point(bench):
    assert bench("--index", 0, "--column=norm=Rule", "--encoding=cp850") == 0
    stored = json.loads((bench.workdir / "sweep.json").read_text())["points"]
    found = {(p["config"]["data.columns.norm"], p["config"]["data.encoding"]) for p in stored}
    assert found == {("Rule", "cp850")}


def test_a_row_under_way_is_not_reported_as_not_run(bench, deontic):
    bench.write("tables = [Table('T', {'accuracy': 'A'})]")
    bench.doom({0: "SIGTERM"})
    bench()
    deontic("report", bench.workdir)
    assert "| tiny | started |\n" in (bench.workdir / "report/report.md").read_text()


def test_a_folder_is_not_taken_from_another_sweep(bench):
    bench("--index", 0)
    bench.file = bench.folder / "other.py"
    bench.write(rates=(7,))
    assert (bench(), "holds the sweep grid" in bench.err) == (2, True)


@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143)])
def test_a_signal_lets_the_point_save_and_stops_the_sweep(bench, name, status):
    bench.doom({1: name})
    assert bench() == status
    assert bench.column("state") == ["finished", "started", *["waiting"] * 4]
    assert (bench.workdir / "runs" / bench.rows[1]["name"] / "saved").exists()


@pytest.fixture
def task(monkeypatch):
    """Makes the next sweep the given task of a Slurm job that has several."""
    monkeypatch.setenv("DEONTIC_CLUSTER", "slurm")
    return lambda index: monkeypatch.setenv("SLURM_PROCID", str(index))


def test_only_a_jobs_first_task_records_prunes_and_prints(bench, task):
    task(1)
    bench.doom({0: "refused"})
    assert (bench(), bench.rows, "not finite" in bench.err) == (0, [], True)
    assert [path.name for path in bench.workdir.iterdir()] == ["runs"]
    assert bench.kept() == ["best+latest"] * 6
    task(0)
    bench.doom({0: "refused"})
    assert (bench(), bench.column("state")) == (1, ["failed", "finished"] * 3)
    assert bench.processes() == [0, 1, 2, 3, 4, 5]  # It joins the others even for a finished point.


@pytest.mark.parametrize("index", [0, 1])
def test_a_signal_to_another_task_is_a_stop_and_no_failure(bench, task, index):
    task(index)
    bench.doom({0: "stopped"})
    assert (bench(), len(bench.attempts())) == (143, 1)
    assert not (bench.workdir / "failures").exists()


def test_a_point_that_alone_is_stopped_spares_the_rest(bench):
    bench.doom({0: "stopped"})
    assert (bench(), bench.column("state")) == (1, ["failed", "finished"] * 3)


@pytest.mark.parametrize("name", ["s3://b/sweep", "gs:/b/sweep"])
def test_an_address_that_no_point_could_use_is_refused(bench, name):
    bench.workdir = name
    assert (bench("--list"), "gs://BUCKET/FOLDER" in bench.err) == (2, True)


def test_neither_command_starts_a_backend(bench):
    program = f"""
from deontic_jax.cli import main
from deontic_jax.sweeps import worker
worker.COMMAND = {STAND_IN!r}
assert main.main(["sweep", {str(bench.file)!r}, "--workdir", {str(bench.workdir)!r}]) == 0
assert main.main(["report", {str(bench.workdir)!r}]) == 0
import deontic_jax
assert len(deontic_jax.run_sweep({str(bench.file)!r}, {str(bench.workdir)!r} + "2")) == 6
"""
    environment = os.environ | {"JAX_PLATFORMS": "absent"}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert "20.5 ± 0.7" in done.stdout.decode()  # The rate that won on dev, not on test.


def test_python_gets_plain_records_also_in_a_thread(bench):
    bench.doom({0: "refused"})
    options = {"changes": {"training.steps": 7}, "indices": np.arange(2, 4)}
    with ThreadPoolExecutor() as pool:
        records = pool.submit(run_sweep, bench.file, bench.workdir, **options).result()
    failed, finished = json.loads(json.dumps(records))
    assert (failed["index"], failed["problem"]) == (2, "The loss is not finite.")
    assert (finished["state"], finished["dev"]) == ("finished", 80)
    assert (finished["config"]["seed"], finished["config"]["training.steps"]) == (1, 7)
    assert Path(finished["workdir"], "results.json").exists()
    with pytest.raises(InputError, match="0 to 5"):
        run_sweep(bench.file, bench.workdir, indices=[-1])


def test_python_is_interrupted_once_the_point_has_saved(bench):
    bench.doom({1: "SIGINT"})
    with pytest.raises(KeyboardInterrupt):
        run_sweep(bench.file, bench.workdir)
    assert (len(bench.attempts()), len(list(bench.workdir.glob("runs/*/saved")))) == (2, 1)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_task_that_only_the_caller_knows_is_swept(tmp_path, registries):
    def build(config):
        scale, values = 100 / config.seed, {"train": 0.2, "dev": 1.0, "test": 0.1}
        return ArrayTask(
            *(config, {"w": np.zeros(())}),
            **{name: {"x": np.full(4, x)} for name, x in values.items()},
            loss=lambda params, example, key: params["w"] ** 2,
            scores=lambda params, example: {"accuracy": scale * example["x"]},
        )

    register_task("own", build)
    config, points = default_config("own"), []
    for config.seed in (0, 1, 2):
        points.append(Point(config, "own"))
    records = run_sweep(Sweep(points), tmp_path / "out")
    assert [record["dev"] for record in records] == [None, 100, 50]
    assert "ZeroDivisionError" in records[0]["problem"]
    assert [seed["test"] for seed in report(tmp_path / "out")["seeds"]] == [10, 5]


def test_a_caller_that_holds_an_accelerator_trains_on_it(bench, monkeypatch):
    jax.devices()
    monkeypatch.setattr(jax, "default_backend", lambda: "tpu")
    (record,) = run_sweep(bench.file, bench.workdir, indices=[0])
    assert (bench.attempts(), "rows.csv" in record["problem"]) == ([], True)


def test_a_later_point_compiles_nothing_and_equals_a_run_alone(configured, tmp_path, monkeypatch):
    def config(rate, seed):  # With one batch, every seed meets the same shapes.
        changes = {"training.steps": 3, "training.batch_size": 64, "data.mismatched": 0.0}
        return configured("entailment", changes | {"optimizer.learning_rate": rate, "seed": seed})

    jax.devices()  # The caller is using JAX.
    monkeypatch.setenv("JAX_COMPILATION_CACHE_DIR", str(tmp_path / "compiled"))
    monkeypatch.setenv("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    points = [Point(config(1e-3, 0), "first"), Point(config(3e-3, 1), "later")]
    first, later = run_sweep(Sweep(points), tmp_path / "out")
    last_compiled = max(path.stat().st_mtime for path in (tmp_path / "compiled").glob("*-cache"))
    assert last_compiled <= Path(first["workdir"], "results.json").stat().st_mtime
    train(config(3e-3, 1), tmp_path / "alone")
    weights = [load(run)[1] for run in (later["workdir"], tmp_path / "alone")]
    jax.tree.map(np.testing.assert_array_equal, *weights)


def test_real_points_train_fail_and_report(deontic, configured, tmp_path):
    good = configured("entailment", {"training.steps": 2})
    broken = tmp_path / "broken.csv"
    broken.write_text("norm,label\nNever eat meat.,1\n")
    data = tmp_path / "pairs.jsonl"
    data.write_text(Path(good.data.train).read_text())
    file = tmp_path / "real.py"
    file.write_text(f"""
from ml_collections import ConfigDict
from deontic_jax import Point, Sweep

def get_sweep():
    config = ConfigDict({good.to_dict()!r})
    points = []
    for row, config.data.train in (("broken", {str(broken)!r}), ("good", {str(data)!r})):
        points.append(Point(config, row))
    return Sweep(points)
""")
    command = ("sweep", file, "--workdir", tmp_path / "out", "--format", "jsonl")
    code, out, _ = deontic(*command)
    failed, finished = map(json.loads, out.splitlines())
    assert (code, failed["state"], finished["state"]) == (1, "failed", "finished")
    assert "broken.csv" in failed["problem"]
    run = tmp_path / "out/runs" / finished["name"]
    assert [path.name for path in (run / "checkpoints").iterdir()] == ["best"]
    accuracy = json.loads((run / "results.json").read_text())["test"]["accuracy"]
    assert f"{accuracy:.1f}" in deontic("report", tmp_path / "out")[1]

    data.write_text(data.read_text() * 2)
    code, _, err = deontic(*command)
    assert (code, "pairs.jsonl changed" in err) == (2, True)
