import json

import pytest
import safetensors.numpy

from deontic_jax.api.training import dry_run
from deontic_jax.pretrained import loader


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
        assert memory(remedy)["activations"] < 0.9 * plain["activations"]
    assert memory({"training.shard_optimizer": True}, 8)["optimizer"] == plain["optimizer"] // 8


def test_the_command_prints_the_plan_and_writes_nothing(deontic, configured, tmp_path):
    config = configured("normmark")
    flags = [
        f"--config.model.pretrained={config.model.pretrained}",
        f"--config.data.train={config.data.train}",
    ]
    flags += ["--workdir", tmp_path / "run", "--dry-run", "--devices", 8, "--format", "jsonl"]
    code, out, _ = deontic("train", "--config", "normmark", *flags)
    plan = {row["key"]: row["value"] for row in map(json.loads, out.splitlines())}
    assert (code, plan["devices"], plan["config.optimizer.learning_rate"]) == (0, 8, 1e-3)
    assert 0 < plan["trainable"] < plan["parameters"] and plan["gib_per_device.total"] > 0
    assert not list(tmp_path.iterdir())
