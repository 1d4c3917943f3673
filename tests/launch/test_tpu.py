"""Against a stand-in for gcloud, whose two workers are folders that run the real worker script."""

import os
import signal

import pytest

TPU = ["tpu.sh", "--tpu", "pod", "--zone", "z"]
RUN = [*TPU, "--config", "normmark", "--workdir", "gs://bucket/a run"]
CREATE = ["--create", "--", "--accelerator-type=v4-16", "--version=v", "--spot"]


@pytest.fixture
def ready(stage):
    (stage.path / "tpu").write_text("READY")
    return stage


def changes(stage):
    return [call.args[3] for call in stage.calls("gcloud") if call.args[3] in ("create", "delete")]


def workers(stage, name="deontic"):
    return sorted(call.env["WORKER"] for call in stage.calls(name))


def test_from_creation_to_deletion(stage, awkward):
    text = stage.run(*RUN, *awkward, "--env", "TOKEN", "--delete", *CREATE, TOKEN="s3 'cret")
    assert changes(stage) == ["create", "delete"]
    assert stage.calls("gcloud")[1].args[-4:] == ["pod", *CREATE[2:]]
    assert all("--zone=z" in call.args for call in stage.calls("gcloud"))

    steps = [call for call in stage.calls() if call.name in ("install.sh", "deontic")]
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
    ready.wait_for("gcloud", before + 4)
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
