"""JAX's pytrees, and calls on its arrays, which go through XLA as a foreign function."""

import contextlib
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from . import _native
from ._numpy import as_array, dtype_named
from ._program import Program, describe

for _platform, _handler in _native.xla_handlers().items():
    jax.ffi.register_ffi_target("gpuir", _handler, platform=_platform)


class Trees:
    """From the arguments of a lowered function to those of its text, and back for its results."""

    def __init__(self, lowered: Any) -> None:
        self.tree = lowered.in_tree
        self.unflatten = lowered.out_tree.unflatten
        details = lowered._lowering.compile_args
        if details.get("mut"):
            raise _native.Error("the function uses a jax.Ref from outside; donate an array instead")
        # JAX drops the arguments that nothing uses, and has no public way to say which.
        self.constants = list(getattr(lowered._lowering, "const_args", ()))
        self.kept = sorted(details["kept_var_idx"])
        self.keeps_all = not self.constants and len(self.kept) == self.tree.num_leaves
        names = details["all_args_info"].debug_info.arg_names or ()
        self.names = [name for i, name in enumerate(names) if i in details["kept_var_idx"]]

    def flatten(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
        try:
            leaves: list[Any] = self.tree.flatten_up_to((args, kwargs))
        except ValueError as error:
            raise TypeError(f"the arguments lack the structure that was lowered: {error}") from None
        return leaves

    def prune(self, leaves: list[Any]) -> list[Any]:
        if self.keeps_all:
            return leaves
        leaves = self.constants + leaves
        return [leaves[i] for i in self.kept]


def compile_lowered(lowered: Any, options: Sequence[str]) -> tuple[Program, Trees]:
    trees, text = Trees(lowered), lowered.as_text(debug_info=True)
    narrows = jax.dtypes.canonicalize_dtype(np.int64) != np.int64
    return Program(text, "<jax>", options, trees.names, narrows), trees


def _check_widths(program: Program) -> None:
    """JAX would narrow these without a word."""
    ports = [(program.label(i), port) for i, port in enumerate(program.arguments)]
    ports += [(f"result {i}", port) for i, port in enumerate(program.results)]
    for label, port in ports:
        if jax.dtypes.canonicalize_dtype(dtype_named(port.dtype)).name != port.dtype:
            raise _native.Error(f"{label} is of type {port.dtype}, which needs jax_enable_x64")


def _foreign_call(program: Program) -> Callable[..., Any]:
    def gpuir(*arrays: Any) -> Any:
        _check_widths(program)
        is_key = [jax.dtypes.issubdtype(x.dtype, jax.dtypes.prng_key) for x in arrays]
        arrays = tuple(
            jax.random.key_data(x) if key else x for x, key in zip(arrays, is_key, strict=True)
        )
        tensors = [describe(i, x.dtype.name, x.shape) for i, x in enumerate(arrays)]
        shapes = _native.result_shapes(program.handle, tensors, None)
        results = [
            jax.ShapeDtypeStruct(shape, dtype_named(port.dtype))
            for shape, port in zip(shapes, program.results, strict=True)
        ]
        aliases = {
            donor: i
            for i, donor in enumerate(program.donors)
            if donor >= 0 and arrays[donor].shape == shapes[i]
        }
        for i, port in enumerate(program.arguments):
            if port.written and i not in aliases:
                raise _native.Error(f"argument {i} is written, and a JAX array cannot be")
        call = jax.ffi.ffi_call(
            "gpuir", results, input_output_aliases=aliases, vmap_method="sequential"
        )
        return call(*arrays, function=np.int64(program.number))

    return gpuir


def _outlive_calls(program: Program) -> None:
    """JAX may not have started a call yet, and any call that matters leads to some array."""
    for array in jax.live_arrays():
        with contextlib.suppress(RuntimeError):
            array.block_until_ready()


class JaxRunner:
    def __init__(self, program: Program, arrays: Sequence[Any]) -> None:
        self.program = program
        donated = [donor for donor in program.donors if donor >= 0]
        self.call = jax.jit(_foreign_call(program), donate_argnums=donated)
        self.only_jax = all(isinstance(x, jax.Array) for x in arrays)
        weakref.finalize(self, _outlive_calls, program).atexit = False

    def __call__(self, values: Sequence[Any]) -> Any:
        if not self.only_jax:
            values = [
                x if isinstance(x, jax.Array) else as_array(self.program, i, x)
                for i, x in enumerate(values)
            ]
        return self.call(*values)
