"""The gemm workloads: plain, fused, grouped and ragged."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate

import torch
from program import Program
from torch import Tensor
from torch.nn import functional
from vendor import BLAS, ROCM, native_fp8
from workloads import DEVICE, DTYPES, Workload, fused, rand


@dataclass(frozen=True)
class Matrix:
    """Or a batch of them. The order is N for row-major ones, and T for column-major ones."""

    element: str
    shape: Sequence[int]
    order: str = "N"

    @property
    def type(self) -> str:
        sizes = "".join(f"{size}x" for size in self.shape)
        if self.order == "N":
            return f"memref<{sizes}{self.element}>"
        *batch, rows, columns = self.shape
        strides = [rows * columns for _ in batch] + [1, rows]
        return f"memref<{sizes}{self.element}, strided<{strides}>>"

    def random(self) -> Tensor:
        if self.order == "N":
            return rand(self.element, *self.shape)
        *batch, rows, columns = self.shape
        return rand(self.element, *batch, columns, rows).mT


def matrices(element: str, m: int, n: int, k: int, layout: str, *batch: int) -> list[Matrix]:
    shapes = zip([(m, k), (k, n), (m, n)], layout + "N", strict=True)
    return [Matrix(element, (*batch, *shape), order) for shape, order in shapes]


def lone_op(name: str, operands: Sequence[Matrix], attributes: str = "") -> str:
    arguments = ", ".join(f"%arg{i}: {x.type}" for i, x in enumerate(operands))
    names = ", ".join(f"%arg{i}" for i in range(len(operands)))
    types = ", ".join(x.type for x in operands)
    op = f'"lmhlo_gpu.{name}"({names}) {attributes} : ({types}) -> ()'
    return f"func.func @main({arguments}) {{\n  {op}\n  return\n}}\n"


def gemm(name: str, m: int, n: int, k: int, layout: str, element: str, *batch: int) -> Workload:
    a, b, c = matrices(element, m, n, k, layout, *batch)
    numbers = "lhs_batching_dimensions = [0], rhs_batching_dimensions = [0], " * len(batch)
    numbers += f"lhs_contracting_dimensions = [{len(batch) + 1}], "
    numbers += f"rhs_contracting_dimensions = [{len(batch)}]"
    attributes = f"alpha_real = 1.0, alpha_imag = 0.0, dot_dimension_numbers = #mhlo.dot<{numbers}>"
    return Workload(
        name,
        "".join(f"{count} of " for count in batch) + f"{m}×{n}×{k} {layout} {element}",
        lone_op("gemm", [a, b, c], f"{{{attributes}}}"),
        {"arg2": DTYPES[element]},
        lambda: [a.random(), b.random()],
        torch.matmul,
        {BLAS: torch.bmm if batch else torch.matmul},
    )


def odd() -> Workload:
    def padded(a: Tensor, b: Tensor) -> Tensor:
        n = b.shape[1]
        return (a @ functional.pad(b.T, (0, 0, 0, -n % 64)).T)[:, :n].contiguous()

    workload = gemm("gemm_odd", 2048, 50257, 768, "NT", "f16")
    workload.peers[f"{BLAS}, padded"] = padded
    return workload


def tf32() -> Workload:
    """Operands keep 11 bits, so a row is held to TF32's eps."""

    def peer(a: Tensor, b: Tensor) -> Tensor:
        torch.backends.cuda.matmul.allow_tf32 = True
        c = a @ b
        torch.backends.cuda.matmul.allow_tf32 = False
        return c

    plain = gemm("gemm_tf32", 4096, 4096, 4096, "NT", "f32")
    return replace(
        plain,
        shape=f"{plain.shape} as TF32",
        peers={BLAS: peer},
        row_tolerance=2**-10,
        flags=("--allow-tf32",),
    )


