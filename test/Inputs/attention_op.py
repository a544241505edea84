"""One lmhlo_gpu.attention with its inputs: its IR, its files, and what gpu-run makes of them."""

import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from arrays import from_bf16, gpu_run, to_bf16

OUTPUTS = ["o", "stats", "max", "sum_exp", "rng_dump", "amax_s", "amax_o"]
# Mantissa bits, bias, and the code of the largest finite number.
FP8 = {
    "f8E4M3FN": (3, 7, 0x7E),
    "f8E5M2": (2, 15, 0x7B),
    "f8E4M3": (3, 7, 0x77),
    "f8E4M3FNUZ": (3, 8, 0x7F),
    "f8E5M2FNUZ": (2, 16, 0x7F),
    "f8E4M3B11FNUZ": (3, 11, 0x7F),
}
DTYPES = {"f16": "f2", "f32": "f4", "i1": "?", "i8": "i1", "ui8": "u1", "i32": "i4", "i64": "i8"}


def fp8_magnitudes(element):
    bits, bias, largest = FP8[element]
    exponent, mantissa = np.divmod(np.arange(largest + 1), 2**bits)
    return (mantissa / 2**bits + (exponent > 0)) * 2.0 ** (np.maximum(exponent, 1) - bias)


def encode(values, element):
    """As a file holds them. fp8 saturates."""
    if element == "bf16":
        return to_bf16(values)
    if element not in FP8:
        return np.asarray(values).astype(DTYPES[element])
    table = fp8_magnitudes(element)
    middles = (table[1:] + table[:-1]) / 2
    below, above = (np.searchsorted(middles, np.abs(values), side) for side in ("left", "right"))
    code = np.where(below % 2, above, below)
    code |= ((values < 0) & (code > 0)) << 7
    code = np.where(np.isnan(values), 0x80 if "FNUZ" in element else 0x7F, code)
    return code.astype(np.uint8).view("V1")


def decode(stored, element):
    if element == "bf16":
        return from_bf16(stored).astype(float)
    if element not in FP8:
        return stored.astype(float) if stored.dtype.kind == "f" else stored
    positive = np.full(128, np.nan)
    positive[: FP8[element][2] + 1] = fp8_magnitudes(element)
    table = np.concatenate([positive, -positive])
    table[0x80] = np.nan if "FNUZ" in element else 0
    return table[stored.view(np.uint8)]


def rounded(values, element):
    return decode(encode(values, element), element)


@dataclass
class Tensor:
    values: np.ndarray  # Of an output, only the shape counts.
    element: str
    symbolic: tuple = ()  # Dimensions.
    order: tuple = ()  # Dimensions in memory, from the outermost. Nothing is row-major.
    padding: int = 0  # Elements before the first row, and after each.

    def __post_init__(self):
        self.values = rounded(np.asarray(self.values), self.element)

    def type(self, kind):
        sizes = [None if i in self.symbolic else n for i, n in enumerate(self.values.shape)]
        text = "".join(f"{'?' if n is None else n}x" for n in sizes) + self.element
        if not self.order:
            return f"{kind}<{text}>"
        strides, stride = {}, 1
        for i in reversed(self.order):
            strides[i] = stride or "?"
            stride = stride and sizes[i] and stride * sizes[i] + self.padding * (len(strides) == 1)
        listed = ", ".join(str(strides[i]) for i in range(len(sizes)))
        return f"{kind}<{text}, strided<[{listed}], offset: {self.padding}>>"


