"""Factorisations and solves as IR, with their inputs and their checks against NumPy."""

from dataclasses import dataclass, replace

import numpy as np
from arrays import ELEMENTS, evaluate

TYPES = ("f4", "f8", "c8", "c16")
MOST_RATIO = 30
random = np.random.default_rng(8)


def epsilon(dtype):
    """LAPACK's, which is half the distance from 1 to the next number."""
    return np.finfo(dtype).eps / 2


def normal(dtype, *shape):
    real = random.standard_normal(shape)
    return real + 1j * random.standard_normal(shape) if np.dtype(dtype).kind == "c" else real


def adjoint(x):
    return x.conj().swapaxes(-1, -2)


def norm(x):
    return abs(x).sum(-2).max(-1, initial=0)


def memref(shape, dtype, layout="rows", symbolic=()):
    """`symbolic` lists dimensions. Other strides than a dense layout's need static sizes."""
    sizes = "".join("?x" if i in symbolic else f"{size}x" for i, size in enumerate(shape))
    text = sizes + ELEMENTS[np.dtype(dtype).name]
    if layout == "rows":
        return f"memref<{text}>"
    order = list(range(len(shape)))
    if layout in ("columns", "batch inside"):
        moved = [*order[:-2], *order[:-3:-1]] if layout == "columns" else order[-2:] + order[:-2]
        names = [", ".join(f"d{i}" for i in dimensions) for dimensions in (order, moved)]
        return f"memref<{text}, affine_map<({names[0]}) -> ({names[1]})>>"
    step, gap, offset = {"padded": (1, 4, 4), "shifted": (1, 0, 1), "spread": (3, 1, 0)}.get(
        layout, (1, 0, 0)
    )
    strides = []
    for size in reversed(shape):
        strides.insert(0, step)
        step = step * size + gap
    if layout == "backward":
        offset, strides[-2] = (shape[-2] - 1) * strides[-2], -strides[-2]
    return f"memref<{text}, strided<{strides}, offset: {offset}>>"


@dataclass
class Cholesky:
    n: int
    dtype: str = "f4"
    lower: bool = True
    layouts: tuple = ("rows", "rows")  # One alone means in place.
    batch: tuple = (3,)
    symbolic: tuple = ()
    conditions: tuple = (100,)  # The matrices take them in turn.
    pivots: tuple = ()  # The first matrices fail there, counted from 1, unless it is 0.
    spare: int = 0  # Entries of info.

    def definite(self, condition):
        q = np.linalg.qr(normal(self.dtype, self.n, self.n))[0]
        a = q * np.geomspace(1, 1 / condition, self.n) @ adjoint(q)
        return (a + adjoint(a)) / 2

    def named(self):
        return np.tri(self.n, dtype=bool) if self.lower else np.tri(self.n, dtype=bool).T

    def arguments(self):
        """Each is a type and an input. The other triangle has NaN, and numbers to recognise."""
        count, shape = int(np.prod(self.batch)), (*self.batch, self.n, self.n)
        self.a = np.zeros((count, self.n, self.n), self.dtype)
        for i in range(count):
            self.a[i] = self.definite(self.conditions[i % len(self.conditions)])
        other = np.where(random.random(self.a.shape) < 0.5, np.nan, normal("f4", *self.a.shape))
        self.given = np.where(self.named(), self.a, other).astype(self.dtype)
        if self.a.dtype.kind == "c":
            self.given.imag[:, range(self.n), range(self.n)] = np.nan
        for i, pivot in enumerate(self.pivots):
            if pivot:
                self.given[i, pivot - 1, pivot - 1] = (-1, np.nan, 0, np.inf)[i % 4]
        types = [memref(shape, self.dtype, layout, self.symbolic) for layout in self.layouts]
        info = (count + self.spare,) if self.spare else self.batch
        return [
            *zip(types, [self.given.reshape(shape), None], strict=False),
            (memref(info, "i4", symbolic=() if self.spare else self.symbolic), None),
        ]

    def op(self, names, types):
        return (
            f'"lmhlo_gpu.cholesky"({names[0]}, {names[-2]}, %scratch, {names[-1]}) '
            f"{{is_lower = {str(self.lower).lower()}}} "
            f": ({types[0]}, {types[-2]}, memref<0xi8>, {types[-1]}) -> ()"
        )

    def check(self, outputs):
        """Gives LAPACK's test ratio."""
        got, info = outputs[-2].reshape(self.a.shape), outputs[-1].ravel()
        wanted = np.zeros(len(got) + self.spare, int)
        wanted[: len(self.pivots)] = self.pivots
        assert np.array_equal(info, wanted), (self, info)
        other = ~self.named()
        assert got[:, other].tobytes() == self.given[:, other].tobytes(), self
        factors = np.where(other, 0, got).astype(np.result_type(self.dtype, "f8"))
        worst = 0
        for a, factor, pivot in zip(self.a, factors, info, strict=False):
            n = pivot - 1 if pivot else self.n
            a, factor = a[:n, :n], (factor if self.lower else adjoint(factor))[:n, :n]
            assert (factor.diagonal().real > 0).all(), self
            assert not factor.diagonal().imag.any(), self
            ratio = n and norm(factor @ adjoint(factor) - a) / (n * norm(a) * epsilon(self.dtype))
            assert ratio < MOST_RATIO, (self, ratio)
            worst = max(worst, ratio)
        return worst


