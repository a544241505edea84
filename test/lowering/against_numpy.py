# RUN: rm -rf %t && mkdir %t && cd %t && %python %s cpu
# RUN: %if cuda %{ cd %t && %python %s cuda %}
"""Saved lowered modules against NumPy: the hard cases of gemm, and one module for many sizes."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from gemm_cases import Function
from kernel_cases import Function as Fusions

DEVICE = sys.argv[1]
TARGET = {"cpu": "gfx942", "cuda": "sm_90a"}[DEVICE]
random = np.random.default_rng(1)


def lower(text):
    command = ["gpu-opt", f"--compile=target={TARGET}", "-o", "lowered.mlir"]
    subprocess.run(command, input=str(text), text=True, check=True)
    assert "lmhlo" not in Path("lowered.mlir").read_text()


def run(*inputs):
    """The argument after the inputs."""
    command = ["gpu-run", "lowered.mlir", f"--device={DEVICE}", "--output=out"]
    for i, array in enumerate(inputs):
        np.save(f"in{i}.npy", array)
        command.append(f"--input={i}=in{i}.npy")
    subprocess.run(command, check=True)
    return np.load(f"out/arg{len(inputs)}.npy")


def lower_gemm(*arguments, **options):
    function = Function()
    function.gemm(*arguments, **options)
    lower(function)


def small_integers(dtype, *shape):
    return random.integers(-5, 5, shape).astype(dtype)


# An odd K misaligns the leading dimensions.
for k in (1, 3, 133):
    lower_gemm(128, 128, k, "TT", "f16")
    assert (run(np.ones((128, k), "f2"), np.ones((k, 128), "f2")) == k).all()

for k in (40, 48, 56, 72):
    lower_gemm(1, 64, k, "NN", "f16", batch=(6,))
    assert (run(np.ones((6, 1, k), "f2"), np.ones((6, k, 64), "f2")) == k).all()

# f32 keeps the low bits that TF32 would drop.
lower_gemm(46, 46, 46, "NN", "f32")
counting = np.arange(46 * 46, dtype="f4").reshape(46, 46)
assert (run(np.eye(46, dtype="f4"), counting) == counting).all()

# With beta = 0 the bias is never read.
lower_gemm(8, 8, 8, "NN", "f16", bias=True, alpha=2.0, beta=0.0)
ones = np.ones((8, 8), "f2")
assert (run(ones, ones, ones * np.nan) == 16).all()

# Sizes that suit the variant, sizes that do not, and none.
function = Function()
plain = "lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]"
function.op([function.argument("memref<?x?xf16>") for _ in range(4)], plain, 2.0, -1.0)
lower(function)
for m, n, k in [(150, 136, 72), (3, 5, 7), (130, 67, 33), (4, 8, 0), (0, 8, 8)]:
    a, b, bias = (small_integers("f2", *shape) for shape in [(m, k), (k, n), (m, n)])
    assert np.array_equal(run(a, b, bias), 2 * (a.astype("f4") @ b.astype("f4")) - bias)

for axis in (0, 1):
    fusions = Fusions()
    x = fusions.load("i32", "?", "?")
    fusions.store(fusions.reduce("add", fusions.op("abs", x), 7, axis))
    lower(fusions)
    for shape in [(2000, 64), (33, 2001), (1, 1), (0, 4), (4, 0)]:
        x = small_integers("i4", *shape)
        assert np.array_equal(run(x), np.abs(x).sum(axis) + 7)

fusions = Fusions()
turned = fusions.transpose(fusions.load("f32", "?", "?"), 1, 0)
fusions.store(fusions.op("negate", turned))
lower(fusions)
for shape in [(72, 136), (33, 101), (1, 5), (0, 3)]:
    x = small_integers("f4", *shape)
    assert np.array_equal(run(x), -x.T)
