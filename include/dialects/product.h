/* The roles of a matrix product's dimensions. */
#pragma once

#include "ir/ir.h"

#include <math.h>

enum { LHS, RHS, GROUP_SIZES /* Of a ragged_gemm. */ };

/* The operands in the row of grouped_gemm, for op_repeated_port. */
typedef enum GroupPart { GROUP_LHS, GROUP_RHS, GROUP_BIAS, GROUP_OUTPUT, GROUP_PARTS } GroupPart;
enum { MAX_GEMM_GROUPS = 4096 };

/* For each operand. The result has the batch dimensions, then those free in LHS, then in RHS. */
typedef struct Product {
  Ints batch[2], contracting[2], free[2];
} Product;

/* Of dot, dot_general or a gemm whose shapes have been verified. For a grouped_gemm it holds in
 * each group. The groups of a ragged_gemm count as a batch dimension that its weights alone have.
 */
Product product_of(Module *m, const Op *op);
/* Of valid `#mhlo.dot` numbers, for operands of these ranks. */
Product product_from(Module *m, const Attr *numbers, int lhs_rank, int rhs_rank);

/* Those of a dot_general with these dimensions, and with the precision and tuning of `op`. */
const Attr *dot_general_attrs(Module *m, const Op *op, Product product);

/* The type in which products of `operand` are summed on their way to `result`. */
const Type *accumulator_type(Module *m, const Type *operand, const Type *result);

/* The op's #mhlo.dot_algorithm, or NULL. A gemm's integer `algorithm` is cuBLAS's, and means
 * nothing here. */
const Attr *product_algorithm(const Op *op);
/* Whether a product of f32 may round its operands to TF32. */
bool product_allows_tf32(const Op *op);
/* Whether a product of fp8 may keep its sums to about 14 bits for 128 values of k at a time. */
bool product_allows_short_sums(const Op *op);
#define SHORT_SUM_EPSILON 0x1p-13
/* For --allow-tf32: gives that algorithm to each product of f32 that has none and is not HIGHEST.
 */
void allow_tf32(Module *m);
/* What that adds to the roundings on the way to a result: the eps of two operands, as squares. */
#define TF32_ROUNDING (M_SQRT2 * float_epsilon(&float_formats[FORMAT_TF32]))
