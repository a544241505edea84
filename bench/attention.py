"""The attention workloads: as the op, and for two of them also as the plain ops that it fuses."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial

import torch
from program import Program, Value
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from vendor import ROCM
from workloads import DEVICE, DTYPES, Function, Workload, compiled, rand

BACKENDS = {
    "cuDNN": SDPBackend.CUDNN_ATTENTION,
    "FlashAttention-2": SDPBackend.FLASH_ATTENTION,
    "xFormers": SDPBackend.EFFICIENT_ATTENTION,
}
if ROCM:
    BACKENDS = {
        "AOTriton flash": SDPBackend.FLASH_ATTENTION,
        "AOTriton efficient": SDPBackend.EFFICIENT_ATTENTION,
    }


@dataclass(frozen=True)
class Case:
    batches: int
    heads: int
    key_heads: int
    queries: int
    keys: int
    width: int
    element: str
    causal: bool = False
    window: int | None = None
    bias: bool = False

    def __str__(self) -> str:
        sizes = f"B={self.batches} H={self.heads}/{self.key_heads} S={self.queries}/{self.keys}"
        mask = f", the last {self.window} keys" if self.window else ", causal" * self.causal
        return f"{sizes} D={self.width} {self.element}{mask}{', bias' * self.bias}"

    def shapes(self) -> list[tuple[int, ...]]:
        q = (self.batches, self.heads, self.queries, self.width)
        k = (self.batches, self.key_heads, self.keys, self.width)
        return [q, k, k, *[(self.batches, 1, self.queries, self.keys)] * self.bias]

    def is_live(self, query: Tensor, key: Tensor) -> Tensor:
        """Of a causal case."""
        return (key <= query) & (query - key < (self.window or self.keys))


def as_op(case: Case) -> str:
    p = Program()
    inputs = [p.argument(case.element, *shape) for shape in case.shapes()]
    attributes = f"attn_scale_value = {case.width**-0.5:.9e} : f32"
    attributes += ", right_bound = 0" * case.causal
    attributes += f", left_bound = {case.window}" if case.window else ""
    operands = "%arg0, %arg1, %arg2" + ", attn_mask = %arg3" * case.bias
    result = Value("%o", inputs[0].shape, case.element)
    types = f"({', '.join(x.type for x in inputs)}) -> {result.type}"
    p.lines.append(f"%o = lmhlo_gpu.attention({operands}) {{{attributes}}} : {types}")
    return p.text(result)


def as_plain_ops(case: Case) -> str:
    p = Program()
    q, k, v = (p.argument(case.element, *shape) for shape in case.shapes())
    x = p.map("multiply", p.convert(p.batched_product(q, k, 3), "f32"), case.width**-0.5)
    if case.causal:
        future = p.greater(p.iota(x.shape, 3), p.iota(x.shape, 2))
        x = p.map("select", future, p.splat("0xFF800000", x.shape, "f32"), x)
    x = p.map("subtract", x, p.broadcast(p.reduce("maximum", x, 3), 0, x))
    x = p.map("exponential", x)
    x = p.map("divide", x, p.broadcast(p.reduce("add", x, 3), 0, x))
    return p.text(p.batched_product(p.convert(x, case.element), v, 2))


def reference(case: Case, q: Tensor, k: Tensor, v: Tensor, bias: Tensor | None = None) -> Tensor:
    """A head at a time, so that the scores fit in memory."""
    query, key = (torch.arange(n, device=DEVICE) for n in (case.queries, case.keys))
    result = torch.empty_like(q)
    for head in range(case.heads):
        shared = head * case.key_heads // case.heads
        scores = q[:, head] @ k[:, shared].mT / math.sqrt(case.width)
        if bias is not None:
            scores += bias[:, 0]
        if case.causal:
            scores.masked_fill_(~case.is_live(query[:, None], key), -math.inf)
        result[:, head] = scores.softmax(-1) @ v[:, shared]
    return result


def fused_peer(case: Case, backend: SDPBackend, *inputs: Tensor) -> Tensor:
    q, k, v, *bias = inputs
    with sdpa_kernel(backend):
        return functional.scaled_dot_product_attention(
            q, k, v, *bias, is_causal=case.causal, enable_gqa=case.heads != case.key_heads
        )


@cache
def flex_peer(case: Case) -> Function:
    # This import loads the compiler, which takes seconds.
    from torch.nn.attention.flex_attention import create_block_mask, flex_attention  # noqa: PLC0415

    mask = create_block_mask(
        lambda _batch, _head, i, j: case.is_live(i, j), None, None, case.queries, case.keys
    )
    return partial(compiled(flex_attention), block_mask=mask, enable_gqa=True)


def peers(case: Case) -> dict[str, Function]:
    """PyTorch can ask none of its fused kernels for a window."""
    if not case.window:
        return {name: partial(fused_peer, case, backend) for name, backend in BACKENDS.items()}
    return {"FlexAttention": lambda *x: flex_peer(case)(*x)}


def attention(name: str, case: Case, plain: bool = False) -> Workload:
    return Workload(
        name,
        str(case) + ", as plain ops" * plain,
        (as_plain_ops if plain else as_op)(case),
        {"out0": DTYPES[case.element]},
        lambda: [rand(case.element, *shape) for shape in case.shapes()],
        partial(reference, case),
        peers(case),
        row_tolerance=torch.finfo(DTYPES[case.element]).eps,
    )


def attentions() -> Iterator[Workload]:
    long, gpt2 = (
        Case(4, 16, 16, 4096, 4096, 128, "bf16"),
        Case(16, 12, 12, 1024, 1024, 64, "f16", causal=True),
    )
    yield attention("attn_small", Case(1, 12, 12, 256, 256, 256, "f16"))
    yield attention("attn_4k", long)
    yield attention("attn_4k_plain", long, plain=True)
    yield attention("attn_4k_causal", Case(4, 32, 8, 4096, 4096, 128, "bf16", causal=True))
    yield attention("attn_gpt2", gpt2)
    yield attention("attn_gpt2_plain", gpt2, plain=True)
    yield attention("attn_bias", Case(32, 12, 12, 512, 512, 64, "f16", bias=True))
    yield attention("attn_decode", Case(32, 32, 8, 1, 4096, 128, "bf16"))
    yield attention(
        "attn_window", Case(1, 32, 8, 8192, 8192, 128, "bf16", causal=True, window=1024)
    )
