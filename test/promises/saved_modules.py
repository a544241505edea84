# UNSUPPORTED: sanitizers
# RUN: %python %s %S/Inputs gfx942 --device=cpu
# RUN: %if cuda %{ %python %s %S/Inputs sm_90a --device=cuda %}
# RUN: %if nvrtc %{ gzip -dc %S/Inputs/format_1_sm_90a.mlir.gz | gpu-run - --compile-only %}
"""Modules that gpu-opt wrote in format version 1 give their source's results. Never update them."""

import gzip
import sys
from pathlib import Path

import numpy as np
from arrays import evaluate

folder, target, *flags = sys.argv[1:]
lowered = gzip.decompress(Path(folder, f"format_1_{target}.mlir.gz").read_bytes()).decode()
random = np.random.default_rng(0)
shapes = (5, 64), (64, 48), (1, 2, 16, 64), (8, 64), (2, 64, 8)
x, w, q, a, experts = (random.integers(-1, 2, shape).astype(np.float16) for shape in shapes)
inputs = [x, w, q, np.int32(5), a, experts, np.int32([3, 4])]

want = evaluate(Path(folder, "source.mlir").read_text(), inputs, "--device=ref")
got = evaluate(lowered, inputs, *flags)
assert got.keys() == want.keys() and got["out3"] == -32
for name, array in want.items():
    # Only attention rounds.
    np.testing.assert_allclose(got[name], array, 0, 2**-9 * (name == "out1"), err_msg=name)
