"""Prints a function of fusions that exercise one kind of kernel, for gpu-run --verify.

kernel_cases.py elementwise TYPE...     every op that takes the type, on random numbers
kernel_cases.py special TYPE...         the same on each pair of its special values
kernel_cases.py movement|transposes|reductions|long_reductions|epilogues
"""

import itertools
import sys

UNARY = {
    "abs": "ifc", "negate": "ifc", "sign": "ifc", "not": "bi", "popcnt": "i", "copy": "bifc",
    "count_leading_zeros": "i", "ceil": "f", "floor": "f", "round_nearest_afz": "f",
    "round_nearest_even": "f", "is_finite": "f", "real": "fc", "imag": "fc",
    **dict.fromkeys(["cbrt", "cosine", "exponential", "exponential_minus_one", "log",
                     "log_plus_one", "logistic", "rsqrt", "sine", "sqrt", "tan", "tanh"], "fc"),
}  # fmt: skip
BINARY = {
    "add": "bifc", "subtract": "ifc", "multiply": "bifc", "divide": "ifc", "remainder": "if",
    "power": "ifc", "maximum": "bifc", "minimum": "bifc", "atan2": "fc", "and": "bi", "or": "bi",
    "xor": "bi", "shift_left": "i", "shift_right_arithmetic": "i", "shift_right_logical": "i",
}  # fmt: skip
TYPES = ["i1", "i8", "ui8", "i16", "i32", "ui32", "i64", "ui64", "f16", "bf16", "f32", "f64"]
TYPES += ["f8E4M3FN", "f8E5M2", "f8E4M3FNUZ", "complex<f32>"]
NOT_FINITE = {"f16": ("7C00", "FC00", "7E00"), "bf16": ("7F80", "FF80", "7FC0")}
NOT_FINITE |= {"f32": ("7F800000", "FF800000", "7FC00000"), "f8E5M2": ("7C", "FC", "7E")}
NOT_FINITE |= {"f64": ("7FF" + "0" * 13, "FFF" + "0" * 13, "7FF8" + "0" * 12)}


def shaped(kind, shape, element, layout=""):
    return f"{kind}<{''.join(f'{size}x' for size in shape)}{element}{layout}>"


def integers(values):
    return f"dense<{list(values)}> : tensor<{len(values)}xi64>"


class Value:
    def __init__(self, name, shape, element):
        self.name, self.shape, self.element = name, tuple(shape), element
        self.type = shaped("tensor", shape, element)


