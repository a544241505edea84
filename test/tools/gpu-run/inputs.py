# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Which arguments need inputs, and where their sizes and elements come from."""

from pathlib import Path

import numpy as np
from arrays import evaluate, gpu_run
from numpy.testing import assert_array_equal

REF = "--device=ref"


def refused(ir, message, *flags):
    printed = gpu_run(ir, REF, *flags, status=1)
    assert message in printed, printed


ADD = """
func.func @main(%x: memref<?x3xf32>, %y: memref<?x3xf32>, %sum: memref<?x3xf32>,
                %flat: memref<?xf32>, %unused: memref<5xf32>) {
  "lmhlo.add"(%x, %y, %sum) : (memref<?x3xf32>, memref<?x3xf32>, memref<?x3xf32>) -> ()
  "lmhlo.reshape"(%sum, %flat) : (memref<?x3xf32>, memref<?xf32>) -> ()
  return
}"""
x = np.arange(6, dtype=np.float32).reshape(2, 3)
np.save("x.npy", x)

# Outputs get their sizes from the inputs, and files that are not needed are not looked at.
outputs = evaluate(ADD, [x, x, None, np.array(["stale"]), np.array(["stale"])], REF)
assert sorted(outputs) == ["arg2", "arg3"]
assert_array_equal(outputs["arg3"], 2 * x.ravel())

# One argument overrides the folder.
outputs = evaluate(ADD, [x, x], REF, "--input=1=dense<1.0> : tensor<2x3xf32>")
assert_array_equal(outputs["arg2"], x + 1)

first, again, other = (evaluate(ADD, [x], REF, f"--random-inputs={n}")["arg2"] for n in (1, 1, 2))
assert (first == again).all() and (first != other).all() and (first != x).all()

Path("weights").mkdir()
np.save("weights/w.npy", x)
printed = gpu_run(ADD, REF, "--input=0=x.npy", "--input=weights", "--random-inputs")
assert "warning: 'weights' holds no argument of @main" in printed, printed

refused(ADD, "argument 0 is ?x3xf32, and its sizes follow from no other input")
refused(ADD, "argument 1 (2x3xf32) is read, but has no input", "--input=0=x.npy")
refused(
    ADD,
    "dimension 0 of argument 1 must equal dimension 0 of argument 0, found 4 and 2",
    "--input=0=x.npy",
    "--input=1=dense<1.0> : tensor<4x3xf32>",
)
refused(ADD, "argument 4 is 5xf32, but its --input is 5xi8", "--input=4=dense<1> : tensor<5xi8>")
refused(ADD, "--input=4:1:", "--input=4=dense<[1.0, 2.0]>")
refused(ADD, "there is no argument 5: @main has 5", "--input=5=x.npy")
refused(ADD, "argument 0 is given twice", "--input=0=x.npy", "--input=0=x.npy")
refused(ADD, "as in --input=0=x.npy", "--input=x.npy")
refused(ADD, "cannot open 'nowhere'", "--input=nowhere")
refused("func.func @main(%n: index) { return }", "a scalar is never random")

# What the function leaves alone keeps its input.
HALF = """
func.func @main(%x: memref<4xf32>) {
  %low = memref.reinterpret_cast %x to offset: [0], sizes: [2], strides: [1]
    : memref<4xf32> to memref<2xf32>
  "lmhlo.constant"(%low) {value = dense<9.0> : tensor<2xf32>} : (memref<2xf32>) -> ()
  return
}"""
assert_array_equal(evaluate(HALF, [x.ravel()[:4]], REF)["arg0"], [9, 9, 2, 3])
assert_array_equal(evaluate(HALF, [], REF)["arg0"], [9, 9, 0, 0])

XLA = """
func.func @main(%a: memref<24xi8> {lmhlo.params = 0 : index}, %scratch: memref<24xi8>,
                %b: memref<24xi8> {lmhlo.output_index = dense<> : tensor<0xi64>}) {
  %c0 = arith.constant 0 : index
  %x = memref.view %a[%c0][] : memref<24xi8> to memref<2x3xf32>
  %t = memref.view %scratch[%c0][] : memref<24xi8> to memref<2x3xf32>
  %y = memref.view %b[%c0][] : memref<24xi8> to memref<2x3xf32>
  "lmhlo.negate"(%x, %t) : (memref<2x3xf32>, memref<2x3xf32>) -> ()
  "lmhlo.add"(%t, %t, %y) : (memref<2x3xf32>, memref<2x3xf32>, memref<2x3xf32>) -> ()
  return
}"""
for given in (x, x.ravel().view(np.int8), x.ravel().view(np.uint8)):
    outputs = evaluate(XLA, [given], REF)
    assert list(outputs) == ["arg2"]
    assert_array_equal(outputs["arg2"], (-2 * x).ravel().view(np.int8))
drawn = evaluate(XLA, [], REF, "--random-inputs")["arg2"].view(np.float32)
assert ((np.abs(drawn) > 1e-4) & (np.abs(drawn) < 8)).all(), drawn
assert "arg2: 2x3xf32\n  [[-0, -2, -4],\n   [-6, -8, -10]]" in gpu_run(XLA, REF, "--input=0=x.npy")
np.save("turned.npy", x.T)
refused(XLA, "24xi8, used as 2x3xf32, but 'turned.npy' holds 3x2xf32", "--input=0=turned.npy")
refused(XLA, "argument 1 is one of XLA's temporaries", "--input=1=x.npy")

# A failure changes no file.
Path("out/arg3.npy").mkdir(parents=True)
Path("out/arg2.npy").write_text("earlier")
refused(ADD, "cannot write 'out/arg3.npy'", "--input=0=x.npy", "--random-inputs", "--output=out")
assert Path("out/arg2.npy").read_text() == "earlier" and len(list(Path("out").iterdir())) == 2
refused(HALF, "cannot create the folder 'x.npy/out'", "--output=x.npy/out")
refused(HALF, "expects a folder for outN.npy and argN.npy, and 'y.npy' names", "--output=y.npy")
