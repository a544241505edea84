/* Simplifies arithmetic on sizes. */
#include "fold.h"

static Value *fold_equal_operands(Builder *b, const Op *op) {
  int64_t result;
  switch (op->kind) {
  case OP_MINSI:
  case OP_MAXSI:
  case OP_ANDI:
  case OP_ORI: return op_operand(op, 0);
  case OP_SUBI:
  case OP_XORI:
  case OP_CMPI:
    return arith_apply(op, (int64_t[]){0, 0}, &result) ? build_integer(b, op->results->type, result)
                                                       : NULL;
  default: return NULL;
  }
}

static Value *fold_constant_rhs(Builder *b, const Op *op, int64_t rhs) {
  Value *lhs = op_operand(op, 0);
  rhs = sign_extend((uint64_t)rhs, lhs->type->width);
  switch (op->kind) {
  case OP_ADDI:
  case OP_SUBI:
  case OP_XORI: return rhs == 0 ? lhs : NULL;
  case OP_MULI: return rhs == 1 ? lhs : rhs == 0 ? op_operand(op, 1) : NULL;
  case OP_ANDI: return rhs == -1 ? lhs : rhs == 0 ? op_operand(op, 1) : NULL;
  case OP_ORI: return rhs == 0 ? lhs : rhs == -1 ? op_operand(op, 1) : NULL;
  case OP_DIVSI:
  case OP_CEILDIVSI: return rhs == 1 ? lhs : NULL;
  case OP_REMSI: return rhs == 1 ? build_integer(b, op->results->type, 0) : NULL;
  default: return NULL;
  }
}

Value *fold_arith(Builder *b, const Op *op) {
  int64_t values[3] = {0}, result;
  bool known[3] = {0}, all = true;
  for (int i = 0; i < op->operand_count; i++)
    all &= known[i] = constant_integer(op_operand(op, i), &values[i]);
  if (all)
    return arith_apply(op, values, &result) ? build_integer(b, op->results->type, result) : NULL;

  Value *first = op_operand(op, 0);
  if (op->kind == OP_INDEX_CAST) {
    /* The other way round, through an integer, may cut bits off. */
    const Op *inner = defined_by(first, OP_INDEX_CAST);
    return inner && first->type->width == 64 ? as_result(op, op_operand(inner, 0)) : NULL;
  }
  if (op->kind == OP_ARITH_SELECT)
    return known[0] || op_operand(op, 1) == op_operand(op, 2) ? op_operand(op, values[0] ? 1 : 2)
                                                              : NULL;
  if (first == op_operand(op, 1))
    return fold_equal_operands(b, op);
  if (known[0] && op_has(op, COMMUTATIVE))
    return build_value(b, op->kind, VALUES(op_operand(op, 1), first), first->type, op->attrs);
  return known[1] ? fold_constant_rhs(b, op, values[1]) : NULL;
}

/* The `index` from which `source` took the size of a symbolic dimension, or NULL. */
static Value *given_size(Module *m, const Op *source, int dimension) {
  int symbolic_before = 0;
  for (int i = 0; i < dimension; i++)
    symbolic_before += source->results->type->shape.at[i] == DYNAMIC;
  switch (source->kind) {
  case OP_ALLOC: return op_operand(source, symbolic_before);
  case OP_MEMREF_VIEW: return op_operand(source, 2 + symbolic_before);
  case OP_DYNAMIC_BROADCAST:
  case OP_DYNAMIC_IOTA:
  case OP_DYNAMIC_RESHAPE: {
    const Op *shape = defined_by(op_operand(source, source->operand_count - 1), OP_FROM_ELEMENTS);
    return shape && op_shapes_hold(m, source) ? op_operand(shape, dimension) : NULL;
  }
  default: return NULL;
  }
}

Value *fold_dim(Builder *b, const Op *op) {
  Value *source = op_operand(op, 0), *index = op_operand(op, 1);
  int64_t dimension = 0;
  constant_integer(index, &dimension);
  if (source->type->shape.at[dimension] != DYNAMIC)
    return build_index(b, source->type->shape.at[dimension]);
  if (defined_by(source, OP_TO_TENSOR))
    return build_value(b, OP_MEMREF_DIM, VALUES(op_operand(source->op, 0), index), index->type,
                       NULL);
  Value *size = source->op && source->op->result_count == 1
                    ? given_size(b->m, source->op, (int)dimension)
                    : NULL;
  return size ? as_result(op, size) : NULL;
}
