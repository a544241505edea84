/* Drops ops that move nothing, joins chains of one kind, and makes `dynamic_` ops static. */
#include "dialects/movement.h"
#include "fold.h"

static bool is_identity(Ints dimensions) {
  for (size_t i = 0; i < dimensions.count; i++)
    if (dimensions.at[i] != (int64_t)i)
      return false;
  return true;
}

/* The op that gives `op` its operand, if the two are of one family. */
static const Op *chained(Module *m, const Op *op) {
  const Op *inner = op_operand(op, 0)->op;
  return inner &&
                 (inner->kind == op->kind || (op_is_broadcast(op) && op_is_broadcast(inner)) ||
                  (op_is_reshape(op) && op_is_reshape(inner))) &&
                 op_shapes_hold(m, inner)
             ? inner
             : NULL;
}

/* `op` again, on the operand of `inner`. */
static Value *build_past(Builder *b, const Op *op, const Op *inner, OpKind kind,
                         const Attr *attrs) {
  Value *operands[] = {op_operand(inner, 0), op_operand(op, op->operand_count - 1)};
  return build_value(b, kind, (Values){operands, (size_t)op->operand_count}, op->results->type,
                     attrs);
}

static Value *fold_transpose(Builder *b, const Op *op, const Op *inner) {
  Module *m = b->m;
  Ints permutation = op_list(m, op, "permutation");
  if (is_identity(permutation))
    return as_result(op, op_operand(op, 0));
  if (!inner)
    return NULL;
  Ints first = op_list(m, inner, "permutation");
  int64_t both[MAX_RANK];
  for (size_t i = 0; i < permutation.count; i++)
    both[i] = first.at[permutation.at[i]];
  return build_past(b, op, inner, OP_TRANSPOSE,
                    DICTIONARY(m, {"permutation", attr_int_list(m, (Ints){both, first.count})}));
}

static Value *fold_broadcast(Builder *b, const Op *op, const Op *inner) {
  Module *m = b->m;
  Ints dimensions = broadcast_dimensions(m, op);
  /* A symbolic size never stretches, so equal types have equal sizes. */
  if (is_identity(dimensions) && as_result(op, op_operand(op, 0)))
    return op_operand(op, 0);
  bool sized = op->kind == OP_DYNAMIC_BROADCAST;
  if (!inner || (!sized && !type_is_static(op->results->type)))
    return NULL;
  Ints first = broadcast_dimensions(m, inner);
  int64_t both[MAX_RANK];
  for (size_t i = 0; i < first.count; i++) {
    if (operand_type(inner, 0)->shape.at[i] == DYNAMIC &&
        inner->results->type->shape.at[first.at[i]] == 1)
      return NULL;
    both[i] = dimensions.at[first.at[i]];
  }
  return build_past(
      b, op, inner, sized ? op->kind : OP_BROADCAST_IN_DIM,
      DICTIONARY(m, {"broadcast_dimensions", attr_int_list(m, (Ints){both, first.count})}));
}

static Value *fold_slice(Builder *b, const Op *op, const Op *inner) {
  Module *m = b->m;
  if (as_result(op, op_operand(op, 0)) || !inner)
    return as_result(op, op_operand(op, 0));
  Ints shape = op->results->type->shape;
  Ints outer_starts = op_list(m, op, "start_indices"), outer_steps = op_list(m, op, "strides");
  Ints inner_starts = op_list(m, inner, "start_indices"),
       inner_steps = op_list(m, inner, "strides");
  int64_t starts[MAX_RANK], limits[MAX_RANK], steps[MAX_RANK];
  for (size_t i = 0; i < shape.count; i++) {
    /* A step that is never taken may be large enough to overflow. */
    steps[i] = shape.at[i] > 1 ? inner_steps.at[i] * outer_steps.at[i] : 1;
    starts[i] = shape.at[i] ? inner_starts.at[i] + outer_starts.at[i] * inner_steps.at[i] : 0;
    limits[i] = starts[i] + (shape.at[i] - 1) * steps[i] + 1;
  }
  return build_past(b, op, inner, OP_SLICE,
                    DICTIONARY(m, {"start_indices", attr_int_list(m, (Ints){starts, shape.count})},
                               {"limit_indices", attr_int_list(m, (Ints){limits, shape.count})},
                               {"strides", attr_int_list(m, (Ints){steps, shape.count})}));
}

Value *fold_movement(Builder *b, const Op *op) {
  Value *input = op_operand(op, 0);
  if (op->kind == OP_CONCATENATE)
    return op->operand_count == 1 ? as_result(op, input) : NULL;
  if (op->operand_count == 1 && type_is_static(op->results->type) && splat_element(input))
    return build_splat_result(b, op, splat_element(input));
  const Op *inner = chained(b->m, op);
  if (op->kind == OP_TRANSPOSE)
    return fold_transpose(b, op, inner);
  if (op->kind == OP_SLICE)
    return fold_slice(b, op, inner);
  if (op_is_broadcast(op))
    return fold_broadcast(b, op, inner);
  if (op->kind == OP_RESHAPE && type_is_static(input->type) && as_result(op, input))
    return input;
  return inner ? build_past(b, op, inner, op->kind, NULL) : NULL;
}

/* The result's type with the sizes that the op's last operand lists, if those are constants. */
static const Type *listed_type(Module *m, const Op *op) {
  const Value *list = op_operand(op, op->operand_count - 1);
  const Attr *elements = constant_elements(list);
  Type type = *op->results->type;
  int64_t sizes[MAX_RANK], count = 1;
  for (int i = 0; i < type_rank(&type); i++) {
    if (elements)
      sizes[i] = dense_element(elements, (size_t)i).integer;
    else if (!defined_by(list, OP_FROM_ELEMENTS) ||
             !constant_integer(op_operand(list->op, i), &sizes[i]))
      return NULL;
    if (sizes[i] < 0 || (type.shape.at[i] != DYNAMIC && type.shape.at[i] != sizes[i]))
      return NULL;
    count = saturating_multiply(count, MAX(sizes[i], 1));
  }
  type.shape.at = sizes;
  return count <= MAX_ELEMENTS ? type_get(m, type) : NULL;
}

/* There is no cast, so a type can gain sizes only where no user would notice. */
static bool users_accept(const Value *value, const Type *type) {
  FOR_EACH_USE (use, value) {
    const Op *user = use->user;
    if (user->kind == OP_TENSOR_DIM)
      continue;
    if (!op_has(user, ELEMENTWISE) && user->kind != OP_MATERIALIZE)
      return false;
    for (int port = 0; port < op_port_count(user); port++)
      if (!shapes_compatible(port_type(user, port), type))
        return false;
  }
  return true;
}

Value *fold_dynamic(Builder *b, const Op *op) {
  const Type *type = listed_type(b->m, op);
  if (!type || (type != op->results->type && !users_accept(op->results, type)))
    return op->kind == OP_DYNAMIC_IOTA ? NULL : fold_movement(b, op);
  if (op->kind == OP_DYNAMIC_IOTA)
    return build_value(b, OP_IOTA, NO_VALUES, type, op->attrs);
  if (op->kind == OP_DYNAMIC_RESHAPE)
    return build_value(b, OP_RESHAPE, VALUES(op_operand(op, 0)), type, op->attrs);
  return build_value(
      b, OP_BROADCAST_IN_DIM, VALUES(op_operand(op, 0)), type,
      DICTIONARY(b->m, {"broadcast_dimensions", op_attr(op, "broadcast_dimensions")}));
}
