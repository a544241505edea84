# RUN: %python %s cpu gfx90a gfx942 gfx1201
# RUN: %if cuda %{ %python %s cuda sm_80 sm_90 %}
"""A product widens every byte of every 8-bit float as the interpreter does, by whatever means."""

import sys

import numpy as np
from arrays import evaluate

FORMATS = ["f8E4M3FN", "f8E5M2", "f8E4M3FNUZ", "f8E5M2FNUZ"]
RESULT = "tensor<256x16xf32>"
bytes_of = {
    "a": np.arange(256, dtype=np.uint8).reshape(256, 1),
    "b": np.full((1, 16), 0x40, np.uint8),
}
arguments, lines = [], []
for i, name in enumerate(FORMATS):
    a, b = f"tensor<256x1x{name}>", f"tensor<1x16x{name}>"
    arguments += [f"%a{i}: {a}", f"%b{i}: {b}"]
    lines.append(f'%c{i} = "mhlo.dot"(%a{i}, %b{i}) {{tuning = {{}}}} : ({a}, {b}) -> {RESULT}')
results, types = ", ".join(f"%c{i}" for i in range(4)), ", ".join([RESULT] * 4)
ir = "\n".join(
    [
        f"func.func @main({', '.join(arguments)}) -> ({types}) {{",
        *lines,
        f"return {results} : {types} }}",
    ]
)
inputs = [x.view("V1") for x in bytes_of.values()] * 4
wanted = evaluate(ir, inputs, "--device=ref")
for target in sys.argv[2:]:
    found = evaluate(ir, inputs, f"--device={sys.argv[1]}", f"--target={target}")
    for i, name in enumerate(FORMATS):
        np.testing.assert_array_equal(found[f"out{i}"], wanted[f"out{i}"], f"{name} on {target}")