@dataclass
class Solve:
    n: int
    sides: int
    dtype: str = "f4"
    left: bool = True
    lower: bool = True
    transpose: str = "NO_TRANSPOSE"
    unit: bool = False
    layouts: tuple = ("rows", "rows", "rows")  # Two alone mean in place.
    batch: tuple = (2,)
    symbolic: tuple = ()

    def arguments(self):
        """What must not be read is NaN."""
        n, eye = self.n, np.eye(self.n, dtype=bool)
        named = np.tri(n, dtype=bool) if self.lower else np.tri(n, dtype=bool).T
        a = normal(self.dtype, *self.batch, n, n) / np.sqrt(max(n, 1)) / 2
        self.a = np.where(eye, 1 if self.unit else a + 3, a * named).astype(self.dtype)
        shape = (n, self.sides) if self.left else (self.sides, n)
        self.b = normal(self.dtype, *self.batch, *shape).astype(self.dtype)
        given = np.where(named & ~(eye & self.unit), self.a, np.nan).astype(self.dtype)
        arrays = zip([given, self.b, self.b], self.layouts, strict=False)
        types = [memref(x.shape, self.dtype, layout, self.symbolic) for x, layout in arrays]
        return list(zip(types, [given, self.b, None], strict=False))

    def op(self, names, types):
        flags = f"left_side = {self.left}, lower = {self.lower}, unit_diagonal = {self.unit}"
        return (
            f'"lmhlo.triangular_solve"({names[0]}, {names[1]}, {names[-1]}) '
            f"{{{flags.lower()}, transpose_a = #mhlo<transpose {self.transpose}>}} "
            f": ({types[0]}, {types[1]}, {types[-1]}) -> ()"
        )

    def check(self, outputs):
        """Gives the residual, as a multiple of |a| |x| eps."""
        x = outputs[-1].astype(np.result_type(self.dtype, "f8"))
        assert x.shape == self.b.shape, self
        if not x.size:
            return 0
        a = self.a if self.transpose == "NO_TRANSPOSE" else self.a.swapaxes(-1, -2)
        a = a.conj() if self.transpose == "ADJOINT" else a
        residual = (a @ x if self.left else x @ a) - self.b
        ratio = (norm(residual) / (norm(a) * norm(x) * epsilon(self.dtype))).max()
        assert ratio < MOST_RATIO, (self, ratio)
        return ratio


def program(cases):
    """Gives one function for them all, its inputs, and the numbers of each case's arguments."""
    types, inputs, lines, spans = [], [], [], []
    for case in cases:
        first = len(types)
        for text, array in case.arguments():
            types.append(text)
            inputs.append(array)
        spans.append(range(first, len(types)))
        lines.append(case.op([f"%a{i}" for i in spans[-1]], types[first:]))
    arguments = ", ".join(f"%a{i}: {text}" for i, text in enumerate(types))
    body = "\n".join(["%scratch = memref.alloc() : memref<0xi8>", *lines, "return"])
    return f"func.func @main({arguments}) {{\n{body}\n}}\n", inputs, spans


def run(cases, *flags):
    """Gives the worst ratio."""
    ir, inputs, spans = program(cases)
    outputs = evaluate(ir, inputs, *flags)
    return max(
        case.check([outputs.get(f"arg{i}") for i in span])
        for case, span in zip(cases, spans, strict=True)
    )


def with_failures(case):
    """Good matrices stand between ones that fail at the first, the last and other pivots."""
    n = case.n
    return replace(case, batch=(6,), pivots=(n, (n + 1) // 2, 1, n - n // 3, 0, max(n - 1, 1)))


def every_option(n, sides, dtype):
    return [
        Solve(n, sides, dtype, left, lower, transpose, unit)
        for left in (True, False)
        for lower in (True, False)
        for transpose in ("NO_TRANSPOSE", "TRANSPOSE", "ADJOINT")
        for unit in (False, True)
    ]
