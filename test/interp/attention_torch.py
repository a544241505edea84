"""The interpreter against PyTorch, on every option that PyTorch can express."""
# REQUIRES: torch
# RUN: %torch %s

import numpy as np
import torch
from attention_op import FP8, Tensor, attention, lengths, rounded
from torch.nn.attention.bias import causal_lower_right
from torch.nn.attention.flex_attention import flex_attention
from torch.nn.functional import scaled_dot_product_attention as sdpa

B, H, QUERIES, KEYS, D, DV = 2, 6, 150, 260, 24, 40
normal = np.random.default_rng(0).normal
Q, K, V = (rounded(normal(size=(B, H, *s)), "bf16") for s in [(QUERIES, D), (KEYS, D), (KEYS, DV)])
q, k, v = map(torch.tensor, (Q, K, V))
i, j = torch.arange(QUERIES)[:, None], torch.arange(KEYS)
SCALE = {"attn_scale_value": D**-0.5}


def check(op, tolerance=2e-6, **wanted):
    got = op.run("--device=ref")
    for name, want in wanted.items():
        np.testing.assert_allclose(got[name], want.double(), tolerance, tolerance, err_msg=str(op))


def of_rows():
    return Tensor(np.zeros((B, H, QUERIES, 1)), "f32")


# Scales and types.
check(attention(Q, K, V), 2e-5, o=sdpa(q, k, v, scale=1))
check(attention(Q, K, V, scale=Tensor(-0.25, "f32")), o=sdpa(q, k, v, scale=-0.25))
for element, dtype in {"f16": torch.float16, "bf16": torch.bfloat16}.items():
    want = sdpa(*(x.to(dtype).double() for x in (q, k, v))).to(dtype)
    check(attention(Q, K, V, element, **SCALE), torch.finfo(dtype).eps, o=want)

# Grouped heads, with a different number for K and V.
for of_k, of_v in [(2, 2), (1, 1), (3, 2)]:
    want = sdpa(q, k[:, :of_k], v[:, :of_v], enable_gqa=True)
    check(attention(Q, K[:, :of_k], V[:, :of_v], **SCALE), o=want)

# Biases. A row that is all -inf gives 0.
for shape in [(KEYS,), (QUERIES, KEYS), (H, 1, KEYS), (B, 1, QUERIES, 1), (B, H, QUERIES, KEYS)]:
    values = normal(size=shape)
    bias = Tensor(np.where(values < -1, -np.inf, values), "f16")
    want = sdpa(q, k, v, torch.tensor(bias.values).expand(B, H, QUERIES, KEYS))
    check(attention(Q, K, V, attn_mask=bias, **SCALE), o=want)

# Bands.
check(attention(Q, K, V, causal_mask=True, **SCALE), o=sdpa(q, k, v, is_causal=True))
want = sdpa(q, k, v, causal_lower_right(QUERIES, KEYS))
check(attention(Q, K, V, causal_mask_bottom_right=True, **SCALE), o=want)
for alignment, offset in {"TOP_LEFT": 0, "BOTTOM_RIGHT": KEYS - QUERIES}.items():
    band = torch.ones(QUERIES, KEYS).tril(offset + 9).triu(offset - 16).bool()
    op = attention(Q, K, V, left_bound=17, right_bound=9, diagonal_alignment=alignment, **SCALE)
    check(op, o=sdpa(q, k, v, band))

# Lengths, as a call for each batch, and then with the keys in pages.
LENGTHS = [(150, 200), (33, 41)]
want = torch.zeros(B, H, QUERIES, DV, dtype=torch.float64)
for b, (m, n) in enumerate(LENGTHS):
    want[b, :, :m] = sdpa(q[b, :, :m], k[b, :, :n], v[b, :, :n], causal_lower_right(m, n))
