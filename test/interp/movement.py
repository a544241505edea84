# RUN: %python %s
"""Ops that make or move elements, against NumPy."""

import numpy as np
from arrays import Cases, integers

cases = Cases()
for dtype in (np.int8, np.float16, np.float32, np.complex128):
    x = np.arange(120).reshape(2, 3, 4, 5).astype(dtype)
    for order in ((3, 1, 0, 2), (0, 1, 3, 2), (1, 0, 2, 3), (0, 1, 2, 3)):
        cases.add("mhlo.transpose", [x], x.transpose(order), f"permutation = {integers(*order)}")
    cases.add("mhlo.reshape", [x], x.reshape(6, 20))
    cases.add(
        "mhlo.slice",
        [x],
        x[1:, :, 1:4:2, 0:5:3],
        f"start_indices = {integers(1, 0, 1, 0)}, limit_indices = {integers(2, 3, 4, 5)}, "
        f"strides = {integers(1, 1, 2, 3)}",
    )
    for axis in range(4):
        parts = [x, x.take([0], axis), x.take([], axis), x]
        cases.add("mhlo.concatenate", parts, np.concatenate(parts, axis), f"dimension = {axis}")
    row = x[0, :, :1, 0]
    cases.add(
        "mhlo.broadcast_in_dim",
        [row],
        np.broadcast_to(row.T[:, None], (4, 2, 3)),
        f"broadcast_dimensions = {integers(2, 0)}",
    )
    sizes = f"broadcast_sizes = {integers(2, 5)}"
    cases.add("mhlo.broadcast", [row], np.broadcast_to(row, (2, 5, 3, 1)), sizes)
    for axis in range(3):
        iota = np.indices((2, 3, 4))[axis].astype(dtype)
        cases.add("mhlo.iota", [], iota, f"iota_dimension = {axis}")
    cases.add("mhlo.reverse", [x], x[:, ::-1, :, ::-1], f"dimensions = {integers(3, 1)}")
    padded = np.full((4, 3, 12, 17), 7, dtype)
    padded[1:3, :, 2:9:2, 0:13:3] = x
    cases.add(
        "mhlo.pad",
        [x, dtype(7)],
        padded[:, :2, :, 4:],
        f"edge_padding_low = {integers(1, 0, 2, -4)}, edge_padding_high = {integers(1, -1, 3, 4)}, "
        f"interior_padding = {integers(0, 0, 1, 2)}",
    )
    empty = x[:, :0]
    cases.add("mhlo.transpose", [empty], empty.T, f"permutation = {integers(3, 2, 1, 0)}")

cases.add("mhlo.constant", [], np.full((2, 3), 7, np.int16), "value = dense<7> : tensor<2x3xi16>")
cases.add("mhlo.constant", [], [True, False], "value = dense<[true, false]> : tensor<2xi1>")
cases.add("arith.constant", [], [1.5, -2], "value = dense<[1.5, -2.0]> : tensor<2xf64>")

x, vectors = np.linspace(-3, 5, 24).reshape(2, 3, 4), np.linspace(0.5, 2, 12).reshape(4, 3)
scale, offset, mean, variance = vectors[:, :, None]
cases.add(
    "mhlo.batch_norm_inference",
    [x.astype(np.float16), *vectors],
    ((x.astype(np.float16) - mean) / np.sqrt(variance + 0.25) * scale + offset).astype(np.float16),
    "epsilon = 0.25 : f32, feature_index = 1",
)
cases.check()
