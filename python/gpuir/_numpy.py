"""Calls on NumPy arrays. The other runners also take host arrays and Python numbers from here."""

import contextlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _native
from ._program import Description, Program, describe, type_name

Array = np.ndarray[Any, Any]
_NARROWED = {
    np.dtype(f"{kind}{2 * bits}"): f"{kind}{bits}"
    for kind, bits in (("int", 32), ("uint", 32), ("float", 32), ("complex", 64))
}


def dtype_named(name: str) -> np.dtype[Any]:
    if name.startswith(("bfloat", "float8")):
        import ml_dtypes

        name = getattr(ml_dtypes, name)
    return np.dtype(name)


def _cannot_hold(program: Program, index: int, number: Any) -> Exception:
    dtype = program.arguments[index].dtype
    return _native.Error(f"{program.label(index)} is of type {dtype}, which cannot hold {number}")


def _check_range(program: Program, index: int, *integers: int) -> None:
    """A cast would wrap them around."""
    limits = np.iinfo(program.arguments[index].dtype)
    for integer in integers:
        if not limits.min <= integer <= limits.max:
            raise _cannot_hold(program, index, integer)


def _from_number(program: Program, index: int, number: complex) -> Array:
    """It takes the argument's type, if that is of its kind or a wider one."""
    dtype = program.arguments[index].dtype
    holds = ("complex", "float", "int", "bool")
    count = 1 + sum(isinstance(number, kind) for kind in (int | float, int, bool))
    if any(word in dtype for word in holds[:count]):
        if "int" in dtype:
            _check_range(program, index, int(number.real))
        with contextlib.suppress(OverflowError):
            return np.asarray(number, dtype_named(dtype))
    raise _cannot_hold(program, index, number)


def as_array(program: Program, index: int, value: Any) -> Array:
    if not isinstance(value, np.ndarray | np.generic):
        if isinstance(value, int | float | complex):
            return _from_number(program, index, value)
        raise TypeError(
            f"{program.label(index)} must be a number, or an array like the others, "
            f"found {type_name(value)}"
        )
    array, port = np.asarray(value), program.arguments[index]
    if program.narrows and _NARROWED.get(array.dtype) == port.dtype:
        if "int" in port.dtype and array.size:
            _check_range(program, index, int(array.min()), int(array.max()))
        return array.astype(port.dtype, order="C")
    if not array.flags.writeable and (port.written or index in program.donors):
        raise _native.Error(f"{program.label(index)} is written, and its array is read-only")
    return array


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
