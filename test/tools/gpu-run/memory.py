# UNSUPPORTED: sanitizers
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s && cd .. && rm -r %t
"""gpu-run holds one copy of each tensor, and the interpreter frees what it has finished with."""

import os
import subprocess
from pathlib import Path

MIB = 1 << 20
TYPE = f"memref<{8 * MIB}xf32>"


def peak_mib(ir, *flags):
    Path("in.mlir").write_text(ir)
    process = subprocess.Popen(["gpu-run", "in.mlir", *flags], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss / 1024


# The kernel need not do anything for its input and output to pass through memory.
IDLE = f"""
module attributes {{hip.format_version = 1, hip.target = "gfx942"}} {{
  hip.kernel @idle {{ "extern \\"C\\" __global__ void idle(float *x) {{}}" }}
  func.func @main(%x: {TYPE}) {{
    %one = arith.constant 1 : index
    hip.launch @idle grid(%one) flops(%one) (update %x : {TYPE}) {{block = 1}}
    return
  }}
}}"""
peak_mib(IDLE, "--device=cpu", "--output=first")
peak = peak_mib(IDLE, "--device=cpu", "--input=first", "--expect=first", "--output=second")
assert peak < 32 + 20, peak

steps = "".join(
    f"""%t{i + 1} = memref.alloc() : {TYPE}
        "lmhlo.reshape"(%t{i}, %t{i + 1}) : ({TYPE}, {TYPE}) -> ()\n"""
    for i in range(8)
)
peak = peak_mib(f"func.func @main(%t0: {TYPE}) {{ {steps} return }}", "--device=ref")
assert peak < 3 * 32 + 20, peak

# Nor does --verify fill the gaps between rows.
SPARSE = "memref<3x8xf32, strided<[50000000, 1]>>"
ir = f"""func.func @main(%x: {SPARSE}) {{
  "lmhlo.negate"(%x, %x) : ({SPARSE}, {SPARSE}) -> ()
  return
}}"""
peak = peak_mib(ir, "--device=ref", "--verify")
assert peak < 64, peak
