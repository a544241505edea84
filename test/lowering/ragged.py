# RUN: rm -rf %t && mkdir %t && cd %t && %python %s cpu gfx942
# RUN: %if cuda %{ cd %t && %python %s cuda sm_90a && %python %s cuda sm_90 %}
# RUN: %if hip %{ cd %t && %python %s hip %}
"""Ragged gemms against NumPy, with sizes that are valid and sizes that are not."""

import re
import sys

import numpy as np
from group_cases import Function
from group_runs import LOWERED, Runner

runner = Runner(*sys.argv[1:])
random = np.random.default_rng(6)
N, K = 72, 16


def lower(groups, m):
    function = Function()
    function.ragged(groups, m, N, K)
    assert runner.lower(function).count("hip.launch @") == 1


def case(m, sizes, dtype):
    """Sizes that are out of range are clamped."""
    a, b = (random.integers(-5, 5, shape).astype("f2") for shape in [(m, K), (len(sizes), K, N)])
    c, first = np.zeros((m, N), "f2"), 0
    for weights, size in zip(b, sizes, strict=True):
        end = min(first + max(size, 0), m)
        c[first:end] = a[first:end].astype("f4") @ weights
        first = end
    return {0: a, 1: b, 2: np.array(sizes, dtype)}, {3: c}


def check_fault(m, sizes, dtype, reason, spare_rows=0):
    inputs, clamped = case(m, sizes, dtype)
    clamped[3] = np.pad(clamped[3], [(0, spare_rows), (0, 0)])
    error = runner.fail(inputs)
    assert re.search(
        rf"source.mlir:\d+:1: error: a group size is out of range: .*{reason}", error
    ), error
    # Without its reports the run goes on to save its results.
    text = LOWERED.read_text()
    LOWERED.write_text(re.sub(r"(void report_\w+\(\) const) \{.*?\}", r"\1 {}", text))
    runner.expect(inputs, clamped, verify=False)
    LOWERED.write_text(text)


def sparse(count, sizes):
    return [sizes.get(i, 0) for i in range(count)]


# Rows past the last group are zero.
lower(2, 48)
runner.expect(*case(48, [16, 16], "i4"))

lower("?", "?")
for m, sizes in [
    (300, [0, 130, 1, 0, 64, 105, 0, 0]),
    (5, []),
    (0, [0, 0, 0, 0]),
    (70, [0] * 20),
    (400, sparse(1024, {0: 1, 15: 129, 16: 3, 500: 200, 1023: 66})),
    (2500, random.integers(0, 100, 39).tolist()),
]:
    runner.expect(*case(m, sizes, "i4"))
check_fault(90, sparse(64, {3: 50, 37: -1, 38: 7}), "i4", "negative")
check_fault(90, [2**30] * 16, "i4", "more than the rows")
check_fault(0, [0, 0, 1, 0], "i4", "more than the rows")

# The result is the first rows of a buffer, whose others must stay as they are.
function = Function()
operands = [function.buffer(shape, "f16") for shape in [(90, K), (32, K, N)]]
operands.append(function.buffer((32,), "i64"))
whole, whole_type = function.buffer((400, N), "f16")
top = f"memref<90x{N}xf16>"
function.lines.append(
    f"%top = memref.reinterpret_cast {whole} to offset: [0], sizes: [90, {N}], strides: [{N}, 1] "
    f": {whole_type} to {top}"
)
function.named("ragged_gemm", [*operands, ("%top", top)])
runner.lower(function)
check_fault(90, sparse(32, {0: 80, 31: 11}), "i8", "more than the rows", 310)
# These two have valid low words.
check_fault(90, sparse(32, {1: 5, 18: 2**32 + 1}), "i8", "more than the rows", 310)
check_fault(90, sparse(32, {17: -(2**63), 30: 80}), "i8", "negative", 310)
