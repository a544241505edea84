# RUN: %python %s
"""Which temporaries are channels-last."""

import re

from convolution_networks import Network, check_results, gpu_opt


def check(f, result, *orders):
    """An order is `last` or `first`, for each temporary image."""
    f.store(result)
    fused = gpu_opt(f, "--fuse")
    types = re.findall(r"memref.alloc\(\) : memref<(?:\d+x){4}f\d+(, strided<\[\d+, 1, )?", fused)
    assert ["last" if strided else "first" for strided in types] == list(orders), fused
    check_results(f)


def start():
    f = Network()
    return f, f.image(2, 8, 7, 7)


# A chain, which the kernel before it starts, with a gemm in it and a residual branch beside it.
f, x = start()
x = f.op("tanh", x)
y = f.relu(f.convolve(f.relu(f.convolve(x, 16)), 16, 1))
check(f, f.op("add", f.convolve(y, 8), f.convolve(x, 8)), "last", "last", "last", "last")

# An argument is repacked once for all of its convolutions.
f, x = start()
check(f, f.op("add", f.convolve(x, 8), f.convolve(x, 8, 5)), "last", "last")

# An elementwise kernel between two layers keeps the order.
f, x = start()
y = f.convolve(x, 8)
check(f, f.convolve(f.concatenate(1, y, y), 16, groups=16), "last", "last")

# Scaling each plane by its sum would be one kernel, but on planes that are not contiguous.
f, x = start()
y = f.convolve(x, 8)
y = f.op(
    "multiply", y, f.broadcast(f.op("logistic", f.reduce("add", y, 0.0, 2, 3)), [0, 1], y.shape)
)
check(f, f.convolve(y, 8), "last", "last")
assert "whose rows are not contiguous" in gpu_opt(f, "--fuse=remarks")

# Depthwise convolutions need no change, and a reshape wants the logical order.
f, x = start()
check(f, f.convolve(f.convolve(x, 8, groups=8), 8, groups=8), "first")
f, x = start()
y = f.convolve(x, 8)
rows = f.op("reshape", y, shape=(4, 196))
check(f, f.reduce("add", rows, 0.0, 1), "first")

# With a symbolic batch, the strides are still constants.
TYPE = "tensor<?x8x7x7xf16>"
LAYER = f"""mhlo.convolution(%{{}}, %w) dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1],
  window = {{{{pad = [[1, 1], [1, 1]]}}}} {{{{feature_group_count = 1, batch_group_count = 1}}}}
  : ({TYPE}, tensor<8x8x3x3xf16>) -> {TYPE}"""
symbolic = f"""func.func @main(%x: {TYPE}, %w: tensor<8x8x3x3xf16>) -> {TYPE} {{
  %t = {LAYER.format("x")}
  %y = {LAYER.format("t")}
  return %y : {TYPE}
}}"""
assert "memref<?x8x7x7xf16, strided<[392, 1, 56, 8]>>" in gpu_opt(
    symbolic, "--fuse", "--to-buffers"
)
