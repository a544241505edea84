"""A program on tensors that knows how exact each value is, and its ways of being printed."""

import math
import random
from dataclasses import dataclass, field, replace

import numpy as np


class Symbol(int):
    """A size that the IR may spell `?`. While a program is built, no static size has its value."""


@dataclass(frozen=True, eq=False)
class Value:
    name: str
    shape: tuple
    element: str
    bound: int = None  # If set, its finite elements are whole numbers up to this.
    finite: bool = True
    has_bits: bool = True  # Also the signs of its zeros and the bits of its NaNs are certain.
    relative: float = 0  # The error that is allowed. With none, any order of work gives this value.
    absolute: float = 0

    @property
    def exact(self):
        return not self.relative and not self.absolute

    @property
    def is_symbolic(self):
        return any(isinstance(size, Symbol) for size in self.shape)

    def hides(self, symbolic):
        """For each size, whether it is one of these symbols."""
        return [isinstance(size, Symbol) and size in symbolic for size in self.shape]

    def type(self, symbolic=()):
        pairs = zip(self.shape, self.hides(symbolic), strict=True)
        sizes = ("?" if hidden else size for size, hidden in pairs)
        return f"tensor<{''.join(f'{size}x' for size in sizes)}{self.element}>"


@dataclass
class Step:
    name: str
    operands: list
    results: list
    attributes: str = ""
    regions: tuple = ()  # Their text has TYPE in place of the first result's type.
    captures: tuple = ()  # What they use from outside.


@dataclass
class Program:
    inputs: dict = field(default_factory=dict)  # From each argument to its array.
    steps: list = field(default_factory=list)
    outputs: list = field(default_factory=list)

    def pruned(self):
        needed, steps = set(self.outputs), []
        for step in reversed(self.steps):
            if needed.intersection(step.results):
                needed.update(step.operands, step.captures)
                steps.append(step)
        inputs = {value: array for value, array in self.inputs.items() if value in needed}
        return Program(inputs, steps[::-1], self.outputs)

    def values(self):
        return [value for step in self.steps for value in step.results]

    def cut(self, step, arrays):
        """The step's results become arguments, with the elements that they had."""
        inputs = self.inputs | {value: arrays[value] for value in step.results}
        return replace(self, inputs=inputs, steps=[x for x in self.steps if x is not step]).pruned()

    def with_twin(self, symbol):
        """Does what depends on a symbolic size with a smaller one first, and shares the rest.

        Twins have the same types in the IR, which must not pass for the same sizes.
        """
        twins, inputs, steps = {}, {}, []

        def twin(x):
            shape = tuple(symbol if isinstance(size, Symbol) else size for size in x.shape)
            twins[x] = replace(x, name=f"{x.name}_twin", shape=shape)
            return twins[x]

        for x, array in self.inputs.items():
            if x.is_symbolic:
                ends = (slice(-symbol if isinstance(n, Symbol) else 0, None) for n in x.shape)
                inputs[twin(x)] = array[tuple(ends)].copy()
        for step in self.steps:
            if any(x.is_symbolic or x in twins for x in (*step.operands, *step.results)):
                operands = [twins.get(x, x) for x in step.operands]
                steps.append(replace(step, operands=operands, results=[*map(twin, step.results)]))
            steps.append(step)
        outputs = [twins[x] for x in self.outputs if x in twins]
        return Program(inputs | self.inputs, steps, outputs + self.outputs)

    def __add__(self, other):
        return Program(
            self.inputs | other.inputs, self.steps + other.steps, self.outputs + other.outputs
        )


