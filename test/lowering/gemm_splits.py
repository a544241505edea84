# RUN: %python %s --device=cpu --target=gfx1100
# RUN: %if cuda %{ %python %s --device=cuda %}
"""Products that are split along K are right, and give the same bits on every run."""

import sys
import tempfile
from pathlib import Path

import gemm_cases
from arrays import gpu_run

function = gemm_cases.Function()
gemm_cases.splits(function)


def saved_bytes(*flags):
    with tempfile.TemporaryDirectory() as folder:
        gpu_run(str(function), *sys.argv[1:], f"--output={folder}", *flags)
        return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


first = saved_bytes("--verify")
assert len(first) == 4
for _ in range(3):
    assert saved_bytes() == first
