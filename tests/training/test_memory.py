import json

import numpy as np
import pytest
import safetensors.numpy
from ml_collections import ConfigDict

from deontic_jax.api.training import dry_run
from deontic_jax.data.batching import deal
from deontic_jax.pretrained import loader
from deontic_jax.training.feed import idle_devices


@pytest.fixture(autouse=True)
def no_weights(monkeypatch):
    monkeypatch.setattr(loader, "read_tensors", lambda *_: pytest.fail("read the weights"))


def test_a_dry_run_counts_what_the_checkpoint_holds(configured, tiny_nli, jsonl):
    count = sum(
        x.size for x in safetensors.numpy.load_file(tiny_nli / "model.safetensors").values()
    )
    rows = [
        {"norm": f"It's {word} to eat meat.", "action": "Ann eats meat.", "label": 0}
        for word in ("bad", "glorpish")
    ]
    plan = dry_run(configured("entailment", {"data.train": jsonl("train.jsonl", rows)}), None, 1)
    memory = plan["bytes_per_device"]
    assert plan["parameters"] == plan["trainable"] == count
    assert memory["weights"] == memory["gradients"] == 4 * count
    assert memory["optimizer"] == pytest.approx(8 * count, abs=8)


def test_each_remedy_lowers_its_own_part(configured):
    def memory(changes, devices=1):
        return dry_run(configured("entailment", changes), None, devices)["bytes_per_device"]

    plain = memory({})
    for remedy in ({"model.remat": True}, {"model.dtype": "bfloat16"}, {"training.accumulate": 4}):
        assert memory(remedy)["activations"] < 0.95 * plain["activations"]
    assert memory({"training.shard_optimizer": True}, 8)["optimizer"] == plain["optimizer"] // 8


def test_only_clipping_or_accumulating_holds_a_whole_gradient(configured):
    def share(changes):
        memory = dry_run(configured("entailment", changes), None, 8)["bytes_per_device"]
        return memory["gradients"] / memory["weights"]

    assert share({"optimizer.clip_norm": 0.0}) < 0.5
    assert share({"training.shard_optimizer": True}) < 0.5
    assert share({"training.shard_optimizer": True, "training.accumulate": 2}) > 1


@pytest.mark.parametrize(
    ("examples", "batch_size", "accumulate", "words"),
    [
        (99, 8, 1, None),
        (99, 5, 1, "3 of 8 devices idle. To avoid that, raise training.batch_size to 8 or use"),
        (99, 8, 2, "4 of 8 devices idle"),
        (99, 15, 2, "1 of its 16 parts empty"),
        (3, 32, 1, "A batch of 3 leaves 5 of 8 devices idle. To avoid that, use fewer"),
    ],
)
def test_idle_devices_are_those_that_are_dealt_nothing(examples, batch_size, accumulate, words):
    options = ConfigDict({"batch_size": batch_size, "accumulate": accumulate})
    warning = idle_devices(examples, options, 8)
    assert warning is None if words is None else words in warning
    parts = deal(np.arange(min(examples, batch_size)), np.ones(examples), 8 * accumulate)
    idle = sum(not row.any() for row in np.reshape(list(map(len, parts)), (8, accumulate)))
    assert (f"{idle} of 8 devices" in (warning or "")) == (idle > 0)


def test_the_command_prints_the_plan_and_writes_nothing(deontic, configured, tmp_path):
    config = configured("normmark")
    flags = [
        f"--config.model.pretrained={config.model.pretrained}",
        f"--config.data.train={config.data.train}",
    ]
    flags += ["--workdir", tmp_path / "run", "--dry-run", "--devices", 64, "--format", "jsonl"]
    code, out, error = deontic("train", "--config", "normmark", *flags)
    plan = {row["key"]: row["value"] for row in map(json.loads, out.splitlines())}
    assert (code, plan["devices"], plan["config.optimizer.learning_rate"]) == (0, 64, 1e-3)
    assert "32 of 64 devices idle" in error
    assert 0 < plan["trainable"] < plan["parameters"] and plan["gib_per_device.total"] > 0
    assert not list(tmp_path.iterdir())
