"""Our side of each race, through the code that the commands run."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
from flax.traverse_util import flatten_dict
from inputs import BATCH_SIZE, write_jsonl
from ml_collections import ConfigDict
from turns import Runner

from deontic_jax import Judge, default_config, load, load_tokenizer
from deontic_jax.api.tasks import entry
from deontic_jax.configs.overrides import overridden
from deontic_jax.data.batching import epoch_batches
from deontic_jax.inverting.generator import Generator, NormModel
from deontic_jax.judging.action import action_task
from deontic_jax.models.dropout import Dropout
from deontic_jax.training.devices import Predictor, replicate
from deontic_jax.training.feed import feed
from deontic_jax.training.learner import Learner
from deontic_jax.training.task import Task


def training(model: str, rows: list[dict], **_: Any) -> Runner:
    task, config = _action_task(model, rows)
    backbone, params = load(model)
    first = load_tokenizer(model)([rows[0]["norm"]], [rows[0]["action"]])
    states = jax.jit(backbone.apply)({"params": params}, **first)
    return _runner(_steps(task, config, len(rows) // BATCH_SIZE), states[0, 0].tolist())


def products(model: str, rows: list[dict], **_: Any) -> Runner:
    """As many operations as the weights' products with real tokens take in `training`, done as
    large matrix products. Our speed-up over this is the share of the machine's rate we reach."""
    task, _ = _action_task(model, rows)
    config, tokens = load(model)[0].config, sum(map(task.size, task.examples))
    shapes = flatten_dict(task.param_shapes(), sep="/")
    sizes = {path: leaf.size for path, leaf in shapes.items() if path.endswith("kernel")}
    last = f"layer_{config.num_layers - 1}/"  # Its weights meet only one token of a row.
    once = {p for p in sizes if p.startswith("head/") or last in p}
    flops = 6 * sum(size * (len(rows) if p in once else tokens) for p, size in sizes.items())
    x, w = jnp.ones((2048, config.hidden_size)), jnp.ones((config.hidden_size, config.inner_size))
    count = round(flops / (2 * len(x) * w.size))
    facts = {"gflop_per_row": round(flops / len(rows) / 1e9, 2)}
    return multiplying(x, w, count)._replace(facts=facts)


def multiplying(x: Any, w: Any, repeats: int, **_: Any) -> Runner:
    x, w = jnp.asarray(x), jnp.asarray(w)
    multiply = jax.jit(lambda old, x, w: x @ w, donate_argnums=0, keep_unused=True)

    def run() -> list[float]:
        y = x @ w
        for _ in range(repeats - 1):
            y = multiply(y, x, w)
        return y[0].tolist()

    return _runner(run)


def judging(model: str, pairs: list[tuple[str, str]], **_: Any) -> Runner:
    judge = Judge(model)

    def run() -> list[float]:
        judge.scorer.nli.forget()
        return [verdict.p_comply for verdict in judge.pairs(pairs)]

    return _runner(run)


def decoding(model: str, parts: list[tuple[str, str]], num_beams: int, **_: Any) -> Runner:
    seq2seq, params = load(model)
    generator = NormModel.of(seq2seq, model, num_beams)
    predict = Predictor(generator.generate, replicate(params))
    write = Generator(predict, generator, load_tokenizer(model))
    return _runner(lambda: write(*zip(*parts, strict=True)))


def normmark(changes: dict, batches: list[dict], **_: Any) -> Runner:
    config = overridden(default_config("normmark"), changes)
    task = entry("normmark").build(config)
    params = task.initial_params()
    first = jax.tree.map(lambda x: x[0, 0], next(feed(task, config.training, config.seed, 0)))
    with (
        mock.patch.object(Dropout, "__call__", lambda self, x, train: x),
        mock.patch("jax.random.normal", lambda key, shape, *_: jnp.zeros(shape)),
        mock.patch("jax.random.gumbel", lambda key, shape: jnp.zeros(shape)),
    ):
        loss = jax.jit(task.loss)(params, first, jax.random.key(0), 1.0)["loss"]
    jax.clear_caches()  # Of the programs without noise.
    return _runner(_steps(task, config, len(batches)), [float(loss.total / loss.weight)])


def _action_task(model: str, rows: list[dict]) -> tuple[Task, ConfigDict]:
    """The paper's recipe: every weight learns, with dropout, and nothing is clipped."""
    with tempfile.TemporaryDirectory() as scratch:
        file = write_jsonl(Path(scratch, "rows.jsonl"), rows)
        changes = {"model.pretrained": model, "data.train": file, "data.dev": file}
        changes |= {"optimizer.learning_rate": 3e-5, "optimizer.clip_norm": 0.0}
        config = overridden(default_config("action"), changes | {"training.steps": 10_000})
        return action_task(config), config


def _steps(task: Task, config: ConfigDict, count: int) -> Callable[[], Any]:
    """Every round takes the same first batches, as the peers' do."""
    sizes = np.array([task.size(example) for example in task.examples])
    first = epoch_batches(sizes, config.training.batch_size, config.seed, 0)[:count]
    mock.patch("deontic_jax.training.feed.epoch_batches", return_value=first).start()
    learner = Learner(task, config)
    learner.place(task.initial_params())
    return lambda: list(learner.run(learner.step + count))


def _runner(run: Callable[[], Any], answer: Any = None) -> Runner:
    device = jax.local_devices()[0]
    name = f"{jax.local_device_count()} × {device.device_kind}"
    return Runner(run, name, lambda: (device.memory_stats() or {}).get("peak_bytes_in_use"), answer)
