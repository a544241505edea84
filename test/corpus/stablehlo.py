# RUN: %python %s %corpus/stablehlo --device=ref --every=5
# RUN: %python %s %corpus/stablehlo --device=cpu --every=97
# REQUIRES: corpus
"""Runs StableHLO's own tests, which check their results with `check.*` custom calls.

Their inputs are constants, which folding could consume. So each test runs with what its @inputs
gives as arguments of @main. Without --every, this runs them all.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CALL = re.compile(r"%(\w+)(?::\d+)? = call @inputs\(\) : \(\) -> (.*)")
# It allows 3 ULP on sums that cancel, so only the same order and rounding of each term passes.
KNOWN_MISMATCHES = {"conv_general_dilated_float32_2_3_9_float32_12_1_3.mlir"}


def with_arguments(text):
    """The test with an argument for each input, or None if it has none."""
    call = CALL.search(text)
    if not call:
        return None
    types = re.findall(r"tensor<(?:[^<>]|<\w+>)*>", call[2])
    names = [f"%input{i}" for i in range(len(types))]
    results = f"%{call[1]}:{len(types)}"
    barrier = f"{results} = stablehlo.optimization_barrier {', '.join(names)} : {', '.join(types)}"
    arguments = ", ".join(f"{name}: {type}" for name, type in zip(names, types, strict=True))
    return text.replace(call[0], barrier).replace("@main()", f"@main({arguments})")


def gpu_run(*arguments, text=None):
    command = ["gpu-run", *map(str, arguments)]
    result = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    return result.returncode and (result.stderr.splitlines() or [f"status {result.returncode}"])[0]


def failure(path, device):
    text = with_arguments(path.read_text())
    if not text:
        return gpu_run(path, f"--device={device}")
    with tempfile.TemporaryDirectory() as folder:
        error = gpu_run(path, "--device=ref", "--entry=inputs", f"--output={folder}")
        inputs = [f"--input={file.stem[3:]}={file}" for file in Path(folder).iterdir()]
        return error or gpu_run("-", f"--device={device}", *inputs, text=text)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--device", default="ref")
    parser.add_argument("--every", type=int, default=1, help="run one file in so many")
    parser.add_argument("--only", default="", help="a pattern for the names of files")
    options = parser.parse_args()
    paths = [p for p in sorted(options.folder.glob("*.mlir")) if re.search(options.only, p.name)]
    paths = paths[:: options.every]
    failed = unexpected = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        errors = pool.map(lambda path: failure(path, options.device), paths)
        for path, error in zip(paths, errors, strict=True):
            if error:
                failed += 1
                unexpected += path.name not in KNOWN_MISMATCHES or "mismatch" not in error
                print(f"{path.name}: {error[:200]}", flush=True)
    print(f"{len(paths) - failed} of {len(paths)} pass")
    sys.exit(unexpected > 0 or not paths)


main()
