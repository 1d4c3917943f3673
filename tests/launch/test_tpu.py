"""Against a stand-in for gcloud, whose two workers are folders that run the real worker script."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

TPU = ["tpu.sh", "--tpu", "pod", "--zone", "z"]
RUN = [*TPU, "--config", "normmark", "--workdir", "gs://bucket/a run"]
CREATE = ["--create", "--", "--accelerator-type=v4-16", "--version=v", "--spot"]


@pytest.fixture
def ready(stage):
    (stage.path / "tpu").write_text("READY")
    return stage


def changes(stage):
    actions = (call.args[3] for call in tpu_calls(stage))
    return [action for action in actions if action in ("create", "delete")]


def tpu_calls(stage):
    return [call for call in stage.calls("gcloud") if call.args[0] == "compute"]


def workers(stage, name="deontic"):
    return sorted(call.env["WORKER"] for call in stage.calls(name) if "WORKER" in call.env)


def test_from_creation_to_deletion(stage, awkward):
    text = stage.run(*RUN, *awkward, "--env", "TOKEN", "--delete", *CREATE, TOKEN="s3 'cret")
    assert changes(stage) == ["create", "delete"]
    assert tpu_calls(stage)[1].args[-4:] == ["pod", *CREATE[2:]]
    assert all("--zone=z" in call.args for call in tpu_calls(stage))

    steps = [call for call in stage.calls() if call.name in ("install.sh", "deontic")][1:]
    assert [call.args for call in steps[:2]] == [["tpu,gcs"]] * 2
    assert workers(stage) == ["0", "1"]
    for call in steps[2:]:
        assert call.args == ["train", "--config=normmark", "--workdir=gs://bucket/a run", *awkward]
        assert call.env["DEONTIC_CLUSTER"] == "tpu"
        assert call.env["TOKEN"] == "s3 'cret"
    assert "cret" not in text + str([call.args for call in stage.calls()])
    assert text.count("Process 1 does 0.") == 1
    assert "still billed" not in text


def test_code_and_named_files_reach_each_worker_at_their_paths(ready):
    names = ["my config.py", "data/it's, $(x).csv", "data/other.csv", "-model/config.json"]
    for name in [*names, "private.txt"]:
        (ready.folder / name).parent.mkdir(exist_ok=True)
        (ready.folder / name).write_text(name)
    (ready.folder / "link.csv").symlink_to(ready.folder / names[2])
    flags = [f"--config.data.train={names[1]}", "--config.data.dev=link.csv", "--send=data"]
    flags += ["--config.model.pretrained=-model", "--config.data.test=/on/the/workers.csv"]
    assert "still billed" in ready.run(*RUN, "--config", names[0], *flags)

    assert not changes(ready)
    for call in ready.calls("deontic"):
        folder = ready.path / call.env["PWD"]
        sent = {str(f.relative_to(folder)): f.read_text() for f in folder.rglob("*") if f.is_file()}
        assert sent == {name: name for name in names} | {"link.csv": names[2]}
        assert not (folder / "link.csv").is_symlink()
        assert (folder / "../code/deontic_jax/__init__.py").exists()
        assert not (folder / "../code/.env").exists()


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--workdir=runs/local", "must be a gs:// path"),
        ("--config=typo.py", "typo.py does not exist"),
        ("--config.data.train=typo.csv", "typo.csv does not exist"),
        (f"--config.data.train={__file__}", "give a relative path"),
        ("--config.data.train=~/mine.csv", "give a relative path"),
        ("--send=../tpu", "give a relative path"),
        ("--env=UNSET", "no exported variable"),
        ("--env=A=b", "with no value"),
        ("--tpu=me@pod", "lower-case letters"),
        ("--stop", "takes only"),
        ("--queued", "and --runtime-version"),
        ("--max-hours=0.5", "takes a whole number"),
        ("--create=no", "takes no value"),
    ],
)
def test_mistakes_cost_nothing(stage, flag, cause):
    assert cause in stage.run(*RUN, flag, *CREATE, status=2)
    assert not stage.calls()


def test_nothing_is_created_without_the_flag(stage):
    assert "add --create" in stage.run(*RUN, *CREATE[1:], status=2)
    assert not changes(stage)


def test_nothing_is_replaced_without_the_flag(ready):
    assert "add --create" in ready.run(*RUN, status=1, PLAN="wait,preempt")
    assert not changes(ready)


def test_a_preempted_tpu_is_replaced_when_there_is_capacity(stage):
    stage.run(*RUN, "--restarts=1", *CREATE, PLAN="wait,preempt 0", FAIL_CREATE="0 1 1 0")
    assert changes(stage) == ["create", "delete", "create", "create", "create"]
    assert workers(stage, "install.sh") == workers(stage) == ["0", "0", "1", "1"]
    assert len({tuple(call.args) for call in stage.calls("deontic")}) == 1


def test_restarts_are_limited(stage):
    text = stage.run(*RUN, "--restarts=1", "--delete", *CREATE, status=1, PLAN="0,preempt")
    assert "no restart is left" in text
    assert changes(stage) == ["create", "delete"] * 2


@pytest.mark.parametrize("failing", ["FAIL_LIST", "FAIL_CREATE"])
def test_a_first_failure_of_gcloud_is_not_retried(stage, failing):
    stage.run(*RUN, *CREATE, status=1, **{failing: "1"})
    assert changes(stage) == ["create"] * (failing == "FAIL_CREATE")


@pytest.mark.parametrize("plan", ["143 0", "wait,reboot 0"])
def test_an_interrupted_run_restarts_on_the_same_tpu(ready, plan):
    ready.run(*RUN, PLAN=plan)
    assert workers(ready) == ["0", "0", "1", "1"]
    assert not changes(ready)


@pytest.mark.parametrize(("plan", "status"), [("2,wait", 2), ("wait,1", 1), ("137", 137)])
def test_a_failed_run_is_not_retried(ready, plan, status):
    text = ready.run(*RUN, "--delete", status=status, PLAN=plan)
    assert workers(ready) == ["0", "1"]
    assert "Process 1 does" in text
    assert changes(ready) == ["delete"]


def test_a_tpu_that_cannot_be_set_up_is_not_left_running(stage):
    stage.run(*RUN, "--delete", *CREATE, status=1, FAIL_INSTALL="1", WORKERS="1")
    assert changes(stage) == ["create", "delete"]
    assert not stage.calls("deontic")


def test_a_tpu_out_of_reach_may_be_in_use_and_is_kept(ready):
    assert "still billed" in ready.run(*RUN, "--delete", status=1, FAIL_SSH="1")
    assert not changes(ready)


def test_lost_connections_start_nothing_twice(ready):
    ready.run(*RUN, *CREATE, SSH_REPEATS="2", FAIL_SSH="0 0 0 0 1 1 0", FAIL_LIST="0 1 1 0")
    assert workers(ready) == ["0", "1"]
    assert not changes(ready)


def test_the_run_outlives_the_launcher_which_attaches_again(ready):
    first = ready.start(*RUN, "--delete", PLAN="wait")
    ready.wait_for("waiting", 2)
    os.killpg(first.pid, signal.SIGHUP)
    first.wait(600)
    assert "another command" in ready.run(*RUN, "--config.seed=1", "--delete", status=2)

    before = len(ready.calls("gcloud"))
    second = ready.start(*RUN)
    ready.wait_for("gcloud", before + 5)
    assert not ready.calls("saved")
    ready.run(*TPU, "--stop")
    assert workers(ready, "saved") == ["0", "1"]
    assert second.wait(600) == 143
    assert workers(ready) == ["0", "1"]
    assert not changes(ready)


def test_a_tpu_that_its_owner_deletes_is_not_created_again(stage):
    follower = stage.start(*RUN, *CREATE, PLAN="wait")
    stage.wait_for("waiting", 2)
    stage.run(*TPU, "--delete")
    assert follower.wait(600) == 1
    assert changes(stage) == ["create", "delete"]


SWEEP = [*TPU, "--sweep", "my sweep.py", "--workdir", "gs://bucket/sweep"]


@pytest.mark.parametrize("count", [1, 3])
def test_each_worker_takes_its_share_of_a_sweep_alone(ready, count):
    (ready.folder / "my sweep.py").touch()
    ready.run(*SWEEP, WORKERS=str(count))
    assert workers(ready) == [str(k) for k in range(count)]
    for call in ready.calls("deontic"):
        share = f"--share={call.env['WORKER']}/{count}"
        assert call.args == ["sweep", "my sweep.py", "--workdir=gs://bucket/sweep", share]
        assert (ready.path / call.env["PWD"] / "my sweep.py").exists()
        assert "DEONTIC_CLUSTER" not in call.env
        assert call.env.get("TPU_PROCESS_BOUNDS") == ("1,1,1" if count > 1 else None)


def test_a_failed_share_lets_the_others_finish(ready):
    (ready.folder / "my sweep.py").touch()
    follower = ready.start(*SWEEP, "--delete", PLAN="1,wait")
    ready.wait_for("waiting", 1)
    ready.wait_for("gcloud", len(ready.calls("gcloud")) + 6)  # Two more looks.
    assert not changes(ready)
    (ready.path / "over").touch()
    assert follower.wait(600) == 1
    assert not ready.calls("saved")


@pytest.mark.parametrize(("failing", "cause"), [("CHECK", "Nothing was"), ("BUCKET", "bucket")])
def test_nothing_is_created_for_a_run_that_fails_its_check(stage, failing, cause):
    assert cause in stage.run(*RUN, *CREATE, status=2, **{f"FAIL_{failing}": "1"})
    assert not tpu_calls(stage)


def test_the_check_has_only_what_the_workers_get(ready):
    ready.run(*RUN, "--env=DEONTIC_SETS", DEONTIC_SETS="sets", DEONTIC_DATA="data", HF_TOKEN="t")
    (check,) = ready.calls("check")
    assert {name for name in check.env if name.startswith(("DEONTIC", "HF"))} == {"DEONTIC_SETS"}


def test_a_file_that_a_config_names_and_that_is_not_sent_is_missed_at_home(stage):
    (stage.folder / "rows.csv").write_text("norm,action,label\n")
    (stage.folder / "mine.py").write_text(
        "from deontic_jax import default_config\n"
        "def get_config():\n"
        "    config = default_config('tfidf')\n"
        "    config.data.train = 'rows.csv'\n"
        "    return config\n"
    )
    real = {"CHECKER": sys.executable, "PYTHONPATH": str(Path(__file__).parents[2])}
    text = stage.run(*RUN, "--config=mine.py", "--env=PYTHONPATH", *CREATE, status=2, **real)
    assert "rows.csv" in text and "no such file" in text.lower()
    assert not tpu_calls(stage)


def test_workers_get_pytorch_for_weights_in_its_format(ready):
    ready.run(*RUN, PYTORCH="true")
    assert [call.args for call in ready.calls("install.sh")][1:] == [["tpu,gcs,reference"]] * 2


QUEUED = ["--queued", "--create", "--", "--accelerator-type=v4-16", "--runtime-version=v", "--spot"]


def test_a_queued_resource_is_awaited_replaced_and_deleted(stage):
    text = stage.run(*RUN, "--delete", *QUEUED, PLAN="wait,preempt 0")
    assert "WAITING_FOR_RESOURCES" in text
    assert changes(stage) == ["create", "delete"] * 2
    changing = [call.args for call in tpu_calls(stage) if call.args[3] in ("create", "delete")]
    assert {args[2] for args in changing} == {"queued-resources"}
    assert changing[0][-5:] == ["pod", "--node-id=pod", *QUEUED[3:]]
    assert workers(stage) == ["0", "0", "1", "1"]


@pytest.mark.parametrize(("end", "expected"), [("FAILED", ["delete"]), ("SUSPENDED,USER", [])])
def test_a_request_that_fails_or_is_withdrawn_is_not_made_again(stage, end, expected):
    stage.run(*RUN, *QUEUED, status=1, GRANT=f"WAITING_FOR_RESOURCES {end}")
    assert changes(stage) == ["create", *expected]


def kill(launcher):
    os.killpg(launcher.pid, signal.SIGKILL)
    launcher.wait(600)


def is_deleted(stage):
    return not ((stage.path / "tpu").exists() or (stage.path / "request").exists())


@pytest.mark.parametrize("creation", [[], CREATE, QUEUED], ids=["existing", "created", "queued"])
def test_the_limit_saves_the_run_and_deletes_the_tpu_of_a_dead_launcher(stage, creation):
    if not creation:
        (stage.path / "tpu").write_text("READY")
    launcher = stage.start(*RUN, "--max-hours=2", *creation, PLAN="wait")
    stage.wait_for("waiting", 2)
    kill(launcher)
    assert not stage.calls("saved")
    stage.set_clock(hours=1.95)
    stage.wait_for("saved", 2)
    assert not is_deleted(stage)
    stage.set_clock(hours=2)
    stage.wait_until(lambda: is_deleted(stage))
    assert {"pod", "--zone=z", "--project=a-project"} < set(tpu_calls(stage)[-1].args)


def test_the_limit_holds_for_a_tpu_that_is_granted_to_a_dead_launcher(stage):
    launcher = stage.start(*RUN, "--max-hours=2", *QUEUED, GRANT="WAITING_FOR_RESOURCES")
    stage.wait_until((stage.path / "request").exists)
    kill(launcher)
    assert any("--valid-until-duration=7200s" in call.args for call in tpu_calls(stage))
    look = [stage.path / "bin/gcloud", "compute", "tpus", "queued-resources", "list"]
    subprocess.run(look, env=stage.env | {"GRANT": "ACTIVE"}, check=True)
    assert (stage.path / "tpu").exists()
    stage.set_clock(hours=2)
    stage.wait_until(lambda: is_deleted(stage))


def test_a_new_limit_replaces_the_old_one_also_after_a_reboot(stage):
    stage.run(*RUN, "--max-hours=1", *CREATE, WORKERS="1")
    stage.run(*RUN, "--max-hours=5", WORKERS="1")
    home = {"HOME": str(stage.path / "workers/0/root")}
    subprocess.run(["bash", stage.path / "startup"], env=stage.env | home, check=True)
    stage.set_clock(hours=4)
    stage.run(*RUN, WORKERS="1")
    assert not is_deleted(stage)
    stage.set_clock(hours=5)
    stage.wait_until(lambda: is_deleted(stage))


@pytest.mark.parametrize("grant", ["ACTIVE", "WAITING_FOR_RESOURCES"])
def test_a_live_launcher_ends_at_the_limit_and_restarts_nothing(stage, grant):
    launcher = stage.start(*RUN, "--max-hours=1", *QUEUED, PLAN="wait", GRANT=grant)
    count = 2 * (grant == "ACTIVE")
    stage.wait_for("waiting", count)
    stage.wait_until((stage.path / "request").exists)
    stage.set_clock(hours=0.95)
    assert launcher.wait(600) == 143
    assert changes(stage) == ["create", "delete"]
    assert len(workers(stage)) == len(workers(stage, "saved")) == count


def test_no_run_starts_on_a_tpu_that_cannot_delete_itself(stage):
    text = stage.run(*RUN, "--max-hours=1", *CREATE, status=1, FAIL_DESCRIBE="1", WORKERS="1")
    assert "roles/tpu.admin" in text
    assert changes(stage) == ["create", "delete"]
    assert not stage.calls("deontic")
