"""Runs seeded random buffer programs before and after fusion, and shrinks those that differ.

random_programs.py [--device=ref|cpu|hip|cuda] [--target=ARCH] [--seeds=FIRST:END] [--print]

Each program reads and writes overlapping, strided and reinterpreted views of a few byte buffers,
and temporaries. Its numbers are integers, or small whole floats, so every order of evaluation
gives the same bits and the comparison is exact. Several programs share a function, to save on
processes. With `ref` only the passes are tested; with any other device the kernels too.
"""

import argparse
import itertools
import math
import random
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy

BYTES = {"i1": 1, "i8": 1, "i16": 2, "i32": 4, "i64": 8, "f16": 2, "f32": 4}
INTEGERS = ["i32", "i32", "i32", "i8", "i16", "i64"]
ROOT_BYTES = 4096
MOST_ELEMENTS = 256
SYMBOLIC_SIZE = 5
PIPELINES = [
    "--fuse",
    "--fuse",
    "--fuse-gemm --fuse-elementwise",
    "--fuse-elementwise --fuse-gemm",
    "--fuse-elementwise",
    "--fuse=max-ops=3",
    "--fuse=max-inputs=2",
    "--fuse=max-outputs=1",
    "--fuse --fuse",
    "--to-values",
    "--group-gemms",
    "--group-gemms --fuse-gemm --fuse-elementwise",
]


def integers(values):
    return f"dense<{list(values) or ''}> : tensor<{len(values)}xi64>"


def row_major(shape):
    return [math.prod(shape[i + 1 :]) for i in range(len(shape))]


@dataclass(frozen=True)
class Buffer:
    name: str
    shape: tuple
    element: str
    layout: str = ""

    @property
    def type(self):
        sizes = "".join("?x" if self.is_symbolic(size) else f"{size}x" for size in self.shape)
        return f"memref<{sizes}{self.element}{self.layout}>"

    @staticmethod
    def is_symbolic(size):
        return isinstance(size, Symbol)


