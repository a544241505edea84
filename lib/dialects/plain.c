#include "plain.h"

Value *plain_broadcast(Builder *b, Value *value, Ints dimensions, Shape shape) {
  return build_shaped(b, OP_BROADCAST_IN_DIM, value, shape.at, shape.count, value->type->element,
                      DICTIONARY(b->m, {"broadcast_dimensions", attr_int_list(b->m, dimensions)}));
}

Value *plain_broadcast_right(Builder *b, Value *value, Shape shape) {
  int64_t dimensions[MAX_RANK];
  size_t rank = value->type->shape.count;
  for (size_t i = 0; i < rank; i++)
    dimensions[i] = (int64_t)(shape.count - rank + i);
  return plain_broadcast(b, value, (Ints){dimensions, rank}, shape);
}

Value *plain_reshape(Builder *b, Value *value, Shape shape) {
  return build_shaped(b, OP_RESHAPE, value, shape.at, shape.count, value->type->element, NULL);
}

Value *plain_iota(Builder *b, int dimension, Shape shape) {
  return build_shaped(b, OP_IOTA, NULL, shape.at, shape.count, type_integer(b->m, 64),
                      DICTIONARY(b->m, {"iota_dimension", attr_i64(b->m, dimension)}));
}

Value *plain_size(Builder *b, const Formula *size) {
  const Type *i64 = type_integer(b->m, 64), *type = type_tensor(b->m, (Ints){0}, i64);
  if (size->constant != DYNAMIC)
    return build_value(b, OP_CONSTANT, NO_VALUES, type,
                       DICTIONARY(b->m, {"value", attr_dense(b->m, type, &size->constant, 1)}));
  Value *integer = build_value(b, OP_INDEX_CAST, VALUES(formula_build(b, size)), i64, NULL);
  return build_value(b, OP_FROM_ELEMENTS, VALUES(integer), type, NULL);
}

Value *plain_with(Builder *b, OpKind kind, Value *value, double constant) {
  return build_binary(b, kind, value, build_splat(b, constant, 0, value));
}

Value *plain_compare(Builder *b, Value *lhs, const char *direction, Value *rhs) {
  Module *m = b->m;
  return build_value(
      b, OP_COMPARE, VALUES(lhs, rhs), type_with_element(m, lhs->type, type_integer(m, 1)),
      DICTIONARY(m, {"comparison_direction", attr_enum(m, &direction_enum, direction)}));
}

Value *plain_compare_with(Builder *b, Value *value, const char *direction, double constant) {
  return plain_compare(b, value, direction, build_splat(b, constant, 0, value));
}

Value *plain_select(Builder *b, Value *condition, Value *if_true, Value *if_false) {
  return build_value(b, OP_SELECT, VALUES(condition, if_true, if_false), if_true->type, NULL);
}

Value *plain_select_or(Builder *b, Value *condition, Value *value, double otherwise) {
  return plain_select(b, condition, value, build_splat(b, otherwise, 0, value));
}

Value *plain_reduce(Builder *b, OpKind kind, Value *value, double initial, Ints dimensions) {
  Module *m = b->m;
  int64_t kept[MAX_RANK];
  size_t rank = 0;
  for (int i = 0; i < type_rank(value->type); i++)
    if (ints_find(dimensions, i) < 0)
      kept[rank++] = value->type->shape.at[i];
  const Type *scalar = type_tensor(m, (Ints){0}, value->type->element);
  Value *result =
      build_value(b, OP_REDUCE, VALUES(value, build_splat(b, initial, 0, &(Value){scalar})),
                  type_tensor(m, (Ints){kept, rank}, scalar->element),
                  DICTIONARY(m, {"dimensions", attr_int_list(m, dimensions)}));
  Builder body = builder_at_end(m, op_body(result->op), b->origin);
  Value *lhs = block_add_argument(m, body.block, scalar, b->origin);
  Value *rhs = block_add_argument(m, body.block, scalar, b->origin);
  build_op(&body, OP_YIELD, VALUES(build_binary(&body, kind, lhs, rhs)), NO_TYPES, NULL);
  return result;
}

Value *plain_dot(Builder *b, Value *lhs, Value *rhs, Shape shape, const Attr *attrs) {
  int64_t sizes[MAX_RANK];
  for (size_t i = 0; i < shape.count; i++)
    sizes[i] = shape.at[i]->constant;
  return build_value(b, OP_DOT_GENERAL, VALUES(lhs, rhs),
                     type_tensor(b->m, (Ints){sizes, shape.count}, type_float(b->m, FORMAT_F32)),
                     attrs);
}

Value *plain_as(Builder *b, Value *value, const Type *type) {
  return value->type == type ? value : build_value(b, OP_CONVERT, VALUES(value), type, NULL);
}

Value *plain_part(Builder *b, OpKind kind, Value *value) {
  return build_value(b, kind, VALUES(value),
                     type_with_element(b->m, value->type, value->type->element->element), NULL);
}

Value *plain_bitcast(Builder *b, Value *value, const Type *element) {
  return value->type->element == element
             ? value
             : build_value(b, OP_BITCAST_CONVERT, VALUES(value),
                           type_with_element(b->m, value->type, element), NULL);
}

/* It works on bits, so that a NaN that is passed over leaves no trace. */
Value *plain_pick(Builder *b, Value *candidates, Value *index, int axis, Shape joint) {
  const Type *element = candidates->type->element;
  Value *chosen = plain_compare(b, index, "EQ", plain_iota(b, axis, joint));
  Value *bits = plain_bitcast(b, candidates, type_integer(b->m, 8 * (int)element_bytes(element)));
  return plain_bitcast(
      b, plain_reduce(b, OP_OR, plain_select_or(b, chosen, bits, 0), 0, INTS(axis)), element);
}

static Value *low_half(Builder *b, Value *value) {
  return plain_with(b, OP_AND, value, UINT32_MAX);
}
static Value *high_half(Builder *b, Value *value) {
  return plain_with(b, OP_SHIFT_RIGHT_LOGICAL, value, 32);
}

/* Each word is the low half of an i64. */
Value *plain_philox(Builder *b, Value *counter, Value *word, Value *seed) {
  static const double multipliers[] = {0xD2511F53, 0xCD9E8D57}, steps[] = {0x9E3779B9, 0xBB67AE85};
  Value *zero = build_splat(b, 0, 0, counter);
  Value *x[] = {low_half(b, counter), high_half(b, counter), zero, zero};
  Value *keys = build_broadcast(b, seed, (Ints){0}, counter);
  Value *key[] = {keys, high_half(b, keys)};
  for (int round = 0; round < 10; round++) {
    Value *products[2];
    for (size_t i = 0; i < 2; i++)
      products[i] = plain_with(b, OP_MULTIPLY, x[2 * i], multipliers[i]);
    for (size_t i = 0; i < 2; i++) {
      Value *mixed = build_binary(b, OP_XOR, high_half(b, products[1 - i]), x[2 * i + 1]);
      Value *stepped = plain_with(b, OP_ADD, key[i], round * steps[i]);
      x[2 * i] = low_half(b, build_binary(b, OP_XOR, mixed, stepped));
      x[2 * i + 1] = products[1 - i];
    }
  }
  Value *chosen = x[0];
  for (int i = 1; i < 4; i++)
    chosen = plain_select(b, plain_compare_with(b, word, "EQ", i), x[i], chosen);
  return build_convert(b, chosen, type_integer(b->m, 32));
}
