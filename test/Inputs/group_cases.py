"""Prints a function of grouped or ragged gemms, for gpu-run --verify.

group_cases.py edges|forms|epilogues|written|many|ragged    small enough for the cpu device
group_cases.py types|tiles|ragged_tiles|experts             for a GPU
group_cases.py epilogues|many SCALE                         with larger sizes, or more groups
"""

import sys

import kernel_cases
from gemm_cases import LAYOUTS, memref
from kernel_cases import Value


def listed(values, field):
    return ", ".join(getattr(value, field) for value in values)


class Function(kernel_cases.Function):
    def argument(self, type_):
        self.arguments.append(f"%arg{len(self.arguments)}: {type_}")
        return f"%arg{len(self.arguments) - 1}", type_

    def named(self, name, operands, attributes=""):
        names, types = (", ".join(part) for part in zip(*operands, strict=True))
        self.lines.append(f'"lmhlo_gpu.{name}"({names}) {{{attributes}}} : ({types}) -> ()')

    def matrix(self, shape, element, letter="N", **placing):
        if "?" not in shape:
            return self.argument(memref(shape, element, letter == "T", **placing))
        return self.buffer(shape, element, "[1, ?]" if letter == "T" else None)

    def grouped(self, sizes, layouts="NN", element="f16", out=None, bias=None, **placing):
        """Groups take the layouts in turn. A third letter is the result's. `bias` gives a shape."""
        operands, layouts = [], layouts.split()
        for i, (m, n, k) in enumerate(sizes):
            a, b, c = (layouts[i % len(layouts)] + "N")[:3]
            operands.append(self.matrix((m, k), element, a, **placing))
            operands.append(self.matrix((k, n), element, b, **placing))
            if bias:
                operands.append(self.buffer(bias(i, m, n), out or element))
            operands.append(self.matrix((m, n), out or element, c, **placing))
        self.named("grouped_gemm", operands, "has_bias = true" if bias else "")

    def ragged(self, groups, m, n, k, layout="NN", element="f16", out=None, count="i32"):
        a, b, c = (layout + "N")[:3]
        operands = [self.matrix((m, k), element, a), self.matrix((groups, k, n), element, b)]
        operands += [self.buffer((groups,), count), self.matrix((m, n), out or element, c)]
        self.named("ragged_gemm", operands)

    def results(self, name, operands, shapes, element):
        """The value form of a named op."""
        values = [Value(next(self.names), shape, element) for shape in shapes]
        self.fused.append(
            f'{listed(values, "name")} = "lmhlo_gpu.{name}"({listed(operands, "name")}) '
            f": ({listed(operands, 'type')}) -> ({listed(values, 'type')})"
        )
        return values

    def products(self, pairs, element):
        shapes = [(a.shape[0], b.shape[1]) for a, b in pairs]
        return self.results("grouped_gemm", [x for pair in pairs for x in pair], shapes, element)

    def vector(self, element, like, axis):
        return self.broadcast(self.load(element, like.shape[axis]), [axis], like.shape)

    def splat(self, literal, like):
        return self.broadcast(self.scalar(literal, like.element), [], like.shape)


def any_bias(i, m, n):
    return [(n,), (m, n), (1, n)][i % 3]


def edges(f):
    """Empty groups, sizes of 1, and sizes that share no alignment."""
    sizes = [(70, 72, 40), (0, 8, 8), (1, 136, 72), (9, 0, 8), (33, 16, 0), (130, 8, 8)]
    f.grouped(sizes, "NT", bias=any_bias)
    f.grouped([*sizes, (5, 1, 3), (1, 1, 1), (3, 7, 133)], "TN", "f32", offset=1)
    f.grouped([(4, 4, 0), (5, 8, 0)], bias=any_bias)


def forms(f):
    """Mixed layouts make two launches, and a group that is like no other a third."""
    f.grouped([(8 * i, 40, 16 * i) for i in range(1, 6)], "NN TTT NN TTT NT", "bf16", align=8)

    # Slices of shared buffers, and a broadcast operand.
    x, weights = f.load("f16", 60, 24), f.load("f16", 24, 3 * 16)
    pairs = [
        (f.slice(x, rows, range(24)), f.slice(weights, range(24), range(16 * i, 16 * i + 16)))
        for i, rows in enumerate([range(7), range(8, 60, 2), range(59, 60)])
    ]
    pairs.append((f.broadcast(f.load("f16", 8), [1], (5, 8)), f.load("f16", 8, 24)))
    f.store(*f.products(pairs, "f32"))


