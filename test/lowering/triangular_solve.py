# RUN: %python %s --device=cpu --verify
# RUN: %if cuda %{ %python %s all --device=cuda --verify %}
# RUN: %if hip %{ %python %s all --device=hip --verify %}
"""Solves against NumPy. All options come down to a triangle's side, strides and conjugation.

triangular_solve.py [all] GPU_RUN_FLAG...
"""

import sys

from triangular_cases import Solve, every_option, run

cases = [
    Solve(0, 3),
    Solve(40, 0),
    Solve(1, 1, batch=(300,), unit=True),
    Solve(7, 9, "c16", left=False, transpose="ADJOINT", layouts=("spread", "shifted")),
    Solve(32, 1, "f8", lower=False, layouts=("backward", "rows", "padded"), batch=(2, 3)),
    Solve(64, 36, "c8", lower=False, transpose="ADJOINT", layouts=("rows", "columns", "rows")),
    Solve(163, 5, left=False, unit=True, layouts=("columns", "rows"), symbolic=(0,)),
]
if sys.argv[1] == "all":
    cases += every_option(70, 3, "c8")
run(cases, *sys.argv[1 + (sys.argv[1] == "all") :])
