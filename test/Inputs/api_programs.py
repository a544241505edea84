"""Small programs for the tests of the C API and the Python package."""

import numpy as np


def multiply_add(kind="4x8xf32"):
    t = f"tensor<{kind}>"
    return f"""func.func @main(%a: {t}, %b: {t}, %c: {t}) -> {t} {{
      %p = stablehlo.multiply %a, %b : {t}
      %s = stablehlo.add %p, %c : {t}
      return %s : {t}
    }}"""


def widen(kind):
    return f"""func.func @main(%a: tensor<16x{kind}>) -> (tensor<16xf32>, tensor<16x{kind}>) {{
      %w = stablehlo.convert %a : (tensor<16x{kind}>) -> tensor<16xf32>
      return %w, %a : tensor<16xf32>, tensor<16x{kind}>
    }}"""


def chain(size=64, kind="f32", length=5):
    """x times w, over and over: a launch for each, with a workspace between them."""
    t = f"tensor<{size}x{size}x{kind}>"
    steps = "".join(
        f"%x{i + 1} = stablehlo.dot %x{i}, %w : ({t}, {t}) -> {t}\n" for i in range(length)
    )
    return f"func.func @main(%x0: {t}, %w: {t}) -> {t} {{\n{steps}return %x{length} : {t}\n}}"


def rotation(size=64):
    """With this as w, the chain rolls x's columns, which is exact in every type."""
    return np.roll(np.eye(size, dtype=np.float32), 1, 1)


UPDATE = """func.func @main(%cache: tensor<4x8xf32> {tf.aliasing_output = 0 : i32},
    %row: tensor<1x8xf32>, %i: tensor<i32>) -> tensor<4x8xf32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %new = stablehlo.dynamic_update_slice %cache, %row, %i, %zero
      : (tensor<4x8xf32>, tensor<1x8xf32>, tensor<i32>, tensor<i32>) -> tensor<4x8xf32>
  return %new : tensor<4x8xf32>
}"""

# No kernel can do this in place, and each result replaces the source of another.
SHUFFLE = """func.func @main(%a: tensor<8xf32> {tf.aliasing_output = 0 : i32},
    %b: tensor<8xf32> {tf.aliasing_output = 1 : i32},
    %c: tensor<8xf32> {tf.aliasing_output = 2 : i32})
    -> (tensor<8xf32>, tensor<8xf32>, tensor<8xf32>) {
  %r = stablehlo.reverse %c, dims = [0] : tensor<8xf32>
  return %b, %a, %r : tensor<8xf32>, tensor<8xf32>, tensor<8xf32>
}"""

BUFFERS = """func.func @main(%x: memref<4x8xf32, strided<[1, 4]>>, %y: memref<4x8xf32>) {
  "lmhlo.negate"(%x, %y) : (memref<4x8xf32, strided<[1, 4]>>, memref<4x8xf32>) -> ()
  return
}"""

# Doubles x until it reaches 100.
LOOP = """func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %limit = stablehlo.constant dense<100.0> : tensor<f32>
  %r = stablehlo.while(%y = %x) : tensor<f32> cond {
    %less = stablehlo.compare LT, %y, %limit : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  } do {
    %twice = stablehlo.add %y, %y : tensor<f32>
    stablehlo.return %twice : tensor<f32>
  }
  return %r : tensor<f32>
}"""

CHECKED = """func.func @main(%x: tensor<4xi32>) -> tensor<4xi32> {
  %ones = stablehlo.constant dense<1> : tensor<4xi32>
  stablehlo.custom_call @check.expect_eq(%x, %ones) {has_side_effect = true}
      : (tensor<4xi32>, tensor<4xi32>) -> ()
  return %x : tensor<4xi32>
}"""


def huge(target):
    """Its temporary takes 4 TiB."""
    return f"""module attributes {{hip.format_version = 1, hip.target = "{target}"}} {{
      func.func @main() {{
        %all = memref.alloc() : memref<1099511627776xf32>
        return
      }}
    }}"""
