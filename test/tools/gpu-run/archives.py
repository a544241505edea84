# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
""".npz and .safetensors files as inputs, outputs and expectations."""

import json
import struct
from pathlib import Path

import numpy as np
from arrays import gpu_run, to_bf16

IR = """
func.func @main(%w: tensor<3x4xf32> loc("p['dense'][0]['w']"), %b: tensor<4xbf16> loc("p['b']"),
                %x: tensor<f32> loc("x")) -> (tensor<3x4xf32>, tensor<4xbf16>) {
  %0 = stablehlo.broadcast_in_dim %x, dims = [] : (tensor<f32>) -> tensor<3x4xf32>
  %1 = stablehlo.multiply %w, %0 : tensor<3x4xf32>
  return %1, %b : tensor<3x4xf32>, tensor<4xbf16>
}"""
w, b, x = np.arange(12, dtype=np.float32).reshape(3, 4), to_bf16([1, 2, 3, -4]), np.float32(2)
np.savez("want.npz", w * x, b)


def save_safetensors(path, arrays, change=lambda header: None):
    header, data = {"__metadata__": {"format": "np"}}, b""
    for name, array in arrays.items():
        dtype = {"float32": "F32", "void16": "BF16"}[array.dtype.name]
        offsets = [len(data), len(data) + array.nbytes]
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": offsets}
        data += array.tobytes()
    change(header)
    text = json.dumps(header).encode()
    Path(path).write_bytes(struct.pack("<Q", len(text)) + text + data)


def run(*inputs, status=0, message="as expected: 2 outputs", expect="want.npz"):
    flags = [f"--input={path}" for path in inputs]
    printed = gpu_run(IR, "--device=ref", *flags, f"--expect={expect}", status=status)
    assert message in printed, printed


def refuse(path, message):
    run(path, status=1, message=message)


# By position, by name, and by name without the parameter's own.
np.savez("in_order.npz", np.asfortranarray(w), b, x)
np.savez_compressed("numbered.npz", arg2=x, arg1=b, arg0=w, other=np.array(["text"]))
np.savez("named.npz", **{"p['dense'][0]['w']": w, "p/b": b, "x": x})
np.savez("x.npz", x=x)
save_safetensors("weights.safetensors", {"b": b, "dense.0.w": w})
for inputs in ["in_order.npz"], ["numbered.npz"], ["named.npz"], ["weights.safetensors", "x.npz"]:
    run(*inputs)
run("named.npz", "2=dense<3.0>", status=2, message="differs from 'want.npz:arr_0' in 11 of 12")

for path in "out.npz", "out.safetensors":
    gpu_run(IR, "--device=ref", "--input=named.npz", f"--output={path}")
    run("named.npz", expect=path)
with np.load("out.npz") as saved:
    assert list(saved) == ["out0", "out1"] and (saved["out0"] == w * x).all()
assert Path("out.safetensors").read_bytes().endswith((w * x).tobytes() + b.tobytes())
np.savez_compressed("packed.npz", out0=w * x, out1=b)
run("named.npz", expect="packed.npz")

refuse("weights.safetensors", "argument 2, x (f32) is read, but has no input")
# A key that is one argument's whole name is not also the rest of another's.
SHADOWED = """
func.func @main(%a: tensor<f32> loc("p['ema']['w']"), %b: tensor<f32> loc("ema['w']"))
    -> (tensor<f32>, tensor<f32>) {
  return %a, %b : tensor<f32>, tensor<f32>
}"""
np.savez("ema.npz", **{"ema.w": x})
printed = gpu_run(SHADOWED, "--device=ref", "--input=ema.npz", status=1)
assert "argument 0, p['ema']['w'] (f32) is read, but has no input" in printed, printed
np.savez("other.npz", y=x)
refuse("other.npz", "holds no argument of @main; its keys must be like arg0 or p['dense'][0]['w']")
np.savez("twice.npz", **{"p.b": b, "p/b": b})
refuse("twice.npz", "'twice.npz' has several tensors named like 'p.b'")
np.savez("turned.npz", w.T, b, x)
refuse("turned.npz", "argument 0 is 3x4xf32, but 'turned.npz:arr_0' holds 4x3xf32")
Path("cut.npz").write_bytes(Path("named.npz").read_bytes()[:-30])
refuse("cut.npz", "'cut.npz' is truncated")
Path("lying.npz").write_bytes(Path("named.npz").read_bytes().replace(b"(3, 4)", b"(9, 4)"))
refuse("lying.npz", "is truncated: 9x4xf32 takes 144 bytes, and it has 48")
whole = Path("weights.safetensors").read_bytes()
for length, message in (
    (len(whole) - 1, "'dense.0.w' ends at byte 56"),
    (20, "is truncated, damaged"),
):
    Path("cut.safetensors").write_bytes(whole[:length])
    refuse("cut.safetensors", message)
for change, message in (
    ({"shape": [1 << 40, 4]}, "'bad.safetensors:arg0' is inconsistent"),
    ({"shape": [-3, -4]}, "has a damaged entry for 'arg0'"),
    ({"data_offsets": [4, 52]}, "'arg1' overlaps 'arg0'"),
    ({"dtype": "F4"}, "holds F4, which gpuir does not have"),
    ({"dtype": "I32"}, "holds 3x4xi32"),
):
    save_safetensors(
        "bad.safetensors", {"arg0": w, "arg1": b}, lambda h, c=change: h["arg0"].update(c)
    )
    refuse("bad.safetensors", message)

# A large argument is mapped, at whatever alignment the file gives it.
NEGATE = """
func.func @main(%x: tensor<600x512xf32>) -> tensor<600x512xf32> {
  %0 = stablehlo.negate %x : tensor<600x512xf32>
  return %0 : tensor<600x512xf32>
}"""
large = np.arange(600 * 512, dtype=np.float32).reshape(600, 512)
np.save("large.npy", large)
np.savez("large.npz", large)
np.savez_compressed("large_packed.npz", large)
np.savez_compressed("negated.npz", -large)
save_safetensors("large.safetensors", {"arg0": large})
for path in "0=large.npy", "large.npz", "large_packed.npz", "large.safetensors":
    gpu_run(
        NEGATE, "--device=cpu", f"--input={path}", "--expect=negated.npz", "--rtol=0", "--atol=0"
    )

# One bit is wrong, near the end of the elements.
for path in "large.npz", "large_packed.npz":
    damaged = bytearray(Path(path).read_bytes())
    damaged[-1000] ^= 1
    Path("damaged.npz").write_bytes(damaged)
    for flag in "--input=damaged.npz", "--expect=damaged.npz":
        printed = gpu_run(NEGATE, "--device=ref", flag, status=1)
        assert "'damaged.npz:arr_0' is damaged: it fails its checksum" in printed, printed
