"""Writes attention in seeded random ways, and checks what --fuse-attention makes of each.

attention_spellings.py [--device=ref|cpu|hip|cuda] [--target=ARCH] [--seeds=FIRST:END] [--print]
                       [--mutate]

A program must fuse unless it is a near miss, must have no region if all of its steps have operands
or attributes, and must give the results that the interpreter gives for it as written. With
--mutate one line is changed at random, and the program need only be right if it still fuses.
"""

import argparse
import math
import random
import re
import subprocess
import sys

import numpy as np
from arrays import evaluate, from_bf16
from named_axes import Function

INF = math.inf
LOWEST = {"f16": -65504.0, "bf16": -3.38953139e38, "f32": -3.40282347e38}
TOLERANCES = {"f16": 0.02, "bf16": 0.12, "f32": 1e-4}
PIPELINES = [
    "--fuse-attention",
    "--fuse",
    "--fuse --fuse",
    "--cse --fuse-attention",
    "--to-buffers --fuse",
]
OPPOSITES = {"LE": "GT", "LT": "GE", "GE": "LT", "GT": "LE"}
MIRRORS = {"LE": "GE", "LT": "GT", "GE": "LE", "GT": "LT"}
KINDRED = [
    [f'"mhlo.{name}"' for name in ("add", "subtract", "multiply", "divide", "maximum", "minimum")],
    ['"mhlo.and"', '"mhlo.or"', '"mhlo.xor"'],
    [f"applies mhlo.{name}" for name in ("add", "maximum", "minimum")],
    [f"direction {name}" for name in ("EQ", "NE", "LT", "LE", "GT", "GE")],
    [
        f"dense<{bits}> : tensor<f32>"
        for bits in ("0xFF800000", "0.000000000e+00", "1.000000000e+00")
    ],
    [f"dense<{number}> : tensor<i" for number in (-2, -1, 0, 1, 2)],
]
MISSES = ["max axis", "sum axis", "back axis", "other max", "other sum", "mixing", "cast", "user"]


