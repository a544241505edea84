"""Runs --fuse-attention on a program that a test writes, and prints the result for FileCheck."""

import math
import subprocess

import numpy as np
from attention_spellings import compare_results
from named_axes import Function

INF = math.inf
SIZES = {"b": 2, "c": 3, "h": 4, "g": 3, "i": 5, "j": 7, "d": 8, "e": 6}


class Form(Function):
    """The parts of attention in their usual spelling."""

    def __init__(self, element, symbolic, sizes):
        self.element, self.numbers = element, np.random.default_rng(0)
        super().__init__(SIZES | sizes, symbolic)

    def floats(self, dims, element=None):
        return self.argument(dims, element or self.element, lambda s: self.numbers.normal(size=s))

    def flags(self, dims):
        """The first and last rows are all false."""

        def make(shape):
            flags = self.numbers.random(shape) < 0.6
            flags[..., [0, -1], :] = False
            return flags

        return self.argument(dims, "i1", make)

    def scores(self, element=None):
        return self.dot(self.floats("bhid"), self.floats("bhjd"), "d", element or self.element)

    def positions(self, element="i32"):
        return self.iota("ij", "i", element), self.iota("ij", "j", element)

    def causal(self):
        i, j = self.positions()
        return self.compare(i, "GE", j)

    def exponentials(self, s, axes="j"):
        self.max = self.reduce(s, "maximum", -INF, axes)
        exponentials = self.apply("exponential", self.apply("subtract", s, self.max))
        self.sum = self.reduce(exponentials, "add", 0, axes)
        return exponentials

    def softmax(self, s, axes="j"):
        return self.apply("divide", self.exponentials(s, axes), self.sum)

    def log_sum(self):
        return self.apply("add", self.apply("log", self.sum), self.max)

    def weigh(self, p, element=None):
        return self.dot(p, self.floats("bhje", p.element), "j", element or p.element)

    def attend(self, s):
        return self.weigh(self.softmax(s))


def form(element="f32", symbolic="", passes="--fuse-attention=remarks", **sizes):
    """Decorates a function that takes a Form, and returns the program's results."""

    def run(write):
        program = Form(element, symbolic, sizes)
        results = write(program)
        source = program.text(results if isinstance(results, tuple) else [results])
        command = ["gpu-opt", *passes.split()]
        done = subprocess.run(command, input=source, text=True, capture_output=True)
        assert done.returncode == 0, done.stderr
        remarks = [line for line in done.stderr.splitlines() if "remark:" in line]
        print(f"form {write.__name__}:", *remarks, done.stdout, sep="\n")
        if "lmhlo_gpu.attention(" in done.stdout:
            compare_results(program, source, done.stdout, "--device=ref")

    return run
