#!/usr/bin/env python3
"""Times whole models against XLA, from the same StableHLO. docs/performance.md has the method.

Needs JAX, and gpuir's Python package: installed, or in build/python on PYTHONPATH.
"""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

import gpuir
import jax
import jax.numpy as jnp
import numpy as np
from networks import MODELS, Model, Tree
from options import option_parser

CALLS, REPEATS, REST_SECONDS = 20, 3, 0.5
# Drawing a billion numbers would take longer than the benchmark. A prime lines up with no row.
POOL = 1_000_003
HEADINGS = """
| Model | Our launches | Peer | Peer µs | Our µs | Ratio |
|---|---|---|---:|---:|---:|"""
COST_HEADINGS = """
| Model | Cold compile, s | XLA's | Warm, s | Temporaries, MB | XLA's | Error | XLA's |
|---|---:|---:|---:|---:|---:|---:|---:|"""


def random_arguments(model: Model) -> list[Tree]:
    """Gains lie near 1, so that a fault in any layer reaches the results."""
    numbers = np.random.default_rng(0)
    pool = numbers.standard_normal(POOL, np.float32)

    def draw(path: Tree, spec: Tree) -> Tree:
        if spec.dtype == jnp.int32:
            return jnp.asarray(numbers.integers(1024, 2048, spec.shape, np.int32))
        name = getattr(path[-1], "key", None)
        spread = 1 if name in {None, "cos", "sin"} else 0.02
        mean = len(spec.shape) == 1 and name not in {"b", "shift"}
        values = (mean + spread * np.roll(pool, numbers.integers(POOL))).astype(spec.dtype)
        return jax.device_put(np.resize(values, spec.shape))

    return list(jax.tree_util.tree_map_with_path(draw, model.arguments))


class Side:
    """A compiled model. It has its own copy of an argument that it updates."""

    def __init__(self, build: Callable[[], Tree], model: Model, arguments: list[Tree]) -> None:
        start = time.perf_counter()
        self.function = build()
        self.compile_seconds = time.perf_counter() - start
        self.model = model
        self.arguments = [*arguments[:-1], jax.tree.map(jnp.copy, arguments[-1])]

    def call(self) -> Tree:
        result = self.function(*self.arguments)
        if self.model.updates_last:
            self.arguments[-1] = result[-1]
        return result

    def microseconds(self) -> float:
        time.sleep(REST_SECONDS)
        times = []
        for _ in range(REPEATS):
            start = time.perf_counter()
            for _ in range(CALLS):
                result = self.call()
            jax.block_until_ready(result)
            times.append(1e6 * (time.perf_counter() - start) / CALLS)
        return statistics.median(times)


def exact_results(model: Model, arguments: list[Tree]) -> Tree:
    def in_f32(*given: Tree) -> Tree:
        wide = jax.tree.map(lambda x: x if x.dtype == jnp.int32 else x.astype(jnp.float32), given)
        return model.function(*wide)

    with jax.default_matmul_precision("highest"):
        return jax.jit(in_f32, compiler_options={"xla_gpu_autotune_level": 0})(*arguments)


def error_of(found: Tree, exact: Tree) -> float:
    """The largest of any element, over the largest value of its result."""
    pairs = zip(jax.tree.leaves(found), jax.tree.leaves(exact), strict=True)
    errors = [abs(x.astype(y.dtype) - y).max() / abs(y).max() for x, y in pairs]
    return float(np.max(errors))


def launches_and_temporaries(text: str, options: Namespace) -> tuple[int, int]:
    devices = subprocess.check_output([options.gpu_run, "--list-devices"], text=True)
    target = options.target or re.findall(r", target (\w+)", devices)[0]
    command = [str(Path(options.gpu_run).with_name("gpu-opt")), f"--compile=target={target}"]
    lowered = subprocess.check_output(command, input=text, text=True)
    sizes = re.findall(r"memref\.alloc\(\).* : memref<(\d+)xi8>", lowered)
    return lowered.count("hip.launch "), sum(map(int, sizes))


def compare(name: str, model: Model, options: Namespace) -> tuple[bool, str]:
    """Prints the model's row of times. Gives whether it was right, and its row of costs."""
    donated = [len(model.arguments) - 1] * model.updates_last
    lowered = jax.jit(model.function, donate_argnums=donated).lower(*model.arguments)
    arguments = jax.block_until_ready(random_arguments(model))
    build = partial(gpuir.compile, lowered, target=options.target)
    xla, cold, ours = (Side(x, model, arguments) for x in (lowered.compile, build, build))
    exact = exact_results(model, arguments)
    our_error, their_error = (error_of(side.call(), exact) for side in (ours, xla))
    launches, temporaries = launches_and_temporaries(lowered.as_text(), options)
    right = our_error <= 2 * their_error
    if right:
        times = [(xla.microseconds(), ours.microseconds()) for _ in range(options.rounds)]
        figures = zip(*((theirs, mine, theirs / mine) for theirs, mine in times), strict=True)
        print(
            "| {} | {} | XLA | {:.1f} | {:.1f} | {:.3f} |".format(
                name, launches, *map(statistics.median, figures)
            ),
            flush=True,
        )
    else:
        print(f"| {name} | WRONG | XLA | | | |", flush=True)
    cells = [f"{side.compile_seconds:.2f}" for side in (cold, xla, ours)]
    cells += [
        f"{x / 1e6:.3f}" for x in (temporaries, xla.function.memory_analysis().temp_size_in_bytes)
    ]
    return right, f"| {name} | {' | '.join(cells)} | {our_error:.4f} | {their_error:.4f} |"


def main() -> int:
    parser = option_parser(__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(MODELS)}; default: all")
    options = parser.parse_args()
    if unknown := set(options.names) - set(MODELS):
        parser.error(f"no model is named {', '.join(unknown)}")
    os.environ["CUDA_CACHE_DISABLE"] = "1"  # The driver has a cache of its own.
    print(f"{jax.devices()[0].device_kind}, JAX {jax.__version__}\n{HEADINGS}")
    with tempfile.TemporaryDirectory() as cache:
        os.environ["GPUIR_CACHE"] = cache
        results = [compare(name, MODELS[name](), options) for name in options.names or MODELS]
    print(COST_HEADINGS, *(row for _, row in results), sep="\n")
    return int(not all(right for right, _ in results))


if __name__ == "__main__":
    sys.exit(main())
