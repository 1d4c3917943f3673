"""Our side of each race, through the code that the commands run, in their default precision."""

import itertools
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import bounds
import inputs
import jax
import jax.numpy as jnp
import numpy as np
from flax.traverse_util import flatten_dict
from ml_collections import ConfigDict

from deontic_jax import Judge, default_config, load, load_tokenizer
from deontic_jax.api.tasks import entry
from deontic_jax.configs.entailment import DEFAULT_MODEL
from deontic_jax.configs.overrides import overridden
from deontic_jax.data.batching import epoch_batches
from deontic_jax.data.cache import cache_dir
from deontic_jax.inverting.generator import Generator, NormModel, prompt
from deontic_jax.models.dropout import Dropout
from deontic_jax.runs.precision import chosen_dtype
from deontic_jax.runs.stored import open_model
from deontic_jax.tagging.batches import Batch
from deontic_jax.training.devices import Predictor, replicate, to_host
from deontic_jax.training.feed import feed
from deontic_jax.training.learner import Learner
from deontic_jax.training.task import Task

_STEADY = {"optimizer.warmup": 0.0, "optimizer.schedule": "constant", "training.steps": 10_000}

Round = Callable[[], Any]  # Does the work once, and gives the answer that a bound is checked on.


class Entrant:
    """`for_peers` are the arguments of the work in peers.py. `prepare` takes a count of items."""

    def __init__(self, for_peers: tuple, items: list, prepare: Callable[[int], Round]):
        self._given, self._prepare = (for_peers, items), prepare

    def given(self) -> tuple[tuple, list]:
        return self._given

    def prepare(self, count: int) -> dict[str, str]:
        self.round = self._prepare(count)
        device = f"{jax.local_device_count()} × {jax.local_devices()[0].device_kind}"
        return {"device": device, "dtype": chosen_dtype("auto")}


def keep_programs() -> None:
    """As the commands do."""
    jax.config.update("jax_compilation_cache_dir", str(cache_dir() / "compiled"))


def judging(model: str = DEFAULT_MODEL, rows: list[dict] | None = None) -> Entrant:
    """The distinct questions that the judge poses for dev pairs."""
    judge, asked = Judge(model), {}
    nli = judge.scorer.nli

    def note(questions: list, *_: Any, **__: Any) -> np.ndarray:
        asked.update(dict.fromkeys(questions))
        return np.zeros((len(questions), 3))

    with mock.patch.object(type(nli), "logits", staticmethod(note)):
        for row in rows or inputs.labelled_pairs("dev")[:512]:
            judge(row["norm"], row["action"])
    questions = list(asked)

    def run(count: int) -> np.ndarray:
        nli.forget()
        return nli.logits(questions[:count])

    return Entrant((model,), questions, lambda count: lambda: run(count))


def decoding(num_beams: int, model: str = "", phrases: list | None = None) -> Entrant:
    model, phrases = model or inputs.generator(), phrases or inputs.phrases()
    stored = open_model(model).in_dtype(chosen_dtype("auto"))
    writer = NormModel.of(stored.model, model, num_beams)
    predict = Predictor(writer.generate, replicate(stored.inference_params))
    write = Generator(predict, writer, stored.tokenizer())
    return Entrant(
        (model, num_beams, 16),
        list(itertools.starmap(prompt, phrases)),
        lambda count: lambda: write(*zip(*phrases[:count], strict=True)),
    )


def training(model: str = "distilbert/distilbert-base-uncased", rows: Any = None) -> Entrant:
    """The paper's recipe: every weight learns, with dropout, and nothing is clipped."""
    steps, rate = inputs.sorted_steps(model, rows or inputs.labelled_pairs("train")), 3e-5

    def prepare(count: int) -> Round:
        with tempfile.TemporaryDirectory() as scratch:
            file = inputs.write_jsonl(Path(scratch, "rows.jsonl"), itertools.chain(*steps[:count]))
            changes = {"model.pretrained": model, "data.train": file, "data.dev": file}
            changes |= {"optimizer.learning_rate": rate, "optimizer.clip_norm": 0.0}
            config = _config("action", changes | {"data.keep_copies": True})
            task = entry("action").build(config)
        backbone, params = load(model, head=False, dtype="auto")
        first = load_tokenizer(model)([steps[0][0]["norm"]], [steps[0][0]["action"]])
        states = jax.jit(backbone.apply)({"params": params}, **first)
        return _steps(task, config, count, states[0, 0])

    return Entrant((model, rate, steps[0]), steps, prepare)


def normmark(changes: dict[str, Any] = inputs.NORMMARK) -> Entrant:
    """NormMark's first whole batches, on cached encodings."""
    config = _config("normmark", inputs.NETWORK_ALONE | changes)
    task = entry("normmark").build(config)
    count = min(len(task.examples) // config.training.batch_size, 12)
    fed = itertools.islice(feed(task, config.training, config.seed, 0), count)
    batches = [jax.tree.map(lambda x: x[0, 0], batch) for batch in fed]
    params = task.initial_params()
    own = jax.device_get(
        flatten_dict({k: v for k, v in params.items() if k != "backbone"}, sep="/")
    )

    def prepare(count: int) -> Round:
        with (
            mock.patch.object(Dropout, "__call__", lambda self, x, train: x),
            mock.patch("jax.random.normal", lambda key, shape, *_: jnp.zeros(shape)),
            mock.patch("jax.random.gumbel", lambda key, shape: jnp.zeros(shape)),
        ):
            loss = jax.jit(task.loss)(params, batches[0], jax.random.key(0), 1.0)["loss"]
        jax.clear_caches()  # Of the programs without noise.
        return _steps(task, config, count, [loss.total / loss.weight])

    items = [_unpacked(batch) for batch in batches]
    return Entrant((config.to_dict(), own, task.data.class_weights, items[0]), items, prepare)


def _config(task: str, changes: dict[str, Any]) -> ConfigDict:
    settled = {"model.dtype": chosen_dtype("auto")}
    return overridden(default_config(task), changes | _STEADY | settled)


def _unpacked(batch: Batch) -> dict[str, np.ndarray]:
    """With the decoder's tokens as [window, turn, token], padded to the longest turn."""
    arrays = batch._asdict()
    del arrays["class_weights"]
    ids, owner, _, position, _ = arrays.pop("words")
    is_word = position > 0
    tokens = np.zeros((batch.label.size, position.max()), np.int32)
    tokens[owner[is_word] - 1, position[is_word] - 1] = ids[is_word]
    return arrays | {"tokens": tokens.reshape(*batch.label.shape, -1)}


def _steps(task: Task, config: ConfigDict, count: int, output: Any) -> Round:
    """Every round takes the same first batches, as the peers' do."""
    sizes = np.array([task.size(example) for example in task.examples])
    first = epoch_batches(sizes, config.training.batch_size, config.seed, 0)[:count]
    learner = Learner(task, config)
    learner.place(task.initial_params())

    def step(count: int) -> None:
        with mock.patch("deontic_jax.training.feed.epoch_batches", return_value=first):
            list(learner.run(learner.step + count))

    def kernels() -> list[np.ndarray]:
        flat = flatten_dict(learner.params, sep="/")
        return to_host([flat[path] for path in learner.shapes.trainable if "kernel" in path])

    before = kernels()
    step(1)
    answer = bounds.first_step(output, before, kernels())
    return lambda: step(count) or answer
