# RUN: %python %s f8 --device=cpu --target=gfx1100
# RUN: %if cuda %{ %python %s all --device=cuda %}
# RUN: %if hip %{ %python %s all --device=hip %}
"""LAPACK's test ratio round every boundary, with condition numbers up to 0.1 / eps.

    cholesky_sweep.py TYPE|all[:TYPE] GPU_RUN_FLAG...

A type alone takes a few sizes. `all` takes minutes on the cpu device.
"""

import sys

from triangular_cases import TYPES, Cholesky, Solve, epsilon, run

BOUNDARIES = (8, 16, 32, 48, 64, 80, 96, 112, 128, 192, 256, 512)
which, *flags = sys.argv[1:]
is_long = which.startswith("all")
sizes = [1, 8, 9, 32, 33, 63, 65, 81, 161]
if is_long:
    sizes = [1, 2, 3, 4, 5, *(n + more for n in BOUNDARIES for more in (-1, 0, 1)), 777, 1000]

for dtype in TYPES if which == "all" else [which.removeprefix("all:")]:
    worst = 0.1 / epsilon(dtype)
    # With a symbolic size they all share a few kernels.
    common = {"dtype": dtype, "conditions": (2, worst**0.5, worst), "symbolic": (0, 1, 2)}
    cases = [Cholesky(n, **common) for n in sizes]
    if is_long:
        common |= {"symbolic": (), "layouts": ("columns", "columns")}
        cases += [Cholesky(n, **common) for n in (7, 32, 64, 128, 1000)]
    print(f"{dtype}: the worst of {len(cases)} ratios is {run(cases, *flags):.2f}")
    solves = [
        Solve(n, 70, dtype, lower=False, symbolic=(0, 1, 2)) for n in sizes[:: 2 if is_long else 4]
    ]
    print(f"{dtype}: the worst of {len(solves)} solves' is {run(solves, *flags):.2f}")
