"""A compiled function's signature, and the form in which the extension takes a tensor."""

from array import array
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from . import _native

Shape = tuple[int, ...]
# An address, DLPack's device and type, and the sizes and the strides as packed 64-bit integers.
Description = tuple[int, tuple[int, int], tuple[int, int], bytes, bytes]

HOST = (1, 0)
_FLOAT8 = ["e3m4", "e4m3", "e4m3b11fnuz", "e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz"]
# DLPack's code and width for each type. NumPy, PyTorch and JAX agree on the names.
DTYPES = {
    **{f"int{bits}": (0, bits) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": (1, bits) for bits in (8, 16, 32, 64)},
    **{f"float{bits}": (2, bits) for bits in (16, 32, 64)},
    **{f"complex{bits}": (5, bits) for bits in (64, 128)},
    **{f"float8_{name}": (7 + i, 8) for i, name in enumerate(_FLOAT8)},
    "bfloat16": (4, 16),
    "bool": (6, 8),
}
_NAMES = {code: name for name, code in DTYPES.items()}


class Port(NamedTuple):
    shape: Shape
    dtype: str
    written: bool
    donor: int


class Program:
    """With `narrows`, arguments of 32 bits take NumPy arrays of 64, as those of `jax.jit` do."""

    def __init__(
        self,
        text: str | bytes,
        name: str,
        options: Sequence[str],
        argument_names: Sequence[str] = (),
        narrows: bool = False,
    ) -> None:
        self._names, self.narrows = dict(enumerate(argument_names)), narrows
        self.handle, self.number = _native.compile(text, name, *options)
        count, rows = _native.signature(self.handle)
        ports = [
            Port(shape, _NAMES[dtype], written, donor) for shape, dtype, written, donor in rows
        ]
        self.arguments, self.results = ports[:count], ports[count:]
        self.donors = [port.donor for port in self.results]
        self._shapes = [port.shape for port in self.results]
        self._symbolic = any(-1 in shape for shape in self._shapes)

    def label(self, index: int) -> str:
        """An argument, as the C API's messages call it."""
        name = self._names.get(index)
        return f"argument {index} ({name})" if name else f"argument {index}"

    def result_shapes(self, tensors: list[Any], exchange: object = None) -> list[Shape]:
        if self._symbolic:
            return _native.result_shapes(self.handle, tensors, exchange)
        return self._shapes


def type_name(value: Any) -> str:
    return f"{type(value).__module__}.{type(value).__name__}"


def describe(
    index: int,
    dtype: str,
    shape: Iterable[int],
    strides: Iterable[int] = (),
    address: int = 0,
    device: tuple[int, int] = HOST,
) -> Description:
    if dtype not in DTYPES:
        raise _native.Error(f"argument {index} has the type {dtype}, which gpuir lacks")
    return (
        address,
        device,
        DTYPES[dtype],
        array("q", shape).tobytes(),
        array("q", strides).tobytes(),
    )
