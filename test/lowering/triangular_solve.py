# RUN: %python %s --device=cpu --verify
# RUN: %if cuda %{ %python %s --device=cuda --verify %}
# RUN: %if hip %{ %python %s --device=hip --verify %}
"""Solves against NumPy. All options come down to a triangle's side, strides and conjugation."""

import sys

from triangular_cases import Solve, run

cases = [
    Solve(0, 3),
    Solve(40, 0),
    Solve(1, 1, batch=(300,), unit=True),
    Solve(7, 9, "c16", left=False, transpose="ADJOINT", layouts=("spread", "shifted")),
    Solve(32, 1, "f8", lower=False, layouts=("backward", "rows", "padded"), batch=(2, 3)),
    Solve(64, 36, "c8", lower=False, transpose="ADJOINT", layouts=("rows", "columns", "rows")),
    Solve(163, 5, left=False, unit=True, layouts=("columns", "rows"), symbolic=(0,)),
]
run(cases, *sys.argv[1:])
