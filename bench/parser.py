#!/usr/bin/env python3
"""Times gpu-opt beside mlir-opt, and from 100,000 ops to a million.

Each figure is a median over rounds in which the commands take turns. Time is CPU time, user and
system, so a busy machine disturbs it little. Memory is the peak resident set, from GNU time.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

MATRIX = "memref<64x64xf32>"
TENSOR = "tensor<64x64xf32>"
GENERIC_PASSES = ["verify-shapes", "canonicalize", "cse", "inline", "symbol-dce"]
# Commas join passes that run together: only to-buffers gives plan-memory something to plan.
PASSES = [*GENERIC_PASSES, "to-values", "fuse", "to-buffers", "to-buffers,plan-memory"]


def buffers(count: int) -> Iterator[str]:
    """Elementwise ops and every tenth a gemm, on 100 buffers."""
    yield f"func.func @main({', '.join(f'%b{i}: {MATRIX}' for i in range(100))}) {{"
    for i in range(count):
        name, attributes = ("lmhlo.add", "lmhlo.multiply", "lmhlo.maximum")[i % 3], ""
        if i % 10 == 0:
            name = "lmhlo_gpu.gemm"
            attributes = (
                f" {{alpha_real = {i % 7}.5, alpha_imag = 0.0, beta = 0.0, dot_dimension_numbers ="
                " #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>}"
            )
        operands = ", ".join(f"%b{(i + step) % 100}" for step in range(3))
        yield f'  "{name}"({operands}){attributes} : ({MATRIX}, {MATRIX}, {MATRIX}) -> ()'
    yield "  return\n}"


def tensors(count: int) -> Iterator[str]:
    """One chain of values, with transposes that cancel and sums that repeat."""
    yield f"func.func @main(%v0: {TENSOR}) -> {TENSOR} {{"
    for i in range(1, count + 1):
        if i % 5 < 2:
            op = f'"mhlo.transpose"(%v{i - 1}) {{permutation = dense<[1, 0]> : tensor<2xi64>}}'
            yield f"  %v{i} = {op} : ({TENSOR}) -> {TENSOR}"
        else:
            first, second = ((i - 1, 0), (i - 2, 0), (i - 1, i - 2))[i % 5 - 2]
            yield f'  %v{i} = "mhlo.add"(%v{first}, %v{second}) : ({TENSOR}, {TENSOR}) -> {TENSOR}'
    yield f"  return %v{count} : {TENSOR}\n}}"


def arithmetic(count: int) -> Iterator[str]:
    """Custom syntax that both tools know."""
    yield "func.func @main(%v0: index) -> index {"
    for i in range(1, count + 1):
        if i % 2:
            yield f"  %v{i} = arith.constant {i % 1000} : index"
        else:
            yield f"  %v{i} = arith.addi %v{i - 1}, %v{i - 2} : index"
    yield f"  return %v{count} : index\n}}"


def distinct(count: int) -> Iterator[str]:
    """A type and an attribute of its own on each op."""
    yield "func.func @main() {"
    for i in range(count):
        tensor = f"tensor<{i + 1}x3xi32>"
        yield f'  %v{i} = "mhlo.constant"() {{value = dense<{i}> : {tensor}}} : () -> {tensor}'
    yield "  return\n}"


def calls(count: int) -> Iterator[str]:
    """A chain of private functions of four ops each."""
    last = count // 4
    for i in range(last):
        yield f"func.func {'private ' if i else ''}@f{i}(%x: {TENSOR}) -> {TENSOR} {{"
        yield f'  %y = "mhlo.tanh"(%x) : ({TENSOR}) -> {TENSOR}'
        yield f"  %z = call @f{i + 1}(%y) : ({TENSOR}) -> {TENSOR}"
        yield f"  return %z : {TENSOR}\n}}"
    yield f"func.func private @f{last}({TENSOR}) -> {TENSOR}"


Workload = Callable[[int], Iterator[str]]
WORKLOADS: list[Workload] = [buffers, tensors, arithmetic, distinct, calls]


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


def write(folder: Path, workload: Workload, count: int) -> str:
    path = folder / f"{workload.__name__}-{count}.mlir"
    with path.open("w") as file:
        file.writelines(line + "\n" for line in workload(count))
    return str(path)


def cpu_seconds(command: list[str]) -> float:
    output = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    child = os.posix_spawnp(command[0], command, os.environ, file_actions=output)
    _, status, usage = os.wait4(child, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed")
    return usage.ru_utime + usage.ru_stime


def peak_mebibytes(command: list[str]) -> float:
    """A child of Python would count Python's own pages."""
    timed = ["/usr/bin/time", "-f", "%M", *command]
    done = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return int(done.stderr.split()[-1]) / 1024


def measure(commands: list[list[str]], rounds: int, memory: bool) -> list[Cost]:
    seconds = [[cpu_seconds(command) for command in commands] for _ in range(rounds)]
    peaks = [[peak_mebibytes(c) if memory else 0.0 for c in commands] for _ in range(rounds)]
    return [
        Cost(statistics.median(r[i] for r in seconds), statistics.median(r[i] for r in peaks))
        for i in range(len(commands))
    ]


def compare(ours: str, theirs: str, folder: Path, count: int, rounds: int) -> None:
    print("| Input | MB | gpu-opt ms | mlir-opt ms | Faster | gpu-opt MiB | mlir-opt MiB | Share |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    inputs = {"empty": os.devnull} | {w.__name__: write(folder, w, count) for w in WORKLOADS}
    for name, path in inputs.items():
        commands = [[tool, "--allow-unregistered-dialect", path] for tool in (ours, theirs)]
        a, b = measure(commands, rounds, memory=True)
        print(
            f"| {name} | {Path(path).stat().st_size / 1e6:.1f} | {1000 * a.seconds:.1f}"
            f" | {1000 * b.seconds:.1f} | {b.seconds / a.seconds:.1f}x | {a.mebibytes:.0f}"
            f" | {b.mebibytes:.0f} | {a.mebibytes / b.mebibytes:.2f} |",
            flush=True,
        )


def scale(ours: str, folder: Path, count: int, rounds: int, passes: list[str]) -> None:
    print(f"| Passes | {' | '.join(w.__name__ for w in WORKLOADS)} |")
    print("|---|" + "--:|" * len(WORKLOADS))
    pairs = [[write(folder, w, size) for size in (count, 10 * count)] for w in WORKLOADS]
    for names in [[], *(joined.split(",") for joined in passes)]:
        flags = [f"--{name}" for name in names]
        cells = []
        for paths in pairs:
            small, large = measure([[ours, *flags, path] for path in paths], rounds, memory=False)
            cells.append(f"{large.seconds / small.seconds:.1f}x ({large.seconds:.2f} s)")
        print(f"| {', '.join(names) or 'none'} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["compare", "scale"])
    parser.add_argument("--gpu-opt", default=str(Path(__file__).parent / "../build/bin/gpu-opt"))
    parser.add_argument("--mlir-opt", default="mlir-opt-19")
    parser.add_argument("--ops", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--passes", nargs="*", default=PASSES)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.table == "compare":
            compare(options.gpu_opt, options.mlir_opt, Path(folder), options.ops, options.rounds)
        else:
            scale(options.gpu_opt, Path(folder), options.ops, options.rounds, options.passes)


if __name__ == "__main__":
    main()
