"""Runs seeded random programs of all ops, and compares each way of running with the interpreter.

python -m differential [--against=passes,cpu,hip,cuda,jax] [--seeds=FIRST:END] [--keep=FOLDER]

A program that differs is cut down for as long as it still does, and is left in the folder with its
inputs. Several programs share a function, to save on processes.
"""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from . import elementwise, movement, sums
from .builder import Builder
from .numbers import NARROW, decode, storage
from .program import Program, Symbol, differing, text_of

PASSES = "import-stablehlo inline canonicalize cse symbol-dce to-values fuse-attention fuse-conv "
PASSES += "fuse-gemm group-gemms fuse-elementwise fuse-vectors fuse to-buffers"
PASSES = [[f"--{name}"] for name in PASSES.split()] + [["--to-buffers", "--plan-memory"]]
KINDS = elementwise.KINDS * 2 + movement.KINDS + sums.KINDS


def generate(seed, for_jax=False):
    b = Builder(seed, for_jax)
    for _ in range(b.random.randint(1, 40 if seed % 100 == 99 else 7)):
        b.known += b.random.choice(KINDS)(b)
    used = {x for step in b.program.steps for x in step.operands}
    outputs = [
        x
        for x in b.known
        if x not in b.program.inputs and (x not in used or b.random.random() < 0.1)
    ]
    program = replace(b.program, outputs=outputs).pruned()
    return program.with_twin(Symbol(b.random.choice([1, 3]))) if seed % 2 else program


class Runner:
    """Runs programs in one form, which the first seed of a batch decides."""

    def __init__(self, options, seed):
        self.options = options
        self.form = {"symbolic": seed % 3 > 0, "on_buffers": seed % 2 > 0}
        self.target = options.targets.split(",")[seed % len(options.targets.split(","))]

    def save(self, program, folder):
        (folder / "program.mlir").write_text(text_of(program, **self.form))
        # An output's symbolic size comes from its array.
        outputs = [(x, np.zeros(x.shape, storage(x.element))) for x in program.outputs]
        for i, (x, array) in enumerate(
            [*program.inputs.items(), *outputs * self.form["on_buffers"]]
        ):
            np.save(
                folder / f"arg{i}.npy",
                array.view(f"V{array.itemsize}") if x.element in NARROW else array,
            )

    def run(self, program, folder, way):
        """`way` is a device, or gpu-opt's flags."""
        if way == "jax":
            from .xla import run_on_xla  # noqa: PLC0415 (the other ways need no JAX)

            return run_on_xla(program)
        commands = [["gpu-run", "program.mlir", f"--device={way}"]]
        if isinstance(way, list):
            commands = [["gpu-opt", "program.mlir", *way, "-o", "after.mlir"]]
            commands.append(["gpu-run", "after.mlir", "--device=ref"])
        elif way != "ref" and self.target:
            commands[0].append(f"--target={self.target}")
        commands[-1] += ["--input=.", "--output=results"]
        for command in commands:
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
            if done.returncode:
                raise RuntimeError(
                    f"{command[0]} exits with {done.returncode}: {done.stderr[:1000]}"
                )
        first = len(program.inputs)
        names = (
            f"arg{first + i}" if self.form["on_buffers"] else f"out{i}"
            for i in range(len(program.outputs))
        )
        arrays = (np.load(folder / "results" / f"{name}.npy") for name in names)
        return [
            array.view(storage(x.element)) for x, array in zip(program.outputs, arrays, strict=True)
        ]

    def failure(self, program, ways):
        """The first way that goes wrong and how, or None."""
        with tempfile.TemporaryDirectory() as name:
            self.save(program, Path(name))
            for way in ["ref", *ways]:
                try:
                    found = self.run(program, Path(name), way)
                except RuntimeError as error:
                    return way, str(error)
                wanted = found if way == "ref" else wanted  # noqa: F821 (ref comes first)
                for x, got, want in zip(program.outputs, found, wanted, strict=True):
                    numbers = decode(got, x.element), decode(want, x.element)
                    for at in np.argwhere(np.atleast_1d(differing(x, *numbers)))[:1]:
                        got, want = (np.atleast_1d(each)[tuple(at)] for each in numbers)
                        return way, f"{x.name}{at.tolist()} is {got!r}, and should be {want!r}"
        return None

    def shrink(self, program, way):
        """Keeps the earliest value that goes wrong alone, and then cuts off what leads to it."""
        ways = [way] * (way != "ref")
        everything = replace(program, outputs=program.values())
        fewer = [[x] for x in everything.outputs]
        candidates = (replace(program, outputs=outputs).pruned() for outputs in fewer)
        program = next((x for x in candidates if self.failure(x, ways)), program)
        for x in program.outputs[:]:
            candidate = replace(
                program, outputs=[y for y in program.outputs if y is not x]
            ).pruned()
            program = candidate if candidate.outputs and self.failure(candidate, ways) else program
        if way == "ref":
            return program
        with tempfile.TemporaryDirectory() as name:
            self.save(everything, Path(name))
            arrays = dict(
                zip(everything.outputs, self.run(everything, Path(name), "ref"), strict=True)
            )
        for step in program.steps[::-1]:
            if all(x.exact and x not in program.outputs for x in step.results):
                candidate = program.cut(step, arrays)
                program = candidate if self.failure(candidate, ways) else program
        return program


def check(seeds, options):
    """Whether all of these programs agree."""
    runner = Runner(options, seeds[0] // options.together)
    ways = [
        way
        for name in options.against.split(",")
        for way in (PASSES if name == "passes" else [name])
    ]
    programs = [generate(seed, "jax" in ways) for seed in seeds]
    whole = sum(programs, Program())
    failure = whole.outputs and runner.failure(whole, ways)
    if not failure:
        return True
    way = failure[0]
    alone = ((seed, x) for seed, x in zip(seeds, programs, strict=True) if x.outputs)
    seed, program = next(((s, x) for s, x in alone if runner.failure(x, [way])), (seeds[0], whole))
    program = runner.shrink(program, way)
    folder = options.keep / f"seed{seed}"
    folder.mkdir(parents=True, exist_ok=True)
    runner.save(program, folder)
    _, how = runner.failure(program, [way]) or failure
    print(
        f"{folder}/program.mlir has {len(program.steps)} ops. With {way} {runner.target}: {how}",
        flush=True,
    )
    return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", default="passes,cpu")
    parser.add_argument("--targets", default="", help="taken in turn; default: the device's own")
    parser.add_argument("--seeds", default="0:100")
    parser.add_argument("--together", type=int, default=10, help="programs to a function")
    parser.add_argument("--keep", type=Path, default=Path("failures"))
    options = parser.parse_args()
    seeds = range(*map(int, options.seeds.split(":")))
    batches = [seeds[i : i + options.together] for i in range(0, len(seeds), options.together)]
    failures = sum(not check(batch, options) for batch in batches)
    print(f"{len(seeds)} programs, {failures} failures")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
