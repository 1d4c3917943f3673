"""A user's own task, from arrays and two functions of one example."""

import hashlib
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import jax
import jax.numpy as jnp
import numpy as np
from flax.core import unfreeze
from flax.traverse_util import flatten_dict
from ml_collections import ConfigDict

from deontic_jax.data.json_files import write_json
from deontic_jax.errors import InputError
from deontic_jax.models.layers import Params
from deontic_jax.runs.workdir import Workdir
from deontic_jax.training.splits import RowKind, split_apart
from deontic_jax.training.task import Average, Calibration, Evaluation, Predict

_TELLING_NUMBERS, _TELLING_FLAGS = 8, 32  # Distinct or not, of a row's whole numbers other than 0.


class _Example(NamedTuple):
    row: int
    digest: str  # Of its split.


class _Row(NamedTuple):
    example: _Example
    mark: bytes | None  # Equal for copies.


class _Split:
    def __init__(self, name: str, arrays: Any):
        self._arrays = jax.tree.map(np.asarray, arrays, is_leaf=lambda x: isinstance(x, list))
        leaves = jax.tree.leaves(self._arrays)
        if any(leaf.dtype.kind in "OSU" for leaf in leaves):
            raise InputError(f"`{name}` holds text or objects. Give arrays of numbers.")
        sizes = sorted({len(leaf) if leaf.ndim else 0 for leaf in leaves})
        if len(sizes) != 1 or not sizes[0]:
            raise InputError(
                f"The arrays of `{name}` have {' and '.join(map(str, sizes)) or 'no'} rows. "
                "Give each a first axis with a row for every example."
            )
        digest = hashlib.sha256(b"".join(leaf.tobytes() for leaf in leaves)).hexdigest()[:16]
        self.examples = [_Example(row, digest) for row in range(sizes[0])]

    def rows(self) -> list[_Row]:
        """A row's single numbers may be its id or its label, so its longer arrays are compared."""
        leaves = jax.tree.leaves(self._arrays)
        features = [leaf for leaf in leaves if leaf[0].size > 1] or leaves
        return [_Row(x, _mark([leaf[x.row] for leaf in features])) for x in self.examples]

    def batch(self, examples: Sequence[_Example], capacity: int) -> Any:
        """Spare rows repeat a real one, since a user's loss need not be finite on zeros."""
        rows = [example.row for example in examples] + [0] * (capacity - len(examples))
        return jax.tree.map(lambda array: array[rows], self._arrays)


def _mark(features: Sequence[np.ndarray]) -> bytes | None:
    """A digest of the values, whatever their types and the zeros that pad them.

    None for a few flags, counts or tokens, which recur by chance as a stock phrase does.
    """
    values = np.concatenate([np.ravel(array) for array in features], dtype=float)
    places = np.flatnonzero(values)
    if (values % 1).any():
        values = values.astype(np.float32)
    elif len(places) < _TELLING_FLAGS and len(set(values[places])) < _TELLING_NUMBERS:
        return None
    ends = np.cumsum([array.size for array in features])[:-1]
    parts = (np.trim_zeros(part, "b").tobytes() for part in np.split(values, ends))
    return hashlib.sha256(b"|".join(parts)).digest()


def _refuse_dev(*_: object) -> NoReturn:
    raise InputError("Every row of `dev` is also in `test`. Give it other rows.")


_ROWS: RowKind[_Row] = RowKind(
    read_file=lambda source: (),
    read_corpus=lambda name, wanted: {},
    set_dev_aside=_refuse_dev,
    marks=lambda rows: [[row.mark] if row.mark else [] for row in rows],
    values=lambda row: row.example,
    noun="rows",
)


