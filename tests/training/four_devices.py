"""Prints how far gradients and predictions on four devices are from those of plain JAX."""

import functools
import json
import sys

import jax
import numpy as np
import optax
from flax.traverse_util import flatten_dict
from ml_collections import ConfigDict

from deontic_jax import load
from deontic_jax.data.batching import deal, stack
from deontic_jax.data.packing import Packer
from deontic_jax.judging.entailment import entailment_task
from deontic_jax.training.devices import AXIS, Predictor, replicate, to_host
from deontic_jax.training.step import Step, TrainState

config = ConfigDict(json.loads(sys.argv[1]))
task = entailment_task(config)
model, params = load(config.model.pretrained)
examples = task.examples[::10]
sizes = np.array([task.size(example) for example in examples])
ids, type_ids = (np.array([getattr(e.tokens, f) for e in examples]) for f in ("ids", "type_ids"))
columns = np.array([1, 2, 0])  # Entailment, neutral and contradiction among the model's outputs.


def plain_logits(params):
    return model.apply({"params": params}, ids, None, type_ids)[:, columns]


@jax.jit
@jax.grad
def plain_gradient(params, weights):
    labels = np.array([example.label for example in examples])
    losses = optax.softmax_cross_entropy_with_integer_labels(plain_logits(params), labels)
    return losses @ weights / weights.sum()


@functools.partial(jax.pmap, axis_name=AXIS, in_axes=(None, 0), out_axes=None)
def on_devices(split, batch):
    trainable, frozen = split
    step, parts = Step(task.loss, None, 0, 1), jax.tree.map(lambda x: x[None], batch)
    return step.gradients(TrainState(0, trainable, None), frozen, parts)[0]


flat, errors = flatten_dict(params, sep="/"), {"devices": jax.local_device_count()}
# Whole; ragged; with two devices left empty; with a layer frozen.
for count, to_freeze in ((12, None), (7, None), (2, None), (11, "layer_0")):
    frozen = {k: x for k, x in flat.items() if to_freeze in k.split("/")}
    assert bool(frozen) == bool(to_freeze)
    trainable = {k: x for k, x in flat.items() if k not in frozen}
    shards = deal(np.arange(count), sizes, 4)
    batch = stack([task.collator(3)([examples[i] for i in shard]) for shard in shards])
    ours = to_host(on_devices(replicate((trainable, frozen)), batch))
    plain = flatten_dict(plain_gradient(params, 1.0 * (np.arange(len(ids)) < count)), sep="/")
    largest = max(np.abs(leaf).max() for leaf in plain.values())
    errors[count] = float(max(np.abs(ours[k] - plain[k]).max() for k in trainable) / largest)

singles = [Packer(1, 1, 16)([example.tokens]) for example in examples[:6]]
logits = np.concatenate(list(Predictor(task.predict, replicate(params))(singles)))
errors["predictions"] = float(np.abs(logits - jax.jit(plain_logits)(params)[:6]).max())
print(json.dumps(errors))
