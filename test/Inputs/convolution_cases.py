"""Makes seeded random convolutions, of every op, window, layout and type.

convolution_cases.py print FAMILY FIRST:END          one function, with static batches
convolution_cases.py verify FAMILY FIRST:END FLAG... gpu-run --verify, with symbolic batches too

The families are `any`, `large`, which fills several tiles, and `depthwise`.
"""

import math
import random
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field

import numpy as np
from arrays import to_bf16

# The operands of each op, with the one that it writes last.
OPERANDS = {
    "lmhlo.convolution": ["x", "w", "y"],
    "lmhlo_gpu.conv_forward": ["x", "w", "y"],
    "lmhlo_gpu.conv_backwardinput": ["y", "w", "x"],
    "lmhlo_gpu.conv_backwardfilter": ["x", "y", "w"],
    "lmhlo_gpu.conv_forward_fused": ["x", "w", "bias", "y"],
    "lmhlo_gpu.conv_forward_fused_with_side_input": ["x", "w", "bias", "side", "y"],
}
ACTIVATIONS = ["None", "Relu", "Relu6", "Sigmoid", "Tanh", "Elu", "LeakyRelu"]
DTYPES = {"f16": np.float16, "f32": np.float32, "f64": np.float64, "i8": np.int8, "i32": np.int32}
TOGETHER = 10


@dataclass
class Axis:
    size: int
    taps: int
    stride: int = 1
    low: int = 0
    high: int = 0
    lhs_dilation: int = 1
    rhs_dilation: int = 1
    reversed: bool = False

    @property
    def output(self):
        padded = (self.size - 1) * self.lhs_dilation + 1 + self.low + self.high
        return (padded - (self.taps - 1) * self.rhs_dilation - 1) // self.stride + 1


@dataclass
class Case:
    """Dimensions are numbered as in PyTorch. An order lists them as a memref or memory has them."""

    op: str
    element: str
    batch: int
    inputs: int  # Both count the features of one group.
    outputs: int
    axes: list
    groups: int = 1
    batch_groups: int = 1
    result: str = ""
    bias: str = ""
    orders: dict = field(default_factory=dict)
    memory: dict = field(default_factory=dict)
    gaps: dict = field(default_factory=dict)  # Unused elements after each innermost row.
    symbolic: bool = False
    padding_in_pairs: bool = True
    activation: str = "None"
    scale: float = 1.0
    side_scale: float = 1.0
    alpha: float = 0.25
    tuning: str = ""

    @property
    def roles(self):
        return OPERANDS[self.op]

    def element_of(self, role):
        if role == "bias":
            return self.bias or self.element
        return self.result or self.element if role in ("side", self.roles[-1]) else self.element

    def shape(self, role):
        features = self.outputs * self.groups * self.batch_groups
        if role == "x":
            outer = [self.batch * self.batch_groups, self.inputs * self.groups]
            return outer + [axis.size for axis in self.axes]
        if role == "w":
            return [features, self.inputs] + [axis.taps for axis in self.axes]
        if role == "bias":
            return [features]
        return [self.batch, features] + [axis.output for axis in self.axes]

    def order(self, role):
        rank = len(self.shape(role))
        last = [0, *range(2, rank), 1] if rank > 1 else [0]
        return self.orders.get("y" if role == "side" else role, last)

    def memref(self, role):
        shape, order = self.shape(role), self.order(role)
        strides, stride = {}, 1
        for dimension in reversed(self.memory.get(role, order)):
            strides[dimension] = stride
            stride = stride * shape[dimension] + (
                self.gaps.get(role, 0) if len(strides) == 1 else 0
            )
        sizes = ["?" if d == 0 and self.is_symbolic(role) else str(shape[d]) for d in order]
        layout = f", strided<{[strides[d] for d in order]}>"
        plain = role not in self.memory and role not in self.gaps
        return f"memref<{'x'.join(sizes)}x{self.element_of(role)}{'' if plain else layout}>"

    def is_symbolic(self, role):
        return self.symbolic and role in ("x", "y", "side")

    def attributes(self):
        def labels(role, names):
            return ", ".join([*names, "0", "1", "2"][d] for d in self.order(role))

        def dense(values, shape="", element="i64"):
            return f"dense<{str(values).lower()}> : tensor<{len(self.axes)}x{shape}{element}>"

        numbers = f"[{labels('x', 'bf')}]x[{labels('w', 'oi')}]->[{labels('y', 'bf')}]"
        pairs = dense([[axis.low, axis.high] for axis in self.axes], "2x")
        attributes = {
            "dimension_numbers": f"#mhlo.conv<{numbers}>",
            "window_strides": dense([axis.stride for axis in self.axes]),
            "padding": pairs if self.padding_in_pairs else dense([axis.low for axis in self.axes]),
            "lhs_dilation": dense([axis.lhs_dilation for axis in self.axes]),
            "rhs_dilation": dense([axis.rhs_dilation for axis in self.axes]),
            "window_reversal": dense([axis.reversed for axis in self.axes], element="i1"),
            "feature_group_count": self.groups,
            "batch_group_count": self.batch_groups,
        }
        if self.op.startswith("lmhlo_gpu"):
            attributes["result_scale"] = self.scale
        if "bias" in self.roles:
            attributes["activation_mode"] = f"#lmhlo_gpu<activation {self.activation}>"
            attributes["leakyrelu_alpha"] = self.alpha
        if "side" in self.roles:
            attributes["side_input_scale"] = self.side_scale
        if self.tuning:
            attributes["tuning"] = f"{{{self.tuning}}}"
        return ", ".join(f"{name} = {value}" for name, value in attributes.items())

    def random_array(self, role, generator):
        """In the order of the memref's dimensions."""
        shape, element = [self.shape(role)[d] for d in self.order(role)], self.element_of(role)
        if element.startswith("i"):
            return generator.integers(-8, 9, shape).astype(DTYPES[element])
        numbers = generator.normal(size=shape)
        return to_bf16(numbers) if element == "bf16" else numbers.astype(DTYPES[element])


