"""Finds operands for random ops. Only what is exact may go into an op that could magnify an error,
so every output can be held to its own last bits, element by element."""

import itertools
import math
import random
from dataclasses import replace

import numpy as np

from .numbers import COMPLEX, FLOATS, INTEGERS, draw, epsilon
from .program import Program, Step, Symbol, Value

ELEMENTS = FLOATS + INTEGERS + ["i32", "i32", "i1", *COMPLEX]
MOST_ELEMENTS = 2048
SMALL = 3


def listed(values):
    return f"array<i64{': ' if len(values) else ''}{', '.join(map(str, values))}>"


def largest_whole(element):
    """Up to here, the type has every whole number."""
    return math.inf if element in (*INTEGERS, "i1") else int(2 / epsilon(element))


def either(*values):
    """What can be said of a value whose elements each come from one of these."""
    bounds = [x.bound for x in values]
    return {
        "bound": None if None in bounds else max(bounds),
        "finite": all(x.finite for x in values),
        "has_bits": all(x.has_bits for x in values),
        "relative": max(x.relative for x in values),
        "absolute": max(x.absolute for x in values),
    }


class Builder:
    def __init__(self, seed, for_jax):
        """XLA takes subnormal numbers for zero, so programs `for_jax` have none."""
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.for_jax, self.program, self.known = for_jax, Program(), []
        self.names = (f"%s{seed}_{i}" for i in itertools.count())
        self.sizes = [*self.random.choices([2, 3, 4, 8, 8, 16, 33, 64], k=2), 1]
        if self.random.random() < 0.25:
            self.sizes[0] = Symbol(5)
        elif self.random.random() < 0.03:
            self.sizes[0] = 0
        self.special = self.random.random() < 0.5
        self.favourite = self.random.choice(ELEMENTS)

    def shape(self, rank=None, static=False):
        rank = self.random.choice([0, 1, 2, 2, 2, 3, 3, 4]) if rank is None else rank
        shape = tuple(self.random.choices(self.sizes, [4 * (not static), 4, 1], k=rank))
        return shape if math.prod(shape) <= MOST_ELEMENTS else self.shape(rank, static)

    def element(self, allowed=ELEMENTS):
        likes = self.favourite in allowed and self.random.random() < 0.7
        return self.favourite if likes else self.random.choice(allowed)

    def argument(self, shape, element, bound=None, finite=False):
        special = self.special and not finite and element not in COMPLEX
        finite = not special or element not in FLOATS
        value = Value(next(self.names), tuple(shape), element, bound, finite)
        self.program.inputs[value] = draw(
            self.numbers, shape, element, bound, special, not self.for_jax
        )
        return value

    def pick(self, allowed=ELEMENTS, where=lambda x: True, *, rank=None, static=False, exact=True):
        """Prefers what was made last."""
        found = [
            x
            for x in self.known
            if x.element in allowed and where(x) and (x.exact or not exact)
            and not (static and x.is_symbolic) and (rank is None or len(x.shape) in rank)
        ]  # fmt: skip
        if found and self.random.random() < 0.9:
            return found[-min(len(found), 1 + int(self.random.expovariate(0.8)))]
        shape = self.shape(rank and self.random.choice(rank), static)
        self.known.append(
            self.argument(shape, self.element(allowed), self.random.choice([SMALL, None]))
        )
        return self.known[-1]

    def like(self, shape, element, bound=None, where=lambda x: x.exact):
        found = [
            x for x in self.known if (x.shape, x.element) == (tuple(shape), element) and where(x)
        ]
        if found and self.random.random() < 0.6:
            return self.random.choice(found)
        return self.argument(shape, element, bound)

    def step(self, name, operands, results, attributes="", regions=()):
        results = [replace(x, name=next(self.names), shape=tuple(x.shape)) for x in results]
        name = name if "." in name else f"stablehlo.{name}"
        self.program.steps.append(Step(name, list(operands), results, attributes, tuple(regions)))
        return results

    def op(self, name, operands, attributes="", regions=(), **changes):
        """The result is like the first operand, but for the changes."""
        return self.step(name, operands, [replace(operands[0], **changes)], attributes, regions)[0]

    def constant(self, number, element, shape=()):
        literal = (
            f"({number}.0, 0.0)"
            if element in COMPLEX
            else f"{number}.0"
            if element in FLOATS
            else number
        )
        literal = str(bool(number)).lower() if element == "i1" else literal
        scalar = Value("", (), element, abs(number))
        (x,) = self.step("constant", [], [scalar], f"value = dense<{literal}> : {scalar.type()}")
        return self.broadcast(x, [], shape) if shape else x

    def broadcast(self, x, dimensions, shape):
        return self.op(
            "broadcast_in_dim", [x], f"broadcast_dimensions = {listed(dimensions)}", shape=shape
        )

    def small(self, x, finite=False):
        """Floats become whole numbers that sums and products keep exact."""
        if x.element in (*INTEGERS, "i1") or (
            x.bound is not None and x.bound <= SMALL and (x.finite or not finite)
        ):
            return x
        if x.element in COMPLEX or (finite and not x.finite):
            return self.argument(x.shape, x.element, SMALL, finite=True)
        low, high = (self.constant(limit, x.element) for limit in (-SMALL, SMALL))
        whole = self.op("round_nearest_even", [x], has_bits=x.has_bits and x.finite)
        return self.step("clamp", [low, whole, high], [replace(whole, bound=SMALL)])[0]

    def region(self, name, element):
        t = f"tensor<{element}>"
        body = f'%z = "stablehlo.{name}"(%x, %y) : ({t}, {t}) -> {t}'
        return f"{{ ^bb0(%x: {t}, %y: {t}): {body} stablehlo.return %z : {t} }}"
