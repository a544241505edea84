# RUN: %python %s
"""grouped_gemm and ragged_gemm in the interpreter, against NumPy, before and after the passes."""

import subprocess

import numpy as np
from arrays import evaluate, gpu_run, shaped

random = np.random.default_rng(0)


def draw(shape, dtype=np.float16):
    return random.integers(-5, 5, shape).astype(dtype)


def function(name, types, attributes="", order=None):
    order = order or range(len(types))
    arguments = ", ".join(f"%a{i}: {type_}" for i, type_ in enumerate(types))
    operands, signature = (
        ", ".join(x) for x in zip(*((f"%a{i}", types[i]) for i in order), strict=True)
    )
    op = f'"lmhlo_gpu.{name}"({operands}) {{{attributes}}} : ({signature}) -> ()'
    return f"func.func @main({arguments}) {{\n{op}\nreturn\n}}"


def memrefs(arrays):
    return [shaped(x, "memref") for x in arrays]


def optimise(ir, *flags):
    return subprocess.run(["gpu-opt", *flags], input=ir, text=True, capture_output=True)


def check(ir, inputs, wanted):
    for text in (ir, optimise(ir, "--fuse", "--plan-memory").stdout):
        outputs = evaluate(text, inputs, "--device=ref")
        for index, want in wanted.items():
            np.testing.assert_array_equal(outputs[f"arg{index}"], want)


def grouped(sizes, dtype=np.float16, result=None, biased=False, change=lambda types: types):
    arrays, wanted = [], {}
    for i, (m, n, k) in enumerate(sizes):
        a, b = draw((m, k), dtype), draw((k, n), dtype)
        bias = [draw([(n,), (1, n), (m, n)][i % 3], result or dtype)] if biased else []
        arrays += [a, b, *bias, draw((m, n), result or dtype)]
        exact = a.astype(np.complex128) @ b + sum(bias)
        wanted[len(arrays) - 1] = exact
    check(function("grouped_gemm", change(memrefs(arrays)), "has_bias" * biased), arrays, wanted)


SIZES = [(5, 7, 9), (0, 3, 4), (6, 2, 0), (3, 0, 2), (2, 4, 0), (1, 1, 33)]
for biased in (False, True):
    grouped(SIZES, biased=biased)
    grouped(SIZES, np.int8, np.int32, biased)
grouped(SIZES, np.float16, np.float32, True)
grouped(SIZES, np.complex64)
grouped([(5, 7, 9)] * 3, biased=True, change=lambda types: [t.replace("<5x", "<?x") for t in types])
grouped([(4, 4, 4)] * 2, change=lambda types: [t[:-1] + ", strided<[1, 6]>>" for t in types])
grouped([(1 + i % 7, 3, 2) for i in range(500)], biased=True)

# Every group reads before any writes, and the last group to write an element wins.
x, y, z = draw((3, 4, 4))
check(
    function("grouped_gemm", memrefs([x, y]), order=[0, 0, 1, 1, 1, 0]),
    [x, y],
    {0: y @ y, 1: x @ x},
)
check(function("grouped_gemm", memrefs([x, y, z]), order=[0, 0, 2, 1, 1, 2]), [x, y, z], {2: y @ y})

for groups, refused in ((4096, False), (4097, True)):
    errors = optimise(function("grouped_gemm", memrefs([x]), order=[0] * 3 * groups)).stderr
    assert ("has 4097 groups, more than the limit of 4096" in errors) == refused, errors[:200]


def ragged(sizes, rows, depth=6, dtype=np.float16, result=None, change=lambda types: types):
    a, weights = draw((rows, depth), dtype), draw((len(sizes), depth, 5), dtype)
    want = np.zeros((rows, 5))
    for end, size, matrix in zip(np.cumsum(sizes), sizes, weights, strict=True):
        want[end - size : end] = a[end - size : end].astype(np.float64) @ matrix
    arrays = [a, weights, sizes, draw(want.shape, result or dtype)]
    check(function("ragged_gemm", change(memrefs(arrays))), arrays, {3: want})


ragged(np.int32([3, 0, 7, 1]), 11)
ragged(np.int64([0, 2, 0]), 11, dtype=np.int8, result=np.int32)
ragged(np.int32([3, 8]), 11, depth=0)
ragged(np.int32([]), 4)
ragged(
    np.int32([3, 0, 7, 1]),
    13,
    change=lambda types: [t.replace("<13x", "<?x").replace("<4x", "<?x") for t in types],
)

ir = function(
    "ragged_gemm", ["memref<8x2xf32>", "memref<2x2x2xf32>", "memref<2xi64>", "memref<8x2xf32>"]
)
for sizes, message in [
    ([3, -1], "group 1 has -1 rows"),
    ([3, 6], "group 1 has 6 rows, and must have from 0 to the 5 that are left of 8"),
    ([1, 2**63 - 1], f"group 1 has {2**63 - 1} rows"),
]:
    given = f"--input=2=dense<{sizes}> : tensor<2xi64>"
    text = gpu_run(ir, "--device=ref", "--random-inputs", given, status=1)
    assert f":2:1: error: a group size is out of range: {message}" in text, text

# Random sizes are valid, uneven, and use nearly all the rows.
ir = """
func.func @main(%a: tensor<640x1xf32>, %w: tensor<16x1x1xf32>, %s: tensor<16xi32>)
    -> (tensor<640x1xf32>, tensor<16xi32>) {
  %y = "lmhlo_gpu.ragged_gemm"(%a, %w, %s)
      : (tensor<640x1xf32>, tensor<16x1x1xf32>, tensor<16xi32>) -> tensor<640x1xf32>
  return %y, %s : tensor<640x1xf32>, tensor<16xi32>
}"""
for seed in range(8):
    sizes = evaluate(ir, [], "--device=ref", f"--random-inputs={seed}")["out1"]
    assert sizes.min() == 0 and sizes.max() > 60 and 600 <= sizes.sum() <= 640, sizes