def ports(cases):
    """The case and the role of each argument of their function."""
    return [(case, role) for case in cases for role in case.roles]


def function(cases):
    arguments, lines = [], ["%scratch = memref.alloc() : memref<0xi8>"]
    for case in cases:
        operands = {f"%arg{len(arguments) + i}": case.memref(x) for i, x in enumerate(case.roles)}
        arguments += [f"{name}: {type_}" for name, type_ in operands.items()]
        if case.op.startswith("lmhlo_gpu"):
            operands["%scratch"] = "memref<0xi8>"
        lines.append(
            f'"{case.op}"({", ".join(operands)}) {{{case.attributes()}}} '
            f": ({', '.join(operands.values())}) -> ()"
        )
    return "\n".join([f"func.func @main({', '.join(arguments)}) {{", *lines, "return", "}"])


def random_axis(pick, longest, usual, symmetric):
    while True:
        taps = pick.choice([1, 2, 3, 3, 3, 4, 5, 7])
        axis = Axis(pick.randint(1, longest), taps, pick.choice([1, 1, 2]), taps // 2, taps // 2)
        if not usual:
            axis.stride = pick.choice([1, 1, 2, 3])
            axis.low = pick.randint(-2, 4)
            axis.high = axis.low if symmetric else pick.randint(-2, 4)
            axis.lhs_dilation, axis.rhs_dilation = pick.choices([1, 1, 1, 2, 3], k=2)
            axis.reversed = pick.random() < 0.3
        if axis.output > 0:
            return axis


def choose_types(pick, case):
    forward = "backward" not in case.op
    case.element = pick.choice(["f16", "f16", "bf16", "f32", "f64"] + ["i8"] * forward)
    if case.element != "i8":
        case.result = pick.choice([case.element] * 3 + ["f32"])
        case.bias = pick.choice([case.element, "f32"])
    elif case.op == "lmhlo.convolution":
        case.result = "i32"
    else:
        case.result, case.bias = pick.choice(["i8", "f32"]), "f32"
    case.activation = pick.choice(ACTIVATIONS)
    # Powers of two, so that no order of operations moves a tie between two integers.
    case.scale = pick.choice([1.0, 1.0, 0.125, -0.5])
    case.side_scale = pick.choice([1.0, 1.0, 0.5, -2.0, 0.0])


def choose_layouts(pick, case):
    rank = len(case.axes) + 2
    first, last = list(range(rank)), [0, *range(2, rank), 1]
    common = pick.choice([first, last, last, None])
    for role in ("x", "w", "y"):
        filters = [common, [*range(2, rank), 1, 0]] if role == "w" else [common]
        memory = pick.choice(filters) if common else pick.sample(first, rank)
        if case.is_symbolic(role):
            memory = [0] + [d for d in memory if d]
        case.orders[role] = memory
        if pick.random() < 0.3:
            case.orders[role], case.memory[role] = pick.sample(first, rank), memory
        if pick.random() < 0.15:
            case.gaps[role] = pick.choice([1, 8])


def random_case(family, seed):
    pick = random.Random(f"{family} {seed}")
    count = pick.choice([1, 2, 2, 2, 3])
    longest = {"any": [40, 12, 6], "large": [700, 40, 12], "depthwise": [200, 24, 7]}[family]
    usual, symmetric = pick.random() < 0.35, pick.random() < 0.25
    axes = [random_axis(pick, longest[count - 1], usual, symmetric) for _ in range(count)]
    features = (
        [3, 16, 24, 32, 64, 64, 72, 128, 200] if family == "large" else [1, 2, 3, 5, 8, 16, 24]
    )
    inputs, outputs = pick.choices(features, k=2)
    groups = pick.choice([1, 1, 1, 1, 2, 3])
    if family == "depthwise" or pick.random() < 0.1:
        inputs, outputs = pick.choice([(1, 1)] * 6 + [(1, 2), (1, 3), (1, 8), (2, 2), (4, 4)])
        groups = pick.choice([2, 3, 6, 8, 12, 16, 40])
    op = list(OPERANDS)[seed % len(OPERANDS)]
    case = Case(op, "", pick.randint(1, 5), inputs, outputs, axes, groups)
    if op == "lmhlo.convolution" and pick.random() < 0.5:
        case.groups, case.batch_groups = 1, groups
    case.symbolic = case.batch_groups == 1 and pick.random() < 0.2
    case.padding_in_pairs = not symmetric
    choose_types(pick, case)
    choose_layouts(pick, case)
    return case


def run(cases, *flags):
    """Gives gpu-run --verify the inputs that tell it each symbolic batch."""
    with tempfile.TemporaryDirectory() as folder:
        for i, (case, role) in enumerate(ports(cases)):
            if case.is_symbolic(role) and role != case.roles[-1]:
                np.save(f"{folder}/arg{i}.npy", case.random_array(role, np.random.default_rng(i)))
                flags = (*flags, f"--input={i}={folder}/arg{i}.npy")
        command = ["gpu-run", "-", "--verify", "--random-inputs", *flags]
        return subprocess.run(
            command, input=function(cases), text=True, capture_output=True, check=False
        )


def verify(cases, *flags):
    """Takes cases by name. Where a function of several fails, each runs alone."""
    failures = 0
    for part in range(math.ceil(len(cases) / TOGETHER)):
        names = list(cases)[part * TOGETHER : (part + 1) * TOGETHER]
        together = run([cases[name] for name in names], *flags)
        if together.returncode:
            failed = {name: run([cases[name]], *flags) for name in names}
            failed = {name: done for name, done in failed.items() if done.returncode}
            for name, done in (failed or {f"{names} together": together}).items():
                print(f"{name}: status {done.returncode}\n{cases.get(name)}\n{done.stderr[:2000]}")
                failures += 1
    print(f"{failures} of {len(cases)} failed")
    return failures


if __name__ == "__main__":
    command, family, seeds, *flags = sys.argv[1:]
    chosen = {seed: random_case(family, seed) for seed in range(*map(int, seeds.split(":")))}
    if command == "verify":
        sys.exit(verify(chosen, *flags) > 0)
    for case in chosen.values():
        case.symbolic = False
    print(function(chosen.values()))
