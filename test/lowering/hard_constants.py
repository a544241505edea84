# RUN: %python %s --device=cpu
# RUN: %if cuda %{ %python %s --device=cuda %}
# RUN: %if hip %{ %python %s --device=hip %}
"""Floats that generated C++ tends to lose keep their bits, alone and in arrays."""

import sys

import numpy as np
from arrays import evaluate

for element, dtype in [("f32", np.float32), ("f64", np.float64)]:
    numbers = np.array(
        [np.inf, -np.inf, np.nan, -0.0, 1e-8, np.finfo(dtype).smallest_subnormal], dtype
    )
    bits = numbers.view(f"u{numbers.itemsize}")
    literals = [f"0x{word:0{2 * numbers.itemsize}X}" for word in bits]
    t = f"tensor<6x{element}>"
    lines = [
        f"%c{i} = stablehlo.constant dense<{literal}> : {t}\n"
        f"%y{i} = stablehlo.select %pick, %c{i}, %x : tensor<6xi1>, {t}\n"
        for i, literal in enumerate([*literals, f"[{', '.join(literals)}]"])
    ]
    types = ", ".join([t] * len(lines))
    ir = f"""func.func @main(%pick: tensor<6xi1>, %x: {t}) -> ({types}) {{
      {"".join(lines)} return {", ".join(f"%y{i}" for i in range(len(lines)))} : {types}
    }}"""
    found = evaluate(ir, [np.ones(6, bool), np.ones(6, dtype)], *sys.argv[1:])
    for i, want in enumerate([*bits, bits]):
        assert (found[f"out{i}"].view(bits.dtype) == want).all(), (element, i)