def epilogues(f, scale=1):
    """Each fusion is one launch."""
    scale, results = int(scale), []
    sizes = [[size * scale for size in group] for group in [(40, 24, 16), (1, 72, 40), (67, 8, 0)]]
    pairs = [(f.load("f16", m, k), f.load("f16", k, n)) for m, n, k in sizes]
    for i, y in enumerate(f.products(pairs, "f32")):
        y = f.op("multiply", f.op("add", y, f.vector("f32", y, 1)), f.splat(0.25 - i / 5, y))
        y = f.op("add", y, f.op("convert", f.load("f16", *y.shape), element="f32"))
        row = f.op("iota", shape=y.shape, element="f32", extra="{iota_dimension = 0}")
        results += [f.op("convert", f.op("tanh", y), element="f16"), f.op("add", y, row)]
    f.store(*results)

    # Projections of one input, each into its own number of heads.
    rows, width, results = 19 * scale, 8 * scale, []
    x = f.load("bf16", 2 * rows, 4 * width)
    pairs = [(x, f.load("bf16", 4 * width, heads * width)) for heads in (6, 2, 2)]
    for y in f.products(pairs, "bf16"):
        y = f.op("reshape", y, shape=(2, rows, y.shape[1] // width, width))
        results.append(f.transpose(y, 0, 2, 1, 3))
    f.store(*results)


def written(f):
    """Plain products in one fusion, for --lower-to-hip: in batches, of converted weights, with
    constants of their own, and one that no table can describe."""
    numbers = (
        "{dot_dimension_numbers = #mhlo.dot<lhs_batching_dimensions = [0], rhs_batching_dimensions"
        " = [0], lhs_contracting_dimensions = [2], rhs_contracting_dimensions = [1]>}"
    )
    results = []
    for batch, m, n, k, least in [(3, 40, 24, 16, -2.0), (1, 5, 1, 8, 0.5), (2, 1, 72, 24, 0.0)]:
        weights = f.op("convert", f.load("i8", batch, k, n), element="bf16")
        weights = f.op("multiply", weights, f.vector("bf16", weights, 2))
        x = f.slice(f.load("bf16", batch, 2 * m + 1, k), range(batch), range(1, 2 * m, 2), range(k))
        y = f.op("dot_general", x, weights, shape=(batch, m, n), extra=numbers)
        results.append(f.op("maximum", y, f.splat(least, y)))
    joined = f.concatenate(0, f.load("f16", 3, 8), f.load("f16", 4, 8))
    f.store(*results, f.dot(joined, f.load("f16", 8, 8), "f32"))


def many(f, scale=1):
    sizes = [(i * 7 % 41, 8 + i % 5 * 8, i * 3 % 7 * 8) for i in range(300 * int(scale))]
    f.grouped(sizes, "NT", bias=any_bias)


def types(f):
    sizes = [(150, 144, 80), (1, 272, 160), (300, 16, 0), (77, 64, 528)]
    for element, out in [("f32", "f32"), ("f64", "f64"), ("i8", "i32"), ("f8E4M3FN", "bf16")]:
        for layout in ("NT", "TN"):
            f.grouped(sizes, layout, element, out, align=16)
            f.ragged(5, 304, 144, 80, layout, element, out)
    f.grouped(sizes, "NN", "complex<f32>", bias=any_bias)


def tiles(f):
    """Several waves of tiles, in groups that end within one."""
    sizes = [(1000, 1032, 520), (1, 768, 544), (0, 64, 64), (127, 136, 280), (300, 264, 0)]
    sizes += [(2100, 2056, 72), (513, 8, 1032), (1290, 1544, 264)]
    for i, layout in enumerate(LAYOUTS):
        element = ["f16", "bf16"][i % 2]
        f.grouped(sizes, layout, element, bias=any_bias if i < 2 else None, align=8)
        f.grouped(sizes[i:], layout + "NT"[i % 2], element, ["f32", element][i // 2], align=8)
    f.grouped([(m, n + 1, k) for m, n, k in sizes], "NT", align=8)
    f.grouped([(m, n + 1, k + 3) for m, n, k in sizes])
    f.grouped([(256 * i, 256 * i, 128 * i) for i in range(1, 7)], "NT")


def ragged_epilogue(f, groups, m, n, k):
    """The sizes are computed, and later rows get the bias."""
    sizes = f.op("convert", f.load("i32", groups), element="i64")
    operands = [f.load("bf16", m, k), f.load("bf16", groups, k, n), sizes]
    [y] = f.results("ragged_gemm", operands, [(m, n)], "f32")
    y = f.op("multiply", f.op("add", y, f.vector("f32", y, 1)), f.vector("f32", y, 0))
    f.store(f.op("convert", y, element="bf16"))


def ragged(f):
    f.ragged(5, 200, 72, 40, "NT", "bf16")
    f.ragged(301, 96, 7, 5, "TNT", "f32", count="i64")
    f.ragged(0, 9, 8, 8)
    f.ragged(3, 9, 8, 0)
    ragged_epilogue(f, 21, 150, 24, 16)


def ragged_tiles(f):
    for i, layout in enumerate(LAYOUTS):
        element = ["f16", "bf16"][i % 2]
        f.ragged([8, 64, 1024, 257][i], [9000, 4104, 520, 2000][i], 776, 136, layout, element)
        f.ragged(7, 1504, 1032, 264, layout, element, "f32", count="i64")
    f.ragged(9, 3000, 1001, 136, "NT")
    f.ragged(9, 1000, 200, 133)
    f.ragged(16, 3, 512, 512)
    ragged_epilogue(f, 33, 5000, 1160, 200)


def experts(f):
    """One large kernel of each scheduler."""
    f.grouped([(256 * i, 256 * i, 128 * i) for i in range(1, 11)], "NT", bias=any_bias)
    f.ragged(64, 16640, 1408, 2048, "NT", "bf16")


if __name__ == "__main__":
    function = Function()
    globals()[sys.argv[1]](function, *sys.argv[2:])
    print(function)