def step_text(step, symbolic):
    name, operands = step.name, [(x.name, x.type(symbolic)) for x in step.operands]
    first, lines = step.results[0], []
    if any(first.hides(symbolic)) and name.endswith(("broadcast_in_dim", "iota")):
        name, shape = name.replace(".", ".dynamic_"), f"tensor<{len(first.shape)}xindex>"
        for i, (size, hidden) in enumerate(zip(first.shape, first.hides(symbolic), strict=True)):
            made = symbolic[size] if hidden else f"arith.constant {size} : index"
            lines.append(f"{first.name}_{i} = {made}")
        parts = ", ".join(f"{first.name}_{i}" for i in range(len(first.shape)))
        lines.append(f"{first.name}_shape = tensor.from_elements {parts} : {shape}")
        operands.append((f"{first.name}_shape", shape))
    regions = ", ".join(step.regions).replace("TYPE", first.type(symbolic))
    results = [(x.name, x.type(symbolic)) for x in step.results]
    (defined, result_types), (used, operand_types) = (
        [", ".join(pair[i] for pair in pairs) for i in range(2)] for pairs in (results, operands)
    )
    lines.append(
        f'{defined} = "{name}"({used}) {f"({regions}) " if regions else ""}'
        f"{{{step.attributes}}} : ({operand_types}) -> ({result_types})"
    )
    return lines


def buffer_type(value, symbolic):
    """Dimensions in any order, with gaps. It depends on the name alone, so shrinking keeps it."""
    r, plain = random.Random(value.name), value.type(symbolic).replace("tensor", "memref")
    if any(value.hides(symbolic)) or r.random() < 0.4 or not math.prod(value.shape):
        return plain
    strides, reach = [0] * len(value.shape), r.choice([1, 1, 1, 2])
    for i in r.sample(range(len(strides)), len(strides)):
        strides[i], reach = reach, reach * (value.shape[i] + r.choice([0, 0, 1, 8]))
    return f"{plain[:-1]}, strided<{strides}, offset: {r.choice([0, 0, 1, 16])}>>"


def text_of(program, symbolic=False, on_buffers=False):
    """Outputs are results or, on buffers, the last arguments."""
    arguments, lines = [], []
    sources = {
        size: (x, axis)
        for x in program.inputs
        for axis, size in enumerate(x.shape)
        if symbolic and isinstance(size, Symbol)
    }
    # From each symbol that an argument has to the op that gives its value.
    symbolic = {
        size: f"tensor.dim {x.name}, %axis{size} : {x.type(sources)}"
        for size, (x, _) in sources.items()
    }
    for x in program.inputs:
        if on_buffers:
            arguments.append(f"{x.name}_in: {buffer_type(x, symbolic)}")
            lines.append(
                f"{x.name} = bufferization.to_tensor {x.name}_in : {buffer_type(x, symbolic)}"
            )
        else:
            arguments.append(f"{x.name}: {x.type(symbolic)}")
    lines += [f"%axis{size} = arith.constant {axis} : index" for size, (_, axis) in sources.items()]
    for step in program.steps:
        lines += step_text(step, symbolic)
    for i, x in enumerate(program.outputs * on_buffers):
        buffer = buffer_type(replace(x, name=f"{x.name}_out"), symbolic)
        arguments.append(f"%out{i}: {buffer}")
        lines.append(
            f"bufferization.materialize_in_destination {x.name} in writable %out{i}"
            f" : ({x.type(symbolic)}, {buffer}) -> ()"
        )
    results = [] if on_buffers else program.outputs
    names, types = ", ".join(x.name for x in results), ", ".join(x.type(symbolic) for x in results)
    lines.append(f"return {names} : {types}" if results else "return")
    body = "".join(f"  {line}\n" for line in lines)
    return f"func.func @main({', '.join(arguments)}) -> ({types}) {{\n{body}}}\n"


def differing(value, got, want):
    """Which elements of two decoded arrays do not agree."""
    if got.dtype.kind not in "fc":
        return got != want
    with np.errstate(invalid="ignore", over="ignore"):
        got, want = (x.astype(complex if x.dtype.kind == "c" else float) for x in (got, want))
        near = np.abs(got - want) <= value.relative * np.abs(want) + value.absolute
    same = (got == want) | (np.isnan(got) & np.isnan(want)) | (near & np.isfinite(want))
    if value.has_bits and got.dtype.kind == "f":
        same &= np.signbit(got) == np.signbit(want)
    return ~same
