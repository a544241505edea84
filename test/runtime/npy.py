# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Reads the .npy files that NumPy writes, writes those that it reads, and refuses damaged ones."""

from pathlib import Path

import numpy as np
from arrays import ELEMENTS, Cases, gpu_run, shaped, to_bf16

random = np.random.default_rng(0)


def identity(type_):
    return f"func.func @main(%x: {type_}) -> {type_} {{ return %x : {type_} }}"


def through(type_, path="in.npy"):
    gpu_run(identity(type_), "--device=ref", f"--input=0={path}", "--output=out")
    return np.load("out/out0.npy")


def refused(type_, message):
    printed = gpu_run(identity(type_), "--device=ref", "--input=0=in.npy", status=1)
    assert message in printed, printed


cases = Cases()
for name in ELEMENTS:
    for shape in ((), (1,), (0, 3), (2, 3, 4)):
        x = np.array(random.integers(0, 100, shape))
        x = to_bf16(x) if name == "void16" else x.astype(name)
        cases.add("mhlo.copy", [x], x)
cases.check()

# Rows are longer than the piece that is read at a time.
x = random.normal(size=(2, 3, 20_000)).astype(np.float32)
for variant in (x, np.asfortranarray(x), x.astype(">f4"), (x + 2j * x).astype(">c8")):
    for version in ((1, 0), (2, 0), (3, 0)):
        with open("in.npy", "wb") as file:
            np.lib.format.write_array(file, variant, version)
        np.testing.assert_array_equal(through(shaped(variant)), variant)

# Files hold logical values, whatever the strides.
x = random.normal(size=(3, 4)).astype(np.float32)
np.save("in.npy", x)
for layout in (
    "strided<[1, 5], offset: 2>",
    "strided<[?, 2], offset: ?>",
    "strided<[-4, 1], offset: 8>",
):
    np.testing.assert_array_equal(through(f"memref<3x4xf32, {layout}>"), x)
np.testing.assert_array_equal(through("memref<?x?xf32, affine_map<(i, j) -> (j, i)>>"), x)
assert Path("out/out0.npy").read_bytes() == Path("in.npy").read_bytes()
refused("memref<3x4xf32, strided<[1, 1]>>", "put elements in one place, but they differ")

refused("tensor<4x3xf32>", "argument 0 is 4x3xf32, but 'in.npy' holds 3x4xf32")
refused("tensor<?xf32>", "argument 0 is ?xf32, but 'in.npy' holds 3x4xf32")
refused("tensor<3x4xi32>", "argument 0 is 3x4xi32, but 'in.npy' holds 3x4xf32")

whole = Path("in.npy").read_bytes()
for length in (0, 3, 9, 40, len(whole) - 1):
    Path("in.npy").write_bytes(whole[:length])
    refused("tensor<3x4xf32>", "'in.npy' is truncated")
for old, new, message in (
    (b"NUMPY", b"NUMPX", "is not a .npy file"),
    (b"NUMPY\1", b"NUMPY\4", "of version 4; expected 1 to 3"),
    (b"shape", b"sizes", "has a damaged header"),
    (b"(3, 4)", b"(-3,4)", "has a damaged header"),
    (b"(3, 4), }" + b" " * 19, b"(99999999999999999999, 4), }", "is truncated"),
):
    Path("in.npy").write_bytes(whole.replace(old, new))
    refused("tensor<3x4xf32>", message)
for other in (np.array(["text"]), np.array([None]), np.zeros(1, "f4, i4")):
    np.save("in.npy", other)
    refused("tensor<1xf32>", "which is not a type of number")

np.save("in.npy", np.zeros(2, np.float16))
refused("tensor<2xbf16>", "argument 0 is 2xbf16, but 'in.npy' holds 2xf16")
np.save("in.npy", to_bf16([1, 2]))
through("tensor<2xbf16>")
assert b"'<V2'" in Path("out/out0.npy").read_bytes()
