"""Writes small functions of products on tensors, and reads what the passes made of them."""

import re
import subprocess


def tensor(shape, element):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"


class Value:
    def __init__(self, name, shape, element):
        self.name, self.shape, self.element = name, tuple(shape), element
        self.type = tensor(shape, element)


class Function:
    def __init__(self):
        self.arguments, self.lines = [], []

    def argument(self, *shape, element="f16"):
        self.arguments.append(Value(f"%a{len(self.arguments)}", shape, element))
        return self.arguments[-1]

    def op(self, name, operands, results, attributes=""):
        """Each result is a shape and an element."""
        stem = f"%v{len(self.lines)}"
        values = [Value(f"{stem}#{i}", *result) for i, result in enumerate(results)]
        self.lines.append(
            f'{stem}:{len(values)} = "{name}"({", ".join(x.name for x in operands)}) '
            f"{{{attributes}}} : ({', '.join(x.type for x in operands)}) "
            f"-> ({', '.join(x.type for x in values)})"
        )
        return values

    def apply(self, name, *operands, shape=None, element=None, attributes=""):
        result = (shape or operands[-1].shape, element or operands[-1].element)
        return self.op(f"mhlo.{name}", operands, [result], attributes)[0]

    def convert(self, x, element):
        return self.apply("convert", x, element=element)

    def spread(self, x, dimensions, shape):
        listed = f"array<i64{': ' * bool(dimensions)}{', '.join(map(str, dimensions))}>"
        return self.apply(
            "broadcast_in_dim", x, shape=shape, attributes=f"broadcast_dimensions = {listed}"
        )

    def transpose(self, x):
        return self.apply(
            "transpose", x, shape=x.shape[::-1], attributes="permutation = array<i64: 1, 0>"
        )

    def add_bias(self, x):
        bias = self.argument(x.shape[-1], element=x.element)
        return self.apply("add", x, self.spread(bias, [len(x.shape) - 1], x.shape))

    def dot(self, a, b, along=0, element=None, attributes=""):
        """Contracts the last dimension of `a` with dimension `along` of the matrix `b`."""
        numbers = f"lhs_contracting_dimensions = [{len(a.shape) - 1}], "
        numbers += f"rhs_contracting_dimensions = [{along}]"
        attributes = (
            f"dot_dimension_numbers = #mhlo.dot<{numbers}>{', ' * bool(attributes)}{attributes}"
        )
        shape = (*a.shape[:-1], b.shape[1 - along])
        return self.apply("dot_general", a, b, shape=shape, element=element, attributes=attributes)

    def grouped(self, groups, attributes=""):
        results = [((a.shape[0], b.shape[1]), a.element) for a, b, *_ in groups]
        return self.op(
            "lmhlo_gpu.grouped_gemm", [x for group in groups for x in group], results, attributes
        )

    def ragged(self, rows, weights, sizes, attributes=""):
        result = ((rows.shape[0], weights.shape[2]), rows.element)
        return self.op("lmhlo_gpu.ragged_gemm", [rows, weights, sizes], [result], attributes)[0]

    def text(self, *results):
        arguments = ", ".join(f"{x.name}: {x.type}" for x in self.arguments)
        names, types = ", ".join(x.name for x in results), ", ".join(x.type for x in results)
        body = "\n".join(self.lines)
        return f"func.func @main({arguments}) -> ({types}) {{\n{body}\nreturn {names} : {types}\n}}"


def gpu_opt(ir, *flags, status=0):
    done = subprocess.run(["gpu-opt", *flags], input=ir, text=True, capture_output=True)
    assert done.returncode == status, done.stderr
    return done


def kernels(ir, *flags):
    """For each kernel after these passes, the short names of the ops that compute in it."""
    text = gpu_opt(ir, *flags, "--to-buffers").stdout
    found = re.findall(r'(?ms)^    "lmhlo\.fusion".*?^    }\)|^    "lmhlo_gpu\.\w+"', text)
    return [re.findall(r"\b(?:mhlo|lmhlo_gpu)\.(\w+)[\" ]", kernel) for kernel in found]


def remarks(ir, *flags):
    return "\n".join(re.findall(r"remark: .*", gpu_opt(ir, *flags).stderr))
