# REQUIRES: cuda || hip
# RUN: %python %s %if cuda %{ cuda %} %else %{ hip %}
"""128,000 tokens of causal attention, whose scores would take 131 GB, against NumPy."""

import sys

import numpy as np
from attention_op import attention

TOKENS, WIDTH = 128_000, 64
random = np.random.default_rng(0)
q, k, v = (random.standard_normal((1, heads, TOKENS, WIDTH), np.float32) for heads in (2, 1, 1))
op = attention(q, k, v, "f16", attn_scale_value=WIDTH**-0.5, causal_mask=True)
got = op.run(f"--device={sys.argv[1]}")["o"][0]
q, k, v = (op.tensors[name].values[0] for name in "qkv")

worst = 0
for sample, row in enumerate([0, TOKENS - 1, *random.integers(TOKENS, size=62)]):
    scores = k[0, : row + 1] @ q[sample % 2, row] * WIDTH**-0.5
    weights = np.exp(scores - scores.max())
    want = weights @ v[0, : row + 1] / weights.sum()
    error = np.linalg.norm(got[sample % 2, row] - want) / np.linalg.norm(want)
    assert error < np.finfo(np.float16).eps, f"row {row} is off by {error:.1e} of its norm"
    worst = max(worst, error)
print(f"the worst of 64 rows is off by {worst:.1e} of its norm")
