"""Prints a function of gemms that force each part of the Hopper family, for gpu-run --verify.

hopper_cases.py tiles|types|packs|splits|batches|few
"""

import sys

from gemm_cases import LAYOUTS, memref

WIDE = [(128, n) for n in range(64, 257, 32)] + [(256, n) for n in range(96, 193, 32)]
PING_PONG = [(128, n) for n in range(64, 193, 32)] + [(192, 128), (256, 64), (64, 256)]
PING_PONG += [(64, n) for n in range(64, 193, 32)]
THIN = [(128, 32), (64, 32), (128, 16), (64, 16), (32, 128), (32, 64), (32, 32), (16, 128)]
THIN += [(16, 64), (16, 32), (16, 16)]
CLUSTERS = [[1, 1], [2, 1], [1, 2], [2, 2], [4, 1], [1, 4], [1, 1]]
TF32 = (
    "algorithm = #mhlo.dot_algorithm<lhs_precision_type = tf32, rhs_precision_type = tf32, "
    "accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, "
    "num_primitive_operations = 1, allow_imprecise_accumulation = false>"
)
arguments, lines = [], []


def product(types, numbers, attributes="", name="lmhlo.dot", **tuning):
    names = [f"%arg{len(arguments) + i}" for i in range(len(types))]
    arguments.extend(f"{name}: {type_}" for name, type_ in zip(names, types, strict=True))
    choices = "".join(f", {key} = {str(value).lower()}" for key, value in tuning.items())
    lines.append(
        f'  "{name}"({", ".join(names)}) {{{attributes}{", " if attributes else ""}'
        f"dot_dimension_numbers = #mhlo.dot<{numbers}>, "
        f'tuning = {{target = "sm_90a", kernel = "wgmma"{choices}}}}} : ({", ".join(types)}) -> ()'
    )


def gemm(m, n, k, layout, a, b=None, out=None, align=16, bias=False, **tuning):
    types = [
        memref((m, k), a, layout[0] == "T", align),
        memref((k, n), b or a, layout[1] == "T", align),
    ] + [memref((m, n), out or a, layout[2:] == "T", align)] * (1 + bias)
    numbers = "lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]"
    if bias:
        scales = "alpha_real = 2.0, alpha_imag = 0.0, beta = -3.0"
        product(types, numbers, scales, "lmhlo_gpu.gemm_bias", **tuning)
    else:
        product(types, numbers, TF32 if a == "f32" else "", **tuning)


def tiles():
    """Several tiles for each block, and rings that wrap."""
    for i, tile in enumerate(WIDE + PING_PONG):
        cluster = CLUSTERS[i % len(CLUSTERS)]
        options = {"tile": list(tile), "ping_pong": i >= len(WIDE), "cluster": cluster}
        bias = i % 3 == 0 and tile[0] * tile[1] <= 160 * (128 if i >= len(WIDE) else 256)
        gemm(4040, 2008 + (i % 5 == 0), 328, LAYOUTS[i % 4], "bf16", bias=bias, **options)
    for i, tile in enumerate(THIN):
        layout = "NT"[i % 2 and tile[0] >= 64] + "TN"[i % 2 and tile[1] >= 64]
        gemm(1001, 1500 + i % 3, 1100, layout, "f16", bias=i % 2 == 0, tile=list(tile))


def types():
    for i, (a, b, out) in enumerate(
        [
            ("f32", "f32", "f32"),
            ("i8", "i8", "i32"),
            ("ui8", "ui8", "i32"),
            ("f8E4M3FN", "f8E4M3FN", "bf16"),
            ("f8E4M3FN", "f8E5M2", "f16"),
            ("f8E5M2", "f8E4M3FN", "bf16"),
            ("f8E5M2", "f8E5M2", "bf16"),
            ("f8E4M3FN", "f8E4M3FN", "f32"),
            ("f8E4M3FNUZ", "f8E5M2FNUZ", "bf16"),
        ]
    ):
        gemm(2050, 2200, 1000, "NT", a, b, out)
        gemm(200, 136, 300, ["NN", "TT", "TN"][i % 3], a, b, out, align=1 + 15 * (i % 2))
    gemm(1000, 900, 700, "NT", "f8E4M3FN", out="bf16", tile=[256, 128], cluster=[2, 1])
    gemm(1000, 900, 700, "NT", "f8E4M3FN", out="bf16", tile=[128, 192], split=2)
    gemm(100, 90, 7000, "NT", "i8", out="i32", split=9, bias=True)


def packs():
    for i, layout in enumerate([*LAYOUTS, "NNT"]):
        gemm(1001, 779, 333 + i, layout, ["f16", "bf16"][i % 2], align=1, bias=i < 2)
    gemm(3, 5, 1, "NN", "f16", align=1)


def splits():
    for i, split in enumerate([2, 3, 7, 33, 132]):
        gemm(200 >> i, 137 - i, 9000, LAYOUTS[i % 4], "bf16", bias=i % 2 == 0, split=split)
    gemm(1500, 1300, 500, "NN", "f16", split=3, tile=[128, 128], cluster=[2, 1], stages=2)


def batches():
    def numbers(batch, lhs, rhs):
        return (
            f"lhs_batching_dimensions = {batch[0]}, rhs_batching_dimensions = {batch[1]}, "
            f"lhs_contracting_dimensions = {lhs}, rhs_contracting_dimensions = {rhs}"
        )

    def dense(*shapes):
        return [f"memref<{shape}xf16>" for shape in shapes]

    product(dense("3x70x5x64", "3x200x5x64", "3x5x70x200"), numbers([[0, 2]] * 2, [3], [3]))
    heads_inside = "memref<3x5x70x64xf16, strided<[22400, 64, 320, 1]>>"
    product([*dense("3x5x70x200", "3x200x5x64"), heads_inside], numbers([[0, 1], [0, 2]], [3], [1]))
    product(
        dense("2x9x3x7x4x8", "2x3x4x8x24", "2x3x4x9x7x24"),
        numbers([[0, 2, 4], [0, 1, 2]], [5], [3]),
    )
    product(dense("40x6x24", "24x56x6", "40x56"), numbers([[], []], [1, 2], [2, 0]))
    gemm_ = ("alpha_real = 1.0, alpha_imag = 0.0", "lmhlo_gpu.gemm")
    product(dense("50x3x72", "72x136", "50x3x136"), numbers([[0], []], [2], [0]), *gemm_)
    product(dense("90x71", "5x71x136", "5x90x136"), numbers([[], [0]], [1], [1]), *gemm_)
    product(dense("2x3x70x64", "2x1x64x72", "2x3x70x72"), numbers([[0, 1]] * 2, [3], [2]), *gemm_)


def few():
    """One of each kind, for a compiler."""
    gemm(500, 500, 500, "NT", "f8E4M3FN", "f8E5M2", "bf16", tile=[128, 192])
    gemm(500, 501, 500, "NN", "f32", tile=[128, 256], cluster=[2, 1])
    gemm(16, 500, 5000, "NT", "i8", out="i32", tile=[16, 32], split=5)


if __name__ == "__main__":
    {f.__name__: f for f in (tiles, types, packs, splits, batches, few)}[sys.argv[1]]()
    body = "\n".join(lines)
    print(f"func.func @main({', '.join(arguments)}) {{\n{body}\n  return\n}}")
