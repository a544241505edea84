/* The roles of a matrix product's dimensions. */
#pragma once

#include "ir/ir.h"

enum { LHS, RHS };

/* For each operand. The result has the batch dimensions, then those free in LHS, then in RHS. */
typedef struct Product {
  Ints batch[2], contracting[2], free[2];
} Product;

/* Of dot, dot_general or a gemm whose shapes have been verified. */
Product product_of(Module *m, const Op *op);
/* Of valid `#mhlo.dot` numbers, for operands of these ranks. */
Product product_from(Module *m, const Attr *numbers, int lhs_rank, int rhs_rank);

/* The type in which products of `operand` are summed on their way to `result`. */
const Type *accumulator_type(Module *m, const Type *operand, const Type *result);

/* Whether a product of f32 may round its operands to TF32. */
bool product_allows_tf32(const Op *op);
