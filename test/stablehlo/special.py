# RUN: %python %s > %t.mlir
# RUN: gpu-opt %t.mlir --compile=target=gfx942 | grep '= op_erf_inv('
# RUN: gpu-run %t.mlir --device=cpu --verify
# RUN: %if hiprtc %{ gpu-run %t.mlir --compile-only --target=gfx942 %}
# RUN: %if nvrtc %{ gpu-run %t.mlir --compile-only --target=sm_90a %}
# RUN: %if cuda %{ gpu-run %t.mlir --device=cuda --verify %}
# RUN: %if hip %{ gpu-run %t.mlir --device=hip --verify %}
"""Prints CHLO's special functions in each width, on numbers from -1 to 1 or from 1 to 3."""

NAMES = ["acos", "acosh", "asin", "asinh", "atan", "atanh", "cosh", "sinh"]
NAMES += ["erf", "erfc", "erf_inv", "lgamma"]
POINTS = [-1.0, -0.999, -0.6, -0.05, -0.0, 1.0e-4, 0.3, 0.5, 0.96875, 1.0]

lines, results = [], []
for element in "bf16", "f32", "f64":
    tensor = f"tensor<{len(POINTS)}x{element}>"
    for name in NAMES:
        points = [x + 2 for x in POINTS] if name in ("acosh", "lgamma") else POINTS
        value = f"%{name}_{element}"
        lines += [
            f"{value}_x = stablehlo.constant dense<{points}> : {tensor}",
            f"{value}_y = stablehlo.reverse {value}_x, dims = [0] : {tensor}",
            f"{value}_in = stablehlo.select %p, {value}_x, {value}_y : tensor<i1>, {tensor}",
            f"{value} = chlo.{name} {value}_in : {tensor} -> {tensor}",
        ]
        results.append((value, tensor))
values, types = (", ".join(column) for column in zip(*results, strict=True))
print(f"func.func @main(%p: tensor<i1>) -> ({types}) {{", *lines, sep="\n")
print(f"return {values} : {types}\n}}")
