"""The Cholesky workloads: many small matrices, and one large one."""

from collections.abc import Iterator

import torch
from gemms import Matrix
from torch import Tensor
from vendor import ROCM
from workloads import DEVICE, DTYPES, Workload, rand


def with_other_triangle(a: Tensor) -> tuple[Tensor, Tensor]:
    """We copy the triangle that PyTorch clears."""
    factor, info = torch.linalg.cholesky_ex(a)
    return factor + a.triu(1), info


def cholesky(name: str, n: int, element: str, *batch: int) -> Workload:
    """The matrices are column-major, as cuSOLVER wants them."""

    def inputs() -> list[Tensor]:
        a = rand(element, *batch, n, n)
        return [(a @ a.mT / n + torch.eye(n, device=DEVICE, dtype=a.dtype)).mT]

    matrix, info = Matrix(element, (*batch, n, n), "T").type, Matrix("i32", batch).type
    program = (
        f"func.func @main(%arg0: {matrix}, %arg1: {matrix}, %arg2: {info}) {{\n"
        "  %scratch = memref.alloc() : memref<0xi8>\n"
        '  "lmhlo_gpu.cholesky"(%arg0, %arg1, %scratch, %arg2) {is_lower = true}\n'
        f"      : ({matrix}, {matrix}, memref<0xi8>, {info}) -> ()\n"
        "  return\n}\n"
    )
    return Workload(
        name,
        "".join(f"{count} of " for count in batch) + f"{n}×{n} {element}",
        program,
        {"arg1": DTYPES[element], "arg2": torch.int32},
        inputs,
        with_other_triangle,
        {"PyTorch" if ROCM else "cuSOLVER": torch.linalg.cholesky_ex},
        capturable=not ROCM,  # There it may be MAGMA, which does some of the work on the host.
    )


def choleskys() -> Iterator[Workload]:
    yield cholesky("chol_many_32", 32, "f32", 16384)
    yield cholesky("chol_many_128", 128, "f32", 1024)
    yield cholesky("chol_many_512", 512, "f64", 64)
    yield cholesky("chol_2048", 2048, "f32")
    yield cholesky("chol_8192", 8192, "f64")
