"""Counts the padding and the compilations of the main tasks' default runs, without training them.

    python experiments/benchmarks/shapes.py [padding] [turns]

A step function compiles once for each shape of its batch. This renews results/shapes.json.
"""

import itertools
import sys
import time
from collections.abc import Iterable, Iterator
from typing import Any

import jax
import numpy as np
from records import run_named, spread

from deontic_jax import default_config
from deontic_jax.api.training import without_weights
from deontic_jax.configs.overrides import overridden
from deontic_jax.training.feed import feed
from deontic_jax.training.learner import Learner
from deontic_jax.training.task import Task

TASKS = ("entailment", "action", "polarity", "generator", "normmark")
RUNS = {name: (name, {}) for name in TASKS} | {
    "normmark, encoder tuned": ("normmark", {"model.trainable_layers": -1})
}


def padding() -> list[dict[str, Any]]:
    rows = []
    for name, (task_name, changes) in RUNS.items():
        config = overridden(default_config(task_name), changes)
        task = without_weights(config)
        steps, shapes, real, total = Learner(task, config).num_steps, set(), 0, 0
        for batch in itertools.islice(feed(task, config.training, config.seed, 0), steps):
            shapes.add(_shape(batch))
            for path, mask in jax.tree.leaves_with_path(batch):
                if jax.tree_util.keystr(path).endswith("_mask"):
                    real, total = real + np.count_nonzero(mask), total + mask.size
        rows.append(
            {
                "run": name,
                "steps": steps,
                "padding_percent": round(100 - 100 * real / total, 1),
                "update_shapes": len(shapes),
                "dev_shapes": len(_dev_shapes(task)),
            }
        )
    return rows


def turns() -> list[dict[str, Any]]:
    """The time to trace and compile NormMark's gradient, by the length of its windows."""
    jax.config.update("jax_enable_compilation_cache", False)
    seconds: dict[int, list[float]] = {5: [], 50: []}
    tasks = {}
    for window in seconds:
        changes = {"data.window": window, "data.train_stride": 4}
        tasks[window] = without_weights(overridden(default_config("normmark"), changes))
    for _, (window, task) in itertools.product(range(3), tasks.items()):
        longest = max(task.examples, key=lambda example: len(example.turns))
        # Few real dialogues are so long.
        example = longest._replace(turns=(longest.turns * window)[:window])
        task.examples = [example]
        arguments = task.param_shapes(), task.collator(8)([example]), jax.random.key(0), 0.5
        jax.clear_caches()
        began = time.perf_counter()
        gradient = jax.grad(lambda *given, task=task: task.loss(*given)["loss"].total)
        jax.jit(gradient).lower(*arguments).compile()
        seconds[window].append(time.perf_counter() - began)
    return [{"turns": window, "seconds": spread(found)} for window, found in seconds.items()]


def _dev_shapes(task: Task) -> set[str]:
    """Those that scoring dev asks for, from a model that answers with zeros."""
    params, outputs = task.param_shapes(), {}

    def predict(batches: Iterable[Any]) -> Iterator[Any]:
        for batch in batches:
            if _shape(batch) not in outputs:
                outputs[_shape(batch)] = jax.eval_shape(task.predict, params, batch)
            yield jax.tree.map(lambda x: np.zeros(x.shape, x.dtype), outputs[_shape(batch)])

    task.validate(predict)
    return set(outputs)


def _shape(batch: Any) -> str:
    return str(jax.tree.map(np.shape, batch))


if __name__ == "__main__":
    run_named("shapes", sys.argv[1:], {"padding": padding, "turns": turns})
