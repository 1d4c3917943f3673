"""Two real processes of two devices each, over loopback, against this process's one device."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from deontic_jax import InputError
from deontic_jax.training import hosts
from tests.training import runs
from tests.training.runs import assert_close, metrics, run

SHORT = {"training.steps": 10, "training.eval_every": 5, "optimizer.learning_rate": 1e-3}
SHARDED = {"training.shard_optimizer": True, "training.accumulate": 2}


@pytest.fixture(scope="module")
def cluster(configured, tmp_path_factory):
    """The folders of one device and of the two processes, and what each process's runs gave."""
    one, first, second = (tmp_path_factory.mktemp(name) for name in ("one", "first", "second"))
    judge = configured("entailment", SHORT | {"training.batch_size": 30}).to_dict()  # Ragged.
    sharded = configured("entailment", SHORT | SHARDED | {"training.batch_size": 30}).to_dict()
    windows = {"model.encoding_dropout": 0.0, "data.labelled_windows": 12}
    tagger = configured("normmark", SHORT | windows).to_dict()
    assert run(judge, first / "from_one", stop_at=2) == 143
    jobs = [
        {"config": judge, "workdir": "judge"},
        {"config": tagger, "workdir": "tagger", "fixed_noise": True},
        {"config": sharded, "workdir": "from_one"},
        {"config": sharded, "workdir": "to_one", "stop_at": 1},
        {"config": judge | {"seed": 1}, "workdir": "judge"},
    ]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = os.environ | {
        "JAX_NUM_CPU_DEVICES": "2",
        "JAX_PLATFORMS": "cpu",
        "DEONTIC_COORDINATOR": f"127.0.0.1:{port}",
        "DEONTIC_PROCESSES": "2",
        "PYTHONPATH": str(Path(__file__).parents[2]),
    }
    processes = [
        subprocess.Popen(
            [
                sys.executable,
                runs.__file__,
                json.dumps([*jobs, {"config": judge | {"seed": index}, "workdir": "odd"}]),
            ],
            cwd=folder,
            env=settings | {"DEONTIC_PROCESS_ID": str(index)},
            stdout=subprocess.PIPE,
        )
        for index, folder in enumerate((first, second))
    ]
    try:
        run(judge, one / "judge")
        run(tagger, one / "tagger", fixed_noise=True)
        outputs = [process.communicate(timeout=900)[0] for process in processes]
    finally:
        for process in processes:
            process.kill()
    assert [process.returncode for process in processes] == [0, 0]
    run(judge, first / "to_one")
    return one, first, second, [json.loads(output.splitlines()[-1]) for output in outputs]


@pytest.mark.parametrize("task", ["judge", "tagger"])
def test_two_hosts_reach_the_parameters_and_scores_of_one_device(cluster, task):
    one, first, _, _ = cluster
    assert_close(first / task, one / task)
    many, single = (json.loads((w / task / "results.json").read_text()) for w in (first, one))
    assert (len(many["devices"]), len(single["devices"])) == (4, 1)
    assert (many["counts"], many["test"]) == (single["counts"], single["test"])
    for ours, theirs in zip(metrics(first / task), metrics(one / task), strict=True):
        assert ours.pop("split") == theirs.pop("split")
        assert ours == pytest.approx(theirs, rel=1e-3)


@pytest.mark.parametrize("name", ["from_one", "to_one"])
def test_a_run_moves_between_one_device_and_four_with_sharded_state(cluster, name):
    one, first, _, _ = cluster
    assert_close(first / name, one / "judge")


def test_only_the_first_host_writes_and_both_get_the_results(cluster):
    _, _, second, (of_first, of_second) = cluster
    assert not list(second.iterdir())
    assert of_first[:3] == of_second[:3]


def test_a_signal_or_an_error_on_one_host_stops_both(cluster):
    for *_, stopped, refused, differing in cluster[3]:
        assert stopped == 143
        assert "seed is 0 there and 1 here" in refused
        assert "Process 1 differs from process 0 in: seed" in differing


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"DEONTIC_COORDINATOR": "127.0.0.1:1"}, "number of processes"),
        (
            {
                "DEONTIC_COORDINATOR": "127.0.0.1:1",
                "DEONTIC_PROCESSES": "2",
                "DEONTIC_PROCESS_ID": "2",
            },
            "from 0",
        ),
        ({"DEONTIC_CLUSTER": "pbs"}, "Choose from: slurm, tpu"),
    ],
)
def test_half_a_cluster_setting_is_refused(monkeypatch, variables, message):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=message):
        hosts.join()
