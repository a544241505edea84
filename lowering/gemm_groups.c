/* Finds the products of a fusion. */
#include "dialects/product.h"
#include "gemm.h"

#include <assert.h>

static bool can_pair(const Op *first, const Op *second) {
  return op_attr(first, "dot_dimension_numbers") == op_attr(second, "dot_dimension_numbers") &&
         first->results->type == second->results->type &&
         operand_type(first, LHS) == operand_type(second, LHS) &&
         operand_type(first, RHS) == operand_type(second, RHS) &&
         (op_operand(first, LHS) == op_operand(second, LHS) ||
          op_operand(first, RHS) == op_operand(second, RHS));
}

bool lower_gemm(Kernel *k) {
  Op *dots[2] = {0};
  FOR_EACH_OP (op, op_body(k->fusion))
    if (op->kind == OP_DOT_GENERAL && (!dots[0] || (!dots[1] && can_pair(dots[0], op))))
      dots[dots[0] != NULL] = op;
  assert(dots[0]); /* Named gemms have been decomposed. */
  Gemm g = gemm_read(k, dots[0], dots[1], fusion_stores(k));
  return gemm_lower(&g);
}