@dataclass
class Attention:
    tensors: dict  # By keyword. Those of captures start with "capture".
    attributes: dict = field(default_factory=dict)  # A string is the case of an enumeration.
    region: str = ""  # Ops from %s, %b, %h, %i, %j and the captures' %NAME_element to %new.
    rewrite: object = None  # The same in NumPy, with the captures as keyword arguments.
    on_values: bool = False

    def outputs(self):
        return [name for name in OUTPUTS if name in self.tensors]

    def captures(self):
        return [name for name in self.tensors if name.startswith("capture")]

    def arguments(self):
        first = [name for name in "qkvo" if name in self.tensors]
        rest = [name for name in self.tensors if name not in first + self.captures()]
        names = first + rest + self.captures()
        return [name for name in names if not (self.on_values and name in OUTPUTS)]

    def attribute_text(self):
        def text(name, value):
            if isinstance(value, str):
                return f"#lmhlo_gpu<{name} {value}>"
            return f"{value:.17e}" if isinstance(value, float) else str(value).lower()

        return ", ".join(f"{name} = {text(name, x)}" for name, x in self.attributes.items())

    def region_text(self):
        if not self.region:
            return ""
        arguments = ["%s: tensor<f32>", "%b: tensor<i64>"] + [f"%{n}: tensor<i32>" for n in "hij"]
        arguments += [f"%{n}_element: tensor<{self.tensors[n].element}>" for n in self.captures()]
        body = f"{self.region.rstrip()}\n    mhlo.return %new : tensor<f32>"
        return f" rewrite({', '.join(arguments)}) {{{body}\n  }}"

    def __str__(self):
        kind = "tensor" if self.on_values else "memref"
        types = {name: tensor.type(kind) for name, tensor in self.tensors.items()}
        names, captures = self.arguments(), self.captures()
        operands = [f"%{n}" if len(n) == 1 else f"{n} = %{n}" for n in names if n not in captures]
        operands += [f"captures = [{', '.join('%' + n for n in captures)}]"] * bool(captures)
        results = self.outputs() if self.on_values else []
        values, returned = ", ".join("%" + n for n in results), ", ".join(map(types.get, results))
        named = ", ".join(types[n] if n == "o" else f"{n} = {types[n]}" for n in results)
        return (
            f"func.func @main({', '.join(f'%{n}: {types[n]}' for n in names)}) -> ({returned}) {{\n"
            f"  {values and values + ' = '}lmhlo_gpu.attention({', '.join(operands)})\n"
            f"      {{{self.attribute_text()}}}\n"
            f"      : ({', '.join(map(types.get, names))}) -> ({named}){self.region_text()}\n"
            f"  return {values and values + ' : '}{returned}\n}}\n"
        )

    def save_inputs(self, folder):
        for i, name in enumerate(self.arguments()):
            if name not in OUTPUTS:
                tensor = self.tensors[name]
                np.save(Path(folder, f"arg{i}.npy"), encode(tensor.values, tensor.element))

    def run(self, *flags, ir=None):
        """Gives the outputs by keyword. `ir` is what a pass has made of the op."""
        files = self.outputs() if self.on_values else self.arguments()
        prefix = "out" if self.on_values else "arg"
        with tempfile.TemporaryDirectory() as folder:
            self.save_inputs(folder)
            gpu_run(ir or str(self), f"--input={folder}", f"--output={folder}/out", *flags)
            return {
                name: decode(
                    np.load(f"{folder}/out/{prefix}{files.index(name)}.npy"),
                    self.tensors[name].element,
                )
                for name in self.outputs()
            }

    def fail(self, *flags, status=1):
        """Gives what gpu-run printed."""
        with tempfile.TemporaryDirectory() as folder:
            self.save_inputs(folder)
            return gpu_run(str(self), f"--input={folder}", *flags, status=status)


def attention(q, k, v, element="f32", **options):
    """An op on buffers. Options that are Tensors are its tensors, and the rest its attributes."""
    o = np.zeros((*q.shape[:3], v.shape[3]))
    tensors = {name: Tensor(x, element) for name, x in zip("qkvo", (q, k, v, o), strict=True)}
    tensors |= {name: x for name, x in options.items() if isinstance(x, Tensor)}
    return Attention(tensors, {n: x for n, x in options.items() if not isinstance(x, Tensor)})


def lengths(*values):
    return Tensor(np.reshape(values, (-1, 1, 1, 1)), "i32")
