"""Lowers a function in the current folder, and runs it on arrays that are keyed by argument."""

import shutil
import subprocess
from pathlib import Path

import numpy as np

SOURCE, LOWERED = Path("source.mlir"), Path("lowered.mlir")


class Runner:
    def __init__(self, device, target=None):
        self.device, self.target = device, target or self.own_target(device)

    @staticmethod
    def own_target(device):
        lines = subprocess.check_output(["gpu-run", "--list-devices"], text=True).splitlines()
        return next(line.split()[-1] for line in lines if line.startswith(device))

    def lower(self, function):
        SOURCE.write_text(str(function))
        command = ["gpu-opt", SOURCE, f"--compile=target={self.target}", "-o", LOWERED]
        subprocess.run(command, check=True)
        return LOWERED.read_text()

    def run(self, inputs, *arguments):
        shutil.rmtree("inputs", ignore_errors=True)
        Path("inputs").mkdir()
        for number, array in inputs.items():
            np.save(f"inputs/arg{number}.npy", array)
        command = ["gpu-run", *arguments, f"--device={self.device}", "--input=inputs"]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def expect(self, inputs, outputs, verify=True):
        """With `verify`, outputs start as NaN and lie between guard zones."""
        shutil.rmtree("got", ignore_errors=True)
        program = [SOURCE, f"--target={self.target}", "--verify"] if verify else [LOWERED]
        result = self.run(inputs, *program, "--output=got")
        assert result.returncode == 0, result.stderr
        for number, array in outputs.items():
            assert not array.size or np.array_equal(np.load(f"got/arg{number}.npy"), array), number

    def fail(self, inputs):
        result = self.run(inputs, LOWERED)
        assert result.returncode == 1, result.stderr
        return result.stderr
