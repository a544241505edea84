# UNSUPPORTED: sanitizers
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %root
"""The manual's commands for both tools work, and its links lead somewhere."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

root = Path(sys.argv[1])
MODEL = """func.func @main(%x: tensor<4x8xf32>, %w: tensor<8x8xf32>) -> tensor<4x8xf32> {
  %y = stablehlo.dot %x, %w : (tensor<4x8xf32>, tensor<8x8xf32>) -> tensor<4x8xf32>
  return %y : tensor<4x8xf32>
}"""
for name in ("model.mlir", "test.mlir"):
    Path(name).write_text(MODEL)
Path("examples").symlink_to(root / "examples")
Path("weights").mkdir()
np.save("weights/arg1.npy", np.ones((8, 8), np.float32))
np.save("batch.npy", np.ones((4, 8), np.float32))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


commands = []
for page in [root / "README.md", *sorted(root.glob("docs/*.md"))]:
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)", text):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (page, path, anchor)
    blocks = "".join(re.findall(r"^```(?:sh|console)\n(.*?)^```|", text, re.M | re.S))
    lines = re.findall(r"^    (.*)", text, re.M) + blocks.splitlines()
    found = (re.fullmatch(r"(?:\$ )?(?:build/bin/)?(gpu-(?:opt|run) [^\[]*)", x) for x in lines)
    commands += [command[1] for command in found if command]

assert len(commands) > 10
for command in commands:
    if "--self-test" in command:  # It has a test of its own.
        continue
    command = command.replace("--device=cuda", "--device=auto")
    command = command if shutil.which("dot") else command.partition("| dot")[0]
    subprocess.run(["bash", "-o", "pipefail", "-c", command], input=MODEL, text=True, check=True)