class Spelling(Function):
    """The axes are b, c and h for batches, g for a group of heads, i and j for queries and keys,
    and d and e for the widths. A capital is the whole of an axis that is sliced."""

    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.miss = self.pick(*MISSES) if self.maybe(0.15) else None
        side = self.random.randint(2, 5)
        square = self.miss or self.maybe(0.2)
        sizes = {axis: side if square else self.random.randint(1, 3) for axis in "bchg"}
        sizes |= {axis: side if square else self.random.randint(1, 9) for axis in "ijde"}
        sizes |= {"I": sizes["i"] + 3, "J": sizes["j"] + 3}
        self.batch = self.pick("", "b", "bh", "bh", "bh", "bch")
        self.grouping = self.pick(None, None, "free", "repeat", "cyclic")
        symbolic = "".join(a for a in "bij" if self.maybe(0.6)) if self.maybe(0.3) else ""
        super().__init__(sizes, symbolic)
        self.element = self.pick("f32", "f32", "f32", "f16", "bf16")
        self.outer = self.batch + "g" * bool(self.grouping)
        self.plain, self.results = sizes["j"] > 1, []
        scores = self.chain(self.first_product())
        self.results.insert(0, self.shuffle(self.attend(scores)))

    def pick(self, *choices):
        return self.random.choice(choices)

    def maybe(self, chance=0.5):
        return self.random.random() < chance

    def some(self, axes):
        return [axis for axis in axes if self.maybe()]

    def argument(self, dims, element, make):
        """An argument's symbolic size does not show that it holds both groups and rows."""
        if "gi" in dims and "i" in self.symbolic:
            return self.reshape(super().argument("".join(dims), element, make), dims)
        return super().argument(dims, element, make)

    def floats(self, dims, element):
        return self.argument(dims, element, lambda shape: self.numbers.normal(size=shape))

    def flags(self, dims, chance=0.7):
        return self.argument(dims, "i1", lambda shape: self.numbers.random(shape) < chance)

    def commuted(self, name, a, b):
        return self.apply(name, *self.pick((a, b), (b, a)))

    def shuffle(self, x):
        if self.maybe(0.7):
            return x
        return self.transpose(x, self.random.sample(range(len(x.dims)), len(x.dims)))

    # The products

    def batch_dims(self):
        """Those that all three matrices have."""
        dims = list(self.batch)
        if self.grouping in ("repeat", "cyclic"):
            last = dims.pop() if dims else ""
            dims.append(last + "g" if self.grouping == "repeat" else "g" + last)
        return ["".join(dims)] if self.folded and dims else dims

    def matrix(self, axes, dims):
        stored = self.random.sample(axes, len(axes)) if self.maybe(0.4) else list(axes)
        x = self.floats(stored + [""] * self.maybe(0.1), self.element)
        return self.arrange(x, self.random.sample(dims, len(dims)) if self.maybe(0.4) else dims)

    def product(self, a, b, summed, element, **named):
        return self.dot(*self.pick((a, b), (b, a)), summed, element, **named)

    def first_product(self):
        self.folded = self.maybe(0.25)
        self.rows = self.pick(["g", "i"], ["gi"]) if self.grouping == "free" else ["i"]
        q = self.matrix(self.outer + "id", [*self.batch_dims(), *self.rows, "d"])
        k = self.matrix(self.batch + "jd", [*self.batch_dims(), "j", "d"])
        q, k = (self.commuted("multiply", x, 0.75) if self.maybe(0.15) else x for x in (q, k))
        if self.maybe(0.1):
            q, k = self.convert(q, "f32"), self.convert(k, "f32")
        element = self.pick(q.element, "f32")
        named = {"alpha": self.pick(0.5, -0.25, 1.0)} if self.maybe(0.2) else {}
        self.biased = bool(named) and self.maybe()
        if self.biased:
            named |= {"bias": lambda dims: self.floats(dims, element), "beta": self.pick(1.0, 0.5)}
        return self.product(q, k, "d", element, **named)

    def second_product(self, weights):
        dims = [*self.batch_dims(), *self.rows, "j"]
        weights = self.shuffle(self.arrange(self.convert(weights, self.element), dims))
        v = self.matrix(self.batch + "je", [*self.batch_dims(), "j", "e"])
        element = self.pick(self.element, "f32")
        named = {"alpha": self.pick(2.0, 1.0)} if self.maybe(0.15) else {}
        if named and not self.divides_late and self.maybe():
            named |= {"bias": lambda dims: self.floats(dims, element), "beta": self.pick(1.0, -2.0)}
        return self.product(weights, v, "j", element, **named)

    # Between the first product and the softmax

    def scale(self, s):
        by = self.pick(0.5, 0.5, -0.3, None)
        if by is None:
            by = self.argument([""] * self.pick(0, 1), s.element, lambda shape: np.full(shape, 0.7))
        return self.apply("divide", s, by) if self.maybe(0.3) else self.commuted("multiply", s, by)

    def bias(self, s):
        bias = self.floats(self.some(self.outer + "ij"), self.pick(s.element, self.element))
        bias = self.convert(self.arrange(bias, s.dims) if self.maybe() else bias, s.element)
        return self.apply("subtract", s, bias) if self.maybe(0.2) else self.commuted("add", s, bias)

    def ordered(self, lhs, direction, rhs):
        if self.maybe(0.2):
            return self.apply("not", self.compare(lhs, OPPOSITES[direction], rhs))
        if self.maybe():
            return self.compare(rhs, MIRRORS[direction], lhs)
        return self.compare(lhs, direction, rhs)

    def positions(self, s, element, rows="i", keys="j"):
        whole = rows in s.dims and self.maybe(0.3)
        dims = s.dims if whole else self.pick([rows, keys], [keys, rows], None)
        return (self.iota(dims or [axis], axis, element) for axis in (rows, keys))

    def within(self, i, j, low, high):
        """low <= j - i <= high"""
        if low is not None and high is not None and low == -high and self.maybe():
            return self.ordered(self.apply("abs", self.apply("subtract", i, j)), "LE", high)
        tests = []
        for bound, direction, step in ((low, "G", -1), (high, "L", 1)):
            if bound is None:
                continue
            strict = self.maybe()
            direction, bound = direction + "ET"[strict], bound + step * strict
            if self.maybe():
                tests.append(self.ordered(self.apply("subtract", j, i), direction, bound))
            else:
                tests.append(self.ordered(j, direction, self.apply("add", i, bound)))
        if len(tests) == 2 and self.maybe(0.3):
            return self.apply("not", self.apply("or", *(self.apply("not", x) for x in tests)))
        return self.commuted("and", *tests) if len(tests) == 2 else tests[0]

    def sliced(self, x, starts):
        limits = [start + self.sizes[axis] for start, axis in zip(starts, "ij", strict=True)]
        lists = {"start_indices": starts, "limit_indices": limits, "strides": [1, 1]}
        text = ", ".join(f"{k} = dense<{v}> : tensor<2xi64>" for k, v in lists.items())
        return self.op("slice", [self.arrange(x, ["I", "J"])], ["i", "j"], x.element, text)

    def band(self, s):
        low, high = self.pick((None, 0), (None, 0), (-2, 0), (-1, 1), (-1, None), (None, 2))
        if self.maybe(0.15):
            low, high = self.pick((None, -1), (1, 3), (2, None))
            self.plain = False
        # Tiny rows may be taken for a group, and the group for the rows.
        self.plain &= self.grouping != "free" or self.sizes["i"] > 1
        static = not self.is_symbolic("ij")
        way = self.pick("iota", "iota", "bottom", *["literal", "slice"] * static)
        if way in ("iota", "bottom"):
            i, j = self.positions(s, self.pick("i32", "i64", *["f32"] * (static and way == "iota")))
            if way == "bottom":
                extra = self.apply("subtract", *(self.length(axis, i.element) for axis in "ji"))
                i, self.from_bottom = self.apply("add", i, extra), True
            return self.within(i, j, low, high)
        axes = "IJ" if way == "slice" else "ij"
        if way == "slice" and self.maybe():
            keep = self.within(*self.positions(s, "i32", *axes), low, high)
        else:
            diagonal = np.arange(self.sizes[axes[1]]) - np.arange(self.sizes[axes[0]])[:, None]
            inside = (diagonal >= (-99 if low is None else low)) & (
                diagonal <= (99 if high is None else high)
            )
            if self.maybe(0.15):
                inside[-1, 0] ^= True
                self.plain = False
            inside[0, 0] |= not inside.any()  # Or else no score would be left after folding.
            keep = self.constant(inside, "i1", list(axes))
        start = self.pick(0, 2)
        return self.sliced(keep, [start, start]) if way == "slice" else keep

    def lengths(self, s):
        element, most = self.pick("i32", "i64"), self.sizes["j"] + 2
        dims = self.some(self.batch[:1])
        length = self.argument(dims, element, lambda shape: self.numbers.integers(-1, most, shape))
        self.plain &= not self.from_bottom
        self.plain &= not dims or self.outer == "b"
        return self.ordered(self.iota(["j"], "j", element), self.pick("LT", "LE"), length)

    def hide(self, s, keep, fill):
        way = self.pick("select", "select", "inverse", "add")
        if way == "select":
            return self.apply("select", keep, s, fill)
        if way == "inverse":
            return self.apply("select", self.apply("not", keep), fill, s)
        if fill != -INF and s.element != "f32":
            return self.apply("select", keep, s, fill)
        if fill == -INF or self.maybe():
            return self.commuted("add", s, self.apply("select", keep, 0, fill, element=s.element))
        dropped = self.apply("subtract", 1, self.convert(keep, s.element))
        return self.commuted("add", s, self.apply("multiply", dropped, fill))

    def masks(self, s):
        self.from_bottom = False
        keeps = [make(s) for make in (self.band, self.lengths) if self.maybe(0.4)]
        if self.maybe(0.2):
            keeps.append(self.flags(self.some(self.outer + "ij")))
            self.plain = False
        if len(keeps) > 1 and self.maybe():
            keeps = [self.commuted("and", *keeps[:2]), *keeps[2:]]
        for keep in keeps:
            fill = self.pick(-INF, -INF, -INF, -1e30 if s.element == "f32" else LOWEST[s.element])
            self.plain &= fill == -INF
            self.finite |= fill != -INF
            s = self.hide(s, keep, fill)
        return s

    def rewrite(self, s):
        self.plain = False
        way = self.pick("cap", "alibi", "gate", "square", "clamp", "segments", "fill", "by head")
        if way == "cap":
            return self.apply("multiply", self.apply("tanh", self.apply("divide", s, 3)), 3)
        if way == "alibi":
            i, j = self.positions(s, "i32")
            distance = self.convert(self.apply("subtract", j, i), s.element)
            slopes = self.apply("multiply", self.floats(self.some(self.outer), s.element), 0.1)
            return self.apply("add", s, self.apply("multiply", distance, slopes))
        if way == "gate":
            return self.commuted("multiply", s, self.floats(self.some(s.axes), s.element))
        if way == "square":
            return self.apply("add", s, self.apply("logistic", self.apply("multiply", s, s)))
        if way == "clamp":
            return self.apply("clamp", -1, s, 2)
        if way == "fill":
            return self.apply("select", self.flags(self.some(s.axes)), s, -2)
        if way == "by head":
            axis = self.pick(*s.axes)
            return self.apply("add", s, self.apply("sine", self.iota([axis], axis, s.element)))
        ids = (self.convert(self.flags([*self.batch[:1], axis]), "i32") for axis in "ij")
        return self.apply("select", self.compare(next(ids), "EQ", next(ids)), s, -INF)

    def recast(self, s):
        if self.maybe(0.3) and not self.finite:
            s = self.convert(s, self.pick("f32", self.element))
        if self.maybe(0.3):
            s = self.arrange(s, self.pick(list(s.axes), [self.outer, "i", "j"]))
        return self.shuffle(s)

    def chain(self, s):
        self.finite = False
        steps = [step for step in (self.scale, self.bias) if self.maybe()]
        self.plain &= not (steps and self.biased)
        steps += [self.rewrite] * self.pick(0, 0, 0, 0, 1, 2)
        if self.maybe(0.15):
            self.random.shuffle(steps)
            self.plain = False
        for step in steps:
            s = step(self.recast(s))
        s = self.masks(self.recast(s))
        if self.maybe(0.1) and not self.finite:
            s, self.plain = self.apply("multiply", s, 0.5), False
        if self.miss == "mixing":
            s = self.arrange(s, list(s.axes))
            s = self.apply("add", s, self.reduce(s, "maximum", -INF, "i"))
        return self.recast(s)

    # The softmax

    def along_keys(self, x, name, initial, miss):
        if self.miss == f"other {miss}":
            x = self.apply("multiply", x, 0.5)
        if self.miss == f"{miss} axis":
            return self.rename(
                self.reduce(self.arrange(x, list(x.axes)), name, initial, "i"), "j", "i"
            )
        row = self.reduce(self.shuffle(x), name, initial, "j")
        if self.miss == "back axis" and miss == "sum":
            return self.rename(self.arrange(row, list(row.axes)), "i", "j")
        return self.reshape(row, [*row.dims, ""]) if self.maybe() else row

    def shift(self, s):
        guard = self.pick(None, None, "-inf", "finite", "equal", "lowest")
        self.guarded = guard not in (None, "-inf")
        top = self.along_keys(s, "maximum", LOWEST[s.element] if guard == "lowest" else -INF, "max")
        self.top = None if guard == "lowest" else top
        if guard == "-inf":
            return self.commuted("maximum", top, -INF)
        if guard == "finite":
            return self.apply("select", self.apply("is_finite", top, element="i1"), top, 0)
        return (
            self.apply("select", self.compare(top, "EQ", -INF), 0, top)
            if self.guarded and self.top
            else top
        )

    def normalise(self, x, total):
        if self.guarded and self.maybe():
            unless_zero = self.apply("select", self.compare(total, "EQ", 0), 1, total)
            total = self.pick(unless_zero, self.commuted("maximum", total, 0.5))
        total = self.convert(total, x.element)
        if self.maybe(0.3):
            return self.commuted("multiply", x, self.apply("divide", 1, total))
        return self.apply("divide", x, total)

    def dropout(self, p):
        keep = self.flags(self.pick(p.dims, self.some(p.axes)), 0.6)
        way = self.pick("select", "mask", "twice")
        if way == "select":
            return self.apply("select", keep, self.apply("divide", p, 0.75), 0)
        if way == "mask":
            return self.commuted(
                "multiply", p, self.apply("select", keep, 1.5, 0, element=p.element)
            )
        return self.apply("multiply", self.apply("multiply", p, self.convert(keep, p.element)), 1.5)

    def attend(self, s):
        shift = self.shift(s)
        shifted = self.apply("subtract", s, shift)
        p = exponentials = self.apply("exponential", shifted)
        total = self.along_keys(self.convert(p, self.pick(p.element, "f32")), "add", 0, "sum")
        logarithm = self.convert(self.apply("log", total), s.element)
        log_sum = self.commuted("add", logarithm, shift)
        # Next to a huge fill, the logarithm of the sum is lost to rounding.
        way = self.pick("early", "early", "late", "log", *["lse"] * (not self.finite))
        self.divides_late = way == "late" and self.miss != "back axis"
        if way == "log":
            p = self.apply("exponential", self.apply("subtract", shifted, logarithm))
        elif way == "lse":
            p = self.apply("exponential", self.apply("subtract", s, log_sum))
        elif not self.divides_late:
            p = self.normalise(p, total)
        if self.maybe(0.1) and self.top:
            p = self.apply("select", self.compare(self.top, "NE", -INF), p, 0)
        elif self.maybe(0.1):
            empty = self.reduce(self.compare(s, "EQ", -INF), "and", 1, "j")
            p = self.apply("select", empty, 0, p)
        if self.maybe(0.2):
            p = self.dropout(p)
        if self.miss == "cast":
            p = self.convert(self.convert(self.apply("multiply", p, 8), "i32"), p.element)
        if self.miss == "user":
            self.results.append(self.pick(s, exponentials, p))
        self.results += [x for x in (log_sum, total, shift) if self.maybe(0.15)]
        o = self.second_product(p)
        o = self.normalise(self.shuffle(o), total) if self.divides_late else o
        return self.convert(o, self.element) if self.maybe() else o


