"""Prints a function of random products with a vector, to verify: gemv_cases.py FIRST:LAST"""

import random
import sys
from math import prod

from indexing_cases import Function, combiner, listed, tensor

TYPES = ["bf16", "bf16", "f16", "f32", "f64"]


class Case:
    """Values are pairs of a name and a shape. All have one type."""

    def __init__(self, f, r):
        self.f, self.r, self.element = f, r, r.choice(TYPES)

    def op(self, name, operands, shape, attributes="", regions=()):
        results = [tensor(shape, self.element)]
        names = [x[0] for x in operands]
        return self.f.op(f"mhlo.{name}", names, results, attributes, regions)[0], shape

    def argument(self, *shape):
        return self.f.argument(shape, self.element), list(shape)

    def map(self, name, *operands):
        return self.op(name, operands, operands[0][1])

    def splat(self, number, shape):
        return self.op(
            "constant", [], shape, f"value = dense<{number}> : {tensor(shape, self.element)}"
        )

    def broadcast(self, x, dimensions, shape):
        return self.op(
            "broadcast_in_dim", [x], shape, f"broadcast_dimensions = {listed(dimensions)}"
        )

    def reshape(self, x, *shape):
        return self.op("reshape", [x], list(shape))

    def slice(self, x, start, limit, step=1):
        *outer, _ = x[1]
        attributes = f"start_indices = {listed([0] * len(outer) + [start])}, "
        attributes += f"limit_indices = {listed([*outer, limit])}, "
        attributes += f"strides = {listed([1] * len(outer) + [step])}"
        return self.op("slice", [x], [*outer, len(range(start, limit, step))], attributes)

    def join(self, x, y):
        *outer, last = x[1]
        return self.op("concatenate", [x, y], [*outer, 2 * last], f"dimension = {len(outer)}")

    def mean(self, x):
        *units, depth = x[1]
        sums = [combiner("add", self.element)]
        total = self.op(
            "reduce", [x, self.splat(0.0, [])], units, f"dimensions = {listed([len(units)])}", sums
        )
        return self.broadcast(
            self.map("divide", total, self.splat(float(depth), units)), range(len(units)), x[1]
        )

    def norm(self, x):
        if self.r.random() < 0.5:
            x = self.map("subtract", x, self.mean(x))
        spread = self.map("add", self.mean(self.map("multiply", x, x)), self.splat(0.5, x[1]))
        scaled = self.map("multiply", x, self.map("rsqrt", spread))
        return self.map("multiply", scaled, self.argument(*x[1]))

    def matrix(self, shape, row_axis):
        if self.element == "f64" or self.r.random() < 0.8:
            return self.argument(*shape)
        narrow = self.op(
            "convert", [(self.f.argument(shape, self.r.choice(["i8", "f8E4M3FN"])),)], shape
        )
        scales = self.map(
            "multiply", self.argument(shape[row_axis]), self.splat(2.0**-7, [shape[row_axis]])
        )
        return self.map("multiply", narrow, self.broadcast(scales, [row_axis], shape))

    def product(self, x, rows, by_rows):
        *units, depth = x[1]
        matrix = self.matrix([rows, depth] if by_rows else [depth, rows], int(not by_rows))
        operands, axes = [x, matrix], [len(units), int(by_rows)]
        shape = [*units, rows]
        if not units and self.r.random() < 0.5:
            operands, axes = operands[::-1], axes[::-1]
        numbers = (
            f"lhs_contracting_dimensions = [{axes[0]}], rhs_contracting_dimensions = [{axes[1]}]"
        )
        return self.op(
            "dot_general", operands, shape, f"dot_dimension_numbers = #mhlo.dot<{numbers}>"
        )

    def rotate(self, y, width):
        """As halves, as a whole plus its turned halves, or as neighbouring pairs."""
        heads, half, style = prod(y[1]) // width, width // 2, self.r.randrange(3)
        y = self.reshape(y, heads, width)
        size = width if style == 1 else half
        cos, sin = (self.broadcast(self.argument(size), [1], [heads, size]) for _ in range(2))
        ranges = [(0, width, 2), (1, width, 2)] if style == 2 else [(0, half), (half, width)]
        a, b = (self.slice(y, *x) for x in ranges)
        if style == 1:
            turned = self.join(self.map("negate", b), a)
            return self.map("add", self.map("multiply", y, cos), self.map("multiply", turned, sin))
        low = self.map("subtract", self.map("multiply", a, cos), self.map("multiply", b, sin))
        high = self.map("add", self.map("multiply", b, cos), self.map("multiply", a, sin))
        if style == 2:
            low, high = (self.reshape(x, heads, half, 1) for x in (low, high))
        return self.reshape(self.join(low, high), heads, width)

    def append(self, y, width):
        heads = prod(y[1]) // width
        zero = self.f.op("mhlo.constant", [], ["tensor<i32>"], "value = dense<0> : tensor<i32>")
        cache = self.argument(heads, 5, width)
        if self.r.random() < 0.5:
            cache = self.map("negate", cache)
        starts = [zero, [self.f.starts([], "i32", 5)], zero]
        return self.op(
            "dynamic_update_slice", [cache, self.reshape(y, heads, 1, width), *starts], cache[1]
        )

    def finish(self, y, width):
        if self.r.random() < 0.4:
            y = self.map("add", y, self.argument(*y[1]))
        if width % 2 == 0 and self.r.random() < 0.5:
            y = self.rotate(y, width)
        if self.r.random() < 0.4:
            y = self.append(y, width)
        self.f.results.append(y[0])

    def build(self):
        r = self.r
        x = self.argument(*[1] * r.randrange(3), r.choice([1, 7, 64, 200, 768, 2050, 2304]))
        x = self.norm(x) if r.random() < 0.6 else x
        by_rows, width = r.random() < 0.5, r.choice([1, 6, 16, 32])
        for _ in range(r.randint(1, 3)):
            rows, form = width * r.choice([1, 3, 10]), r.randrange(5)
            by_rows ^= r.random() < 0.1
            y = self.product(x, rows * (3 if form == 0 else 2 if form == 1 else 1), by_rows)
            if form == 0:
                for i in range(3):
                    self.finish(self.slice(y, i * rows, (i + 1) * rows), width)
                continue
            if form == 1:
                y = self.map("multiply", self.slice(y, 0, rows), self.slice(y, rows, 2 * rows))
            if form == 2:
                y = self.map("multiply", y, self.product(x, rows, by_rows))
            self.finish(y, width)


if __name__ == "__main__":
    function = Function()
    for seed in range(*map(int, sys.argv[1].split(":"))):
        Case(function, random.Random(seed)).build()
    print(function)
