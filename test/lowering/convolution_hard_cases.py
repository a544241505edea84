# RUN: %python %s 8 --device=cpu
"""Faults that users met in other compilers. Takes a divisor for the largest sizes, and flags."""

import sys

import numpy as np
from arrays import evaluate
from convolution_cases import Axis, Case, function
from convolution_networks import Network

divisor, flags = int(sys.argv[1]), sys.argv[2:]


def check(program, shapes, inside, corner):
    """The inputs are ones, and the bias is zero."""
    inputs = [np.full(shape, len(shape) > 1, np.float32) for shape in shapes]
    y = evaluate(str(program), inputs, *flags)["arg3"]
    axes = range(y.ndim - 2)
    assert (y[(..., *(slice(4, -4) for _ in axes))] == inside).all()
    assert (y[(..., *np.ix_(*([0, -1] for _ in axes)))] == corner).all()


# A dilated convolution in three dimensions, with a bias.
axes = [Axis(max(size // divisor, 10), 5, 1, 4, 4, 1, 2) for size in (50, 50, 100)]
case = Case("lmhlo_gpu.conv_forward_fused", "f32", 8 // divisor, 3, 16, axes)
case.orders = dict.fromkeys("xwy", range(5))
check(function([case]), [case.shape(role) for role in ("x", "w", "bias")], 375, 81)

# A transpose, a convolution and a bias.
f, size, features = Network("NCHW", "f32"), 256 // divisor, 512 // divisor
x = f.transpose(f.load("f32", size, size, 1, features), 2, 3, 0, 1)
f.store(f.biased(f.convolve(x, features)))
shapes = [(size, size, 1, features), (features, features, 3, 3), (features,)]
check(f, shapes, 9 * features, 4 * features)
