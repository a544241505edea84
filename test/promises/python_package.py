# REQUIRES: package
# RUN: %python %s
"""A script written against the first release. Add to it, but change no line."""

import gpuir
import numpy as np
from checks import raises

TEXT = """func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = stablehlo.add %x, %x : tensor<?xf32>
  return %y : tensor<?xf32>
}"""
f = gpuir.compile(TEXT, entry="main", device="cpu", target="gfx942", allow_tf32=True)
assert isinstance(f, gpuir.Function) and gpuir.__version__
assert f(np.float32([1, 2])).tolist() == [2, 4]
with raises(gpuir.Error, "argument 0"):
    f(np.int32([1, 2]))
with raises(TypeError, ""):
    f()
