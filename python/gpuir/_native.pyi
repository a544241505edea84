"""gpuir.h for Python.

A tensor is a `Description`, or an object of the framework whose DLPack `exchange` is given.
"""

from typing import Any

version: str

class Error(Exception): ...

def compile(text: str | bytes, name: str, /, *options: str) -> tuple[object, int]:
    """Gives a handle, and the number by which XLA knows it."""

def signature(
    handle: object, /
) -> tuple[int, list[tuple[tuple[int, ...], tuple[int, int], bool, int]]]:
    """Gives the number of arguments, and a `Port` for each argument and then each result."""

def result_shapes(
    handle: object, arguments: list[Any], exchange: object, /
) -> list[tuple[int, ...]]: ...
def run(
    handle: object, arguments_and_results: list[Any], exchange: object, stream: int, /
) -> None: ...
def xla_handlers() -> dict[str, object]: ...
