#include "values.h"

/* What a symbolic size counts as in estimates. */
enum { NOMINAL_SIZE = 1024 };

bool function_is_straight(const Op *function) {
  const Block *body = op_body(function);
  return body && !body->next && !body->last->foreign;
}

bool op_is_leaf(const Op *op) {
  if (op->kind != OP_CONSTANT && op->kind != OP_ARITH_CONSTANT)
    return op->result_count &&
           (op->kind == OP_IOTA || op->kind == OP_DYNAMIC_IOTA || op->kind == OP_FROM_ELEMENTS);
  if (!op->result_count || op->results->type->kind != TYPE_TENSOR)
    return false;
  const Attr *value = op_attr(op, "value");
  return value->kind != ATTR_DENSE || value->count <= 1;
}

bool op_is_view(const Op *op) {
  return op->result_count && (op_is_reshape(op) || op_is_broadcast(op) ||
                              op->kind == OP_TRANSPOSE || op->kind == OP_SLICE);
}

bool op_is_loop_kind(const Op *op) {
  return op->result_count &&
         (op_has(op, ELEMENTWISE) || op_is_view(op) || op->kind == OP_CONCATENATE ||
          op->kind == OP_PAD || op->kind == OP_REVERSE || op_gathers(op));
}

bool use_is_matrix(const Use *use) {
  const Op *op = use->user;
  return op_takes_matrices(op) &&
         use_index(use) % (op->operand_count / op_repeats(op)) < (op->kind == OP_ATTENTION ? 3 : 2);
}

static bool is_refused_indexing(const Op *op) {
  return (op_is_indexing(op) || op->kind == OP_REAL_DYNAMIC_SLICE) && op_info(op)->unsupported &&
         op_info(op)->unsupported(op);
}

bool op_is_barrier(const Op *op) {
  return op->kind != OP_TO_TENSOR && op->kind != OP_MATERIALIZE && op->kind != OP_ALLOC &&
         (op_has(op, STRUCTURAL) || !op_is_pure(op) || is_refused_indexing(op));
}

double estimated_size(int64_t size) { return size < 0 ? NOMINAL_SIZE : (double)size; }

double estimated_elements(const Value *value) {
  double elements = 1;
  for (int i = 0; i < type_rank(value->type); i++)
    elements *= estimated_size(value->type->shape.at[i]);
  return elements;
}

double estimated_bytes(const Value *value) {
  return estimated_elements(value) * (double)element_bytes(type_element(value->type));
}

bool op_is_dead(const Op *op) {
  return !op_is_used(op) && (op->kind == OP_TO_TENSOR || op->kind == OP_ALLOC || op_is_pure(op));
}

void erase_dead_ops(Block *block) {
  FOR_EACH_OP_BACKWARD (op, block) {
    if (op_is_dead(op))
      op_erase(op);
  }
}

Op *build_duplicate(Builder *b, const Op *op) {
  Arena *arena = &b->m->arena;
  Op *copy = build_op(b, op->kind, op_operands(arena, op), op_result_types(arena, op), op->attrs);
  copy->origin = op->origin;
  return copy;
}

Value *build_leaf(Builder *b, const Value *leaf) {
  Value *shape = leaf->op->kind == OP_DYNAMIC_IOTA ? op_operand(leaf->op, 0) : NULL;
  shape = shape && value_is_leaf(shape) ? build_leaf(b, shape) : shape;
  Op *copy = build_duplicate(b, leaf->op);
  if (shape)
    use_set(copy->operands, shape);
  return copy->results;
}
