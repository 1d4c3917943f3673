"""Training runs that tests start, stop and compare, here or in processes of their own.

As a program, it takes a JSON list of arguments for `run`, and prints what each call gave.
"""

import contextlib
import json
import signal
import subprocess
import sys
from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
import orbax.checkpoint as ocp
from flax.traverse_util import flatten_dict
from ml_collections import ConfigDict

from deontic_jax import InputError, train
from deontic_jax.models.normmark.distributions import Gaussian
from deontic_jax.training.monitor import Monitor


def run(config, workdir, stop_at=None, number=signal.SIGTERM, fixed_noise=False):
    """The results, exit status or error. The last process gets a signal after `stop_at` steps."""
    steps = iter(range(1, 10**6))

    def advance(*_):
        if next(steps) == stop_at and jax.process_index() == jax.process_count() - 1:
            signal.raise_signal(number)

    with contextlib.ExitStack() as patches:
        patches.enter_context(mock.patch.object(Monitor, "advance", advance))
        if fixed_noise:
            patches.enter_context(mock.patch.object(Gaussian, "at", _one_deviation_up))
            patches.enter_context(mock.patch("jax.random.gumbel", _ramp))
        try:
            return train(ConfigDict(config), workdir)
        except SystemExit as stop:
            return stop.code
        except InputError as error:
            return str(error)


def _one_deviation_up(gaussian, noise):
    return gaussian.mean + jnp.exp(gaussian.log_variance / 2)


def _ramp(key, shape):
    return jnp.linspace(-1, 1, shape[-1])


def start(config, workdir, **options):
    """`deontic train` as a real process."""
    flags = flatten_dict(config.to_dict(), sep=".")
    flags = [f"--config.{key}={value}" for key, value in flags.items()]
    command = ["train", "--config", config.task, "--workdir", workdir, *flags]
    return subprocess.Popen([sys.executable, "-m", "deontic_jax", *command], **options)


def arrays(workdir, kind="latest"):
    """A checkpoint's arrays by path, read by Orbax alone."""
    (folder,) = (workdir / "checkpoints" / kind).iterdir()
    leaves = jax.tree.leaves_with_path(ocp.PyTreeCheckpointer().restore(folder / "arrays"))
    return {jax.tree_util.keystr(path): np.asarray(leaf) for path, leaf in leaves}


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def metrics(workdir):
    """Without the speeds, which no two runs share."""
    rows = lines(workdir / "metrics.jsonl")
    return [{k: x for k, x in row.items() if not k.endswith("_per_second")} for row in rows]


def assert_identical(workdir, other):
    for kind in ("latest", "best"):
        np.testing.assert_equal(arrays(workdir, kind), arrays(other, kind))
    assert metrics(workdir) == metrics(other)
    assert lines(workdir / "predictions.jsonl") == lines(other / "predictions.jsonl")
    ours, theirs = (json.loads((w / "results.json").read_text()) for w in (workdir, other))
    assert ours | {"wall_seconds": 0} == theirs | {"wall_seconds": 0}


def assert_close(workdir, other):
    """Adam's moments count too, since its steps would hide a gradient of the wrong scale."""
    ours, theirs = arrays(workdir), arrays(other)
    assert ours.keys() == theirs.keys()
    for path in ours:
        if "key/bias" not in path:  # Its gradient is rounding error, which Adam scales up.
            error = np.linalg.norm(ours[path] - theirs[path])
            assert error <= 1e-3 * np.linalg.norm(theirs[path]) + 1e-9, path


if __name__ == "__main__":
    print(json.dumps([run(**job) for job in json.loads(sys.argv[1])]))
