"""The config keys that fit a run to a machine. It imports no JAX, for the sake of sweeps."""

# They leave the mathematics alone, so a run may change them and remain the same run.
MACHINE_KEYS = {
    "model.concurrency",
    "model.remat",
    "model.retries",
    "model.timeout",
    "training.accumulate",
    "training.save_minutes",
    "training.shard_optimizer",
}
