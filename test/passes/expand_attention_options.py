"""The plain ops of a COMPOSITE attention against the formula in NumPy, on every pair of options."""
# RUN: %python %s
# RUN: %if cuda %{ %python -m attention_cases --composite --device=cuda --share=1/4 --jobs=8 %}

import subprocess

import numpy as np
from attention_cases import Builder, choose, describe
from attention_formula import formula
from attention_op import FP8, attention, rounded

for number, choice in enumerate(choose(seed=3)):
    # Paging takes time in the square of the keys, and a block mask needs several of its bytes.
    large = choice["block_mask"] and not choice["paging"] and number % 4 == 0
    small = (130, 1030) if large else tuple(size % 23 + 1 for size in choice["sizes"])
    op = Builder(choice | {"sizes": small, "widths": (5, 3)}, number).build()
    op.attributes["implementation"] = "COMPOSITE"
    plain = subprocess.check_output(["gpu-opt", "--fuse-attention"], input=str(op), text=True)
    assert "lmhlo_gpu.attention(" not in plain

    want, element = formula(op), op.tensors["q"].element
    want["o"] = rounded(want["o"], op.tensors["o"].element)
    for name, got in op.run("--device=ref", ir=plain).items():
        # Probabilities are rounded to Q's type. In fp8, f32's errors tip a few the other way.
        step = {"f16": 2**-9, "bf16": 2**-6}.get(op.tensors["o"].element, 0)
        slack = 2e-4 + step * (name in ("o", "amax_o"))
        close = np.isclose(got, want[name], slack, slack, equal_nan=True)
        share = 0.99 if element in FP8 and name == "o" else 1
        assert close.mean() >= share, f"{name} differs for {describe(choice)}"

# Without any keys, no row is NaN.
q, k = np.ones((1, 1, 2, 4)), np.ones((1, 1, 0, 4))
op = attention(q, k, k, empty_rows="NAN", implementation="COMPOSITE")
op.tensors["k"].symbolic = op.tensors["v"].symbolic = (2,)
assert not op.run("--device=cpu", "--verify")["o"].any()
