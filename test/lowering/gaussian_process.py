# RUN: %python %s %root/examples/gaussian_process.mlir --device=cpu
# RUN: %if cuda %{ %python %s %root/examples/gaussian_process.mlir --device=cuda %}
# RUN: %if hip %{ %python %s %root/examples/gaussian_process.mlir --device=hip %}
"""The example against the textbook's formulas in float64, which use no factor."""

import sys
from pathlib import Path

import numpy as np
from arrays import evaluate

random = np.random.default_rng(0)
x, at = random.uniform(-5, 5, 200).astype("f4"), np.linspace(-7, 7, 50, dtype="f4")
y = (np.sin(x) + 0.3 * random.standard_normal(200)).astype("f4")[:, None]
got = evaluate(Path(sys.argv[1]).read_text(), [x, y, at], *sys.argv[2:], "--verify")


def kernel(a, b):
    return np.exp(-((a.astype("f8")[:, None] - b) ** 2))


weights = np.linalg.solve(kernel(x, x) + 0.1 * np.eye(200), kernel(x, at))
np.testing.assert_allclose(got["out0"], weights.T @ y, atol=1e-4)
np.testing.assert_allclose(got["out1"], 1 - (weights * kernel(x, at)).sum(0), atol=1e-5)
assert got["out2"] == 0
