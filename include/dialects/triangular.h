/* Cholesky factorisation and triangular solves. docs/cholesky.md gives their meanings. */
#pragma once

#include "ir/ir.h"

/* A triangular_solve as T x = b. T is the op's `a`, which may be transposed or conjugated first. */
typedef struct Solve {
  bool transposes_a, conjugates_a;
  bool transposes_b;         /* And the result, so that their rows are the right-hand sides. */
  bool lower, unit_diagonal; /* Of T. */
} Solve;

Solve solve_of(const Op *op);
/* The attributes of its value form. Layouts only repeat what a memref's strides say. */
const Attr *solve_without_layouts(Module *m, const Op *op);
