"""The workloads: each as a program of ours, and as the calls to its peers."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from program import Program
from torch import Tensor
from torch.nn import functional

Function = Callable[..., Tensor | tuple[Tensor, ...]]
DTYPES = {"f16": torch.float16, "bf16": torch.bfloat16, "f32": torch.float32}


@dataclass
class Workload:
    name: str
    shape: str
    program: str
    outputs: list[str]  # The files in which gpu-run saves what the peers return.
    inputs: Callable[[], list[Tensor]]
    reference: Function  # Is given the inputs in float64.
    peers: dict[str, Function]
    # Where rows differ greatly in size, each is held to this share of its own norm.
    row_tolerance: float | None = None


def rand(element: str, *shape: int) -> Tensor:
    return torch.randn(*shape, device="cuda").to(DTYPES[element])


def gemm(name: str, m: int, n: int, k: int, layout: str, element: str) -> Workload:
    """In `layout`, N is a row-major operand and T a column-major one."""
    operands = list(zip([(m, k), (k, n), (m, n)], layout + "N", strict=True))
    a, b, c = (
        f"memref<{rows}x{columns}x{element}{'' if order == 'N' else f', strided<[1, {rows}]>'}>"
        for (rows, columns), order in operands
    )
    program = f"""func.func @main(%a: {a}, %b: {b}, %c: {c}) {{
  "lmhlo_gpu.gemm"(%a, %b, %c) {{alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers =
    #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>}}
    : ({a}, {b}, {c}) -> ()
  return
}}
"""

    def inputs() -> list[Tensor]:
        return [
            rand(element, *shape) if order == "N" else rand(element, *shape[::-1]).T
            for shape, order in operands[:2]
        ]

    shape = f"{m}×{n}×{k} {layout} {element}"
    return Workload(name, shape, program, ["arg2"], inputs, torch.matmul, {"cuBLAS": torch.matmul})


def fused(
    name: str, shape: str, p: Program, text: str, function: Function, **peers: Function
) -> Workload:
    """Its peers are Inductor with its search on, PyTorch's own kernels, and any others given."""
    peers["Inductor"] = torch.compile(function, dynamic=False, mode="max-autotune-no-cudagraphs")
    peers["PyTorch"] = function
    outputs = [f"out{i}" for i in range(text.splitlines()[-2].count("%"))]

    def inputs() -> list[Tensor]:
        return [rand(x.element, *x.shape) for x in p.arguments]

    return Workload(name, shape, text, outputs, inputs, function, peers)


def bias_gelu() -> Workload:
    p = Program()
    bias, a, b = (
        p.argument("bf16", 3072),
        p.argument("bf16", 8192, 768),
        p.argument("bf16", 3072, 768),
    )
    x = p.linear(a, b)
    x = p.map("add", x, p.broadcast(p.convert(bias, "f32"), 1, x))
    cube = p.map("multiply", p.map("multiply", x, x), x)
    inner = p.map(
        "multiply", p.map("add", x, p.map("multiply", cube, 0.044715)), math.sqrt(2 / math.pi)
    )
    y = p.map("multiply", p.map("multiply", x, 0.5), p.map("add", p.map("tanh", inner), 1.0))
    return fused(
        *("gemm_bias_gelu", "8192×3072×768 NT bf16", p, p.text(p.convert(y, "bf16"))),
        lambda bias, a, b: functional.gelu(a @ b.T + bias, approximate="tanh"),
        cuBLASLt=lambda bias, a, b: torch._addmm_activation(bias, a, b.T, use_gelu=True),
    )


def swiglu() -> Workload:
    p = Program()
    x = p.argument("bf16", 4096, 2048)
    gate, up = (p.linear(x, p.argument("bf16", 5632, 2048)) for _ in range(2))
    y = p.map("multiply", p.map("multiply", gate, p.map("logistic", gate)), up)
    return fused(
        *("gemm_swiglu", "4096×5632×2048 NT bf16, twice", p, p.text(p.convert(y, "bf16"))),
        lambda x, gate, up: functional.silu(x @ gate.T) * (x @ up.T),
    )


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
        *("fuse_add_layernorm", "16384×4096 bf16", p, p.text(total, p.convert(y, "bf16"))),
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
        p.text(p.convert(y, element)),
        lambda x: x.softmax(-1),
    )


def at_least_f32(x: Tensor) -> Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32))


def column_sum() -> Workload:
    p = Program()
    x, y = (p.convert(p.argument("bf16", 65536, 1024), "f32") for _ in range(2))
    return fused(
        *(
            "fuse_column_sum",
            "65536×1024 bf16",
            p,
            p.text(p.reduce("add", p.map("multiply", x, y), 0)),
        ),
        lambda x, y: (at_least_f32(x) * at_least_f32(y)).sum(0),
    )


def transpose_cast() -> Workload:
    p = Program()
    y = p.convert(p.transpose(p.map("maximum", p.argument("f32", 8192, 8192), 0.0)), "bf16")
    return fused(
        *("fuse_transpose_cast", "8192×8192 f32 to bf16", p, p.text(y)),
        lambda x: x.relu().T.to(torch.bfloat16).contiguous(),
    )


def chain() -> Workload:
    p = Program()
    x, y = (p.argument("f16", 64, 1024, 1024) for _ in range(2))
    scaled = p.map("multiply", x, p.broadcast(p.argument("f16", 1024), 2, x))
    decayed = p.map("exponential", p.map("negate", p.map("abs", x)))
    return fused(
        *(
            "fuse_chain",
            "64×1024×1024 f16",
            p,
            p.text(p.map("select", p.greater(x, y), decayed, scaled)),
        ),
        lambda x, y, b: torch.where(x > y, (-x.abs()).exp(), x * b),
    )


def workloads() -> Iterator[Workload]:
    yield gemm("gemm_4096", 4096, 4096, 4096, "NN", "bf16")
    yield gemm("gemm_8192", 8192, 8192, 8192, "NT", "bf16")
    yield gemm("gemm_1024", 1024, 1024, 1024, "NN", "f16")
    yield gemm("gemm_wgrad", 1024, 4096, 16384, "TN", "bf16")
    yield bias_gelu()
    yield swiglu()
    yield add_layernorm()
    yield softmax("fuse_softmax", "f32", 32768, 2048)
    yield softmax("fuse_softmax_wide", "bf16", 2048, 131072)
    yield column_sum()
    yield transpose_cast()
    yield chain()
