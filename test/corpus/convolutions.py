# REQUIRES: corpus
# RUN: %python %s %corpus/lmhlo --device=cpu
"""Upstream's convolutions run. Those with senseless shapes are refused, and run once mended."""

import re
import sys
from pathlib import Path

from arrays import gpu_run

folder, *flags = sys.argv[1:]


def with_shape(text, name, shape):
    """Gives an argument another shape, there and in the op's signature."""
    names = re.search(r"lmhlo_gpu\.conv\w+\"?\(([^)]*)\)", text)[1].replace(",", " ").split()
    text = re.sub(rf"(%{name} *: *memref<)[\dx]+x", rf"\g<1>{shape}x", text)
    head, _, signature = text.rpartition("} : (")
    parts = signature.split("memref<")
    index = 1 + names.index(f"%{name}")
    parts[index] = re.sub(r"^[\dx]+x", f"{shape}x", parts[index])
    return f"{head}}} : ({'memref<'.join(parts)}"


def padded(amount):
    return lambda text: text.replace("window = {", f"window = {{pad = [{amount}, {amount}],")


REPAIRS = {
    "gpu_ops_2022-06.mlir": {
        "conv_forward_generic": lambda text: with_shape(text, "output", "1x1x7x8"),
        "conv_forward": lambda text: with_shape(text, "output", "1x1x7x8"),
        "conv_backfilter": None,
        "conv_backinput": lambda text: with_shape(text, "input", "4x5x13x16"),
        "conv_fused": None,
        "conv_fused_side_input": lambda text: with_shape(text, "side_input", "1x32x9x9"),
    },
    "xla_runtime_conv_2024-01.mlir": {
        "conv_forward": None,
        "conv_backwardfilter": None,
        "conv_backwardinput": padded(3),
        "conv_forward_fused": padded(1),
        "conv_forward_fused_with_side_input": padded(1),
    },
}

for file, repairs in REPAIRS.items():
    functions = {}
    for chunk in Path(folder, file).read_text().split("// -----"):
        aliases, *bodies = re.sub(r"//.*", "", chunk).split("func.func @")
        functions |= {re.match(r"\w+", body)[0]: f"{aliases}func.func @{body}" for body in bodies}
    for name, repair in repairs.items():
        if repair:
            assert "op expects" in gpu_run(functions[name], "--verify", *flags, status=1), name
        text = repair(functions[name]) if repair else functions[name]
        assert "verified" in gpu_run(text, "--verify", *flags), name
