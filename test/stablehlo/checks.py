# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""The check.* custom calls count exactly the elements that differ, and a failed one exits 2."""

import numpy as np
from arrays import gpu_run

NAN, INF, TINY = np.nan, np.inf, 2.0**-149
STEP = 2.0**-23
LARGEST = np.finfo(np.float32).max
# For each check, the pairs that match and those that do not.
PAIRS = {
    "expect_eq": ([(1, 1), (0, -0.0), (INF, INF)], [(1, 1 + STEP), (NAN, NAN)]),
    "expect_close": (
        [(1, 1 + 3 * STEP), (NAN, NAN), (-INF, -INF), (-TINY, 2 * TINY)],
        [(1 + 4 * STEP, 1), (LARGEST, INF), (NAN, 1), (-2 * TINY, 2 * TINY), (LARGEST, -LARGEST)],
    ),
    "expect_almost_eq": (
        [(5, 5.0009), (NAN, NAN), (INF, INF)],
        [(5, 4.9989), (INF, -INF), (0, NAN)],
    ),
}

for check, (matching, differing) in PAIRS.items():
    ir = f"""
    func.func @main(%a: tensor<16xf32>, %b: tensor<16xf32>) {{
      stablehlo.custom_call @check.{check}(%a, %b) : (tensor<16xf32>, tensor<16xf32>) -> ()
      return
    }}"""
    for pairs, status in (matching, 0), (matching + differing, 2):
        np.savez("pairs.npz", *np.float32(pairs + [(0, 0)] * (16 - len(pairs))).T)
        for device in "ref", "cpu":
            printed = gpu_run(ir, f"--device={device}", "--input=pairs.npz", status=status)
            message = f"<stdin>:3:7: error: mismatch: check.{check} failed in {len(differing)} el"
            assert not status or message in printed, printed
