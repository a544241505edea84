# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Compiling shows its progress after a second, on a terminal alone, and leaves nothing there."""

import os
import pty
import subprocess
from pathlib import Path

Path("slow").write_text('#!/bin/sh\nsleep 1.4\nexec c++ "$@"\n')
Path("slow").chmod(0o755)
Path("in.mlir").write_text("""module attributes {hip.format_version = 1, hip.target = "gfx942"} {
  hip.kernel @idle { "extern \\"C\\" __global__ void idle() {}" }
  func.func @main() {
    %one = arith.constant 1 : index
    hip.launch @idle grid(%one) flops(%one) () {block = 1}
    return
  }
}""")


def messages(cache, opener):
    reader, writer = opener()
    environment = os.environ | {"CXX": "./slow", "GPUIR_CACHE": cache}
    subprocess.run(
        ["gpu-run", "in.mlir", "--device=cpu"], stderr=writer, env=environment, check=True
    )
    os.write(writer, b"end")
    text = b""
    while not text.endswith(b"end"):
        text += os.read(reader, 4096)
    return text.removesuffix(b"end")


shown = messages("first", pty.openpty)
assert shown.endswith(b"gpu-run: compiling kernels: 0 of 1\r\x1b[K\r\x1b[K"), shown
assert messages("first", pty.openpty) == b""
assert messages("second", os.pipe) == b""
