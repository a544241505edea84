"""Checks the code that gpu-run --compile-only saved: check_code.py FOLDER [INSTRUCTION COUNT]

No kernel may spill or use scratch memory, and at least COUNT must hold INSTRUCTION.
"""

import re
import subprocess
import sys
from pathlib import Path


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


folder = Path(sys.argv[1])
objects = sorted([*folder.rglob("*.hsaco"), *folder.rglob("*.cubin")])
assert objects, f"nothing was compiled into {folder}"
for path in objects:
    if path.suffix == ".hsaco":
        report = output("llvm-readelf", "--notes", path)
        counts = re.findall(r"\.(?:vgpr_spill_count|private_segment_fixed_size): +(\d+)", report)
    else:
        report = path.with_suffix(".log").read_text()
        counts = re.findall(r"(\d+) bytes (?:stack frame|spill stores)", report)
        assert "Performance Loss" not in report, f"{path}: {report}"
    assert counts == ["0", "0"], f"{path} spills: {counts}"

if len(sys.argv) > 2:
    holders = [path for path in objects if sys.argv[2] in output("llvm-objdump", "-d", path)]
    assert len(holders) >= int(sys.argv[3]), f"only {holders} hold {sys.argv[2]}"
