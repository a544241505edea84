# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
# RUN: %if nvrtc %{ gpu-run %t/sm_90a.mlir --compile-only %}
# RUN: %if hiprtc %{ gpu-run %t/gfx942.mlir --compile-only=%t/code %}
# RUN: %if hiprtc %{ %python %inputs/check_code.py %t/code %}
"""A lowered factorisation takes no workspace, does not grow with n, and runs without its source."""

import subprocess
from pathlib import Path

from arrays import evaluate
from triangular_cases import Cholesky, Solve, program


def lower(ir, target):
    command = ["gpu-opt", f"--compile=target={target}"]
    return subprocess.run(command, input=ir, text=True, capture_output=True, check=True).stdout


ir = program([Cholesky(256, batch=())])[0]
small, large = (lower(ir.replace("256", str(n)), "sm_90a") for n in (256, 1 << 17))
assert "memref.alloc" not in large
assert large.count("hip.launch") == small.count("hip.launch") == 5

cases = [Cholesky(96, "f8", batch=(1,)), Solve(5, 2, "c8", transpose="ADJOINT")]
ir, inputs, _ = program(cases)
outputs = evaluate(lower(ir, "gfx942"), inputs, "--device=cpu")
cases[0].check([outputs["arg1"], outputs["arg2"]])
cases[1].check([outputs["arg5"]])

# For the vendors' compilers.
ir = program([Cholesky(5, "c8"), Cholesky(144, "f8"), Solve(5, 2)])[0]
for target in ("sm_90a", "gfx942"):
    Path(f"{target}.mlir").write_text(lower(ir, target))
