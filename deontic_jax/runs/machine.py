"""The config keys in which a stored run may differ from its command. It imports no JAX."""

# Keys whose default changes what runs did before the key existed. A run that lacks one has this.
EARLIER_VALUES = {"data.keep_copies": True, "data.as_written": "all"}
# A task's defaults before it had the first of these keys. Runs and sweeps from then keep them.
EARLIER_MODELS = {
    "normmark": {
        "model.evidence": False,
        "model.shared_size": 256,
        "model.encoding_dropout": 0.4,
        "data.labelled_share": 0.5,
    },
    "entailment": {"model.zero_shot": False, "data.mismatched": 0.25},
}

# They fit a run to a machine and leave the mathematics alone, so a run may change them.
MACHINE_KEYS = {
    "model.concurrency",
    "model.remat",
    "model.retries",
    "model.timeout",
    "training.accumulate",
    "training.profile_steps",
    "training.save_minutes",
    "training.shard_optimizer",
}
