# REQUIRES: cuda || hip
# RUN: %python %s %if cuda %{ cuda %} %else %{ hip %}
"""Before CUDA 13.4, ptxas miscompiles a clamp that is compared with its input or clamped again."""

import sys

import numpy as np
from arrays import evaluate

PROGRAM = """
func.func @main(%x: tensor<999xi32>, %n: tensor<999xi32>) -> (tensor<999xi1>, tensor<999xi32>) {
  %zero = mhlo.constant dense<0> : tensor<999xi32>
  %0 = mhlo.minimum %x, %n : tensor<999xi32>
  %once = mhlo.maximum %0, %zero : tensor<999xi32>
  %same = mhlo.compare EQ, %once, %x : (tensor<999xi32>, tensor<999xi32>) -> tensor<999xi1>
  %1 = mhlo.xor %x, %n : tensor<999xi32>
  %2 = mhlo.minimum %once, %1 : tensor<999xi32>
  %twice = mhlo.maximum %2, %zero : tensor<999xi32>
  return %same, %twice : tensor<999xi1>, tensor<999xi32>
}
"""

x, n = np.random.default_rng(0).integers(-5, 10, (2, 999), np.int32)
results = evaluate(PROGRAM, [x, n], f"--device={sys.argv[1]}")
once = np.maximum(np.minimum(x, n), 0)
np.testing.assert_array_equal(results["out0"], once == x)
np.testing.assert_array_equal(results["out1"], np.maximum(np.minimum(once, x ^ n), 0))
