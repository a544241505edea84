"""Prints a function of independent gemms, for gpu-run --verify.

gemm_cases.py edges|forms|types|tiles
gemm_cases.py random SEED COUNT
"""

import math
import random
import sys

LAYOUTS = ["NN", "NT", "TN", "TT"]


def memref(shape, element, transposed=False, align=1, offset=0):
    """The last two dimensions are a matrix, whose leading dimension is a multiple of `align`."""
    *batch, rows, columns = shape
    inner, outer = (rows, columns) if transposed else (columns, rows)
    pitch = max(1, math.ceil(inner / align) * align)
    strides = [1, pitch] if transposed else [pitch, 1]
    stride = pitch * max(outer, 1)
    for size in reversed(batch):
        strides.insert(0, stride)
        stride *= size
    return f"memref<{'x'.join(map(str, shape))}x{element}, strided<{strides}, offset: {offset}>>"


class Function:
    def __init__(self):
        self.arguments, self.lines = [], []

    def argument(self, type_):
        self.arguments.append(f"%arg{len(self.arguments)}: {type_}")
        return f"%arg{len(self.arguments) - 1}", type_

    def op(self, operands, numbers, alpha=1.0, beta=None, imag=0.0):
        name = "gemm_bias" if len(operands) == 4 else "gemm"
        scales = f"alpha_real = {alpha}, alpha_imag = {imag}"
        scales += "" if beta is None else f", beta = {beta}"
        scales += ", tuning = {}"  # Keeps it from sharing a launch with the others.
        names, types = zip(*operands, strict=True)
        self.lines.append(
            f'  "lmhlo_gpu.{name}"({", ".join(names)}) {{{scales}, dot_dimension_numbers = '
            f"#mhlo.dot<{numbers}>}} : ({', '.join(types)}) -> ()"
        )

    def gemm(self, m, n, k, layout, element, batch=(), out=None, bias=False, **options):
        """A third letter of `layout` is the result's."""
        placing = {key: options.pop(key) for key in ("align", "offset") if key in options}
        a_batch, b_batch = options.pop("a_batch", batch), options.pop("b_batch", batch)
        shapes = [(*a_batch, m, k), (*b_batch, k, n)] + [(*batch, m, n)] * (1 + bias)
        elements = [element, element, out or element, out or element]
        letters = layout[:2] + (layout[2:] or "N") * 2
        operands = [
            self.argument(memref(shape, of, letter == "T", **placing))
            for shape, of, letter in zip(shapes, elements, letters, strict=False)
        ]
        numbers = (
            f"lhs_batching_dimensions = {list(range(len(a_batch)))}, "
            f"rhs_batching_dimensions = {list(range(len(b_batch)))}, "
            f"lhs_contracting_dimensions = [{len(a_batch) + 1}], "
            f"rhs_contracting_dimensions = [{len(b_batch)}]"
        )
        self.op(operands, numbers, **({"alpha": 0.75, "beta": -1.5} if bias else {}) | options)

    def __str__(self):
        body = "\n".join(self.lines)
        return f"func.func @main({', '.join(self.arguments)}) {{\n{body}\n  return\n}}"


def edges(f):
    """No size is a multiple of a tile. Half have whole 16-byte rows, and half have not."""
    for i, layout in enumerate(LAYOUTS):
        f.gemm(136, 200, 72, layout, ["f16", "bf16"][i % 2], bias=i < 2)
        f.gemm(67, 45, 133, layout, ["bf16", "f32", "f32", "f16"][i], bias=i % 2 == 1)


def forms(f):
    f.gemm(40, 24, 56, "NT", "f16", batch=(2, 3), bias=True)
    f.gemm(33, 72, 16, "NN", "bf16", batch=(3,), b_batch=())
    f.gemm(33, 72, 16, "TN", "f16", batch=(3,), a_batch=(1,))
    f.gemm(77, 51, 93, "NTT", "f16", align=8, beta=0.5)
    f.gemm(77, 51, 93, "TN", "bf16", align=8, out="f32")
    f.gemm(24, 40, 32, "NN", "f16", offset=3)
    f.gemm(1, 64, 40, "NN", "f16", batch=(6,))
    f.gemm(9, 1, 1, "TT", "f32")
    f.gemm(5, 7, 0, "NN", "f16", bias=True)
    f.gemm(0, 7, 5, "NN", "f32")
    square = "lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]"
    x, y = f.argument("memref<72x72xf16>"), f.argument("memref<72x72xf16>")
    f.op([x, y, x], square)
    shapes = ["memref<3x5x4x6x2xf32>", "memref<2x7x4x5xf32>", "memref<4x3x6x7xf32>"]
    f.op(
        [f.argument(shape) for shape in shapes],
        "lhs_batching_dimensions = [2], rhs_batching_dimensions = [2], "
        "lhs_contracting_dimensions = [4, 1], rhs_contracting_dimensions = [0, 3]",
    )


def types(f):
    f.gemm(35, 70, 50, "TN", "f64", bias=True)
    f.gemm(35, 70, 50, "NN", "i8", out="i32", alpha=2.0)
    f.gemm(35, 70, 50, "NT", "complex<f32>", bias=True, imag=0.5)
    f.gemm(35, 20, 50, "TN", "complex<f64>")
    f.gemm(32, 70, 64, "NT", "f8E4M3FN", out="bf16")


def tiles(f):
    """Large enough for the cost model to choose its largest tiles."""
    for i, layout in enumerate(LAYOUTS):
        f.gemm(4040, 4104, 1032, layout, ["f16", "bf16"][i % 2], bias=i < 2)
        f.gemm(2999, 3591, 201, layout, ["bf16", "f32", "f32", "f16"][i], bias=i % 2 == 1)


def seeded(f, seed, count):
    pick = random.Random(seed)
    for _ in range(int(count)):
        m, n, k = (round(2 ** pick.uniform(0, 12)) for _ in range(3))
        element = pick.choice(["f16", "bf16", "f16", "bf16", "f32"])
        f.gemm(
            *(m, n, k, pick.choice(LAYOUTS) + pick.choice("NNT"), element),
            batch=pick.choice([(), (), (3,)]),
            out=pick.choice([element, element, "f32"]),
            bias=pick.random() < 0.4,
            align=pick.choice([8, 8, 8, 1]),
        )


if __name__ == "__main__":
    function = Function()
    sets = {"edges": edges, "forms": forms, "types": types, "tiles": tiles, "random": seeded}
    sets[sys.argv[1]](function, *sys.argv[2:])
    print(function)
