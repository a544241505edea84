"""Makes random modules from a seed, and checks that they survive printing and parsing."""

import argparse
import math
import random

import round_trip

INTEGERS = {"i1": (0, 1), "i8": (-128, 255), "si16": (-32768, 32767), "ui32": (0, 2**32 - 1)}
INTEGERS |= {"i64": (-(2**63), 2**64 - 1), "index": (-(2**63), 2**63 - 1)}
FLOATS = {"f8E4M3FN": 8, "f16": 16, "bf16": 16, "f32": 32, "f64": 64}
TENSOR = "tensor<2x?xf32>"


class Generator:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.names = 0

    def one_of(self, *makers):
        return self.rng.choice(makers)()

    def several(self, make, least=0):
        return [make() for _ in range(self.rng.randint(least, 3))]

    def listed(self, make, least=0):
        return ", ".join(self.several(make, least))

    def name(self):
        self.names += 1
        return self.rng.choice(["", "v", "a.b_$"]) + str(self.names)

    def string(self):
        pieces = ["a", " ", "\\n", "\\\\", '\\"', "\\7F", "é", "}", ">", "//"]
        return '"' + "".join(self.rng.choices(pieces, k=self.rng.randint(1, 5))) + '"'

    def scalar(self):
        return self.rng.choice([*INTEGERS, *FLOATS])

    def number(self, scalar):
        if scalar in INTEGERS:
            low, high = INTEGERS[scalar]
            return str(self.rng.choice([low, high, 0, 1, self.rng.randint(low, high)]))
        if self.rng.random() < 0.5:
            return hex(self.rng.getrandbits(FLOATS[scalar]))
        return f"{self.rng.uniform(-9, 9):.{self.rng.randint(1, 17)}f}e{self.rng.randint(-9, 1)}"

    def affine(self, rank, depth=2):
        if not depth:
            return f"d{self.rng.randrange(rank)}"
        left, constant = self.affine(rank, depth - 1), self.rng.randint(2, 9)
        return self.one_of(
            lambda: f"({left} {self.rng.choice('+-')} {self.affine(rank, depth - 1)})",
            lambda: f"{left} {self.rng.choice(['*', 'mod', 'floordiv', 'ceildiv'])} {constant}",
            lambda: f"({left} {self.rng.choice('+-')} {constant})",
            lambda: f"-{left}",
        )

    def memref(self):
        sizes = self.several(lambda: self.rng.choice("0179?"), least=1)
        strides = ", ".join(self.rng.choice(["1", "-3", "?", "64"]) for _ in sizes)
        # One term for each dimension, which leaves mlir-opt nothing to simplify.
        terms = " + ".join(f"d{i} * {self.rng.randint(1, 9)}" for i in range(len(sizes)))
        names = ", ".join(f"d{i}" for i in range(len(sizes)))
        layout = self.rng.choice(
            ["", f", strided<[{strides}], offset: ?>", f", affine_map<({names}) -> ({terms})>"]
        )
        return f"memref<{'x'.join(sizes)}x{self.scalar()}{layout}{self.rng.choice(['', ', 3'])}>"

    def type(self, depth=2):
        def inner():
            return self.type(depth - 1)

        leaves = [self.scalar, self.memref, lambda: f"tensor<*x{self.scalar()}>"]
        leaves += [lambda: "tensor<3x?xcomplex<f32>>", lambda: f"!other.t<{self.string()}>"]
        nested = [lambda: f"tuple<{self.listed(inner)}>"]
        nested += [lambda: f"({self.listed(inner)}) -> ({self.listed(inner)})"]
        return self.one_of(*leaves, *(nested if depth else []))

    def dense(self):
        scalar, shape = self.scalar(), self.several(lambda: self.rng.choice([1, 2, 5, 6]))
        splat = self.rng.random() < 0.3 or math.prod(shape) > 200

        def rows(sizes):
            if splat or not sizes:
                return self.number(scalar)
            return "[" + ", ".join(rows(sizes[1:]) for _ in range(sizes[0])) + "]"

        return f"dense<{rows(shape)}> : tensor<{''.join(f'{size}x' for size in shape)}{scalar}>"

    def location(self, depth=2):
        def inner():
            return self.location(depth - 1)

        leaves = [lambda: "unknown", lambda: f"{self.string()}:{self.rng.randrange(99)}:7"]
        nested = [lambda: f"{self.string()}({inner()})", lambda: f"fused[{self.listed(inner, 2)}]"]
        nested += [lambda: f"callsite({inner()} at {inner()})"]
        return self.one_of(*leaves, *(nested if depth else []))

    def dictionary(self, depth=2):
        keys = dict.fromkeys(self.several(lambda: self.one_of(self.string, lambda: "key.a")))
        return "{" + ", ".join(f"{key} = {self.attribute(depth)}" for key in keys) + "}"

    def attribute(self, depth):
        scalar, real = self.scalar(), self.rng.choice(["f32", "f64"])
        leaves = [self.string, self.dense, self.type, lambda: "unit", lambda: f"@{self.string()}"]
        leaves += [lambda: f"{self.number(scalar)} : {scalar}"]
        leaves += [lambda: f"array<{real}: {self.listed(lambda: self.number(real), 1)}>"]
        if self.simplifiable:
            leaves += [lambda: f"affine_map<(d0, d1) -> ({self.affine(2, 3)})>"]
        nested = [lambda: f"[{self.listed(lambda: self.attribute(depth - 1))}]"]
        nested += [lambda: self.dictionary(depth - 1)]
        return self.one_of(*leaves, *(nested if depth else []))

    def unknown_op(self, values, depth):
        operands = self.several(lambda: self.rng.choice(values))
        results, name = self.several(self.type), self.name()
        regions = self.listed(lambda: self.region(values, depth - 1)) if depth else ""
        values += [(f"%{name}#{i}", result) for i, result in enumerate(results)]
        return (
            (f"%{name}:{len(results)} = " if results else "")
            + f'"other.op"({", ".join(value for value, _ in operands)})'
            + (f" ({regions})" if regions else "")
            + f" {self.dictionary()} : ({', '.join(t for _, t in operands)})"
            + f" -> ({', '.join(results)})"
        )

    def known_op(self, values):
        tensors = [value for value, t in values if t == TENSOR]
        lhs, rhs, name = self.rng.choice(tensors), self.rng.choice(tensors), f"%{self.name()}"
        if self.rng.random() < 0.3:
            return f"{name} = mhlo.constant {self.dense()}"
        values.append((name, TENSOR))
        op = self.rng.choice([f"add {lhs}, {rhs}", f"tanh {lhs}", f"clamp {lhs}, {rhs}, {lhs}"])
        return f"{name} = mhlo.{op} {self.dictionary(1)} : {TENSOR}"

    def ops(self, values, depth):
        def op():
            text = self.one_of(
                lambda: self.known_op(values), lambda: self.unknown_op(values, depth)
            )
            return f"{text} loc({self.location()})\n"

        return "".join(self.several(op, least=1))

    def region(self, values, depth):
        arguments = self.several(lambda: (f"%{self.name()}", self.type()))
        label = ", ".join(f"{name}: {t}" for name, t in arguments)
        return f"{{\n^entry({label}):\n{self.ops(values + arguments, depth)}}}"

    def module(self, simplifiable):
        """With `simplifiable`, it has affine maps that mlir-opt would rewrite."""
        self.simplifiable = simplifiable
        return f"func.func @f(%x: {TENSOR}) {{\n{self.ops([('%x', TENSOR)], 2)}return\n}}\n"


parser = argparse.ArgumentParser()
parser.add_argument("--seed", type=int, required=True)
parser.add_argument("--modules", type=int, required=True)
parser.add_argument("--mlir-opt", action="store_true")
options = parser.parse_args()
generator = Generator(options.seed)
modules = [generator.module(not options.mlir_opt) for _ in range(options.modules)]
check = round_trip.check_with_mlir_opt if options.mlir_opt else round_trip.check
check("// -----\n".join(modules).encode(), "-split-input-file", "-allow-unregistered-dialect")
