# RUN: %python %s %S/../../promises/format_1.mlir
"""--bench --json prints JSON and nothing else."""

import json
import os
import subprocess
import sys

from numpy.testing import assert_allclose

command = ["gpu-run", sys.argv[1], "--device=cpu", "--bench", "--json"]
report = json.loads(subprocess.check_output([*command, "--input=0=dense<1.0> : tensor<500xf32>"]))
assert list(report) == ["device", "target", "microseconds", "tflops", "gbps", "launches"]
assert (report["device"], report["target"]) == ("cpu", "gfx942")
assert [launch["choice"] for launch in report["launches"]] == ["", "by hand"]
for launch in report["launches"]:
    assert launch["kernel"] == "scale" and "format_1.mlir:" in launch["location"]
for figures, count in ((report, 2), (report["launches"][0], 1), (report["launches"][1], 1)):
    assert_allclose(figures["tflops"] * figures["microseconds"] * 1e6, count * 500, 1e-4)
    assert_allclose(figures["gbps"] * figures["microseconds"] * 1e3, count * 4004, 1e-4)

# The benchmarks ask one process for a time in each round.
turns = subprocess.check_output(
    [*command, "--input=0=dense<1.0> : tensor<500xf32>"],
    input="\n\n",
    text=True,
    env={**os.environ, "GPUIR_TAKE_TURNS": "1"},
).splitlines()
assert turns[0].split("\t") == ["1", "", "by hand"]
assert len(turns) == 3 and all(float(time) > 0 for time in turns[1:])