def mutate(program):
    """Swaps an op, a comparison or a number for another, or an operand for one of its type."""
    choose, types = program.random, {x.name: x.type for x in program.arguments}
    changes = []
    for number, line in enumerate(program.lines):
        head, _, body = line.partition(" = ")
        for kin in KINDRED:
            for old in (word for word in kin if word in body):
                changes.append((number, old, choose.choice([x for x in kin if x != old])))
        for old in re.findall(r"%\w+", body) if body.startswith(('"', "mhlo.reduce")) else ():
            others = [name for name in types if types[name] == types[old] and name != old]
            if others and not re.search(r"index|\?", types[old]):
                changes.append((number, old, choose.choice(others)))
        types[head] = re.split(r"-> |: ", line)[-1]
    number, old, new = choose.choice(changes)
    head, _, body = program.lines[number].partition(" = ")
    program.lines[number] = f"{head} = " + re.sub(re.escape(old) + r"(?!\d)", new, body, count=1)


def as_floats(array):
    return from_bf16(array) if array.dtype.kind == "V" else array.astype(np.float64)


def compare_results(program, source, fused, *flags):
    """NaNs and infinities must be in the same places."""
    want = evaluate(source, program.inputs, "--device=ref")
    got = evaluate(fused, program.inputs, *flags)
    tolerance = TOLERANCES[program.element]
    for name in want:
        wanted = as_floats(want[name])
        scale = np.abs(wanted[np.abs(wanted) < 1e3]).max(initial=1)
        np.testing.assert_allclose(as_floats(got[name]), wanted, tolerance, tolerance * scale)


