#!/usr/bin/env python3
"""Runs each workload 100 times, and exits 1 unless every run gives the same bits.

Needs a GPU, PyTorch and gpuir's Python package.
"""

import re
import sys

import gpuir
import torch
from run import workloads_starting
from torch import Tensor
from workloads import DEVICE, DTYPES, Workload

RUNS = 100
ELEMENTS = DTYPES | {"i8": torch.int8, "i32": torch.int32}


def arguments_of(workload: Workload) -> list[Tensor]:
    """With the signature's strides."""
    signature = workload.program.partition("func.func")[2].partition(")")[0]
    types = re.findall(r"<((?:\d+x)*)(\w+)(?:, strided<\[(.*?)\]>)?>", signature)
    inputs, arguments = iter(workload.inputs()), []
    for i, (sizes, element, strides) in enumerate(types):
        shape = [int(size) for size in sizes.split("x")[:-1]]
        x = torch.zeros(shape, dtype=ELEMENTS[element], device=DEVICE)
        if strides:
            x = x.as_strided(shape, [int(stride) for stride in strides.split(",")])
        if f"arg{i}" not in workload.outputs:
            x.copy_(next(inputs, x))
        arguments.append(x)
    return arguments


def differing_runs(workload: Workload) -> int:
    function = gpuir.compile(workload.program, allow_tf32="--allow-tf32" in workload.flags)
    arguments = arguments_of(workload)
    written = [x for i, x in enumerate(arguments) if f"arg{i}" in workload.outputs]

    def run() -> list[Tensor]:
        for x in written:
            x.zero_()
        results = function(*arguments)
        results = [results] if isinstance(results, Tensor) else results or []
        return [x.flatten().view(torch.uint8).clone() for x in (*written, *results)]

    first = run()
    assert any(x.any() for x in first)
    return sum(not all(map(torch.equal, run(), first)) for _ in range(RUNS - 1))


def main() -> int:
    failures = 0
    for workload in workloads_starting(sys.argv[1:]):
        count = differing_runs(workload)
        print(f"{workload.name}: {count} of {RUNS} runs differ from the first", flush=True)
        failures += count
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
