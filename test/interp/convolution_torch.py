"""The interpreter against PyTorch, on as many random convolutions as the argument says."""
# REQUIRES: torch
# RUN: %torch %s 120

import sys

import numpy as np
import torch
from arrays import evaluate, from_bf16
from convolution_cases import function, ports, random_case
from torch.nn import functional

TOGETHER = 20
EPS = {"f16": 2.0**-10, "bf16": 2.0**-7, "f32": 2.0**-23, "f64": 2.0**-52, "i8": 0, "i32": 0}
ACTIVATIONS = {
    "None": lambda y, alpha: y,
    "Relu": lambda y, alpha: functional.relu(y),
    "Relu6": lambda y, alpha: functional.relu6(y),
    "Sigmoid": lambda y, alpha: torch.sigmoid(y),
    "Tanh": lambda y, alpha: torch.tanh(y),
    "Elu": lambda y, alpha: functional.elu(y),
    "LeakyRelu": functional.leaky_relu,
}


def to_torch(case, role, array):
    numbers = from_bf16(array) if array.dtype.kind == "V" else array
    return torch.tensor(numbers.astype(np.float64)).permute(*np.argsort(case.order(role)))


def forward(case, x, w):
    """PyTorch has no holes, uneven padding, reversal or batch groups, so those are written out."""
    axes = case.axes
    spread = x.new_zeros(*x.shape[:2], *((a.size - 1) * a.lhs_dilation + 1 for a in axes))
    spread[(..., *(slice(None, None, a.lhs_dilation) for a in axes))] = x
    ends = [end for a in reversed(axes) for end in (a.low, a.high)]
    x = functional.pad(spread, [max(end, 0) for end in ends])
    x = functional.pad(x, [min(end, 0) for end in ends])
    w = w.flip([2 + i for i, a in enumerate(axes) if a.reversed])
    window = [a.stride for a in axes], 0, [a.rhs_dilation for a in axes], case.groups
    convolve = getattr(functional, f"conv{len(axes)}d")
    parts = zip(x.chunk(case.batch_groups), w.chunk(case.batch_groups), strict=True)
    return torch.cat([convolve(images, filters, None, *window) for images, filters in parts], 1)


def sums(case, given):
    written = case.roles[-1]
    if written == "y":
        return forward(case, given["x"], given["w"])
    unknown = torch.zeros(case.shape(written), dtype=torch.float64, requires_grad=True)
    operands = given | {written: unknown}
    return torch.autograd.grad(forward(case, operands["x"], operands["w"]), unknown, given["y"])[0]


def check(case, given, got):
    want = sums(case, given) * (case.scale if case.op.startswith("lmhlo_gpu") else 1)
    largest = max(want.abs().max(), 1)
    if "side" in given:
        want += case.side_scale * given["side"]
    if "bias" in given:
        bias = given["bias"].reshape(-1, *[1] * len(case.axes))
        want = ACTIVATIONS[case.activation](want + bias, case.alpha)
    if case.result == "i8":
        want = want.round().clamp(-128, 127)
    # One rounding to the result's type, after a few in that of the sums.
    summed = 0 if case.result.startswith("i") else EPS["f64" if case.result == "f64" else "f32"]
    np.testing.assert_allclose(got, want, EPS[case.result] / 2, 8 * summed * largest, err_msg=case)


def check_together(seeds):
    cases = [random_case("any", seed) for seed in seeds]
    generator = np.random.default_rng(seeds[0])
    inputs = [
        None if role == case.roles[-1] else case.random_array(role, generator)
        for case, role in ports(cases)
    ]
    outputs = evaluate(function(cases), inputs, "--device=ref")
    given = {}
    for i, (case, role) in enumerate(ports(cases)):
        if inputs[i] is not None:
            given[role] = to_torch(case, role, inputs[i])
        else:
            check(case, given, to_torch(case, role, outputs[f"arg{i}"]))
            given = {}


count = int(sys.argv[1])
for first in range(0, count, TOGETHER):
    check_together(range(first, min(first + TOGETHER, count)))
print(f"{count} convolutions agree")