class Function:
    """Ops gather in a fusion until `store` ends it."""

    def __init__(self):
        self.globals, self.arguments, self.lines, self.fused = [], [], [], []
        self.names = (f"%v{i}" for i in itertools.count())

    def buffer(self, shape, element, strides=None):
        type_ = shaped("memref", shape, element, f", strided<{strides}>" if strides else "")
        self.arguments.append(f"%arg{len(self.arguments)}: {type_}")
        return f"%arg{len(self.arguments) - 1}", type_

    def load(self, element, *shape, strides=None, literal=None):
        if literal:
            name, type_, symbol = (
                next(self.names),
                shaped("memref", shape, element),
                len(self.globals),
            )
            self.globals.append(f"memref.global constant @g{symbol} : {type_} = dense<{literal}>")
            self.lines.append(f"{name} = memref.get_global @g{symbol} : {type_}")
        else:
            name, type_ = self.buffer(shape, element, strides)
        value = Value(next(self.names), shape, element)
        self.fused.append(f"{value.name} = bufferization.to_tensor {name} : {type_}")
        return value

    def op(self, name, *operands, shape=None, element=None, extra=""):
        shape = operands[-1].shape if shape is None else shape
        value = Value(next(self.names), shape, element or operands[-1].element)
        names, types = ", ".join(x.name for x in operands), ", ".join(x.type for x in operands)
        self.fused.append(
            f'{value.name} = "mhlo.{name}"({names}) {extra} : ({types}) -> {value.type}'
        )
        return value

    def scalar(self, literal, element):
        extra = f"{{value = dense<{literal}> : tensor<{element}>}}"
        return self.op("constant", shape=(), element=element, extra=extra)

    def compare(self, direction, x, y, more=""):
        extra = f"{{comparison_direction = #mhlo<comparison_direction {direction}>{more}}}"
        return self.op("compare", x, y, element="i1", extra=extra)

    def broadcast(self, x, dimensions, shape):
        return self.op(
            "broadcast_in_dim",
            x,
            shape=shape,
            extra=f"{{broadcast_dimensions = {integers(dimensions)}}}",
        )

    def transpose(self, x, *order):
        return self.op(
            "transpose",
            x,
            shape=[x.shape[i] for i in order],
            extra=f"{{permutation = {integers(order)}}}",
        )

    def slice(self, x, *ranges):
        parts = {"start_indices": "start", "limit_indices": "stop", "strides": "step"}
        lists = (
            f"{name} = {integers([getattr(r, part) for r in ranges])}"
            for name, part in parts.items()
        )
        return self.op("slice", x, shape=[len(r) for r in ranges], extra=f"{{{', '.join(lists)}}}")

    def reverse(self, x, *dimensions):
        return self.op("reverse", x, extra=f"{{dimensions = {integers(dimensions)}}}")

    def pad(self, x, fill, *paddings):
        """Each is low, high and interior."""
        names = ["edge_padding_low", "edge_padding_high", "interior_padding"]
        lists = (f"{name} = {integers([p[i] for p in paddings])}" for i, name in enumerate(names))
        shape = [
            low + size + max(size - 1, 0) * interior + high
            for size, (low, high, interior) in zip(x.shape, paddings, strict=True)
        ]
        return self.op("pad", x, fill, shape=shape, extra=f"{{{', '.join(lists)}}}")

    def concatenate(self, axis, *pieces):
        shape = list(pieces[0].shape)
        shape[axis] = sum(x.shape[axis] for x in pieces)
        return self.op("concatenate", *pieces, shape=shape, extra=f"{{dimension = {axis}}}")

    def reduce(self, combiner, x, initial, *dimensions):
        scalar = f"tensor<{x.element}>"
        extra = (
            f"({{ ^bb0(%x: {scalar}, %y: {scalar}): %z = mhlo.{combiner} %x, %y : {scalar} "
            f"mhlo.return %z : {scalar} }}) {{dimensions = {integers(dimensions)}}}"
        )
        shape = [size for i, size in enumerate(x.shape) if i not in dimensions]
        return self.op("reduce", x, self.scalar(initial, x.element), shape=shape, extra=extra)

    def argmax(self, x, axis):
        index = self.op("iota", shape=x.shape, element="i32", extra=f"{{iota_dimension = {axis}}}")
        seeds = [self.scalar("0xFF800000", "f32"), self.scalar(0, "i32")]
        shape = [size for i, size in enumerate(x.shape) if i != axis]
        results = [Value(next(self.names), shape, element) for element in ("f32", "i32")]
        names, types = (", ".join(getattr(r, key) for r in results) for key in ("name", "type"))
        self.fused.append(f"""{names} = mhlo.reduce({x.name} init: {seeds[0].name}),
          ({index.name} init: {seeds[1].name}) across dimensions = [{axis}]
          : ({x.type}, {index.type}, tensor<f32>, tensor<i32>) -> ({types})
          reducer(%x: tensor<f32>, %y: tensor<f32>) (%i: tensor<i32>, %j: tensor<i32>) {{
            %more = mhlo.compare GT, %x, %y : (tensor<f32>, tensor<f32>) -> tensor<i1>
            %same = mhlo.compare EQ, %x, %y : (tensor<f32>, tensor<f32>) -> tensor<i1>
            %first = mhlo.minimum %i, %j : tensor<i32>
            %winner = mhlo.select %more, %i, %j : tensor<i1>, tensor<i32>
            %k = mhlo.select %same, %first, %winner : tensor<i1>, tensor<i32>
            %z = mhlo.maximum %x, %y : tensor<f32>
            mhlo.return %z, %k : tensor<f32>, tensor<i32>
          }}""")
        return results

    def dot(self, x, y, element, tuning=None):
        numbers = "#mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>"
        numbers += f", tuning = {{{tuning}}}" if tuning else ""
        extra = f"{{dot_dimension_numbers = {numbers}}}"
        return self.op(
            "dot_general", x, y, shape=(x.shape[0], y.shape[1]), element=element, extra=extra
        )

    def store(self, *values, strides=None):
        for value in values:
            name, type_ = self.buffer(value.shape, value.element, strides)
            self.fused.append(
                f"bufferization.materialize_in_destination {value.name} in writable {name} "
                f": ({value.type}, {type_}) -> ()"
            )
        self.lines += [
            '"lmhlo.fusion"() ({',
            *self.fused,
            '"lmhlo.terminator"() : () -> ()',
            "}) : () -> ()",
        ]
        self.fused = []

    def __str__(self):
        return "\n".join(
            [
                *self.globals,
                f"func.func @main({', '.join(self.arguments)}) {{",
                *self.lines,
                "return",
                "}",
            ]
        )


