"""Compiles a task's training step for eight A100s, on a machine that has none.

It needs JAX's CUDA plugin on PYTHONPATH, as install_compiler.sh leaves it, and JAX_PLATFORMS=cpu.
"""

import math

import jax
import numpy as np
from jax.experimental import topologies

from deontic_jax.training.learner import Learner
from deontic_jax.training.memory import largest_batch

COUNT = 8
MEMORY = 40339 * 2**20  # What CUDA reports of the 40 GB.
USABLE = int(0.75 * MEMORY)  # What JAX takes of it by default.

# The card as XLA's GpuTargetConfigProto describes one.
_DEVICE = {
    "cuda_compute_capability": "{ major: 8 minor: 0 }",
    "core_count": 108,
    "fpus_per_core": 64,
    "clock_rate_ghz": 1.41,
    "device_memory_size": MEMORY,
    "memory_bandwidth": 1555 * 10**9,
    "l2_cache_size": 40 * 2**20,
    "shared_memory_per_core": 164 * 2**10,
    "shared_memory_per_block": 48 * 2**10,
    "shared_memory_per_block_optin": 163 * 2**10,
    "registers_per_core_limit": 2**16,
    "registers_per_block_limit": 2**16,
    "threads_per_warp": 32,
    "threads_per_block_limit": 1024,
    "threads_per_core_limit": 2048,
    "block_dim_limit_x": 2**31 - 1,
    "block_dim_limit_y": 2**16 - 1,
    "block_dim_limit_z": 2**16 - 1,
}
_TARGET = f"""
    platform_name: "CUDA"
    device_description_str: "A100 40 GB"
    dnn_version_info {{ major: 9 minor: 10 }}
    gpu_device_info {{ {" ".join(f"{name}: {value}" for name, value in _DEVICE.items())} }}
"""
# Products go to cuBLAS, and kernels are not optimized. Both save minutes.
_OPTIONS = {
    "xla_gpu_enable_triton_gemm": False,
    "xla_backend_optimization_level": 0,
    "xla_llvm_disable_expensive_passes": True,
    "xla_gpu_disable_gpuasm_optimizations": True,
}


def devices():
    topology = f"1x1x{COUNT}"
    found = topologies.get_topology_desc(platform="cuda", topology=topology, target_config=_TARGET)
    return found.devices


def step_and_shapes(task, config, on):
    """The loop's own pmap for these devices, and the shapes of its arguments."""
    learner, count = Learner(task, config), len(on)
    state = learner.shapes
    if config.training.shard_optimizer:

        def sliced(x):
            return jax.ShapeDtypeStruct((count, math.ceil(x.size / count))[: 1 + x.ndim], x.dtype)

        state = state._replace(optimizer=jax.tree.map(sliced, state.optimizer))
    parts = jax.tree.map(
        lambda x: jax.ShapeDtypeStruct((count, config.training.accumulate, *x.shape), x.dtype),
        largest_batch(task, config, count),
    )
    number = jax.ShapeDtypeStruct((count,), np.int32)
    rates = jax.ShapeDtypeStruct((count, len(state.trainable)), np.float32)
    return learner.pmapped(on), (state, learner.frozen_shapes, parts, number, number, rates)


def compiled_step(task, config):
    step, shapes = step_and_shapes(task, config, devices())
    return step.lower(*shapes).compile(_OPTIONS)


def agree(estimated, compiled):
    """Whether the dry run is within the margin that the manual states."""
    return abs(estimated - compiled) <= max(0.25 * compiled, 0.1 * 2**30)


def bytes_per_device(compiled):
    """Arguments, results that do not take an argument's place, and scratch space."""
    sizes = compiled.memory_analysis()
    results = sizes.output_size_in_bytes - sizes.alias_size_in_bytes
    return sizes.argument_size_in_bytes + results + sizes.temp_size_in_bytes