class Symbol(int):
    """A size that the IR spells `?`. No static size has its value."""


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.names = (f"%s{seed}_{i}" for i in itertools.count())
        self.lines, self.arguments, self.readable, self.writable = [], [], [], []
        self.sizes = [self.random.choice([2, 3, 4, 4, 6, 8, 8, 16]) for _ in range(2)] + [1]
        self.roots = [self.argument((ROOT_BYTES,), "i8") for _ in range(self.random.randint(1, 2))]
        if self.random.random() < 0.2:
            self.sizes[0] = Symbol(SYMBOLIC_SIZE)
            source = self.argument((self.sizes[0],), "i32")
            self.symbol = self.define(f"memref.dim {source.name}, {self.index(0)} : {source.type}")
        if self.random.random() < 0.3:
            self.roots.append(self.allocate((ROOT_BYTES,), "i8"))
            self.op("copy", self.roots[0], self.roots[-1])
        self.visibility = self.random.choice([0.1, 0.3, 0.7])
        steps = [self.unary] * 3 + [self.binary] * 6 + [self.reduce, self.product] * 2
        steps += [self.convert, self.select, self.transpose, self.reshape, self.slice, self.fill]
        steps += [self.broadcast, self.concatenate, self.normalise, self.gate, self.fusion]
        steps += [self.grouped, self.ragged, self.projections, self.dequantise]
        for _ in range(self.random.randint(2, 60 if seed % 50 == 49 else 12)):
            self.random.choice(steps)()
        for buffer in self.readable[-2:]:
            self.op("copy", buffer, self.argument(buffer.shape, buffer.element))

    def define(self, text):
        name = next(self.names)
        self.lines.append(f"{name} = {text}")
        return name

    def index(self, value):
        return self.define(f"arith.constant {value} : index")

    def argument(self, shape, element):
        self.arguments.append(Buffer(next(self.names), tuple(shape), element))
        return self.arguments[-1]

    def symbols(self, shape):
        return ", ".join(self.symbol for size in shape if Buffer.is_symbolic(size))

    def allocate(self, shape, element):
        type_ = Buffer("", tuple(shape), element).type
        name = self.define(f"memref.alloc({self.symbols(shape)}) : {type_}")
        return Buffer(name, tuple(shape), element)

    def view(self, shape, element):
        """Few offsets, so that views often coincide or overlap."""
        root = self.random.choice(self.roots)
        shift = self.index(self.random.choice([0, 0, 8, 16, 256, 1024, 2048]))
        plain = self.random.random() < 0.6 or any(map(Buffer.is_symbolic, shape))
        flat = Buffer("", tuple(shape) if plain else (2048 // BYTES[element],), element)
        name = self.define(
            f"memref.view {root.name}[{shift}][{self.symbols(flat.shape)}]"
            f" : {root.type} to {flat.type}"
        )
        if plain:
            return Buffer(name, flat.shape, element)
        order = self.random.sample(range(len(shape)), len(shape))
        padded = [shape[i] + self.random.choice([0, 0, 1]) for i in order]
        step, offset = self.random.choice([(1, 0), (1, 0), (1, 3), (2, 0), (2, 1)])
        if math.prod(padded) * step + offset > flat.shape[0]:
            padded, step, offset = [shape[i] for i in order], 1, 0
        strides = [row_major(padded)[order.index(i)] * step for i in range(len(shape))]
        result = Buffer("", tuple(shape), element, f", strided<{strides}, offset: {offset}>")
        name = self.define(
            f"memref.reinterpret_cast {name} to offset: [{offset}], sizes: {list(shape)}, "
            f"strides: {strides} : {flat.type} to {result.type}"
        )
        return Buffer(name, result.shape, element, result.layout)

    def shape(self, rank=None):
        rank = self.random.choice([0, 1, 2, 2, 2, 2, 3]) if rank is None else rank
        shape = tuple(self.random.choices(self.sizes, [4, 4, 1], k=rank))
        return shape if math.prod(shape) <= MOST_ELEMENTS else self.shape(rank)

    def input(self, shape=None, element=None, rank=None):
        """Prefers what was written last."""
        found = [
            x
            for x in self.readable
            if shape in (None, x.shape) and element in (None, x.element)
            and rank in (None, len(x.shape))
        ]  # fmt: skip
        if found and self.random.random() < 0.85:
            return found[-min(len(found), 1 + int(self.random.expovariate(0.7)))]
        shape = self.shape(rank) if shape is None else shape
        element = element or self.random.choice(INTEGERS)
        is_view = self.random.random() < 0.7 and math.prod(shape) <= MOST_ELEMENTS
        buffer = self.view(shape, element) if is_view else self.argument(shape, element)
        self.readable.insert(0, buffer)
        self.writable.append(buffer)
        return buffer

    def output(self, shape, element):
        shape, chance = tuple(shape), self.random.random()
        if element not in INTEGERS:
            return self.allocate(shape, element)
        known = [x for x in self.writable if (x.shape, x.element) == (shape, element)]
        if chance > self.visibility or math.prod(shape) > MOST_ELEMENTS:
            buffer = self.allocate(shape, element)
        elif known and chance < self.visibility * 0.4:
            buffer = self.random.choice(known)
        else:
            buffer = (self.view if chance < self.visibility * 0.8 else self.argument)(
                shape, element
            )
        self.readable.append(buffer)
        self.writable.append(buffer)
        return buffer

    def op(self, name, *buffers, extra="", dialect="lmhlo"):
        names, types = ", ".join(x.name for x in buffers), ", ".join(x.type for x in buffers)
        self.lines.append(f'"{dialect}.{name}"({names}) {extra} : ({types}) -> ()')
        return buffers[-1]

    def like(self, x):
        return self.input(x.shape, x.element)

    def unary(self, x=None):
        x = x or self.input()
        name = self.random.choice(["negate", "not", "abs", "copy", "popcnt"])
        return self.op(name, x, self.output(x.shape, x.element))

    def binary(self, x=None, y=None):
        x = x or self.input()
        name = self.random.choice(["add", "add", "subtract", "multiply", "xor", "maximum"])
        operands = self.random.sample([x, y or self.like(x)], 2)
        return self.op(name, *operands, self.output(x.shape, x.element))

    def convert(self, x=None, element=None):
        x = x or self.input()
        return self.op("convert", x, self.output(x.shape, element or self.random.choice(INTEGERS)))

    def select(self):
        x = self.input()
        test = self.input(self.random.choice([x.shape, x.shape, ()]))
        less = "{comparison_direction = #mhlo<comparison_direction LT>}"
        mask = self.op("compare", test, self.like(test), self.output(test.shape, "i1"), extra=less)
        self.op("select", mask, x, self.like(x), self.output(x.shape, x.element))

    def constant(self, literal, buffer):
        tensor = Buffer("", buffer.shape, buffer.element).type.replace("memref", "tensor")
        return self.op("constant", buffer, extra=f"{{value = dense<{literal}> : {tensor}}}")

    def fill(self):
        x = self.input()
        if any(map(Buffer.is_symbolic, x.shape)) or (x.shape and self.random.random() < 0.3):
            axis = f"{{iota_dimension = {self.random.randrange(len(x.shape))}}}"
            self.op("iota", self.output(x.shape, x.element), extra=axis)
            return
        elements = numpy.arange(math.prod(x.shape)).reshape(x.shape) % 100
        self.constant(self.random.choice([7, elements.tolist()]), self.output(x.shape, x.element))

    def transpose(self):
        x = self.input()
        order = self.random.sample(range(len(x.shape)), len(x.shape))
        result = self.output([x.shape[i] for i in order], x.element)
        self.op("transpose", x, result, extra=f"{{permutation = {integers(order)}}}")

    def reshape(self):
        x = self.input()
        shapes = [x.shape[::-1], (*x.shape, 1), [size for size in x.shape if size != 1]]
        if not any(map(Buffer.is_symbolic, x.shape)):
            shapes.append([math.prod(x.shape)])
        self.op("reshape", x, self.output(self.random.choice(shapes), x.element))

    def slice(self):
        x = self.input()
        if any(map(Buffer.is_symbolic, x.shape)):
            return
        steps = [self.random.choice([1, 1, 2]) for _ in x.shape]
        starts = [self.random.choice([0, size // 2]) for size in x.shape]
        shape = [len(range(*bounds)) for bounds in zip(starts, x.shape, steps, strict=True)]
        if SYMBOLIC_SIZE not in shape:
            extra = f"start_indices = {integers(starts)}, limit_indices = {integers(x.shape)}"
            extra = f"{{{extra}, strides = {integers(steps)}}}"
            self.op("slice", x, self.output(shape, x.element), extra=extra)

    def concatenate(self):
        x = self.input(rank=self.random.choice([1, 2]))
        axis, parts = self.random.randrange(len(x.shape)), [x, self.like(x)]
        shape = [size * 2 if i == axis else size for i, size in enumerate(x.shape)]
        if not Buffer.is_symbolic(x.shape[axis]):
            result = self.output(shape, x.element)
            self.op("concatenate", *parts, result, extra=f"{{dimension = {axis}}}")

    def spread(self, x, dimensions, shape):
        extra = f"{{broadcast_dimensions = {integers(dimensions)}}}"
        return self.op("broadcast_in_dim", x, self.output(shape, x.element), extra=extra)

    def broadcast(self):
        x = self.input(rank=self.random.choice([0, 1, 1, 2]))
        shape = list(self.shape(len(x.shape) + 1))
        dimensions = self.random.sample(range(len(shape)), len(x.shape))
        for size, target in zip(x.shape, dimensions, strict=True):
            shape[target] = shape[target] if size == 1 else size
        self.binary(self.spread(x, dimensions, shape))

    def reduce(self, x=None):
        x = x or self.input(rank=self.random.choice([1, 2, 2, 3]))
        rank = len(x.shape)
        axes = sorted(self.random.sample(range(rank), self.random.randint(1, rank)))
        axes = self.random.choice([axes, [rank - 1]])
        kept = [i for i in range(rank) if i not in axes]
        name, neutral = self.random.choice([("add", 0), ("xor", 0), ("and", -1)])
        initial = self.constant(neutral, self.allocate((), x.element))
        t = initial.type
        region = (
            f'({{ ^bb0(%a: {t}, %b: {t}, %c: {t}): "lmhlo.{name}"(%a, %b, %c) : ({t}, {t}, {t})'
            f' -> () "lmhlo.terminator"() : () -> () }}) {{dimensions = {integers(axes)}}}'
        )
        result = self.output([x.shape[i] for i in kept], x.element)
        return self.op("reduce", x, initial, result, extra=region), kept

    def normalise(self):
        x = self.input(rank=self.random.choice([1, 2, 2, 3]))
        for _ in range(self.random.randint(1, 2)):
            rows, kept = self.reduce(self.unary(x))
            if len(x.shape) == 2 and x.shape[0] == x.shape[1] and self.random.random() < 0.3:
                kept = [1 - i for i in kept]
            x = self.binary(x, self.spread(self.unary(rows), kept, x.shape))

    def matrix(self, x, element):
        """Floats stay below 4, so that their products are exact."""
        if element in INTEGERS:
            return x if x.element == element else self.convert(x, element)
        mask = self.spread(self.constant(3, self.allocate((), x.element)), [], x.shape)
        return self.convert(self.op("and", x, mask, self.allocate(x.shape, x.element)), element)

    def product(self, lhs=None, plan=None):
        element = self.random.choice(["i32", "i32", "f16", "f32"])
        lhs = lhs or self.matrix(self.input(rank=2), element)
        element = lhs.element
        inner, outer, columns = plan or (*self.random.choices([0, 1], k=2), *self.shape(1))
        shape = (lhs.shape[inner], columns)
        rhs = self.matrix(self.input(shape[::-1] if outer else shape), element)
        shape = (lhs.shape[1 - inner], columns)
        numbers = f"lhs_contracting_dimensions = [{inner}], rhs_contracting_dimensions = [{outer}]"
        extra = f"dot_dimension_numbers = #mhlo.dot<{numbers}>"
        kind = self.random.choice(["dot", "gemm", "gemm", "gemm_bias"])
        beta = self.random.choice([0, 1, 2]) if kind == "gemm_bias" or element == "i32" else 0
        if kind != "dot":
            extra += f", alpha_real = {self.random.choice([1, 1, 2])}.0, alpha_imag = 0.0"
            extra += f", beta = {beta}.0"
        bias = [self.matrix(self.input(shape), element)] if kind == "gemm_bias" else []
        result = self.input(shape, element) if kind == "gemm" and beta else None
        result = self.op(
            kind, lhs, rhs, *bias, result or self.output(shape, element), extra=f"{{{extra}}}",
            dialect="lmhlo" if kind == "dot" else "lmhlo_gpu",
        )  # fmt: skip
        return result if element == "i32" else self.convert(result, "i32")

    def gate(self):
        lhs = self.matrix(self.input(rank=2), self.random.choice(["i32", "f16"]))
        plan = (1, self.random.randint(0, 1), *self.shape(1))
        self.binary(self.unary(self.product(lhs, plan)), self.product(lhs, plan))

    def tail(self, x):
        """Perhaps an epilogue."""
        x = x if x.element in INTEGERS else self.convert(x, "i32")
        for _ in range(self.random.randint(0, 2)):
            x = self.random.choice([self.unary, self.binary])(x)

    def grouped(self):
        element, biased = self.random.choice(["i32", "i32", "f16"]), self.random.random() < 0.4
        groups = []
        for _ in range(self.random.randint(1, 4)):
            lhs = self.matrix(self.input(rank=2), element)
            (rows, depth), (columns,) = lhs.shape, self.shape(1)
            shapes = [(depth, columns)]
            if biased:
                shapes.append(self.random.choice([(columns,), (1, columns), (rows, columns)]))
            groups.append([lhs, *(self.matrix(self.input(shape), element) for shape in shapes)])
        for group in groups:
            group.append(self.output((group[0].shape[0], group[1].shape[1]), element))
        extra = "{has_bias}" if biased else ""
        self.op("grouped_gemm", *itertools.chain(*groups), extra=extra, dialect="lmhlo_gpu")
        for group in self.random.sample(groups, len(groups)):
            self.tail(group[-1])

    def ragged(self):
        element = self.random.choice(["i32", "f16"])
        rows = self.matrix(self.input(rank=2), element)
        (count, depth), (columns,) = rows.shape, self.shape(1)
        weights = self.matrix(self.input((3, depth, columns)), element)
        ends = [0, *sorted(self.random.choices(range(count + 1), k=3))]
        sizes = self.constant(numpy.diff(ends).tolist(), self.allocate((3,), "i32"))
        result = self.output((count, columns), element)
        self.tail(self.op("ragged_gemm", rows, weights, sizes, result, dialect="lmhlo_gpu"))

    def projections(self):
        """Products of one kind, which are independent unless their buffers overlap."""
        lhs = self.matrix(self.input(rank=2), self.random.choice(["i32", "f16"]))
        shape, negates = (lhs.shape[1], *self.shape(1)), self.random.random() < 0.5
        numbers = "lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]"
        for _ in range(self.random.randint(2, 4)):
            rhs = self.input(shape) if self.random.random() < 0.3 else self.argument(shape, "i32")
            rhs = self.matrix(rhs, lhs.element)
            result = self.output((lhs.shape[0], shape[1]), lhs.element)
            self.op(
                "dot", lhs, rhs, result, extra=f"{{dot_dimension_numbers = #mhlo.dot<{numbers}>}}"
            )
            result = result if lhs.element in INTEGERS else self.convert(result, "i32")
            if negates:
                self.op("negate", result, self.output(result.shape, "i32"))

    def dequantise(self):
        x = self.convert(self.input(element="i8", rank=2), "i32")
        for name in self.random.sample(["subtract", "multiply"], self.random.randint(0, 2)):
            axis = self.random.randint(0, 1)
            factors = self.spread(self.input((x.shape[axis],), "i32"), [axis], x.shape)
            x = self.op(name, x, factors, self.output(x.shape, "i32"))
        self.product(x)

    def fusion(self):
        x = self.input()
        y, tensor = self.like(x), Buffer("", x.shape, x.element).type.replace("memref", "tensor")
        outputs = [self.output(x.shape, x.element) for _ in range(2)]
        self.lines.append('"lmhlo.fusion"() ({')
        a, b = (self.define(f"bufferization.to_tensor {z.name} : {z.type}") for z in (x, y))
        for name, z in zip(["add", "subtract"], outputs, strict=True):
            value = self.define(f"mhlo.{name} {a}, {b} : {tensor}")
            self.lines.append(
                f"bufferization.materialize_in_destination {value} in writable {z.name}"
                f" : ({tensor}, {z.type}) -> ()"
            )
        self.lines.append('"lmhlo.terminator"() : () -> () }) : () -> ()')


def function_of(programs):
    arguments = ", ".join(f"{x.name}: {x.type}" for p in programs for x in p.arguments)
    lines = "".join(f"  {line}\n" for p in programs for line in p.lines)
    return f"func.func @main({arguments}) {{\n{lines}  return\n}}\n"


def failure_of(programs, pipeline, device, target):
    """What went wrong, or None."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "source.mlir").write_text(function_of(programs))
        (folder / "in").mkdir()
        numbers = numpy.random.default_rng(0)
        for i, x in enumerate(x for p in programs for x in p.arguments):
            data = numbers.bytes(math.prod(x.shape) * BYTES[x.element])
            array = numpy.frombuffer(data, f"<i{BYTES[x.element]}").reshape(x.shape)
            numpy.save(folder / "in" / f"arg{i}.npy", array)
        lower = "" if device == "ref" else f"--lower-to-hip=target={target}"
        for command in [
            "gpu-run source.mlir --device=ref --input=in --output=want",
            f"gpu-opt source.mlir {pipeline} --to-buffers --plan-memory {lower} -o fused.mlir",
            f"gpu-run fused.mlir --device={device} --input=in --output=got",
        ]:
            done = subprocess.run(
                command.split(), cwd=folder, capture_output=True, text=True, timeout=600
            )
            if done.returncode:
                return f"{command}: exit {done.returncode}\n{done.stderr[:2000]}"
        for want in sorted((folder / "want").iterdir()):
            got = folder / "got" / want.name
            if not got.exists() or numpy.load(got).tobytes() != numpy.load(want).tobytes():
                return f"{want.name} differs"
    return None


def shrink(programs, failure):
    """Drops programs, and then lines, for as long as what is left fails alike."""
    programs = next(([x] for x in programs if failure([x])), programs)
    wanted = failure(programs).splitlines()[0]
    for program in programs:
        for i in reversed(range(len(program.lines))):
            line = program.lines.pop(i)
            if not (failure(programs) or "").startswith(wanted):
                program.lines.insert(i, line)
    return programs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="ref")
    parser.add_argument("--target", default="gfx942", help="on a GPU, give its own")
    parser.add_argument("--seeds", default="0:100")
    parser.add_argument("--together", type=int, default=10, help="programs to a function")
    parser.add_argument("--print", action="store_true", help="print the function instead")
    options = parser.parse_args()
    seeds = range(*map(int, options.seeds.split(":")))
    if options.print:
        print(function_of([Program(seed) for seed in seeds]))
        return 0
    failures = 0
    for start in range(0, len(seeds), options.together):
        group = seeds[start : start + options.together]
        pipeline = PIPELINES[group[0] // options.together % len(PIPELINES)]
        failure = partial(
            failure_of, pipeline=pipeline, device=options.device, target=options.target
        )
        programs = [Program(seed) for seed in group]
        if failure(programs):
            programs = shrink(programs, failure)
            print(f"With {pipeline}: {failure(programs)}\n{function_of(programs)}", flush=True)
            failures += 1
    print(f"{len(seeds)} programs, {failures} failures")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