class ArrayTask:
    """What the function given to `register_task` returns.

    Args:
        config: The one that the function was given.
        params: The initial parameters, as nested dicts of arrays.
        train, dev, test: Trees of arrays, each array with a row for every example.
        loss: `loss(params, example, key)` is one example's loss, a scalar.
        scores: `scores(params, example)` is a dict of scalars, each averaged over a split. The
            highest `training.metric` on dev picks the checkpoint.
        is_trained: Whether a parameter changes, by its path, such as "head/output/bias".
    """

    labels = ()

    def __init__(
        self,
        config: ConfigDict,
        params: Params,
        *,
        train: Any,
        dev: Any,
        test: Any = None,
        loss: Callable[[Params, Any, jax.Array], jax.Array],
        scores: Callable[[Params, Any], Mapping[str, jax.Array]],
        is_trained: Callable[[str], bool] = lambda path: True,
    ):
        self._config, self._params = config, unfreeze(params)
        self._loss, self._scores, self._is_trained = loss, scores, is_trained
        self._train, self._dev = _Split("train", train), _Split("dev", dev)
        self._test = None if test is None else _Split("test", test)
        self._check()
        found = {"train": self._train.rows(), "dev": self._dev.rows(), "unlabelled": []}
        found["test"] = self._test.rows() if self._test else []
        splits = split_apart(found, _ROWS, "`train`", config.data.keep_copies)
        self.examples = [row.example for row in splits.train]
        self._dev.examples = [row.example for row in splits.dev]
        self.counts, self.provenance = {"rows": len(self.examples)}, splits.provenance

    def best_params(self, workdir: str | os.PathLike[str]) -> Params:
        """Those that did best on dev in a run of this task."""
        return Workdir(workdir).checkpoints("best").restore(self.param_shapes())[0]

    def initial_params(self) -> Params:
        return self._params

    def param_shapes(self) -> Params:
        return jax.eval_shape(self.initial_params)

    def learning_rate(self, path: str) -> float:
        return self._config.optimizer.learning_rate if self._is_trained(path) else 0.0

    def size(self, example: _Example) -> int:
        return 1

    def collator(self, capacity: int) -> Callable[[Sequence[_Example]], Any]:
        return lambda examples: (
            self._train.batch(examples, capacity),
            np.arange(capacity) < len(examples),
        )

    def loss(
        self, params: Params, batch: Any, key: jax.Array, progress: jax.Array
    ) -> dict[str, Average]:
        rows, is_real = batch
        keys = jax.random.split(key, len(is_real))
        losses = jax.vmap(self._loss, (None, 0, 0))(params, rows, keys)
        return {"loss": Average.over(is_real, losses)}

    def predict(self, params: Params, batch: Any) -> Mapping[str, jax.Array]:
        return jax.vmap(self._scores, (None, 0))(params, batch)

    def validate(self, predict: Predict) -> Evaluation:
        return self._evaluate(predict, self._dev)

    def test(self, predict: Predict, calibration: Calibration) -> Evaluation | None:
        return self._evaluate(predict, self._test) if self._test else None

    def save_assets(self, folder: Path) -> None:
        write_json(folder / "config.json", {"model_type": "arrays"})

    def _evaluate(self, predict: Predict, split: _Split) -> Evaluation:
        size, examples = self._config.training.batch_size, split.examples
        starts = range(0, len(examples), size)
        outputs = list(predict(split.batch(examples[i : i + size], size) for i in starts))
        values = {
            name: np.concatenate([each[name] for each in outputs], dtype=float)[: len(examples)]
            for name in outputs[0]
        }
        predictions = [
            {"example": f"{digest}-{row}", "scores": {k: v[i] for k, v in values.items()}}
            for i, (row, digest) in enumerate(examples)
        ]
        scores = {name: float(each.mean()) for name, each in values.items()}
        return Evaluation(scores, {"scored": len(examples)}, predictions)

    def _check(self) -> None:
        """Or these mistakes would show only after the first steps, or never."""
        leaves = flatten_dict(self._params) if isinstance(self._params, dict) else {}
        if not leaves or not all(hasattr(leaf, "shape") for leaf in leaves.values()):
            raise InputError('Give `params` as nested dicts of arrays, such as {"w": ...}.')
        example = jax.tree.map(lambda x: x[0], self._train.batch([], 1))
        loss = jax.eval_shape(self._loss, self._params, example, jax.random.key(0))
        if getattr(loss, "shape", None) != ():
            raise InputError(f"`loss` gives {loss}. It takes one example, and returns a scalar.")
        example = jax.tree.map(lambda x: x[0], self._dev.batch([], 1))
        scores = jax.eval_shape(self._scores, self._params, example)
        if not isinstance(scores, Mapping) or any(map(jnp.ndim, scores.values())):
            raise InputError(
                f"`scores` gives {scores}. It returns a dict of one example's scalars."
            )
        if (metric := self._config.training.metric) not in scores:
            raise InputError(f"training.metric is {metric!r}. Choose from: {', '.join(scores)}.")
