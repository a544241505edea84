# RUN: env GPUIR_CACHE=%t %python %s %inputs/faulty_compiler.py
"""--verify passes right kernels, fails each kind of wrong one, and names the launch."""

import os
import re
import subprocess
import sys
import tempfile

from arrays import gpu_run

IR = """!a = memref<24x2048xf32>
!b = memref<2048x40xf32>
!c = memref<24x40xf32>
!d = memref<40x8xf32>
!e = memref<24x8xf32, strided<[12, 1]>>
#dot = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>
func.func @main(%a: !a, %b: !b, %c: !c, %d: !d, %e: !e) {
  "lmhlo.dot"(%a, %b, %c) {tuning = {split = 1}, dot_dimension_numbers = #dot} : (!a, !b, !c) -> ()
  "lmhlo.dot"(%c, %d, %e) {dot_dimension_numbers = #dot} : (!c, !d, !e) -> ()
  return
}"""
command = ["gpu-opt", "--compile=target=gfx942"]
lowered = subprocess.run(command, input=IR, text=True, capture_output=True, check=True).stdout
launches = [
    (name, [int(n) for n in re.findall(r"(?:read|write|update) %arg(\d)", arguments)])
    for name, arguments in re.findall(r"hip\.launch @(\w+)(.*)", lowered)
]


def verify(status, *messages, launch=None, argument=None, ir=IR, flags=(), **faults):
    if launch is not None:
        name, arguments = launches[launch]
        faults.update(KERNEL=name, ARGUMENT=arguments.index(argument or (2, 4)[launch]))
    environment = {**os.environ, "CXX": f"{sys.executable} {sys.argv[1]}"}
    environment.update({name: str(value) for name, value in faults.items()})
    printed = gpu_run(ir, "--device=cpu", "--verify", *flags, status=status, env=environment)
    for message in messages:
        assert re.search(message, printed), f"{message}\n{printed}"


FIRST = rf"<stdin>:8:3: note: launch 1 of 2, @{launches[0][0]}, is the first to go wrong"
SECOND = rf"<stdin>:9:3: note: launch 2 of 2, @{launches[1][0]}, is the first to go wrong"
verify(0, "verified: 1152 elements")
ONE = r"argument 2 \(24x40xf32\) differs from the reference in 1 of 960 elements; .* \[2, 3\]"
verify(2, ONE, FIRST, launch=0, ELEMENT=83)
verify(2, "argument 2 .* differs", FIRST, TF32=1)
verify(0, "verified", flags=["--allow-tf32"], TF32=1)
HIGHEST = IR.replace("= #dot}", '= #dot, precision_config = ["HIGHEST", "HIGHEST"]}')
verify(2, "argument 2 .* differs", ir=HIGHEST, flags=["--allow-tf32"], TF32=1)
verify(2, "in 192 of 192 elements.* found nan", SECOND, launch=1, SKIP=1)
verify(2, "byte 32 of argument 4 changed", SECOND, launch=1, ELEMENT=8)
verify(2, "byte 3840 of argument 2, which has only 3840, was written", FIRST, launch=0, ELEMENT=960)
verify(2, "byte -4 of argument 4", SECOND, launch=1, ELEMENT=-1)
verify(2, "byte [0-3] of argument 3 changed", SECOND, launch=1, argument=3, ELEMENT=0)

# A reference full of NaN would pass anything.
LOG = """
func.func @main(%x: memref<64xf32>, %y: memref<64xf32>) {
  "lmhlo.NAME"(%x, %x, %y) : (memref<64xf32>, memref<64xf32>, memref<64xf32>) -> ()
  "lmhlo.log"(%y, %y) : (memref<64xf32>, memref<64xf32>) -> ()
  return
}"""
printed = gpu_run(LOG.replace("NAME", "add"), "--device=ref", "--verify")
assert "verified" in printed and "nan" not in printed, printed
# Files belong to the seed's ordinary inputs, though.
with tempfile.TemporaryDirectory() as folder:
    for saving, expecting in ([], ["--verify"]), (["--verify"], []):
        gpu_run(LOG.replace("NAME", "add"), "--device=ref", f"--output={folder}", *saving)
        gpu_run(LOG.replace("NAME", "add"), "--device=ref", f"--expect={folder}", *expecting)
printed = gpu_run(LOG.replace("NAME", "subtract"), "--device=ref", "--verify", status=1)
assert "100% of the reference for argument 1 is not finite" in printed, printed
gpu_run(LOG.replace("NAME", "subtract"), "--device=ref", "--verify", "--input=0=dense<1.0>")