def fp8(size: int = 8192) -> Workload:
    """The H100's fp8 sums keep about 14 bits, so a row is held to half of bf16's eps."""
    p = Program()
    a, b = (p.argument(native_fp8(), size, size) for _ in range(2))
    x = p.linear(a, b)
    for _ in range(2):
        x = p.map("multiply", x, p.broadcast(p.argument("f32"), 0, x))

    def inputs() -> list[Tensor]:
        scales = [torch.tensor(scale, device=DEVICE) for scale in (0.75, 0.3)]
        return [rand(a.element, *a.shape), rand(b.element, *b.shape), *scales]

    return Workload(
        "gemm_fp8",
        f"{size}×{size}×{size} NT {a.element}, scaled, to bf16",
        p.text(p.convert(x, "bf16")),
        {"out0": torch.bfloat16},
        inputs,
        lambda a, b, s, t: a @ b.T * s * t,
        {BLAS: lambda a, b, s, t: torch._scaled_mm(a, b.T, s, t, out_dtype=torch.bfloat16)},
        row_tolerance=2**-8,
    )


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
        "gemm_bias_gelu",
        "8192×3072×768 NT bf16",
        p,
        [p.convert(y, "bf16")],
        lambda bias, a, b: functional.gelu(a @ b.T + bias, approximate="tanh"),
        **{f"{BLAS}Lt": lambda bias, a, b: torch._addmm_activation(bias, a, b.T, use_gelu=True)},
    )


def swiglu() -> Workload:
    p = Program()
    x = p.argument("bf16", 4096, 2048)
    gate, up = (p.linear(x, p.argument("bf16", 5632, 2048)) for _ in range(2))
    y = p.map("multiply", p.map("multiply", gate, p.map("logistic", gate)), up)
    return fused(
        "gemm_swiglu",
        "4096×5632×2048 NT bf16, twice",
        p,
        [p.convert(y, "bf16")],
        lambda x, gate, up: functional.silu(x @ gate.T) * (x @ up.T),
    )


def grouped(name: str, shape: str, sizes: Sequence[tuple[int, int, int]]) -> Workload:
    groups = [matrices("f16", m, n, k, "NT") for m, n, k in sizes]

    def loop(*x: Tensor) -> tuple[Tensor, ...]:
        return tuple(a @ b for a, b in zip(x[::2], x[1::2], strict=True))

    return Workload(
        name,
        f"{shape} NT f16",
        lone_op("grouped_gemm", [x for group in groups for x in group]),
        {f"arg{3 * i + 2}": torch.float16 for i in range(len(groups))},
        lambda: [x.random() for group in groups for x in group[:2]],
        loop,
        {f"{BLAS} loop": loop},
    )


def ragged(name: str, shape: str, sizes: Sequence[int], n: int, k: int) -> Workload:
    rows, out = Matrix("bf16", (sum(sizes), k)), Matrix("bf16", (sum(sizes), n))
    weights = Matrix("bf16", (len(sizes), k, n), "T")

    def on_device(numbers: Sequence[int]) -> Tensor:
        return torch.tensor(numbers, dtype=torch.int32, device=DEVICE)

    @cache
    def ends() -> Tensor:
        return on_device(list(accumulate(sizes)))

    def loop(x: Tensor, w: Tensor, _: Tensor) -> Tensor:
        return torch.cat([a @ b for a, b in zip(x.split(list(sizes)), w, strict=True)])

    return Workload(
        name,
        f"{shape} NT bf16",
        lone_op("ragged_gemm", [rows, weights, Matrix("i32", [len(sizes)]), out]),
        {"arg3": torch.bfloat16},
        lambda: [rows.random(), weights.random(), on_device(sizes)],
        loop,
        # Not every PyTorch for ROCm has a grouped kernel, and a graph cannot hold its fallback.
        {f"{BLAS} loop": loop}
        if ROCM
        else {"CUTLASS": lambda x, w, _: torch._grouped_mm(x, w, ends())},
    )


def gemms() -> Iterator[Workload]:
    yield gemm("gemm_4096", 4096, 4096, 4096, "NN", "bf16")
    yield gemm("gemm_8192", 8192, 8192, 8192, "NT", "bf16")
    yield gemm("gemm_1024", 1024, 1024, 1024, "NN", "f16")
    yield gemm("gemm_wgrad", 1024, 4096, 16384, "TN", "bf16")
    yield gemm("gemm_skinny", 16, 14336, 4096, "NT", "bf16")
    yield odd()
    yield gemm("gemm_f32", 4096, 4096, 4096, "NN", "f32")
    yield tf32()
    yield gemm("gemm_f64", 4096, 4096, 4096, "NN", "f64")
    yield fp8()
    yield gemm("gemm_batched", 512, 512, 64, "NT", "f16", 96)
    yield bias_gelu()
    yield swiglu()
    ten = [(256 * i, 256 * i, 128 * i) for i in range(1, 11)]
    yield grouped("grouped_ten", "256i×256i×128i for i = 1 to 10,", ten)
    experts = [8 * i for i in range(1, 65)]
    yield ragged("grouped_moe", "8i×1408×2048 for i = 1 to 64,", experts, 1408, 2048)
