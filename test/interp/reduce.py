# RUN: %python %s
"""Reductions, against NumPy."""

import itertools

import numpy as np
from arrays import Cases, evaluate, integers, shaped

random = np.random.default_rng(0)
cases = Cases()


def reduce(name, x, initial, axes, want, ulps=0):
    scalar = shaped(x.dtype.type(0))
    region = f"""({{ ^bb0(%p: {scalar}, %q: {scalar}):
      %s = mhlo.{name} %p, %q : {scalar}
      mhlo.return %s : {scalar} }})"""
    operands = [x, x.dtype.type(initial)]
    want = np.asarray(want).astype(x.dtype)
    cases.add("mhlo.reduce", operands, want, f"dimensions = {integers(*axes)}", region, ulps)


x = random.normal(size=(3, 4, 5)).astype(np.float32)
for count in range(4):
    for axes in itertools.combinations(range(3), count):
        reduce("add", x, 10, axes[::-1], 10 + x.sum(axes, np.float64))
        reduce("maximum", x, -np.inf, axes, x.max(axes))
reduce("multiply", x, 1, [1], x.prod(1, np.float64))
reduce("add", x + 2j * x, 0, [0], (x + 2j * x).sum(0, np.complex128))
reduce("add", (100 * x).astype(np.int8), 0, [2], (100 * x).astype(np.int8).sum(2))
reduce("or", x > 1, False, [1], (x > 1).any(1))
reduce("add", x[:, :0], 3, [1], np.full((3, 5), 3))
reduce("maximum", np.array([1, np.nan, 2]), -np.inf, [0], np.nan)
# A running sum in f16 would stop at 2048.
reduce("add", np.ones((40, 5000), np.float16), 0, [1], np.full(40, 5000))
cases.check()

ARGMAX = """
func.func @main(%x: tensor<6x9xf16>) -> (tensor<6xf16>, tensor<6xi32>) {
  %index = "mhlo.iota"() {iota_dimension = 1} : () -> tensor<6x9xi32>
  %least = mhlo.constant dense<0xFC00> : tensor<f16>
  %zero = mhlo.constant dense<0> : tensor<i32>
  %r:2 = "mhlo.reduce"(%x, %index, %least, %zero) ({
  ^bb0(%a: tensor<f16>, %i: tensor<i32>, %b: tensor<f16>, %j: tensor<i32>):
    %keep = mhlo.compare GE, %a, %b : (tensor<f16>, tensor<f16>) -> tensor<i1>
    %value = mhlo.select %keep, %a, %b : tensor<i1>, tensor<f16>
    %place = mhlo.select %keep, %i, %j : tensor<i1>, tensor<i32>
    mhlo.return %value, %place : tensor<f16>, tensor<i32>
  }) {dimensions = array<i64: 1>}
    : (tensor<6x9xf16>, tensor<6x9xi32>, tensor<f16>, tensor<i32>) -> (tensor<6xf16>, tensor<6xi32>)
  return %r#0, %r#1 : tensor<6xf16>, tensor<6xi32>
}"""
x = random.normal(size=(6, 9)).astype(np.float16)
outputs = evaluate(ARGMAX, [x], "--device=ref")
np.testing.assert_array_equal(outputs["out0"], x.max(1))
np.testing.assert_array_equal(outputs["out1"], x.argmax(1))

# A region may hold constants, and use scalars from outside.
LIMITED = """
func.func @main(%x: tensor<6x9xf16>, %limit: tensor<f16>) -> tensor<9xf16> {
  %zero = mhlo.constant dense<0.0> : tensor<f16>
  %r = "mhlo.reduce"(%x, %zero) ({
  ^bb0(%a: tensor<f16>, %b: tensor<f16>):
    %floor = mhlo.constant dense<0.5> : tensor<f16>
    %larger = mhlo.maximum %a, %b : tensor<f16>
    %limited = mhlo.clamp %floor, %larger, %limit : tensor<f16>
    mhlo.return %limited : tensor<f16>
  }) {dimensions = array<i64: 0>} : (tensor<6x9xf16>, tensor<f16>) -> tensor<9xf16>
  return %r : tensor<9xf16>
}"""
outputs = evaluate(LIMITED, [x, np.float16(1.25)], "--device=ref")
np.testing.assert_array_equal(outputs["out0"], x.max(0).clip(0.5, 1.25))

ON_BUFFERS = """
func.func @main(%x: memref<6x9xf16>, %initial: memref<f16>, %sum: memref<1xf16>) {
  "lmhlo.reduce"(%x, %initial, %sum) ({
  ^bb0(%a: memref<f16>, %b: memref<f16>, %c: memref<f16>):
    "lmhlo.add"(%a, %b, %c) : (memref<f16>, memref<f16>, memref<f16>) -> ()
    "lmhlo.terminator"() : () -> ()
  }) {dimensions = dense<[0, 1]> : tensor<2xi64>}
    : (memref<6x9xf16>, memref<f16>, memref<1xf16>) -> ()
  return
}"""
outputs = evaluate(ON_BUFFERS, [x, np.float16(0)], "--device=ref")
np.testing.assert_array_equal(outputs["arg2"], [np.float16(x.sum(dtype=np.float64))])
