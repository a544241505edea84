"""Prints a function of independent gemms, for gpu-run --verify.

gemm_cases.py edges|forms|types|instructions|tiles|tilings|wide_floats|direct
gemm_cases.py thin|splits|computed [SCALE]
gemm_cases.py random SEED COUNT
"""

import math
import random
import sys

import kernel_cases

LAYOUTS = ["NN", "NT", "TN", "TT"]
TF32 = (
    "#mhlo.dot_algorithm<lhs_precision_type = tf32, rhs_precision_type = tf32, "
    "accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, "
    "num_primitive_operations = 1, allow_imprecise_accumulation = false>"
)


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

    def op(self, operands, numbers, alpha=1.0, beta=None, imag=0.0, tuning="", algorithm=None):
        name = "gemm_bias" if len(operands) == 4 else "gemm"
        scales = f"alpha_real = {alpha}, alpha_imag = {imag}"
        scales += "" if beta is None else f", beta = {beta}"
        scales += f", algorithm = {algorithm}" if algorithm else ""
        scales += f", tuning = {{{tuning}}}"  # Even an empty one gives it a launch of its own.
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
        elements = [element, options.pop("b_element", element), out or element, out or element]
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


def portable(rows, columns, split=1):
    return f'kernel = "portable", tile = [{rows}, {columns}], split = {split}'


def edges(f):
    """No size is a multiple of a tile. Half have whole 16-byte rows, and half have not.
    Left alone, such small products would all take a tile that one wave multiplies."""
    tiles = [portable(128, 128), portable(64, 64), "", ""]
    for i, layout in enumerate(LAYOUTS):
        f.gemm(
            136, 200, [120, 72][i % 2], layout, ["f16", "bf16"][i % 2], bias=i < 2, tuning=tiles[i]
        )
        element = ["bf16", "f32", "f32", "f16"][i]
        f.gemm(67, 45, 133, layout, element, bias=i % 2 == 1, tuning=tiles[(i + 2) % 4])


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
    f.gemm(24, 35, 48, "NN", "i16")


def instructions(f):
    """The other types that some architecture has a matrix instruction for."""
    f.gemm(48, 80, 272, "NN", "i8", out="i32", tuning=portable(64, 64))
    f.gemm(35, 70, 301, "TT", "ui8", out="i32")
    f.gemm(70, 36, 50, "NN", "f64", tuning=portable(64, 64))
    f.gemm(35, 44, 100, "TT", "f32", algorithm=TF32)
    f.gemm(40, 48, 144, "NN", "f8E4M3FN", b_element="f8E5M2", out="f32")
    f.gemm(35, 45, 133, "TT", "f8E5M2FNUZ", b_element="f8E4M3FNUZ", out="f16")


def thin(f, scale=1):
    """Few rows, columns or steps, and mostly lines that start anywhere."""
    long = 100 * int(scale)
    f.gemm(1, long + 1, 3 * long + 3, "NN", "bf16")
    f.gemm(16, long + 3, 3 * long + 1, "NT", "f16", offset=1)
    f.gemm(2 * long + 1, 23, 77, "TN", "bf16", bias=True)
    f.gemm(long + 1, 1, long + 7, "TT", "f32")
    f.gemm(8, 2 * long, 4 * long, "NT", "bf16")
    f.gemm(long + 2, long + 6, 9, "NT", "f16", batch=(2,))


def splits(f, scale=1):
    """Slices of unequal lengths, whose last step is not full."""
    k = 1000 * int(scale)
    f.gemm(37, 45, k + 3, "NN", "bf16", bias=True, tuning=portable(64, 64, 3))
    f.gemm(20, 24, k, "TNT", "f32", batch=(2,), tuning=portable(128, 128, 7))
    f.gemm(9, 18, 2 * k, "NT", "i8", out="i32", tuning=portable(16, 16, 2))
    f.gemm(9, 7, k // 4, "TT", "complex<f32>", imag=-2.0, tuning=portable(16, 16, 3))


def tilings(f):
    """Every tile, and each size of element in each layout."""
    sides = [16, 32, 64, 128]
    shapes = [(m, n) for m in sides for n in sides]
    outs = {"bf16": "bf16", "f32": "f32", "f64": "f64", "i8": "i32"}
    for i, tile in enumerate(shapes):
        for j, (element, out) in enumerate(outs.items()):
            sizes = (272, 400, 1200) if (i + i // 4) % 2 == 0 else (271, 403, 1205)
            if (element, tile) != ("f64", (128, 128)):  # CDNA lacks the registers for it.
                f.gemm(*sizes, LAYOUTS[(i // 2 + j) % 4], element, out=out, tuning=portable(*tile))


def computed(f, scale=1):
    """Operands that are made as they are loaded. Past the last k they would not be zero."""
    n, k = 72 * int(scale), 200 * int(scale)

    def widened(*shape, strides=None):
        return f.op("convert", f.load("i8", *shape, strides=strides), element="bf16")

    def along(axis, shape):
        return f.broadcast(f.load("bf16", shape[axis]), [axis], shape)

    weights = f.op("multiply", widened(k, n), along(1, (k, n)))
    f.store(f.dot(f.load("bf16", 16, k), weights, "f32", portable(16, 64)))
    shape = (k + 1, n + 1)
    weights = f.op("add", widened(*shape, strides=[1, k + 1]), along(1, shape))
    x = f.op("add", f.load("bf16", 5, k + 1), along(1, (5, k + 1)))
    f.store(f.dot(x, weights, "f32", 'kernel = "portable"'))
    x, k = f.load("bf16", 21, 3 * k), 3 * k
    gate = f.dot(x, widened(k, n - 1, strides=[1, k]), "f32", portable(32, 64, 2))
    up = f.dot(x, f.load("bf16", k, n - 1), "f32", portable(32, 64, 2))
    f.store(f.op("multiply", f.op("tanh", gate), up))


def tiles(f):
    """Large enough for the cost model to choose its largest tiles."""
    for i, layout in enumerate(LAYOUTS):
        f.gemm(4040, 4104, 1032, layout, ["f16", "bf16"][i % 2], bias=i < 2)
        f.gemm(2999, 3591, 201, layout, ["bf16", "f32", "f32", "f16"][i], bias=i % 2 == 1)


def wide_floats(f):
    """The same for f32 and f64, whose largest tiles take nearly all registers."""
    for i, layout in enumerate(LAYOUTS):
        for element in ("f32", "f64"):
            f.gemm(2040 + i % 2, 2040 + i // 2, 520 + i % 2, layout, element, bias=i == 0)


def direct(f):
    """Operands that NVIDIA copies straight to shared memory, with every edge cut short."""
    outs = {"f16": "f16", "bf16": "f32", "i8": "i32", "f64": "f64"}
    for element, out in outs.items():
        for i, layout in enumerate(LAYOUTS):
            sizes, batch = (272, 400, 1200 - 16 * i), [(), (3,)][i % 2]
            f.gemm(*sizes, layout, element, batch, out, tuning=portable(128, 128, 1 + i // 2))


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
    function = kernel_cases.Function() if sys.argv[1] == "computed" else Function()
    (globals() | {"random": seeded})[sys.argv[1]](function, *sys.argv[2:])
    print(function)