def kind_of(element):
    return "b" if element == "i1" else "c" if "<" in element else "f" if "f" in element else "i"


def every_op(f, x, y, size):
    """`size` is x's magnitude, for the ops that would give NaN for half of all numbers."""
    kind, part = kind_of(x.element), x.element.removeprefix("complex<").removesuffix(">")
    changed = {"abs": part, "real": part, "imag": part, "is_finite": "i1"}
    positive = ("log", "log_plus_one", "rsqrt", "sqrt", "power")
    results = [
        f.op(name, size if name in positive else x, element=changed.get(name))
        for name in UNARY
        if kind in UNARY[name]
    ]
    results += [
        f.op(name, size if name in positive else x, y) for name in BINARY if kind in BINARY[name]
    ]
    results += [f.compare(direction, x, y) for direction in ("EQ", "NE", "GE", "GT", "LE", "LT")]
    results += [f.op("select", results[-1], x, y), f.op("clamp", y, x, size)]
    results += [f.op("convert", x, element=element) for element in TYPES]
    if kind == "f":
        results.append(f.compare("LT", x, y, ", compare_type = #mhlo<comparison_type TOTALORDER>"))
    if x.element in ("f32", "f64"):
        results += [f.op("complex", x, y, element=f"complex<{part}>")]
    if x.element in ("i16", "i32"):
        results.append(f.op("bitcast_convert", x, element="u" + x.element))
    f.store(*results)


def elementwise(f, *elements):
    for element in elements:
        x, y = f.load(element, 203), f.load(element, 203)
        every_op(f, x, y, f.op("abs", x) if kind_of(element) == "f" else x)


def special(f, *elements):
    for element in elements:
        if kind_of(element) == "f":
            values = ["0.0", "-0.0", "1.0", "-1.0", "0.5", "-1.5", "2.5", "-2.0", "0x1"]
            values += [f"0x{bits}" for bits in NOT_FINITE.get(element, ())]
        else:
            width = int(element.lstrip("ui"))
            top = 2 ** (width - 1)
            values = [0, 1, 2, 3, width - 1, width, top - 1, top, 2 * top - 2, 2 * top - 1]
        pairs = list(itertools.product(map(str, values), repeat=2))
        x, y = (
            f.load(element, len(pairs), literal=f"[{', '.join(side)}]")
            for side in zip(*pairs, strict=True)
        )
        every_op(f, x, y, x)


def movement(f):
    x, row = f.load("f16", 70, 24, 40), f.load("f16", 40)
    f.store(f.op("add", x, f.broadcast(row, [2], x.shape)), f.op("reshape", x, shape=(1680, 40)))
    f.store(f.op("negate", f.load("f32", 333, 101)))
    f.store(f.slice(f.load("i8", 300, 500), range(3, 300, 2), range(1, 481)), strides=[500, 1])
    x = f.load("bf16", 520, 64)
    f.store(
        f.concatenate(
            1, f.op("negate", f.slice(x, range(520), range(32, 64))), f.load("bf16", 520, 0), x
        )
    )
    inner = f.concatenate(0, f.load("i32", 5, 7), f.load("i32", 2, 7))
    iota = f.op("iota", shape=(7, 4), element="i32", extra="{iota_dimension = 1}")
    f.store(
        f.op(
            "reshape",
            f.concatenate(1, f.load("i32", 7, 3), f.transpose(inner, 1, 0), iota),
            shape=(2, 49),
        )
    )
    f.store(f.op("reshape", f.transpose(f.load("f32", 6, 10, 14), 2, 0, 1), shape=(4, 21, 10)))
    f.store(f.reverse(f.op("reshape", f.reverse(f.load("f16", 90, 64), 1), shape=(6, 15, 64)), 1))
    f.store(f.pad(f.load("f16", 500, 64), f.load("f16"), (3, -2, 0), (8, 16, 0)))
    x = f.op("reshape", f.transpose(f.load("f32", 6, 10), 1, 0), shape=(4, 15))
    x = f.op("negate", f.pad(x, f.scalar(2.5, "f32"), (-1, 4, 2), (5, -3, 1)))
    f.store(f.concatenate(1, x, f.pad(f.load("f32", 13, 0), f.load("f32"), (0, 0, 0), (-1, 4, 3))))


