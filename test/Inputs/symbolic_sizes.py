"""Runs one lowered module at several sizes, and compares each run with the interpreter's.

symbolic_sizes.py SOURCE LOWERED FOLDER RUN...    where a RUN lists the arguments: f16:3x5,f32:5
"""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy

source, lowered, folder, *runs = sys.argv[1:]
inputs, wanted = Path(folder) / "inputs", Path(folder) / "wanted"
numbers = numpy.random.default_rng(0)
for run in runs:
    shutil.rmtree(folder, ignore_errors=True)
    inputs.mkdir(parents=True)
    for i, argument in enumerate(run.split(",")):
        element, shape = argument.split(":")
        array = numbers.integers(-4, 5, [int(size) for size in shape.split("x")])
        numpy.save(inputs / f"arg{i}.npy", array.astype(element.replace("f", "float")))
    given = f"--input={inputs}"
    subprocess.run(["gpu-run", source, "--device=ref", given, f"--output={wanted}"], check=True)
    subprocess.run(["gpu-run", lowered, "--device=cpu", given, f"--expect={wanted}"], check=True)
