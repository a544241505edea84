# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""--trace has a slice for each launch, and a file's name stays text in it."""

import json
import subprocess
from itertools import pairwise
from pathlib import Path

from api_programs import LOOP, chain

NAME = 'a "b" \\ <c>.mlir'


def run(*flags):
    command = ["gpu-run", NAME, "--device=cpu", *flags]
    return subprocess.run(command, capture_output=True, text=True)


Path(NAME).write_text(chain())
report = json.loads(run("--trace=trace.json", "--bench", "--json").stdout)
events = json.loads(Path("trace.json").read_text())["traceEvents"]
tracks = [event["tid"] for event in events if event["ph"] == "M"]
host, whole, alone = ([e for e in events if e["ph"] == "X" and e["tid"] == t] for t in tracks)
assert [event["name"] for event in host][2:4] == ["lower", "compile and load kernels"]
assert abs(whole[0]["dur"] / report["microseconds"] - 1) < 0.01 and len(alone) == 5
for event, launch in zip(alone, report["launches"], strict=True):
    assert event["name"] == launch["kernel"] and event["args"]["location"].startswith(NAME)
    assert abs(event["dur"] / launch["microseconds"] - 1) < 0.01
assert all(a["ts"] + a["dur"] <= b["ts"] for a, b in pairwise(host + alone))

assert "microseconds" not in run("--trace=trace.json").stdout
assert "cannot write 'no/trace.json'" in run("--trace=no/trace.json").stderr
before = Path("trace.json").read_text()
Path(NAME).write_text(LOOP)
assert "cannot be timed: --trace needs" in run("--trace=trace.json", "--input=0=dense<3.0>").stderr
assert Path("trace.json").read_text() == before
