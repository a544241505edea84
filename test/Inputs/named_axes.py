"""Writes mhlo on tensors whose dimensions have names.

A dimension is a string of one-letter axes, the most significant first: "bh" folds the heads into
the batch, and "" has size 1.
"""

import math
from dataclasses import dataclass

import numpy as np
from arrays import integers, to_bf16

INFINITIES = {"f16": "0x7C00", "bf16": "0x7F80", "f32": "0x7F800000"}
NEGATIVE_INFINITIES = {"f16": "0xFC00", "bf16": "0xFF80", "f32": "0xFF800000"}
DTYPES = {"i1": bool, "i8": np.int8, "i32": np.int32, "i64": np.int64, "f16": np.float16}


@dataclass
class Tensor:
    name: str
    dims: list
    element: str
    type: str

    @property
    def axes(self):
        return "".join(self.dims)


def literal(number, element):
    if element == "i1":
        return "true" if number else "false"
    if "f" not in element:
        return str(int(number))
    if math.isinf(number):
        return (INFINITIES if number > 0 else NEGATIVE_INFINITIES)[element]
    return f"{number:.9e}"


def nested(array, element):
    if not array.ndim:
        return literal(array.item(), element)
    return f"[{', '.join(nested(part, element) for part in array)}]"


class Function:
    def __init__(self, sizes, symbolic=""):
        self.sizes, self.symbolic = dict(sizes), symbolic
        self.lines, self.arguments, self.inputs, self.indices = [], [], [], {}
        for axis in symbolic:
            ruler = self.argument([axis], "i8", np.zeros)
            zero = self.define("arith.constant 0 : index")
            self.indices[axis] = self.define(f"tensor.dim {ruler.name}, {zero} : {ruler.type}")

    def define(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def shape(self, dims):
        return [math.prod(self.sizes[axis] for axis in dim) for dim in dims]

    def is_symbolic(self, dims):
        return any(axis in self.symbolic for dim in dims for axis in dim)

    def type(self, dims, element):
        sizes = ("?" if self.is_symbolic([dim]) else self.shape([dim])[0] for dim in dims)
        return f"tensor<{''.join(f'{size}x' for size in sizes)}{element}>"

    def index(self, dim):
        if dim not in self.indices:
            self.indices[dim] = self.define(
                f"arith.muli {self.index(dim[0])}, {self.index(dim[1:])} : index"
                if self.is_symbolic([dim])
                else f"arith.constant {self.shape([dim])[0]} : index"
            )
        return self.indices[dim]

    def argument(self, dims, element, make):
        """`make` gives its values, from their shape."""
        array = np.asarray(make(self.shape(dims)))
        dtype = DTYPES.get(element, np.float32)
        self.inputs.append(to_bf16(array) if element == "bf16" else array.astype(dtype))
        name = f"%a{len(self.arguments)}"
        self.arguments.append(Tensor(name, list(dims), element, self.type(dims, element)))
        # A broadcast that changes nothing says which symbolic sizes are the same.
        is_tied = self.is_symbolic(dims) and all(a in self.indices for a in self.symbolic)
        x = self.arguments[-1]
        return self.broadcast(x, dims, range(len(dims))) if is_tied else x

    def op(self, name, operands, dims, element, attributes="", dialect="mhlo"):
        result = self.type(dims, element)
        names, types = (", ".join(getattr(x, key) for x in operands) for key in ("name", "type"))
        text = f'"{dialect}.{name}"({names}) {{{attributes}}} : ({types}) -> {result}'
        return Tensor(self.define(text), list(dims), element, result)

    def sized(self, name, operands, dims, element, attributes=""):
        if self.is_symbolic(dims):
            kind = f"tensor<{len(dims)}xindex>"
            sizes = ", ".join([self.index(dim) for dim in dims])
            shape = Tensor(self.define(f"tensor.from_elements {sizes} : {kind}"), [], "", kind)
            name, operands = f"dynamic_{name}", [*operands, shape]
        return self.op(name, operands, dims, element, attributes)

    def constant(self, values, element, dims=()):
        kind = self.type(dims, element)
        text = f"mhlo.constant dense<{nested(np.asarray(values), element)}> : {kind}"
        return Tensor(self.define(text), list(dims), element, kind)

    def length(self, axis, element):
        integer = self.define(f"arith.index_cast {self.index(axis)} : index to {element}")
        kind = self.type([], element)
        return Tensor(self.define(f"tensor.from_elements {integer} : {kind}"), [], element, kind)

    def iota(self, dims, dim, element):
        return self.sized("iota", [], dims, element, f"iota_dimension = {dims.index(dim)}")

    def reshape(self, x, dims):
        return x if x.dims == list(dims) else self.sized("reshape", [x], dims, x.element)

    def transpose(self, x, order):
        if list(order) == sorted(order):
            return x
        dims = [x.dims[i] for i in order]
        return self.op("transpose", [x], dims, x.element, f"permutation = {integers(*order)}")

    def broadcast(self, x, dims, places):
        attribute = f"broadcast_dimensions = {integers(*places)}"
        return self.sized("broadcast_in_dim", [x], dims, x.element, attribute)

    def arrange(self, x, dims):
        """Transposes, reshapes and broadcasts as needed."""
        axes = "".join(dims)
        if x.axes == axes:
            return self.reshape(x, dims)
        whole = all(dim in dims for dim in x.dims if dim)
        target = list(dims) if whole else list(axes)
        x = self.reshape(x, [dim for dim in x.dims if dim] if whole else list(x.axes))
        x = self.transpose(x, sorted(range(len(x.dims)), key=lambda i: target.index(x.dims[i])))
        if x.axes != axes:
            x = self.broadcast(x, target, [target.index(dim) for dim in x.dims])
        return self.reshape(x, dims)

    def rename(self, x, old, new):
        """The same tensor, with axes of equal sizes in other roles."""
        dims = [dim.translate(str.maketrans(old, new)) for dim in x.dims]
        return Tensor(x.name, dims, x.element, x.type)

    def apply(self, name, *operands, element=None, attributes=""):
        """An elementwise op on tensors and numbers, over all of their axes."""
        tensors = [x for x in operands if isinstance(x, Tensor)]
        dims = list(max(tensors, key=lambda x: len(x.axes)).dims)
        dims += dict.fromkeys(a for x in tensors for a in x.axes if a not in "".join(dims))
        own = element if name == "select" and element else tensors[-1].element
        operands = [x if isinstance(x, Tensor) else self.constant(x, own) for x in operands]
        return self.op(
            name, [self.arrange(x, dims) for x in operands], dims, element or own, attributes
        )

    def convert(self, x, element):
        return x if x.element == element else self.apply("convert", x, element=element)

    def compare(self, lhs, direction, rhs):
        attribute = f"comparison_direction = #mhlo<comparison_direction {direction}>"
        return self.apply("compare", lhs, rhs, element="i1", attributes=attribute)

    def reduce(self, x, name, initial, axes):
        dims = [dim for dim in x.dims if not set(dim) & set(axes)]
        gone = [i for i, dim in enumerate(x.dims) if set(dim) & set(axes)]
        start, result = self.constant(initial, x.element), self.type(dims, x.element)
        text = (
            f"mhlo.reduce({x.name} init: {start.name}) applies mhlo.{name} across dimensions = "
            f"{gone} : ({x.type}, {start.type}) -> {result}"
        )
        return Tensor(self.define(text), dims, x.element, result)

    def dot(self, lhs, rhs, summed, element, alpha=None, bias=None, beta=1.0):
        """With an alpha it is a named gemm. `bias` makes an addend for given dimensions."""
        shared = [dim for dim in lhs.dims if dim and dim in rhs.dims]
        batch = [dim for dim in shared if not set(dim) & set(summed)]
        lists = {"batching": batch, "contracting": [dim for dim in shared if dim not in batch]}
        numbers = ", ".join(
            f"{side}_{role}_dimensions = {[x.dims.index(dim) for dim in dims]}"
            for role, dims in lists.items()
            for side, x in (("lhs", lhs), ("rhs", rhs))
        )
        attributes = f"dot_dimension_numbers = #mhlo.dot<{numbers}>"
        dims = batch + [dim for x in (lhs, rhs) for dim in x.dims if dim not in shared]
        if alpha is None:
            return self.op("dot_general", [lhs, rhs], dims, element, attributes)
        attributes += f", alpha_real = {alpha:e}, alpha_imag = 0.0"
        if bias is None:
            return self.op("gemm", [lhs, rhs], dims, element, attributes, "lmhlo_gpu")
        operands, attributes = [lhs, rhs, bias(dims)], f"{attributes}, beta = {beta:e}"
        return self.op("gemm_bias", operands, dims, element, attributes, "lmhlo_gpu")

    def text(self, results):
        arguments = ", ".join(f"{x.name}: {x.type}" for x in self.arguments)
        names, types = (", ".join(getattr(x, key) for x in results) for key in ("name", "type"))
        body = "".join(f"  {line}\n" for line in self.lines)
        return (
            f"func.func @main({arguments}) -> ({types}) {{\n{body}  return {names} : {types}\n}}\n"
        )
