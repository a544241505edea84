# RUN: %python %s
"""The interpreter's factorisations and solves against NumPy."""

import numpy as np
from arrays import evaluate, shaped
from triangular_cases import TYPES, Cholesky, every_option, run, with_failures

for dtype in TYPES:
    factorisations = [Cholesky(n, dtype, lower) for n in (1, 64, 131) for lower in (True, False)]
    run([*map(with_failures, factorisations), Cholesky(0, dtype, spare=2)], "--device=ref")
    run(every_option(9, 4, dtype), "--device=ref")

# mhlo.cholesky clears the other triangle, and gives NaN for all of a matrix that fails.
for dtype, attributes in [("f2", "{lower = true}"), ("c8", "")]:
    a = np.array([[[4, 2], [2, 10]], [[1, 1], [1, 1]]], dtype)
    ir = f"""func.func @main(%a: {shaped(a)}) -> {shaped(a)} {{
      %l = "mhlo.cholesky"(%a) {attributes} : ({shaped(a)}) -> {shaped(a)}
      return %l : {shaped(a)}
    }}"""
    good, bad = evaluate(ir, [a], "--device=ref")["out0"]
    assert (good if attributes else good.T).tolist() == [[2, 0], [1, 3]]
    assert np.isnan(bad).all()
