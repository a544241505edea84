"""Runs JAX functions through gpu-run, and compares the results with JAX's own on the CPU."""

import argparse
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import jax
import numpy as np

jax.config.update("jax_platforms", "cpu")

# As shares of an output's largest element. XLA rounds 16-bit values after each op, and gpuir not.
TOLERANCES = {"float64": 1e-12, "float32": 2e-5, "float16": 6e-3, "bfloat16": 3e-2}


@dataclass
class Program:
    function: object
    arguments: tuple
    shapes: tuple = None  # Symbolic, for jax.export.
    platform: str = "cpu"  # Whose rules give the text.
    donate: tuple = ()
    attentions: int = None  # How many attention ops --fuse must leave.
    export: bool = False


def text_of(program):
    jitted = jax.jit(program.function, donate_argnums=program.donate, keep_unused=True)
    arguments = program.arguments
    if program.shapes:
        arguments = jax.export.symbolic_args_specs(arguments, program.shapes)
    if program.shapes or program.export:
        return jax.export.export(jitted, platforms=[program.platform])(*arguments).mlir_module()
    lowered = jitted.trace(*arguments).lower(lowering_platforms=(program.platform,))
    return lowered.as_text(debug_info=True)


def output_of(*command):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    assert not result.returncode, result.stderr[:1500]
    return result.stdout


def compare(got, want, name):
    assert got.shape == want.shape, f"{name} has shape {got.shape}"
    got, tolerance = got.view(want.dtype), TOLERANCES.get(want.dtype.name)
    if not tolerance:
        np.testing.assert_array_equal(got, want, err_msg=name)
        return
    got, want = got.astype(np.float64), want.astype(np.float64)
    largest = np.abs(want[np.isfinite(want)]).max(initial=0)
    np.testing.assert_allclose(got, want, rtol=0, atol=tolerance * largest, err_msg=name)


def check(program, folder, devices):
    model = folder / "model.mlir"
    model.write_text(text_of(program))
    for i, leaf in enumerate(jax.tree.leaves(program.arguments)):
        np.save(folder / f"arg{i}.npy", leaf)
    wanted = jax.tree.leaves(jax.jit(program.function)(*program.arguments))
    for i, want in enumerate(wanted):
        np.save(folder / f"out{i}.npy", want)
    for device in devices:
        results = folder / device
        output_of("gpu-run", model, f"--device={device}", f"--input={folder}", "--output", results)
        for i, want in enumerate(wanted):
            compare(np.load(results / f"out{i}.npy"), np.asarray(want), f"result {i} on {device}")
    if program.attentions is not None:
        found = output_of("gpu-opt", "--fuse", model).count("lmhlo_gpu.attention")
        assert found == program.attentions, f"{found} attention ops"


def main(builders):
    parser = argparse.ArgumentParser()
    parser.add_argument("--devices", default="ref,cpu")
    parser.add_argument("--only", default="", help="a pattern for the programs' names")
    parser.add_argument("--keep", type=Path, help="a folder for each program's text and tensors")
    options = parser.parse_args()
    chosen = [builder for builder in builders if re.search(options.only, builder.__name__)]
    failed = 0
    with tempfile.TemporaryDirectory() as temporary:
        for builder in chosen:
            folder = (options.keep or Path(temporary)) / builder.__name__
            folder.mkdir(parents=True, exist_ok=True)
            try:
                check(builder(), folder, filter(None, options.devices.split(",")))
            except AssertionError as error:
                failed += 1
                print(f"{builder.__name__}: {error}", flush=True)
    print(f"{len(chosen) - failed} of {len(chosen)} give JAX's results")
    sys.exit(failed > 0 or not chosen)


def normal(*shape, dtype=np.float32):
    return np.random.default_rng([len(shape), *shape]).normal(size=shape).astype(dtype)


def integers(limit, *shape):
    return np.random.default_rng([limit, *shape]).integers(0, limit, shape, dtype=np.int32)
