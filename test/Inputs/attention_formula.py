"""The formula of docs/attention.md in NumPy, on the whole matrix of scores."""

import numpy as np
from attention_op import FP8, rounded


def philox(counter, seed):
    """Four words for each counter, along a new last dimension."""
    low, shift = np.uint64(2**32 - 1), np.uint64(32)
    x = [counter & low, counter >> shift, 0 * counter, 0 * counter]
    for step in range(10):
        key = [
            np.uint64((seed + step * 0x9E3779B9) % 2**32),
            np.uint64(((seed >> 32) + step * 0xBB67AE85) % 2**32),
        ]
        a, g = np.uint64(0xD2511F53) * x[0], np.uint64(0xCD9E8D57) * x[2]
        x = [g >> shift ^ x[1] ^ key[0], g & low, a >> shift ^ x[3] ^ key[1], a & low]
    return np.stack(x, -1).astype(np.uint32)


def keep_mask(shape, p, seed, offset):
    groups = -(-shape[3] // 4)
    counter = np.arange(np.prod(shape[:3]) * groups, dtype=np.uint64) + np.uint64(offset % 2**64)
    words = philox(counter, seed).view(np.int32).reshape(*shape[:3], -1)[..., : shape[3]]
    return (words > int(float(np.float32(p - 0.5)) * 2**32)) | (p == 0)


def slopes(heads):
    n, h = 2 ** (heads.bit_length() - 1), np.arange(heads)
    return 2.0 ** np.where(h < n, -8 * (h + 1) / n, -4 * (2 * (h - n) + 1) / n)


def unpaged(t, name):
    if f"page_table_{name}" not in t:
        return t[name]
    pages = t[name][t[f"page_table_{name}"][:, 0, :, 0].clip(0, len(t[name]) - 1)]
    return pages.swapaxes(1, 2).reshape(len(pages), t[name].shape[1], -1, t[name].shape[3])


def count_keys(t, attributes):
    sides = [unpaged(t, name).shape[2] for name in "kv"]
    candidates = [attributes.get("max_seq_len_kv")]
    candidates += [n for n, name in zip(sides, "kv", strict=True) if f"page_table_{name}" not in t]
    candidates += [t["attn_mask"].shape[-1]] if np.shape(t.get("attn_mask"))[-1:] > (1,) else []
    candidates += [t["rng_dump"].shape[3]] if "rng_dump" in t else []
    return next(n for n in [*candidates, min(sides)] if n is not None)


def live_scores(t, attributes, b, h, i, j):
    nq, nk = t.get("seq_len_q", i.size), t.get("seq_len_kv", j.size)
    bottom = attributes.get("causal_mask_bottom_right")
    off = nk - nq if bottom or attributes.get("diagonal_alignment") == "BOTTOM_RIGHT" else 0
    left = attributes.get("left_bound", -1)
    right = 0 if bottom or attributes.get("causal_mask") else attributes.get("right_bound", -1)
    live = (i < nq) & (j < nk) & ((left < 0) | (j > i + off - left))
    live = live & ((right < 0) | (j <= i + off + right))
    if "block_mask" in t:
        live = live & (t["block_mask"][b, h, i // 128, j // 1024] >> (j // 128 % 8) & 1 == 1)
    return live


@np.errstate(all="ignore")
def formula(op):
    """Gives every output by keyword. O is not rounded."""
    t, attributes = {name: x.values for name, x in op.tensors.items()}, op.attributes
    element = op.tensors["q"].element

    def factor(name):
        return t[name].item() if name in t else 1

    batch, heads, queries, _ = t["q"].shape
    shape = (batch, heads, queries, count_keys(t, attributes))
    b, h, i, j = np.ogrid[tuple(map(slice, shape))]
    k, v = (unpaged(t, n)[:, :, : shape[3]].repeat(heads // t[n].shape[1], 1) for n in "kv")
    v = np.where(j.swapaxes(2, 3) < t.get("seq_len_kv", j.size), v, 0)

    scale = attributes.get("attn_scale_value", factor("scale"))
    s = t["q"] @ k.swapaxes(2, 3) * (scale * factor("descale_q") * factor("descale_k"))
    s = s + t.get("attn_mask", 0) + attributes.get("alibi_mask", 0) * slopes(heads)[h] * (j - i)
    s = rounded(s, "f32")
    if op.rewrite:
        s = rounded(op.rewrite(s, b, h, i, j, **{name: t[name] for name in op.captures()}), "f32")
    s = np.where(live_scores(t, attributes, b, h, i, j), s, -np.inf)
    z = np.where(i < t.get("seq_len_q", queries), t.get("sink_token", -np.inf), -np.inf)
    m = np.maximum(z, s.max(3, keepdims=True, initial=-np.inf))
    e = np.exp(s - m)
    total = np.exp(z - m) + e.sum(3, keepdims=True)

    p = attributes.get("dropout_probability", 0)
    keep = keep_mask(shape, p, factor("seed"), factor("offset"))
    weighted = e * t.get("dropout_mask", keep / (1 - p)) * factor("dropout_scale")
    terms = weighted
    if element in FP8:
        terms = rounded(weighted * factor("scale_s"), element) * factor("descale_s")
    y = factor("descale_v") * (terms @ v) / total
    empty = m == -np.inf
    nothing = np.nan if attributes.get("empty_rows") == "NAN" and j.size else 0
    return {
        "o": np.where(empty, nothing, y * factor("scale_o")),
        "stats": np.where(empty, m + nothing, m + np.log(total)),
        "max": m,
        "sum_exp": np.where(empty, nothing, total),
        "rng_dump": keep,
        "amax_s": np.abs(np.where(empty, 0, weighted / total)).max(initial=0),
        "amax_o": np.abs(np.where(empty, 0, y)).max(initial=0),
    }