def transposes(f):
    f.store(f.op("convert", f.transpose(f.load("f32", 136, 200), 1, 0), element="bf16"))
    f.store(f.transpose(f.load("i8", 3, 67, 5, 45), 2, 3, 0, 1))
    f.store(f.op("add", f.transpose(f.load("f16", 72, 40), 1, 0), f.load("f16", 40, 72)))
    f.store(f.op("abs", f.load("f64", 34, 50)), strides=[1, 36])


def softmax(f, element, rows, columns):
    x = f.op("convert", f.load(element, rows, columns), element="f32")
    highest = f.broadcast(f.reduce("maximum", x, "0xFF800000", 1), [0], x.shape)
    powers = f.op("exponential", f.op("subtract", x, highest))
    total = f.reduce("add", powers, "0.0", 1)
    f.store(
        f.op("convert", f.op("divide", powers, f.broadcast(total, [0], x.shape)), element=element),
        total,
    )


def reductions(f):
    softmax(f, "f32", 77, 10)
    softmax(f, "bf16", 9, 1000)
    softmax(f, "f16", 3, 4099)
    x = f.op("negate", f.load("f16", 50, 3, 136))
    f.store(f.op("reshape", f.reduce("add", x, "5.0", 2), shape=(50, 3, 1)), x)
    f.store(f.reduce("minimum", f.load("i8", 40, 72), 100, 0))
    f.store(f.reduce("multiply", f.load("i32", 5, 7, 3, 6), 3, 0, 2))
    f.store(f.reduce("or", f.load("i1", 300, 3), "false", 1))
    f.store(f.reduce("add", f.load("f64", 4, 0), "2.0", 1))
    f.store(*f.argmax(f.load("f32", 19, 300), 1))


def long_reductions(f):
    softmax(f, "bf16", 2, 70000)
    softmax(f, "f32", 2, 300007)
    x = f.op("abs", f.load("bf16", 3001, 264))
    f.store(f.op("sqrt", f.reduce("add", x, "1.0", 0)), x)
    f.store(f.reduce("add", f.load("f32", 700, 301), "0.0", 0, 1))
    f.store(f.reduce("xor", f.load("ui16", 3, 80000), 7, 1))
    f.store(*f.argmax(f.load("f32", 20000, 3), 0))


def epilogues(f, scale=1):
    m, n, k = 136 * int(scale), 200 * int(scale), 72 * int(scale)
    x = f.load("bf16", m, k)
    gate, up = (f.dot(x, f.transpose(f.load("bf16", n, k), 1, 0), "f32") for _ in range(2))
    f.store(f.op("convert", f.op("multiply", f.op("logistic", gate), up), element="bf16"))
    y = f.dot(
        f.slice(f.load("f16", m + 9, k + 16), range(9, m + 9), range(8, k + 8)),
        f.load("f16", k, n),
        "f16",
    )
    y = f.op("add", y, f.broadcast(f.load("f16", n), [1], y.shape))
    f.store(f.op("tanh", y), y, f.transpose(f.op("convert", y, element="f32"), 1, 0))
    y = f.dot(f.load("f16", m, k), f.load("f16", k, n), "f16")
    f.store(f.transpose(f.op("reshape", y, shape=(m, 5, n // 5)), 1, 0, 2))
    weights = f.load("f16", k, n)
    f.store(f.op("subtract", *(f.dot(f.load("f16", m - 1, k), weights, "f32") for _ in range(2))))


if __name__ == "__main__":
    function = Function()
    globals()[sys.argv[1]](function, *sys.argv[2:])
    print(function)