def check(program, seed, options):
    """Gives whether the program fused with a region, without one, or not at all."""
    device, target, source = options.device, options.target, program.text(program.results)
    passes = PIPELINES[seed % len(PIPELINES)]
    command = ["gpu-opt", *passes.split()]
    done = subprocess.run(command, input=source, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr[:2000]
    fused, has_region = done.stdout.count("lmhlo_gpu.attention("), "rewrite(" in done.stdout
    # A slice of a buffer that was computed is only a load.
    hidden = "--to-buffers" in passes and "mhlo.slice" in source
    if not options.mutate:
        assert fused == (not program.miss), f"{fused} fused, and the near miss is {program.miss}"
        assert not (has_region and program.plain) or hidden, "it has a region"
    if fused and device == "ref":
        compare_results(program, source, done.stdout, "--device=ref")
    elif fused:
        compare_results(program, source, source, f"--device={device}", f"--target={target}")
    return "not fused" if not fused else "with a region" if has_region else "without a region"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="ref")
    parser.add_argument("--target", default="gfx942", help="on a GPU, give its own")
    parser.add_argument("--seeds", default="0:100")
    parser.add_argument("--print", action="store_true", help="print the programs instead")
    parser.add_argument("--mutate", action="store_true")
    options = parser.parse_args()
    outcomes = []
    for seed in range(*map(int, options.seeds.split(":"))):
        program = Spelling(seed)
        if options.mutate:
            mutate(program)
        if options.print:
            print(program.text(program.results))
            continue
        try:
            outcomes.append(check(program, seed, options))
        except AssertionError as failure:
            print(f"seed {seed}: {failure}", flush=True)
            outcomes.append("failed")
    for outcome in sorted(set(outcomes)):
        print(f"{outcomes.count(outcome)} {outcome}")
    return "failed" in outcomes


if __name__ == "__main__":
    sys.exit(main())
