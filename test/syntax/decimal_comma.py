# REQUIRES: package
# RUN: %python %s
"""The locale of a program that loads the library changes no float, in the IR or in a kernel."""

import locale
import os
import subprocess
import tempfile
from pathlib import Path

import gpuir
import numpy as np

PROGRAM = """
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %c = stablehlo.constant dense<1.5> : tensor<2xf32>
  %y = stablehlo.multiply %x, %c : tensor<2xf32>
  return %y : tensor<2xf32>
}
"""

with tempfile.TemporaryDirectory() as folder:
    Path(folder, "characters").write_text("CHARMAP\n<U002C> \\x2c\nEND CHARMAP\n")
    Path(folder, "numbers").write_text('LC_NUMERIC\ndecimal_point ","\nEND LC_NUMERIC\n')
    # Its status counts the warnings about all that this locale leaves out.
    command = ["localedef", "-c", "-f", "./characters", "-i", "./numbers", "./comma"]
    subprocess.run(command, cwd=folder, check=False)
    os.environ["LOCPATH"] = folder
    locale.setlocale(locale.LC_NUMERIC, "comma")

assert gpuir.compile(PROGRAM, device="cpu")(np.float32([1, 2])).tolist() == [1.5, 3]
assert locale.localeconv()["decimal_point"] == ","
