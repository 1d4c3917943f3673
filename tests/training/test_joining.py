"""What hosts tell each other, with a stand-in for the exchange. `test_hosts.py` has real ones."""

import jax
import pytest

from deontic_jax.errors import InputError, WorkdirBusy
from deontic_jax.training import hosts


@pytest.fixture
def sent(monkeypatch):
    values = []
    monkeypatch.setattr(hosts, "gather", lambda value: values.append(value) or [value])
    return values


@pytest.mark.parametrize("kind", [InputError, WorkdirBusy])
def test_an_error_keeps_its_kind_on_the_other_hosts(sent, monkeypatch, kind):
    with pytest.raises(kind), hosts.together():
        raise kind("Taken.")
    monkeypatch.setattr(hosts, "gather", lambda value: [*sent, value])
    with pytest.raises(InputError, match="On process 0: Taken") as caught, hosts.together():
        pass
    assert caught.type is kind


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("absent/scores.csv", "cannot be written"),
        ("mine.csv", "would overwrite mine.csv"),
        ("run/results.json", "would overwrite run/results.json"),
    ],
)
def test_a_bad_output_is_refused_in_the_first_exchange(
    deontic, sent, tmp_path, monkeypatch, output, message
):
    monkeypatch.chdir(tmp_path)
    flags = ["--workdir=run", "--config.data.train=mine.csv", "--output", output]
    code, _, error = deontic("train", "--config=action", *flags)
    assert code == 2 and message in error
    assert len(sent) == 1 and message in sent[0][0]


def test_a_cluster_that_is_not_there_is_explained(monkeypatch):
    def undetected(**_):
        raise ValueError("coordinator_address should be defined.")

    monkeypatch.setattr(jax.distributed, "initialize", undetected)
    monkeypatch.setenv("DEONTIC_CLUSTER", "slurm")
    with pytest.raises(InputError, match="finds no such cluster"):
        hosts.join()
