#include "dialects/vector_product.h"
#include "dialects/fusion.h"
#include "dialects/movement.h"
#include "dialects/product.h"

/* So that an int counts the rows of all the products in a kernel. */
enum { MOST_ROWS = 1 << 25 };

/* Whether the operand's elements, in their own order, are the values of k. */
static bool is_vector(const Type *type, Ints contracting) {
  int64_t depth = 1, last = -1;
  for (size_t i = 0; i < contracting.count; last = contracting.at[i++]) {
    if (contracting.at[i] < last)
      return false;
    depth *= type->shape.at[contracting.at[i]];
  }
  return depth == ints_product(type->shape) &&
         depth <= MOST_VECTOR_BYTES / element_bytes(type->element);
}

int vector_side(Module *m, const Op *op) {
  if (op_fusion_kind(op) != FUSION_GEMM || op->kind == OP_GROUPED_GEMM ||
      op->kind == OP_RAGGED_GEMM || !op->result_count)
    return -1;
  const Attr *tuning = op_attr(op, "tuning"), *kernel = dictionary_get(tuning, "kernel");
  if ((tuning && !(kernel && string_is(attr_text(kernel), "gemv"))) ||
      ints_product(op->results->type->shape) > MOST_ROWS)
    return -1;
  for (int i = 0; i < op_port_count(op); i++)
    if (!port_type(op, i)->element->format || ints_product(port_type(op, i)->shape) < 1)
      return -1;
  Product product = product_of(m, op);
  for (int side = LHS; side <= RHS; side++)
    if (is_vector(operand_type(op, side), product.contracting[side]) &&
        ints_product(operand_type(op, !side)->shape) /
                ints_product(operand_type(op, side)->shape) ==
            ints_product(op->results->type->shape))
      return side;
  return -1;
}

Value *vector_source(Module *m, const Op *op) {
  Value *value = op_operand(op, vector_side(m, op));
  for (;;) {
    const Op *owner = value_block(value)->region->op;
    if (value->op && op_is_reshape(value->op))
      value = op_operand(value->op, 0);
    else if (!value->op && owner->kind == OP_VALUE_FUSION)
      value = op_operand(owner, value->index);
    else
      return value;
  }
}