padded = {"seq_len_q": lengths(150, 33), "seq_len_kv": lengths(200, 41), **SCALE}
check(attention(Q, K, V, causal_mask_bottom_right=True, **padded), o=want)
pools = []
for name, x, page in [("k", k, 13), ("v", v, 20)]:
    order = torch.randperm(B * KEYS // page, generator=torch.Generator().manual_seed(page))
    pools.append(x.unflatten(2, (-1, page)).transpose(1, 2).flatten(0, 1)[order].numpy())
    padded[f"page_table_{name}"] = Tensor(order.argsort().reshape(B, 1, -1, 1), "i32")
check(attention(Q, *pools, causal_mask_bottom_right=True, **padded), o=want)

# A block mask.
tiles = normal(size=(B, H, 2, 3)) > -0.5
mask = torch.tensor(tiles)[:, :, i // 128, j // 128]
bits = Tensor(np.packbits(tiles, -1, bitorder="little"), "ui8")
check(attention(Q, K, V, block_mask=bits, **SCALE), o=sdpa(q, k, v, mask))

# ALiBi and a region, as modifications of the score.
SLOPES = 2.0 ** -torch.tensor([2, 4, 6, 8, 1, 3])
want = flex_attention(q, k, v, lambda s, b, h, i, j: s + SLOPES[h] * (j - i))
check(attention(Q, K, V, alibi_mask=True, **SCALE), 2e-5, o=want)
gains = Tensor(normal(size=(H, 1, 1)), "f32")
gain = torch.tensor(gains.values).flatten()
op = attention(Q, K, V, capture_gain=gains, **SCALE)
op.region = """
    %bent = mhlo.tanh %s : tensor<f32>
    %new = mhlo.multiply %bent, %capture_gain_element : tensor<f32>"""
check(op, o=flex_attention(q, k, v, lambda s, b, h, i, j: s.tanh() * gain[h]))

# The statistics, with a sink as one more key that has no value.
sink = Tensor(3 + normal(size=(1, H, 1, 1)), "f32")
scores = q @ k.mT * D**-0.5
extended = torch.cat([scores, torch.tensor(sink.values).expand(B, H, QUERIES, 1)], 3)
top = extended.amax(3, keepdim=True)
outputs = {"stats": of_rows(), "max": of_rows(), "sum_exp": of_rows()}
outputs |= {"amax_s": Tensor(0, "f32"), "amax_o": Tensor(0, "f32")}
probabilities = extended.softmax(3)[..., :-1]
check(
    attention(Q, K, V, sink_token=sink, **outputs, **SCALE),
    o=probabilities @ v,
    stats=extended.logsumexp(3, keepdim=True),
    max=top,
    sum_exp=(extended - top).exp().sum(3, keepdim=True),
    amax_s=probabilities.amax(),
    amax_o=(probabilities @ v).abs().amax(),
)

# Dropout. PyTorch's own stream differs, so it takes our mask.
dump = Tensor(np.zeros(scores.shape), "f32")
stream = {"seed": Tensor(7, "i64"), "offset": Tensor(9, "i64"), "rng_dump": dump}
op = attention(Q, K, V, dropout_probability=0.25, **stream, **SCALE)
kept = op.run("--device=ref")["rng_dump"]
assert abs(kept.mean() - 0.75) < 0.003
want = torch.ops.aten._scaled_dot_product_attention_math(
    q, k, v, dropout_p=0.25, dropout_mask=torch.tensor(kept).bool()
)[0]
check(op, o=want)
given = {"dropout_mask": Tensor(kept, "f16"), "dropout_scale": Tensor(4 / 3, "f32")}
check(attention(Q, K, V, **given, **SCALE), o=want)

# fp8, with PyTorch's formats and rounding.
for element in ["f8E4M3FN", "f8E5M2", "f8E4M3FNUZ", "f8E5M2FNUZ"]:
    assert element in FP8
    dtype = getattr(torch, f"float8_{element[2:].lower()}")
    q8, k8, v8 = (x.to(dtype).double() for x in (q, k, v))
    scores = (q8 @ k8.mT / 8).float().double()
    exponentials = (scores - scores.amax(3, keepdim=True)).exp()
    y = (exponentials * 64).to(dtype).double() / 64 @ v8 * 3 / exponentials.sum(3, keepdim=True)
    factors = {"descale_q": 0.5, "descale_k": 0.25, "descale_v": 3, "scale_o": 2}
    factors |= {"scale_s": 64, "descale_s": 1 / 64}
    op = attention(Q, K, V, element, **{name: Tensor(x, "f32") for name, x in factors.items()})
    op.tensors["o"].element = "f16"
    check(op, 2**-10, o=2 * y)
