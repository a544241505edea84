/* Arithmetic on sizes that may be symbolic, for rules that equality alone cannot state. */
#pragma once

#include "ir/scalar.h"

/* One dimension of a value. */
typedef struct Extent {
  Value *value;
  int dimension;
} Extent;

static inline int64_t extent_size(Extent extent) {
  return extent.value->type->shape.at[extent.dimension];
}

/* A constant, a symbolic extent, or an arith op on two formulas. */
typedef struct Formula {
  int64_t constant; /* DYNAMIC for the other two. */
  Extent extent;
  OpKind kind;
  const struct Formula *lhs, *rhs;
} Formula;

const Formula *formula_constant(Module *m, int64_t constant);
const Formula *formula_extent(Module *m, Extent extent);
/* Takes addi, muli, minsi, maxsi, ceildivsi or remsi. Only addi takes a negative number, and none
 * a divisor of zero. */
const Formula *formula_apply(Module *m, OpKind kind, const Formula *lhs, const Formula *rhs);
/* As an `index`. */
Value *formula_build(Builder *b, const Formula *formula);
