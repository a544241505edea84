"""The interpreter against the formula in NumPy, on every pair of options, and known values."""
# RUN: %python %s

import numpy as np
from attention_cases import Builder, choose, describe
from attention_formula import formula, philox
from attention_op import FP8, Tensor, attention, rounded


def compare(op, note):
    got, want = op.run("--device=ref"), formula(op)
    element = op.tensors["o"].element
    for name, values in got.items():
        # The region rounds each step to f32, which can tip the rounding of an fp8 probability.
        tipped = op.region and op.tensors["q"].element in FP8 and name in ("o", "amax_o")
        wanted = rounded(want[name], element) if name == "o" else want[name]
        step = {"f32": 2**-23, "f16": 2**-10, "bf16": 2**-7}.get(op.tensors[name].element, 2**-2)
        slack = 2e-5 if op.region else 1e-7
        close = np.isclose(values, wanted, step + slack, slack, equal_nan=True)
        assert close.mean() >= (0.99 if tipped else 1), f"{name} differs for {note}"


for number, choice in enumerate(choose(seed=1)):
    compare(Builder(choice, number).build(), describe(choice))


def weights(heads, queries, keys, **options):
    """With no scores and one-hot values, O is the matrix of probabilities."""
    one_hot = np.eye(keys)[None, None]
    op = attention(np.zeros((1, heads, queries, keys)), one_hot, one_hot, **options)
    return op.run("--device=ref")


o = weights(6, 1, 2, alibi_mask=True)["o"][0, :, 0]
np.testing.assert_allclose(np.log(o[:, 1] / o[:, 0]), 2.0 ** -np.array([2, 4, 6, 8, 1, 3]), 1e-4)

o = weights(1, 8, 8, left_bound=2, right_bound=0)["o"]
assert list(o[0, 0, 5]) == [0, 0, 0, 0, 0.5, 0.5, 0, 0]
o = weights(1, 8, 8, left_bound=2**63 - 1, right_bound=2**63 - 1)["o"]
assert (o == 1 / 8).all()

# A word is kept for a probability just below its place in the range, and not for one just above.
WORDS = np.array([0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8], np.uint32)
assert (philox(np.zeros(1, np.uint64), 0) == WORDS).all()
for position, word in enumerate(WORDS.view(np.int32)):
    for change in (-1e-7, 1e-7):
        dump = weights(
            *(1, 1, 4),
            dropout_probability=float(word / 2**32 + 0.5 + change),
            seed=Tensor(0, "i64"),
            offset=Tensor(0, "i64"),
            rng_dump=Tensor(np.zeros((1, 1, 1, 4)), "f32"),
        )["rng_dump"]
        assert dump[0, 0, 0, position] == (change < 0)

# A finite fill swallows the product, so a row that is all filled averages V.
q, k, v = np.random.default_rng(0).normal(size=(3, 1, 1, 6, 4))
o = attention(q, k, v, attn_mask=Tensor(np.full(6, -1e9), "f32")).run("--device=ref")["o"]
np.testing.assert_allclose(o[0, 0], np.tile(v[0, 0].mean(0), (6, 1)), atol=1e-6)

# NaN reaches only the queries that see it.
for poisoned in (k, v):
    poisoned[0, 0, 4, 1] = np.nan
    o = attention(q, k, v, causal_mask=True).run("--device=ref")["o"][0, 0]
    assert np.isfinite(o[:4]).all()
    assert np.isnan(o[4:, 1]).all()
    poisoned[0, 0, 4, 1] = 0
