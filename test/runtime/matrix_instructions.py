# RUN: %python %s %inputs/amd-layouts
"""The emulated matrix instructions, against AMD's tables of what each lane holds."""

import re
import sys
from pathlib import Path

import numpy as np
from arrays import evaluate, shaped, to_bf16

INSTRUCTIONS = {
    "gfx942": {
        "gfx942.v_mfma_f32_16x16x16_f16": "mfma_f32_16x16x16f16",
        "gfx942.v_mfma_f32_16x16x16_bf16": "mfma_f32_16x16x16bf16_1k",
        "gfx942.v_mfma_f32_16x16x4_f32": "mfma_f32_16x16x4f32",
    },
    "gfx1100": {
        "gfx11.v_wmma_f32_16x16x16_f16": "wmma_f32_16x16x16_f16_w32",
        "gfx11.v_wmma_f32_16x16x16_bf16": "wmma_f32_16x16x16_bf16_w32",
    },
    "gfx1201": {
        "gfx12.v_wmma_f32_16x16x16_f16": "wmma_f32_16x16x16_f16_w32_gfx12",
        "gfx12.v_wmma_f32_16x16x16_bf16": "wmma_f32_16x16x16_bf16_w32_gfx12",
    },
}
TYPES = {
    "f16": ("_Float16", np.float16),
    "bf16": ("short", to_bf16),
    "f32": ("float", np.float32),
}
WAVES = 2
random = np.random.default_rng(0)


def registers(matrices, table, name):
    """What each thread holds, for a matrix in each wave."""
    lines = Path(sys.argv[1], f"{table}.{name}.csv").read_text().splitlines()[1:]
    places = np.array([re.findall(r"\[(\d+)\]\[(\d+)\]", line) for line in lines if line], int)
    return np.concatenate(matrices[:, places[..., 0], places[..., 1]])


for target, instructions in INSTRUCTIONS.items():
    inputs, wanted, parameters, source = [], {}, [], []
    for i, table in enumerate(instructions):
        element, convert = TYPES[table.split("_")[-1]]
        depth = 4 if element == "float" else 16
        shapes = (16, depth), (depth, 16), (16, 16)
        a, b, c = (random.integers(-50, 50, (WAVES, *shape)) for shape in shapes)
        inputs += [convert(registers(a, table, "A")), convert(registers(b, table, "B"))]
        inputs.append(np.float32(registers(c, table, "D")))
        wanted[f"arg{3 * i + 2}"] = registers(a @ b + c, table, "D")
        vector = "" if depth == 4 else f"__attribute__((vector_size({inputs[-2][0].nbytes})))"
        source.append(f"typedef {element} In{i} {vector};")
        source.append(f"typedef float Sum{i} __attribute__((vector_size({inputs[-1][0].nbytes})));")
        parameters.append(f"In{i} *a{i}, In{i} *b{i}, Sum{i} *c{i}")
    source.append(f'extern \\"C\\" __global__ void multiply({", ".join(parameters)}) {{')
    source.append("int t = __builtin_amdgcn_workitem_id_x();")
    for i, builtin in enumerate(instructions.values()):
        modifiers = ", 0, 0, 0" if "mfma" in builtin else ""
        source.append(
            f"c{i}[t] = __builtin_amdgcn_{builtin}(a{i}[t], b{i}[t], c{i}[t]{modifiers});"
        )
    lines = "\n".join(f'"{line}"' for line in [*source, "}"])
    arguments = [f"%a{i}: {shaped(x, 'memref')}" for i, x in enumerate(inputs)]
    passed = ", ".join(f"{'update' if i % 3 == 2 else 'read'} {x}" for i, x in enumerate(arguments))
    ir = f"""
    module attributes {{hip.format_version = 1, hip.target = "{target}"}} {{
      hip.kernel @multiply {{ {lines} }}
      func.func @main({", ".join(arguments)}) {{
        %one = arith.constant 1 : index
        hip.launch @multiply grid(%one) flops(%one) ({passed}) {{block = {len(inputs[0])}}}
        return
      }}
    }}"""
    outputs = evaluate(ir, inputs, "--device=cpu")
    for name, want in wanted.items():
        np.testing.assert_array_equal(outputs[name], want, f"{target} {name}")
