"""Calls on NumPy arrays. The other runners also take host arrays and Python numbers from here."""

import contextlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _native
from ._program import Description, Program, describe

Array = np.ndarray[Any, Any]


def dtype_named(name: str) -> np.dtype[Any]:
    if name.startswith(("bfloat", "float8")):
        import ml_dtypes

        name = getattr(ml_dtypes, name)
    return np.dtype(name)


def as_array(program: Program, index: int, value: Any) -> Array:
    """A Python number takes the argument's type, if that is of its kind or a wider one."""
    port = program.arguments[index]
    if isinstance(value, np.ndarray | np.generic):
        array = np.asarray(value)
        if not array.flags.writeable and (port.written or index in program.donors):
            raise _native.Error(f"argument {index} is written, and its array is read-only")
        return array
    if not isinstance(value, int | float | complex):
        kind = f"{type(value).__module__}.{type(value).__name__}"
        raise TypeError(
            f"argument {index} must be a number, or an array like the others, found {kind}"
        )
    holds = ("complex", "float", "int", "bool")
    count = 1 + isinstance(value, int | float) + isinstance(value, int) + isinstance(value, bool)
    fits = any(word in port.dtype for word in holds[:count])
    if fits and "int" in port.dtype:  # NumPy 1 would wrap it around.
        limits = np.iinfo(port.dtype)
        fits = limits.min <= value.real <= limits.max
    if fits:
        with contextlib.suppress(OverflowError):
            return np.asarray(value, dtype_named(port.dtype))
    raise _native.Error(f"argument {index} is of type {port.dtype}, which cannot hold {value}")


def describe_array(index: int, array: Array) -> Description:
    dtype = array.dtype.name if array.dtype.isnative else array.dtype.str
    width = array.itemsize or 1
    if any(step % width for step, size in zip(array.strides, array.shape, strict=True) if size > 1):
        raise _native.Error(f"argument {index} has strides that are not whole elements")
    strides = [step // width for step in array.strides]
    return describe(index, dtype, array.shape, strides, array.ctypes.data)


class NumpyRunner:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.dtypes = [dtype_named(port.dtype) for port in program.results]

    def __call__(self, values: Sequence[Any]) -> list[Array]:
        program = self.program
        arrays = [as_array(program, i, value) for i, value in enumerate(values)]
        tensors = [describe_array(i, array) for i, array in enumerate(arrays)]
        ports = zip(program.result_shapes(tensors), self.dtypes, program.donors, strict=True)
        results = [
            arrays[donor] if donor >= 0 and arrays[donor].shape == shape else np.empty(shape, dtype)
            for shape, dtype, donor in ports
        ]
        tensors += [describe_array(i, array) for i, array in enumerate(results)]
        _native.run(program.handle, tensors, None, 0)
        return results
