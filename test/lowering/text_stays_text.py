# RUN: %python %s %root/tools/gpu-run/checks
"""No name, string or location of the IR reaches the source of a kernel, in any family."""

import re
import subprocess
import sys
from pathlib import Path

TEXT = r"*/ \22\0A#error PLANTED $(false) \5C"
paths = sorted(Path(sys.argv[1]).glob("*.mlir"))
assert paths
for path in paths:
    flags = ["--mlir-print-op-generic", "--mlir-print-debuginfo"]
    ir = subprocess.check_output(["gpu-opt", path, *flags], text=True)
    ir = re.sub(r'(sym_name = "|loc\(")', lambda found: found[1] + TEXT, ir)
    ir = re.sub(r"%(?=\w)", "%PLANTED", ir)
    for target in ("gfx942", "sm_90a"):
        lowered = subprocess.check_output(
            ["gpu-opt", f"--compile=target={target}"], input=ir, text=True
        )
        source = subprocess.check_output(["gpu-opt", "--emit=hip"], input=lowered, text=True)
        assert "PLANTED" in lowered and "__global__" in source and "PLANTED" not in source, path
