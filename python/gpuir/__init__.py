"""Compiles MLIR and StableHLO to GPU kernels, and runs them on NumPy, PyTorch or JAX arrays."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

from . import _native
from ._native import Error
from ._program import Program, type_name

__all__ = ["Error", "Function", "compile"]
__version__ = _native.version

_Runner = Callable[[Sequence[Any]], Sequence[Any]]


def _choose_runner(program: Program, arrays: Sequence[Any]) -> _Runner:
    """A framework that nobody has imported has made no array, so it is not imported here."""
    if "torch" in sys.modules and any(isinstance(x, sys.modules["torch"].Tensor) for x in arrays):
        from ._torch import TorchRunner

        return TorchRunner(program, arrays)
    if "jax" in sys.modules and any(isinstance(x, sys.modules["jax"].Array) for x in arrays):
        from ._jax import JaxRunner

        return JaxRunner(program, arrays)
    from ._numpy import NumpyRunner

    return NumpyRunner(program)


class Function:
    """What `compile` gives. Its results are arrays of the same kind as its arguments."""

    def __init__(self, program: Program, trees: Any = None) -> None:
        self._program = program
        self._trees = trees
        self._runners: dict[frozenset[type], _Runner] = {}

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        trees = self._trees
        if kwargs and not trees:
            raise TypeError("a function that was compiled from text takes no keywords")
        arrays = trees.flatten(args, kwargs) if trees else args
        kinds = frozenset(map(type, arrays))
        runner = self._runners.get(kinds)
        if runner is None:
            runner = self._runners[kinds] = _choose_runner(self._program, arrays)
        if trees:
            return trees.unflatten(runner(trees.prune(arrays)))
        if len(args) != len(self._program.arguments):
            raise TypeError(f"expected {len(self._program.arguments)} arguments, found {len(args)}")
        results = runner(args)
        return results[0] if len(results) == 1 else tuple(results) or None


def compile(
    source: Any,
    /,
    *,
    entry: str | None = None,
    device: str = "auto",
    target: str | None = None,
    allow_tf32: bool = False,
) -> Function:
    """Compiles MLIR text, or what `jax.jit(f).lower(...)` gives.

    `device` is "auto", "hip", "cuda" or "cpu". A GPU may have a number, as in "cuda:1".
    """
    named = {"entry": entry, "device": device, "target": target}
    options = [f"{name}={value}" for name, value in named.items() if value is not None]
    options += ["allow-tf32"] * bool(allow_tf32)
    if isinstance(source, str | bytes):
        return Function(Program(source, "<text>", options))
    if "jax" not in sys.modules or not isinstance(source, sys.modules["jax"].stages.Lowered):
        raise TypeError(f"expected MLIR text or a jax.stages.Lowered, found {type_name(source)}")
    from ._jax import compile_lowered

    return Function(*compile_lowered(source, options))
