# RUN: rm -rf %t && mkdir %t && cd %t && %python %s cpu gfx942
# RUN: %if cuda %{ cd %t && %python %s cuda sm_90a && %python %s cuda sm_90 %}
# RUN: %if hip %{ cd %t && %python %s hip %}
"""Grouped gemms of small integers take one launch, and give NumPy's bits. A GPU gets full sizes."""

import sys

import numpy as np
from gemm_cases import LAYOUTS
from group_cases import Function, any_bias
from group_runs import Runner

runner = Runner(*sys.argv[1:])
random = np.random.default_rng(6)


def check(sizes, layout, bias=None, declared=None, verify=True):
    function = Function()
    function.grouped(declared or sizes, layout, bias=bias)
    launches = runner.lower(function).count("hip.launch @")
    assert launches == 1, f"{launches} launches"
    inputs, expected, ports = {}, {}, 4 if bias else 3
    for i, (m, n, k) in enumerate(sizes):
        shapes = [(m, k), (k, n)] + ([bias(i, m, n)] if bias else [])
        a, b, *more = (random.integers(-5, 5, shape).astype("f4") for shape in shapes)
        inputs |= {ports * i + j: x.astype("f2") for j, x in enumerate([a, b, *more])}
        expected[ports * i + ports - 1] = (a @ b + sum(more)).astype("f2")
    runner.expect(inputs, expected, verify)


# Composable Kernel's test: 1 to 10 groups for each layout, and then its later sizes.
side, depth = (8, 8) if runner.device == "cpu" else (256, 128)
for layout in LAYOUTS:
    draws = random.integers(1, 11, (random.integers(1, 11), 3)) * (side, side, depth)
    check(draws.tolist(), layout, verify=False)
check([(m, 768, 544) for m in (0, 1)], "NT")
check([(m, 768, 544) for m in (2, 1, 3, 4, 5, 0)], "NN")
check([(m, 136, 280) for m in (127, 150, 188, 210)], "NT", any_bias)

# The weight gradient of an empty group is zero.
check([(16, 24, k) for k in (162, 0, 2577, 446, 0, 83)], "TN")

# Symbolic sizes that suit the variant, sizes that do not, and none.
symbolic = [("?", "?", "?"), (40, 16, "?"), ("?", 24, 8)]
check([(70, 72, 16), (40, 16, 136), (3, 24, 8)], "NN", declared=symbolic)
check([(5, 3, 7), (40, 16, 0), (0, 24, 8)], "NN", declared=symbolic)
check([(0, 8, 8), (40, 16, 1), (65, 24, 8)], "NN", declared=symbolic)
