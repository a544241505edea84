"""A workload is a program of ours and the calls to its peers. Those without products are here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from program import Program, Value
from torch import Tensor
from torch.nn import functional

Function = Callable[..., Tensor | tuple[Tensor, ...]]
DTYPES = {
    "f8E4M3FN": torch.float8_e4m3fn,
    "f8E4M3FNUZ": torch.float8_e4m3fnuz,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
}
DEVICE = "cuda"


@dataclass
class Workload:
    name: str
    shape: str
    program: str
    outputs: dict[str, torch.dtype]  # gpu-run's names for what the peers return.
    inputs: Callable[[], list[Tensor]]  # For the arguments that are not outputs.
    reference: Function  # Is given the inputs in float64.
    peers: dict[str, Function]
    # Holds each row of the first output to this share of its norm, in place of --expect.
    row_tolerance: float | None = None
    flags: tuple[str, ...] = ()  # For gpu-run.
    capturable: bool = True  # Whether the peers can be captured in a graph.


def rand(element: str, *shape: int) -> Tensor:
    drawn = torch.float64 if element == "f64" else torch.float32
    return torch.randn(*shape, device=DEVICE, dtype=drawn).to(DTYPES[element])


def compiled(function: Function) -> Function:
    """Inductor with its search on. It takes seconds to load, so that waits for the first call."""

    @cache
    def load() -> Any:  # noqa: ANN401
        return torch.compile(function, dynamic=False, mode="max-autotune-no-cudagraphs")

    return lambda *inputs, **options: load()(*inputs, **options)


def fused(
    name: str, shape: str, p: Program, results: list[Value], function: Function, **peers: Function
) -> Workload:
    """Its peers are Inductor with its search on, PyTorch's own kernels, and any others given."""
    peers["Inductor"] = compiled(function)
    peers["PyTorch"] = function
    outputs = {f"out{i}": DTYPES[x.element] for i, x in enumerate(results)}

    def inputs() -> list[Tensor]:
        return [rand(x.element, *x.shape) for x in p.arguments]

    return Workload(name, shape, p.text(*results), outputs, inputs, function, peers)


def add_layernorm() -> Workload:
    p = Program()
    x, residual = p.argument("bf16", 16384, 4096), p.argument("bf16", 16384, 4096)
    scale, shift = (p.convert(p.argument("bf16", 4096), "f32") for _ in range(2))
    total = p.map("add", x, residual)
    wide = p.convert(total, "f32")
    mean = p.map("divide", p.reduce("add", wide, 1), 4096.0)
    centred = p.map("subtract", wide, p.broadcast(mean, 0, wide))
    variance = p.map("divide", p.reduce("add", p.map("multiply", centred, centred), 1), 4096.0)
    y = p.map(
        "multiply", centred, p.broadcast(p.map("rsqrt", p.map("add", variance, 1e-5)), 0, wide)
    )
    y = p.map("add", p.map("multiply", y, p.broadcast(scale, 1, y)), p.broadcast(shift, 1, y))
    return fused(
        "fuse_add_layernorm",
        "16384×4096 bf16",
        p,
        [total, p.convert(y, "bf16")],
        lambda x, r, scale, shift: (x + r, functional.layer_norm(x + r, [4096], scale, shift)),
    )


def softmax(name: str, element: str, rows: int, columns: int) -> Workload:
    p = Program()
    x = p.convert(p.argument(element, rows, columns), "f32")
    powers = p.map(
        "exponential", p.map("subtract", x, p.broadcast(p.reduce("maximum", x, 1), 0, x))
    )
    y = p.map("divide", powers, p.broadcast(p.reduce("add", powers, 1), 0, x))
    return fused(
        name,
        f"{rows}×{columns} {element}",
        p,
        [p.convert(y, element)],
        lambda x: x.softmax(-1),
    )


def at_least_f32(x: Tensor) -> Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32))


def column_sum() -> Workload:
    p = Program()
    x, y = (p.convert(p.argument("bf16", 65536, 1024), "f32") for _ in range(2))
    return fused(
        "fuse_column_sum",
        "65536×1024 bf16",
        p,
        [p.reduce("add", p.map("multiply", x, y), 0)],
        lambda x, y: (at_least_f32(x) * at_least_f32(y)).sum(0),
    )


def transpose_cast() -> Workload:
    p = Program()
    y = p.convert(p.transpose(p.map("maximum", p.argument("f32", 8192, 8192), 0.0)), "bf16")
    return fused(
        "fuse_transpose_cast",
        "8192×8192 f32 to bf16",
        p,
        [y],
        lambda x: x.relu().T.to(torch.bfloat16).contiguous(),
    )


def chain() -> Workload:
    p = Program()
    x, y = (p.argument("f16", 64, 1024, 1024) for _ in range(2))
    scaled = p.map("multiply", x, p.broadcast(p.argument("f16", 1024), 2, x))
    decayed = p.map("exponential", p.map("negate", p.map("abs", x)))
    return fused(
        "fuse_chain",
        "64×1024×1024 f16",
        p,
        [p.map("select", p.greater(x, y), decayed, scaled)],
        lambda x, y, b: torch.where(x > y, (-x.abs()).exp(), x * b),
    )


def fusions() -> Iterator[Workload]:
    yield add_layernorm()
    yield softmax("fuse_softmax", "f32", 32768, 2048)
    yield softmax("fuse_softmax_wide", "bf16", 2048, 131072)
    yield column_sum()
    yield transpose_cast()
    yield chain()
