"""Faults that users have met in other attention kernels."""
# RUN: %python %s --device=ref
# RUN: %python %s --device=cpu --target=gfx942
# RUN: %if cuda %{ %python %s --device=cuda %}
# RUN: %if hip %{ %python %s --device=hip %}

import sys

import numpy as np
from arrays import evaluate
from attention_op import Tensor, attention, lengths

FLAGS = sys.argv[1:]
ON_GPU = FLAGS[0] in ("--device=cuda", "--device=hip")
normal = np.random.default_rng(0).normal


def output(q, k, v, **options):
    return attention(q, k, v, "f16", **options).run(*FLAGS)["o"]


def assert_close(got, want):
    np.testing.assert_allclose(got, np.broadcast_to(want, got.shape), 2e-3, 2e-3)


def softmax_by_hand(q, k, v):
    e = np.exp(q @ k.swapaxes(-1, -2))
    return e @ v / e.sum(-1, keepdims=True)


def small(*shape):
    return (normal(size=shape) / 2).astype(np.float16).astype(float)


# Rows with every key masked are 0.
q, k, v = small(3, 1, 1, 8, 8)
bias = np.full((8, 8), -np.inf)
bias[:4, :4] = 0
o = output(q, k, v, attn_mask=Tensor(bias, "f32"))
assert (o[:, :, 4:] == 0).all()
assert_close(o[:, :, :4], softmax_by_hand(q[:, :, :4], k[:, :, :4], v[:, :, :4]))

# What lies past the length of a cache does not leak.
k, v = small(2, 2, 1, 3, 64)
k[0, :, 1:] = v[0, :, 1:] = np.nan
o = output(small(2, 1, 1, 64), k, v, seq_len_q=lengths(1, 1), seq_len_kv=lengths(1, 3))
assert np.isfinite(o).all()
assert (o[0, 0, 0] == v[0, 0, 0]).all()

# Slots 1 to 4 of an output whose slot 4 starts at element 2^32 leave slot 0 alone.
SLOTS = "memref<5x1x1x8xf16, strided<[1073741824, 8, 8, 1]>>"
LATER = "memref<4x1x1x8xf16, strided<[1073741824, 8, 8, 1], offset: 1073741824>>"
X = "memref<4x1x1x8xf16>"
x, slots = small(4, 1, 1, 8).astype(np.float16), np.full((5, 1, 1, 8), 7, np.float16)
ir = f"""func.func @main(%x: {X}, %slots: {SLOTS}) {{
  %later = memref.reinterpret_cast %slots to offset: [1073741824], sizes: [4, 1, 1, 8],
      strides: [1073741824, 8, 8, 1] : {SLOTS} to {LATER}
  lmhlo_gpu.attention(%x, %x, %x, %later) : ({X}, {X}, {X}, {LATER}) -> ()
  return
}}"""
assert (evaluate(ir, [x, slots], *FLAGS)["arg1"] == np.concatenate([slots[:1], x])).all()

# More batches or heads than a grid's second dimension takes. The cpu device would need minutes.
if "--device=cpu" not in FLAGS:
    for shape in [(65536, 8, 4, 64) if ON_GPU else (65536, 1, 4, 8), (1, 65536, 4, 8)]:
        q, k, v = small(3, 1, 1, *shape[2:])
        o = output(*(np.broadcast_to(x, shape) for x in (q, k, v)))
        assert_close(o, softmax_by_hand(q, k, v))

# Every column of a head counts: scores of 0 and ln 3 give weights of 1/4 and 3/4.
for width in (31, 72, 80, 128, 512):
    q, k, v = np.zeros((3, 1, 1, 2, width))
    q[..., -1], k[..., 1, -1], v[..., 1, :] = 1, np.log(3), 4
    assert_close(output(q, k, v), 3)

# A score of 320000 does not overflow.
large, v = np.full((1, 1, 16, 64), 200), small(1, 1, 16, 64)
assert_close(output(large, large, v, attn_scale_value=0.125), v.mean(2))

# Without any keys a plain softmax has nothing to divide, and its product is zero.
for implementation in ("UNIFIED", "COMPOSITE"):
    none = np.zeros((1, 1, 0, 8))
    op = attention(small(1, 1, 4, 8), none, none, empty_rows="NAN", implementation=implementation)
    op.tensors["k"].symbolic = op.tensors["v"].symbolic = (2,)
    assert (op.run(*FLAGS)["o"] == 0).all()
