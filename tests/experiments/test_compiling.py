"""The real programs, compiled for eight A100s and lowered for a TPU, on a machine with neither.

For the A100s, put what experiments/accelerators/install_compiler.sh installs on PYTHONPATH, and
set JAX_PLATFORMS=cpu. With JAX_NUM_CPU_DEVICES=8, the TPU's programs are for eight devices too.
"""

import csv
import importlib.util
import json
import shutil
from pathlib import Path

import jax
import numpy as np
import pytest

from deontic_jax import default_config
from deontic_jax.api.training import without_weights
from deontic_jax.configs.overrides import overridden
from deontic_jax.data.batching import stack
from deontic_jax.training import memory
from deontic_jax.training.devices import AXIS
from experiments.accelerators import a100
from tests.reference import stored

SAVING = {"model.remat": True, "training.accumulate": 2, "training.shard_optimizer": True}
CASES = ["classifier", "saving memory", "generator", "normmark"]


@pytest.fixture(scope="module")
def config_of(configured, tiny_nli, tmp_path_factory):
    """The classifier is wide, which costs the compiler nothing, so that it needs gigabytes."""
    wide = shutil.copytree(tiny_nli, tmp_path_factory.mktemp("wide") / "model")
    sizes = {"hidden_size": 2048, "intermediate_size": 8192, "num_attention_heads": 16}
    raw = json.loads((wide / "config.json").read_text()) | sizes | {"hidden_dropout_prob": 0.1}
    (wide / "config.json").write_text(json.dumps(raw))
    classifier = {"model.pretrained": str(wide), "training.batch_size": 128}

    folder = tmp_path_factory.mktemp("bart")
    bart = stored.with_words("bart", folder, ["good", "to", "help", "helping", "|"])
    (norms := folder / "norms.csv").write_text(
        "judgment,behavior,norm\ngood,helping,good to help\n"
    )
    generator = {"model.pretrained": bart, "data.train": norms, "data.dev": norms}
    generator |= {"data.keep_copies": True, "model.num_beams": 2}

    configs = {
        "classifier": configured("entailment", classifier),
        "saving memory": configured("entailment", classifier | SAVING),
        "generator": overridden(default_config("generator"), generator),
        "normmark": configured("normmark", {"model.trainable_layers": -1}),
    }
    return lambda case: overridden(configs[case], {"model.dtype": "bfloat16"})


@pytest.fixture
def cuda_compiler(request):
    if not (request.config.getoption("--cuda-compiler") or importlib.util.find_spec("jax_plugins")):
        pytest.skip("The CUDA plugin is not on PYTHONPATH.")


@pytest.mark.parametrize("case", CASES)
def test_a_step_compiles_for_eight_a100s_in_the_memory_planned(cuda_compiler, config_of, case):
    task = without_weights(config := config_of(case))
    compiled, plan = a100.compiled_step(task, config), memory.estimate(task, config, 8)
    program, planned = compiled.as_text(), plan["bytes_per_device"]
    assert "num_partitions=8" in program and "__cublas" in program and "bf16[" in program
    assert ("reduce-scatter" if config.training.shard_optimizer else "all-reduce") in program
    in_place = compiled.memory_analysis().alias_size_in_bytes
    assert in_place >= 4 * plan["trainable"] + planned["optimizer"]
    assert a100.agree(planned["total"], a100.bytes_per_device(compiled))


def test_the_papers_configs_fit_and_were_planned_within_the_margin_as_the_manual_shows():
    root = Path(__file__).parents[2]
    rows = list(csv.DictReader((root / "experiments/results/a100.csv").read_text().splitlines()))
    manual = (root / "docs/launching.md").read_text(encoding="utf-8")
    assert rows
    for row in rows:
        compiled, planned = int(row["compiler"]), int(row["dry_run"])
        assert compiled <= a100.USABLE and a100.agree(planned, compiled)
        cells = [row["model"].rpartition("/")[2], row["batch_size"]]
        assert " | ".join(cells + [f"{n / 2**30:.1f}" for n in (compiled, planned)]) in manual


def for_tpu(pmapped, *shapes):
    """The program's text. Lowering fails on an operation that a TPU lacks."""
    exported = jax.export.export(jax.jit(pmapped), platforms=["tpu"])(*shapes)
    assert exported.nr_devices == jax.device_count()
    return exported.mlir_module()


@pytest.mark.parametrize("case", CASES)
def test_a_step_lowers_for_a_tpu(config_of, case):
    task = without_weights(config := config_of(case))
    step, shapes = a100.step_and_shapes(task, config, jax.devices())
    program = for_tpu(step, *shapes)
    assert "dot_general" in program and "xbf16>" in program
    assert "stablehlo.all_reduce" in program or jax.device_count() == 1


@pytest.mark.parametrize(
    ("case", "loops"), [("classifier", False), ("normmark", True), ("generator", True)]
)
def test_judging_tagging_and_decoding_lower_for_a_tpu(config_of, case, loops):
    task = without_weights(config_of(case))
    shapes, programs, outputs = task.param_shapes(), [], {}
    pmapped = jax.pmap(task.predict, AXIS, in_axes=(None, 0))

    def predict(batches):
        for batch in batches:
            kind = jax.tree.structure(batch), tuple(map(np.shape, jax.tree.leaves(batch)))
            if kind not in outputs:
                programs.append(for_tpu(pmapped, shapes, stack([batch] * jax.device_count())))
                outputs[kind] = jax.eval_shape(task.predict, shapes, batch)
            yield jax.tree.map(lambda x: np.ones(x.shape, x.dtype), outputs[kind])

    task.validate(predict)
    assert any("dot_general" in program and "xbf16>" in program for program in programs)
    assert any("stablehlo.while" in program for program in programs) == loops
