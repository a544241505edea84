"""Writes the benchmark's programs as mhlo text."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Value:
    name: str
    shape: tuple[int, ...]
    element: str

    @property
    def type(self) -> str:
        return f"tensor<{''.join(f'{size}x' for size in self.shape)}{self.element}>"


def integers(values: Sequence[int]) -> str:
    return f"dense<{list(values) or ''}> : tensor<{len(values)}xi64>"


class Program:
    """A function on tensors. Each method adds an op and returns its result."""

    def __init__(self) -> None:
        self.arguments: list[Value] = []
        self.lines: list[str] = []

    def argument(self, element: str, *shape: int) -> Value:
        self.arguments.append(Value(f"%arg{len(self.arguments)}", shape, element))
        return self.arguments[-1]

    def op(
        self,
        name: str,
        operands: Sequence[Value],
        shape: Sequence[int],
        element: str,
        extra: str = "",
    ) -> Value:
        result = Value(f"%{len(self.lines)}", tuple(shape), element)
        names, types = ", ".join(x.name for x in operands), ", ".join(x.type for x in operands)
        self.lines.append(
            f'{result.name} = "mhlo.{name}"({names}) {extra} : ({types}) -> {result.type}'
        )
        return result

    def map(self, name: str, *operands: Value | float) -> Value:
        like = next(x for x in reversed(operands) if isinstance(x, Value))
        values = [
            x if isinstance(x, Value) else self.splat(x, like.shape, like.element) for x in operands
        ]
        return self.op(name, values, like.shape, like.element)

    def splat(self, number: float | str, shape: Sequence[int], element: str) -> Value:
        literal = number if isinstance(number, str) else f"{number:.9e}"
        value = f"{{value = dense<{literal}> : {Value('', tuple(shape), element).type}}}"
        return self.op("constant", [], shape, element, value)

    def convert(self, x: Value, element: str) -> Value:
        return x if x.element == element else self.op("convert", [x], x.shape, element)

    def broadcast(self, x: Value, dimension: int, like: Value) -> Value:
        """The dimensions of x become those of `like` from `dimension` on."""
        dimensions = range(dimension, dimension + len(x.shape))
        extra = f"{{broadcast_dimensions = {integers(dimensions)}}}"
        return self.op("broadcast_in_dim", [x], like.shape, x.element, extra)

    def transpose(self, x: Value) -> Value:
        return self.op(
            "transpose", [x], x.shape[::-1], x.element, f"{{permutation = {integers([1, 0])}}}"
        )

    def iota(self, shape: Sequence[int], dimension: int) -> Value:
        return self.op("iota", [], shape, "i32", f"{{iota_dimension = {dimension}}}")

    def greater(self, x: Value, y: Value) -> Value:
        return self.op(
            "compare",
            [x, y],
            x.shape,
            "i1",
            "{comparison_direction = #mhlo<comparison_direction GT>}",
        )

    def reduce(self, combiner: str, x: Value, dimension: int) -> Value:
        """Of f32."""
        initial = self.splat(0.0 if combiner == "add" else "0xFF800000", [], "f32")
        region = (
            "({ ^bb0(%x: tensor<f32>, %y: tensor<f32>): "
            f"%z = mhlo.{combiner} %x, %y : tensor<f32> "
            f"mhlo.return %z : tensor<f32> }}) {{dimensions = {integers([dimension])}}}"
        )
        shape = x.shape[:dimension] + x.shape[dimension + 1 :]
        return self.op("reduce", [x, initial], shape, "f32", region)

    def linear(self, x: Value, weights: Value) -> Value:
        """x times the transpose of weights, in f32."""
        numbers = "#mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1]>"
        shape = [x.shape[0], weights.shape[0]]
        return self.op(
            "dot_general", [x, weights], shape, "f32", f"{{dot_dimension_numbers = {numbers}}}"
        )

    def batched_product(self, x: Value, y: Value, contracted: int) -> Value:
        """Of the last dimension of x with one of y. Both have rank 4."""
        numbers = (
            "#mhlo.dot<lhs_batching_dimensions = [0, 1], rhs_batching_dimensions = [0, 1], "
            f"lhs_contracting_dimensions = [3], rhs_contracting_dimensions = [{contracted}]>"
        )
        shape = [*x.shape[:3], y.shape[5 - contracted]]
        extra = f"{{dot_dimension_numbers = {numbers}}}"
        return self.op("dot_general", [x, y], shape, x.element, extra)

    def text(self, *results: Value) -> str:
        arguments = ", ".join(f"{x.name}: {x.type}" for x in self.arguments)
        names, types = ", ".join(x.name for x in results), ", ".join(x.type for x in results)
        body = "".join(f"  {line}\n" for line in [*self.lines, f"return {names} : {types}"])
        return f"func.func @main({arguments}) -> ({types}) {{\n{body}}}\n"
