# RUN: %python %s
"""A dot_general whose algorithm names a 16-bit float rounds its operands to it, against NumPy."""

import numpy as np
from arrays import evaluate
from product_programs import gpu_opt

TYPES = {"f16": np.float16, "f32": np.float32, "f64": np.float64}
IR = """
func.func @main(%a: tensor<20x40x{lhs}>, %b: tensor<40x24x{rhs}>) -> tensor<20x24x{result}> {{
  %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0],
      algorithm = <lhs_precision_type = {first}, rhs_precision_type = {second},
                   accumulation_type = {accumulation}, lhs_component_count = 1,
                   rhs_component_count = 1, num_primitive_operations = 1,
                   allow_imprecise_accumulation = false>
      : (tensor<20x40x{lhs}>, tensor<40x24x{rhs}>) -> tensor<20x24x{result}>
  return %c : tensor<20x24x{result}>
}}
"""


def program(lhs, rhs, result, first, second=None, accumulation="f32"):
    precisions = {"first": first, "second": second or first, "accumulation": accumulation}
    return IR.format(lhs=lhs, rhs=rhs, result=result, **precisions)


def rounded(x, precision):
    fraction, exponent = np.frexp(x.astype(np.float64))
    bits = {"bf16": 8, "f16": 11}[precision]
    return np.ldexp(np.rint(np.ldexp(fraction, bits)), exponent - bits)


numbers = np.random.default_rng(0)
for lhs, rhs, result, precision in [
    ("f32", "f32", "f32", "bf16"),
    ("f32", "f32", "f32", "f16"),
    ("f32", "f16", "f32", "f16"),
    ("f16", "f16", "f32", "bf16"),
    ("f64", "f64", "f64", "bf16"),
]:
    a = numbers.uniform(1, 2, (20, 40)).astype(TYPES[lhs])
    b = numbers.uniform(1, 2, (40, 24)).astype(TYPES[rhs])
    want = rounded(a, precision) @ rounded(b, precision)
    assert not np.allclose(want, a.astype(np.float64) @ b, rtol=1e-5, atol=0)
    for device in ("ref", "cpu"):
        found = evaluate(program(lhs, rhs, result, precision), [a, b], f"--device={device}")
        np.testing.assert_allclose(found["out0"], want, rtol=1e-6)

for text, message in [
    (program("f32", "f32", "f32", "bf16", "f16"), "rounds f32 to bf16"),
    (program("f32", "f32", "f32", "f16", accumulation="f16"), "accumulates in f16 rather than f32"),
    (program("i32", "i32", "i32", "bf16"), "rounds i32 to bf16"),
]:
    errors = gpu_opt(text, "--verify-shapes", status=1).stderr
    assert message in errors, errors
