# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""--expect, --rtol and --atol."""

from pathlib import Path

import numpy as np
from arrays import gpu_run

IR = """
func.func @main(%x: memref<3x4xf32>, %bytes: memref<48xi8>) -> memref<3x4xf32> {
  %c0 = arith.constant 0 : index
  %y = memref.view %bytes[%c0][] : memref<48xi8> to memref<3x4xf32>
  "lmhlo.negate"(%x, %y) : (memref<3x4xf32>, memref<3x4xf32>) -> ()
  return %x : memref<3x4xf32>
}"""
x = np.arange(12, dtype=np.float32).reshape(3, 4)
np.save("x.npy", x)


def expect(status, message, *flags, **arrays):
    Path("want").mkdir(exist_ok=True)
    for path in Path("want").iterdir():
        path.unlink()
    for name, array in arrays.items():
        np.save(f"want/{name}.npy", array)
    flags = ["--device=ref", "--input=0=x.npy", "--expect=want", *flags]
    printed = gpu_run(IR, *flags, status=status)
    assert message in printed, printed


def as_bytes(array):
    return array.ravel().view(np.int8)


off = x.copy()
off[1, 2] += 0.25
expect(0, "as expected: 2 outputs", out0=x, arg1=-x, arg7=off)
expect(0, "as expected", out0=x, arg1=as_bytes(np.nextafter(-x, -np.inf)))
expect(0, "warning: argument 1 is not compared", out0=x)
expect(1, "'want' holds nothing to compare with")
expect(1, "result 0 is 3x4xf32, but 'want/out0.npy' holds 4x3xf32", out0=x.T)

FIRST = "in 1 of 12 elements; the first is [1, 2]: found "
expect(2, f"result 0 (3x4xf32) differs from 'want/out0.npy' {FIRST}6, expected 6.25", out0=off)
expect(2, f"{FIRST}6", out0=np.asfortranarray(off))
expect(2, f"argument 1 (3x4xf32) differs from 'want/arg1.npy' {FIRST}-6", arg1=as_bytes(-off))
expect(2, "expected nan", out0=np.where(x == 6, np.float32(np.nan), x))
expect(2, "differs", out0=x * np.float32(1.002))
expect(0, "as expected", "--allow-tf32", out0=x * np.float32(1.002))
expect(2, FIRST, "--allow-tf32", out0=off)
expect(0, "as expected", "--atol=0.25", out0=off)
expect(2, FIRST, "--atol=0.24", out0=off)
expect(0, "as expected", "--rtol=0.041", "--atol=0", out0=off)
expect(2, FIRST, "--rtol=0.039", "--atol=0", out0=off)

printed = gpu_run(IR, "--device=ref", "--expect=x.npy", status=1)
assert "--expect needs a folder, because @main has 2 outputs" in printed, printed
ONE = "func.func @main(%x: tensor<3x4xf32>) -> tensor<3x4xf32> { return %x : tensor<3x4xf32> }"
assert "as expected" in gpu_run(ONE, "--device=ref", "--input=0=x.npy", "--expect=x.npy")

# The comparison is with what was there before the outputs replace it.
expect(2, FIRST, "--output=want", out0=off)
