# RUN: %python %s %inputs/amd-layouts
"""The emulated matrix instructions, against AMD's tables of what each lane holds."""

import re
import sys
from pathlib import Path

import numpy as np
from arrays import evaluate, shaped, to_bf16

# Each builtin, with its table and its operands' type. Instructions that take as many values of k
# lay them out alike, so those for bytes borrow a table.
INSTRUCTIONS = {
    "gfx90a": {"mfma_i32_16x16x16i8": ("gfx942.v_mfma_f32_16x16x16_f16", "i8")},
    "gfx942": {
        "mfma_f32_16x16x16f16": ("gfx942.v_mfma_f32_16x16x16_f16", "f16"),
        "mfma_f32_16x16x16bf16_1k": ("gfx942.v_mfma_f32_16x16x16_bf16", "bf16"),
        "mfma_f32_16x16x4f32": ("gfx942.v_mfma_f32_16x16x4_f32", "f32"),
        "mfma_f64_16x16x4f64": ("gfx942.v_mfma_f32_16x16x4_f32", "f64"),
        "mfma_i32_16x16x32_i8": ("gfx942.v_mfma_f32_16x16x32_fp8_fp8", "i8"),
    },
    "gfx1100": {
        "wmma_f32_16x16x16_f16_w32": ("gfx11.v_wmma_f32_16x16x16_f16", "f16"),
        "wmma_f32_16x16x16_bf16_w32": ("gfx11.v_wmma_f32_16x16x16_bf16", "bf16"),
        "wmma_i32_16x16x16_iu8_w32": ("gfx11.v_wmma_f32_16x16x16_f16", "i8"),
    },
    "gfx1201": {
        "wmma_f32_16x16x16_f16_w32_gfx12": ("gfx12.v_wmma_f32_16x16x16_f16", "f16"),
        "wmma_f32_16x16x16_bf16_w32_gfx12": ("gfx12.v_wmma_f32_16x16x16_bf16", "bf16"),
        "wmma_i32_16x16x16_iu8_w32_gfx12": ("gfx12.v_wmma_f32_16x16x16_fp8_fp8", "i8"),
    },
}
# In C++ and in NumPy: the operands, and then the sums.
TYPES = {
    "f16": ("_Float16", np.float16, "float", np.float32),
    "bf16": ("short", to_bf16, "float", np.float32),
    "f32": ("float", np.float32, "float", np.float32),
    "f64": ("double", np.float64, "double", np.float64),
    "i8": ("int", np.int8, "int", np.int32),
}
WAVES = 2
random = np.random.default_rng(0)


def places(table, name):
    """The row and column that each lane holds in each register."""
    lines = Path(sys.argv[1], f"{table}.{name}.csv").read_text().splitlines()[1:]
    return np.array([re.findall(r"\[(\d+)\]\[(\d+)\]", line) for line in lines if line], int)


def registers(matrices, at):
    """What each thread holds, for a matrix in each wave."""
    return np.concatenate(matrices[:, at[..., 0], at[..., 1]])


def declare(name, element, held, scalar=False):
    if scalar:
        return f"typedef {'long' if (element, held.nbytes) == ('int', 8) else element} {name};"
    return f"typedef {element} {name} __attribute__((vector_size({held.nbytes})));"


for target, instructions in INSTRUCTIONS.items():
    inputs, wanted, parameters, source, calls = [], {}, [], [], []
    for i, (builtin, (table, kind)) in enumerate(instructions.items()):
        element, convert, sum_element, convert_sums = TYPES[kind]
        in_a, in_b, in_d = (places(table, name) for name in "ABD")
        if kind == "f64":  # Each register holds four rows, as B's does.
            in_d = np.concatenate([in_b + np.array([4 * r, 0]) for r in range(4)], axis=1)
        depth = in_b[..., 0].max() + 1
        shapes = (16, depth), (depth, 16), (16, 16)
        a, b, c = (random.integers(-50, 50, (WAVES, *shape)) for shape in shapes)
        inputs += [convert(registers(a, in_a)), convert(registers(b, in_b))]
        inputs.append(convert_sums(registers(c, in_d)))
        wanted[f"arg{3 * i + 2}"] = registers(a @ b + c, in_d)
        scalar = "mfma" in builtin and "f16" not in kind
        source.append(declare(f"In{i}", element, inputs[-2][0], scalar))
        source.append(declare(f"Sum{i}", sum_element, inputs[-1][0]))
        parameters.append(f"In{i} *a{i}, In{i} *b{i}, Sum{i} *c{i}")
        sign = "true, " if "iu8" in builtin else ""
        modifiers = ", 0, 0, 0" if "mfma" in builtin else ", false" if sign else ""
        operands = f"{sign}a{i}[t], {sign}b{i}[t], c{i}[t]{modifiers}"
        calls.append(f"c{i}[t] = __builtin_amdgcn_{builtin}({operands});")
    source.append(f'extern \\"C\\" __global__ void multiply({", ".join(parameters)}) {{')
    source += ["int t = __builtin_amdgcn_workitem_id_x();", *calls]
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
