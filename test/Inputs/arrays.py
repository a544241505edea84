"""Runs IR through gpu-run on NumPy arrays."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

ELEMENTS = {
    "bool": "i1",
    "float16": "f16",
    "float32": "f32",
    "float64": "f64",
    "complex64": "complex<f32>",
    "complex128": "complex<f64>",
    "void16": "bf16",
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"ui{bits}" for bits in (8, 16, 32, 64)},
}


def shaped(array, kind="tensor"):
    sizes = "".join(f"{size}x" for size in array.shape)
    return f"{kind}<{sizes}{ELEMENTS[array.dtype.name]}>"


def integers(*values):
    return f"array<i64{': ' if values else ''}{', '.join(map(str, values))}>"


def to_bf16(array):
    bits = np.asarray(array, np.float32).view(np.uint32)
    return np.asarray((bits + 0x7FFF + (bits >> 16 & 1)) >> 16, np.uint16).view("V2")


def from_bf16(array):
    return np.asarray(array.view(np.uint16).astype(np.uint32) << 16, np.uint32).view(np.float32)


def gpu_run(ir, *flags, status=0, **options):
    """Gives all that it printed."""
    done = subprocess.run(
        ["gpu-run", "-", *map(str, flags)],
        input=ir,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        **options,
    )
    assert done.returncode == status, f"status {done.returncode}:\n{done.stdout}"
    return done.stdout


def evaluate(ir, inputs, *flags):
    """Gives the saved arrays by name. An input of None is left out."""
    with tempfile.TemporaryDirectory() as folder:
        for i, array in enumerate(inputs):
            if array is not None:
                np.save(f"{folder}/arg{i}.npy", array)
        gpu_run(ir, f"--input={folder}", f"--output={folder}/out", *flags)
        return {path.stem: np.load(path) for path in Path(folder, "out").iterdir()}


class Cases:
    """Many ops on tensors as one function, each with the result that NumPy gives."""

    def __init__(self):
        self.inputs, self.lines, self.wanted = [], [], []

    def add(self, name, operands, want, attributes="", region="", ulps=0):
        operands, want = [np.asarray(x) for x in operands], np.asarray(want)
        names = ", ".join(f"%a{len(self.inputs) + i}" for i in range(len(operands)))
        self.lines.append(
            f'%r{len(self.wanted)} = "{name}"({names}) {region} {{{attributes}}} : '
            f"({', '.join(map(shaped, operands))}) -> {shaped(want)}"
        )
        self.inputs += operands
        self.wanted.append((want, ulps))

    def check(self):
        arguments = ", ".join(f"%a{i}: {shaped(x)}" for i, x in enumerate(self.inputs))
        types = ", ".join(shaped(want) for want, _ in self.wanted)
        results = ", ".join(f"%r{i}" for i in range(len(self.wanted)))
        body = "\n".join(self.lines)
        ir = f"func.func @main({arguments}) -> ({types}) {{\n{body}\nreturn {results} : {types}\n}}"
        outputs = evaluate(ir, self.inputs, "--device=ref")
        for i, (want, ulps) in enumerate(self.wanted):
            got = outputs[f"out{i}"]
            assert (got.shape, got.dtype) == (want.shape, want.dtype), self.lines[i]
            if want.dtype.kind == "V":
                got, want = from_bf16(got), from_bf16(want)
            if ulps:
                eps = np.finfo(want.dtype).eps
                np.testing.assert_allclose(got, want, ulps * eps, err_msg=self.lines[i])
            else:
                np.testing.assert_array_equal(got, want, self.lines[i])
            if want.dtype.kind == "f":
                zeros = want == 0
                assert (np.signbit(got[zeros]) == np.signbit(want[zeros])).all(), self.lines[i]
