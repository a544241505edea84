# RUN: %python %s %programs --device=ref
# RUN: %python %s %programs --device=cpu --only='softmax'
# REQUIRES: programs
"""Each folder has spellings of one JAX program, with argN.npy, and outN.npy as JAX gave them."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

# What the ops that are named become, on their way to kernels.
OPS = {
    "attention_naive": {"attention": 1},
    "gpt2": {"attention": 2},
    "conv_grad": {"conv_backwardinput": 1, "conv_backwardfilter": 1},
    "gp": {"cholesky": 1},
}
# XLA rounds to f16 after each op, so it differs from StableHLO's own interpreter by this share of
# the largest output. Other types have the default tolerance.
F16_SHARE = 6e-3


def run(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)


def failure(path, device):
    folder = path.parent
    flags = [f"--device={device}", f"--input={folder}", f"--expect={folder}"]
    first = np.load(folder / "out0.npy")
    if first.dtype == np.float16:
        flags.append(f"--atol={F16_SHARE * float(np.abs(first).max())}")
    result = run("gpu-run", path, *flags)
    if result.returncode or "warning" in result.stderr:
        return f"status {result.returncode}: {result.stderr[:400]}"
    fused = run("gpu-opt", path, "--fuse", "--to-buffers").stdout
    for name, count in OPS.get(folder.name, {}).items():
        if fused.count(f"lmhlo_gpu.{name}") != count:
            return f"expected {count} of lmhlo_gpu.{name}"
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--device", default="ref")
    parser.add_argument("--only", default="", help="a pattern for the programs' names")
    options = parser.parse_args()
    paths = sorted(options.folder.glob("*/*.mlir"))
    paths = [path for path in paths if re.search(options.only, path.parent.name)]
    errors = [(path, error) for path in paths if (error := failure(path, options.device))]
    for path, error in errors:
        print(f"{path.parent.name}/{path.name}: {error}")
    print(f"{len(paths) - len(errors)} of {len(paths)} give JAX's results")
    sys.exit(bool(errors) or not paths)


main()
