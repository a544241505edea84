/* The simplifications of --canonicalize. Each takes an op on values whose shapes hold, and returns
 * what stands for its one result, old or newly built, or else NULL. */
#pragma once

#include "constants.h"
#include "dialects/verify.h"

Value *fold_arith(Builder *b, const Op *op);
Value *fold_dim(Builder *b, const Op *op);
Value *fold_elementwise(Builder *b, const Op *op);
Value *fold_movement(Builder *b, const Op *op);
Value *fold_dynamic(Builder *b, const Op *op);

/* A constant of the type of the op's result. NULL unless that is static. */
Value *build_splat_result(Builder *b, const Op *op, const void *element);

/* `value`, if it has the type of the op's result. */
static inline Value *as_result(const Op *op, Value *value) {
  return value->type == op->results->type ? value : NULL;
}
