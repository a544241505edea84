"""The whole models of the benchmark, at full size, as JAX functions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

Tree = Any
bf16 = partial(jax.ShapeDtypeStruct, dtype=jnp.bfloat16)
i32 = partial(jax.ShapeDtypeStruct, dtype=jnp.int32)


@dataclass
class Model:
    function: Callable[..., Tree]
    arguments: tuple[Tree, ...]
    updates_last: bool = False  # The last result replaces the last argument, in place.


def attention(q: Array, k: Array, v: Array) -> Array:
    q, k, v = (t.swapaxes(1, 2) for t in (q, k, v))
    scores = q @ k.swapaxes(-1, -2) * q.shape[-1] ** -0.5
    scores = jnp.where(jnp.tril(jnp.ones(scores.shape[-2:], bool)), scores, -jnp.inf)
    return (jax.nn.softmax(scores) @ v).swapaxes(1, 2)


def gpt2() -> Model:
    """GPT-2 small: 8 sequences of 1024 tokens, logits at every position."""

    def dense(p: Tree, x: Array) -> Array:
        return x @ p["w"] + p["b"]

    def norm(p: Tree, x: Array) -> Array:
        return (x - x.mean(-1, keepdims=True)) * lax.rsqrt(x.var(-1, keepdims=True) + 1e-5) * p[
            "w"
        ] + p["b"]

    def forward(p: Tree, tokens: Array) -> Array:
        x = p["wte"][tokens] + p["wpe"]
        for b in p["blocks"]:
            qkv = jnp.split(dense(b["qkv"], norm(b["ln1"], x)), 3, -1)
            x += dense(
                b["proj"], attention(*(t.reshape(8, 1024, 12, 64) for t in qkv)).reshape(x.shape)
            )
            x += dense(b["down"], jax.nn.gelu(dense(b["up"], norm(b["ln2"], x))))
        return norm(p["ln"], x) @ p["wte"].T

    def layer(*shape: int) -> Tree:
        return {"w": bf16(shape), "b": bf16(shape[-1:])}

    block = {
        "ln1": layer(768),
        "qkv": layer(768, 2304),
        "proj": layer(768, 768),
        "ln2": layer(768),
        "up": layer(768, 3072),
        "down": layer(3072, 768),
    }
    params = {
        "wte": bf16((50257, 768)),
        "wpe": bf16((1024, 768)),
        "blocks": [block] * 12,
        "ln": layer(768),
    }
    return Model(forward, (params, i32((8, 1024))))


def resnet50() -> Model:
    """ResNet-50 inference: 128 NHWC images, batch norm as a scale and a shift."""

    def conv(p: Tree, x: Array, stride: int = 1) -> Array:
        y = lax.conv_general_dilated(
            x,
            p["w"],
            (stride, stride),
            [(len(p["w"]) // 2,) * 2] * 2,
            dimension_numbers=("NHWC", "HWIO", "NHWC"),
        )
        return y * p["scale"] + p["shift"]

    def forward(p: Tree, x: Array) -> Array:
        x = jax.nn.relu(conv(p["stem"], x, 2))
        x = lax.reduce_window(x, -jnp.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), "SAME")
        for index, b in enumerate(p["blocks"]):
            stride = 2 if "skip" in b and index else 1
            y = conv(b["c"], jax.nn.relu(conv(b["b"], jax.nn.relu(conv(b["a"], x)), stride)))
            x = jax.nn.relu(y + (conv(b["skip"], x, stride) if "skip" in b else x))
        return x.mean((1, 2)) @ p["head"]

    def layer(k: int, c_in: int, c_out: int) -> Tree:
        return {"w": bf16((k, k, c_in, c_out)), "scale": bf16((c_out,)), "shift": bf16((c_out,))}

    blocks, channels = [], 64
    for width, count in ((64, 3), (128, 4), (256, 6), (512, 3)):
        for i in range(count):
            skip = {} if i else {"skip": layer(1, channels, 4 * width)}
            blocks.append(
                {
                    "a": layer(1, channels, width),
                    "b": layer(3, width, width),
                    "c": layer(1, width, 4 * width),
                }
                | skip
            )
            channels = 4 * width
    params = {"stem": layer(7, 3, 64), "blocks": blocks, "head": bf16((2048, 1000))}
    return Model(forward, (params, bf16((128, 224, 224, 3))))


def decode_1b() -> Model:
    """One token from a 1.2-billion-parameter decoder with a 2048-slot cache."""

    def norm(g: Array, x: Array) -> Array:
        y = x.astype(jnp.float32)
        return (y * lax.rsqrt((y * y).mean() + 1e-5)).astype(x.dtype) * g

    def forward(p: Tree, token: Array, position: Array, cache: Tree) -> tuple[Array, Tree]:
        def rotate(x: Array) -> Array:
            a, b = jnp.split(x, 2, -1)
            cos, sin = p["cos"][position], p["sin"][position]
            return jnp.concatenate([a * cos - b * sin, b * cos + a * sin], -1)

        x, updated = p["embed"][token], []
        for b, (keys, values) in zip(p["blocks"], cache, strict=True):
            h = norm(b["norm1"], x)
            q = rotate((b["q"] @ h).reshape(8, 4, 64))
            keys = lax.dynamic_update_slice(
                keys, rotate((b["k"] @ h).reshape(8, 1, 64)), (0, position, 0)
            )
            values = lax.dynamic_update_slice(
                values, (b["v"] @ h).reshape(8, 1, 64), (0, position, 0)
            )
            scores = jnp.where(jnp.arange(2048) <= position, q @ keys.swapaxes(1, 2) / 8, -jnp.inf)
            x += b["o"] @ (jax.nn.softmax(scores) @ values).ravel()
            h = norm(b["norm2"], x)
            x += b["down"] @ (jax.nn.silu(b["gate"] @ h) * (b["up"] @ h))
            updated.append((keys, values))
        return (p["embed"] @ norm(p["norm"], x)).argmax(), updated

    block = {
        "norm1": bf16((2048,)),
        "norm2": bf16((2048,)),
        "q": bf16((2048, 2048)),
        "k": bf16((512, 2048)),
        "v": bf16((512, 2048)),
        "o": bf16((2048, 2048)),
        "gate": bf16((8192, 2048)),
        "up": bf16((8192, 2048)),
        "down": bf16((2048, 8192)),
    }
    params = {
        "embed": bf16((128256, 2048)),
        "blocks": [block] * 16,
        "norm": bf16((2048,)),
        "cos": bf16((2048, 32)),
        "sin": bf16((2048, 32)),
    }
    return Model(
        forward, (params, i32(()), i32(()), [(bf16((8, 2048, 64)),) * 2] * 16), updates_last=True
    )


MODELS: dict[str, Callable[[], Model]] = {
    "gpt2": gpt2,
    "resnet50": resnet50,
    "decode_1b": decode_1b,
}
