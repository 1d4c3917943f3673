"""Against stand-ins. `real_slurm.sh` checks the same scripts under Slurm itself."""

import pytest

RUN = ["slurm.sh", "--config", "normmark", "--workdir", "runs/a b"]


def test_each_gpu_gets_a_task_and_the_arguments_unchanged(stage, awkward):
    mine = ["--time=4:00:00", "--cpus-per-task=6"]
    stage.run(*RUN, "--nodes", "2", "--gpus-per-node=4", *awkward, "--", *mine)
    flags = [word for word in stage.calls("sbatch")[0].args if word.startswith("--")]
    flags = flags[: flags.index("--config=normmark")]
    assert {"--nodes=2", "--ntasks-per-node=4", "--gpus-per-node=4", "--requeue"} <= set(flags)
    assert flags[-2:] == mine  # Last, so that they win.

    (call,) = stage.calls("deontic")
    assert call.args == ["train", "--config=normmark", "--workdir=runs/a b", *awkward]
    assert call.env["DEONTIC_CLUSTER"] == "slurm"
    assert call.env["JAX_PLATFORMS"] == "cuda,cpu"
    assert call.env["SRUN_CPUS_PER_TASK"] == "6"
    assert not stage.calls("failed")


def test_tasks_join_where_slurm_does_not_count_them(stage):
    stage.run(*RUN, "--nodes=2", "--gpus-per-node=4", OLD_SLURM="1")
    (call,) = stage.calls("deontic")
    assert (call.env["DEONTIC_CLUSTER"], call.env["SLURM_NTASKS"]) == ("slurm", "8")


def test_the_run_is_checked_on_the_cpu_before_it_is_queued(stage, awkward):
    stage.run(*RUN, "--nodes=2", "--gpus-per-node=4", *awkward, DEONTIC_CLUSTER="slurm")
    assert [call.name for call in stage.calls()][:3] == ["install.sh", "check", "sbatch"]
    (check,), (run,) = stage.calls("check"), stage.calls("deontic")
    assert check.args == [*run.args, "--devices=8", "--check", "--format=jsonl"]
    assert check.env["JAX_PLATFORMS"] == "cpu" and "DEONTIC_CLUSTER" not in check.env


@pytest.mark.parametrize("what", [RUN, ["slurm.sh", "--sweep=sweep.py", "--workdir=runs"]])
def test_a_run_that_fails_its_check_is_queued_only_on_demand(stage, what):
    assert "Nothing was started" in stage.run(*what, status=2, FAIL_CHECK="2")
    assert not stage.calls("sbatch")
    stage.run(*what, "--no-check", FAIL_CHECK="2")
    assert len(stage.calls("check")) == len(stage.calls("sbatch")) == 1


def test_one_task_on_cpus_joins_no_cluster(stage):
    stage.run(*RUN, "--gpus-per-node", "0", DEONTIC_CLUSTER="slurm")
    assert not any("gpu" in word for word in stage.calls("sbatch")[0].args if word[0] == "-")
    assert not {"DEONTIC_CLUSTER", "JAX_PLATFORMS"} & set(stage.calls("deontic")[0].env)


@pytest.mark.parametrize(
    ("status", "env", "requeued"),
    [
        ("143", {}, True),
        ("143", {"SLURM_RESTART_COUNT": "2"}, True),
        ("143", {"SLURM_RESTART_COUNT": "3"}, False),
        ("143", {"JOB_STATE": "COMPLETING"}, False),  # Cancelled.
        ("2", {}, False),
        ("1", {}, False),
        ("137", {}, False),
    ],
)
def test_only_an_interrupted_job_is_requeued(stage, status, env, requeued):
    stage.run(*RUN, "--restarts", "3", PLAN=status, **env)
    assert [call.args for call in stage.calls("scontrol")] == [["requeue", "7"]] * requeued
    assert [call.args for call in stage.calls("failed")] == [[status]]


@pytest.mark.parametrize("flag", ["--nodes=0", "--gpus-per-node=a100:4", "--restarts=010"])
def test_counts_are_checked(stage, flag):
    assert "takes a whole number" in stage.run(*RUN, flag, status=2)


SWEEP = ["slurm.sh", "--sweep", "my sweep.py", "--workdir", "runs", "--config.seed=1"]


def test_a_sweep_is_an_array_whose_jobs_requeue_alone(stage):
    stage.run(*SWEEP, PLAN="0,0,143")
    command = ["sweep", "my sweep.py", "--workdir=runs", "--config.seed=1"]
    listing, *points = stage.calls("deontic")
    assert listing.args == [*command, "--list", "--format=jsonl"]
    assert [call.args for call in points] == [[*command, f"--index={i}"] for i in range(3)]
    assert not any("DEONTIC_CLUSTER" in call.env for call in points)
    assert [call.args for call in stage.calls("scontrol")] == [["requeue", "7_2"]]


def test_a_point_with_several_tasks_joins_them(stage):
    stage.run(*SWEEP, "--gpus-per-node=2", POINTS="1")
    assert stage.calls("deontic")[-1].env["DEONTIC_CLUSTER"] == "slurm"


def test_a_sweep_that_cannot_be_listed_is_not_submitted(stage):
    assert "--array=0-LAST" in stage.run(*SWEEP, "--dry-run")
    assert "not both" in stage.run(*SWEEP, "--config=normmark", status=2)
    assert not stage.calls()
    stage.run(*SWEEP, status=2, FAIL_LIST="2")
    assert "no points" in stage.run(*SWEEP, status=2, POINTS="0")
    assert not stage.calls("sbatch")
