# RUN: %python %s --device=cpu --verify
# RUN: %if cuda %{ %python %s --device=cuda --verify %}
# RUN: %if hip %{ %python %s --device=hip --verify %}
"""Each regime with each kind of layout, and with matrices that fail, against NumPy."""

import sys

from triangular_cases import Cholesky, run, with_failures

COLUMNS = ("columns", "columns")
cases = [
    Cholesky(0),
    Cholesky(40, batch=(0, 2)),
    Cholesky(1, "c16", batch=()),
    Cholesky(3, batch=(5, 14), layouts=("batch inside", "spread"), symbolic=(0,)),
    Cholesky(19, "c8", lower=False, layouts=("rows", "columns"), spare=300),
    with_failures(Cholesky(32, layouts=COLUMNS)),
    with_failures(Cholesky(27, "f8", layouts=("backward",))),
    Cholesky(33, "c16", layouts=("shifted", "columns")),
    with_failures(Cholesky(100, lower=False, layouts=("padded", "rows"))),
    Cholesky(130, "c8", layouts=("columns", "rows"), batch=(1,)),
    with_failures(Cholesky(132, lower=False, layouts=("rows",))),
]
run(cases, *sys.argv[1:])
