# RUN: %python %s %S/../../runtime/format_1.mlir
"""--bench --json prints JSON and nothing else."""

import json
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
