# RUN: %python %s
"""concatenate and pad along a symbolic size that turns out to be 0, against NumPy."""

import numpy as np
from arrays import evaluate

IR = """
!rows = tensor<?x8xf32>
func.func @main(%past: !rows, %new: !rows, %turned: tensor<8x?xf32>, %filler: tensor<f32>)
    -> (!rows, !rows, tensor<?x?xf32>, !rows, !rows) {
  %all = stablehlo.concatenate %past, %new, dim = 0 : (!rows, !rows) -> !rows

  // Finding an element of the reshape's operand divides by the empty size.
  %count = stablehlo.get_dimension_size %turned, dim = 1 : (tensor<8x?xf32>) -> tensor<i32>
  %listed = stablehlo.reshape %count : (tensor<i32>) -> tensor<1xi32>
  %eight = stablehlo.constant dense<8> : tensor<1xi32>
  %shape = stablehlo.concatenate %listed, %eight, dim = 0
      : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
  %reversed = stablehlo.reverse %turned, dims = [0] : tensor<8x?xf32>
  %cut = stablehlo.dynamic_reshape %reversed, %shape : (tensor<8x?xf32>, tensor<2xi32>) -> !rows
  %negated = stablehlo.negate %cut : !rows
  %computed = stablehlo.concatenate %new, %negated, %new, dim = 0 : (!rows, !rows, !rows) -> !rows

  %keys = stablehlo.concatenate %new, %past, dim = 0 : (!rows, !rows) -> !rows
  %scores = stablehlo.dot_general %new, %keys, contracting_dims = [1] x [1]
      : (!rows, !rows) -> tensor<?x?xf32>

  %padded = stablehlo.pad %past, %filler, low = [2, 0], high = [1, 0], interior = [0, 0]
      : (!rows, tensor<f32>) -> !rows
  %spread = stablehlo.pad %past, %filler, low = [1, 0], high = [2, 0], interior = [2, 0]
      : (!rows, tensor<f32>) -> !rows
  return %all, %computed, %scores, %padded, %spread : !rows, !rows, tensor<?x?xf32>, !rows, !rows
}
"""

numbers = np.random.default_rng(0)
for old, fresh in ((0, 3), (3, 0), (0, 0), (2, 3)):
    past, new = (numbers.integers(-9, 9, (n, 8)).astype(np.float32) for n in (old, fresh))
    turned = past.T.copy()
    spread = np.full((3 + max(3 * old - 2, 0), 8), 7, np.float32)
    spread[1 : 3 * old : 3] = past
    wanted = [
        np.concatenate([past, new]),
        np.concatenate([new, -turned[::-1].reshape(old, 8), new]),
        new @ np.concatenate([new, past]).T,
        np.pad(past, ((2, 1), (0, 0)), constant_values=7),
        spread,
    ]
    for flags in (["--device=ref"], ["--device=cpu", "--verify"]):
        found = evaluate(IR, [past, new, turned, np.float32(7)], *flags)
        for i, want in enumerate(wanted):
            np.testing.assert_array_equal(found[f"out{i}"], want, strict=True)
