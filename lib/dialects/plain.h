/* Short ways to write formulas in plain ops on values, with sizes that may be symbolic. */
#pragma once

#include "dialects/forms.h"

typedef struct Shape {
  const Formula *const *at;
  size_t count;
} Shape;
#define SHAPE(...) SLICE(Shape, const Formula *, __VA_ARGS__)

/* Dimension k of the value becomes `dimensions[k]`. */
Value *plain_broadcast(Builder *b, Value *value, Ints dimensions, Shape shape);
/* The value's dimensions become the last ones. */
Value *plain_broadcast_right(Builder *b, Value *value, Shape shape);
Value *plain_reshape(Builder *b, Value *value, Shape shape);
/* Each element's index along a dimension, as an i64. */
Value *plain_iota(Builder *b, int dimension, Shape shape);
/* A size, as a tensor<i64>. */
Value *plain_size(Builder *b, const Formula *size);

/* These take the constant as the right operand. A `direction` is "LT" or the like. */
Value *plain_with(Builder *b, OpKind kind, Value *value, double constant);
Value *plain_compare(Builder *b, Value *lhs, const char *direction, Value *rhs);
Value *plain_compare_with(Builder *b, Value *value, const char *direction, double constant);
Value *plain_select_or(Builder *b, Value *condition, Value *value, double otherwise);
Value *plain_select(Builder *b, Value *condition, Value *if_true, Value *if_false);

Value *plain_reduce(Builder *b, OpKind kind, Value *value, double initial, Ints dimensions);
/* Its result is f32. `attrs` has the dimension numbers. */
Value *plain_dot(Builder *b, Value *lhs, Value *rhs, Shape shape, const Attr *attrs);
/* Gives the value exactly this type, whose sizes are compatible. */
Value *plain_as(Builder *b, Value *value, const Type *type);
Value *plain_bitcast(Builder *b, Value *value, const Type *element);
/* OP_REAL or OP_IMAG of complex numbers. */
Value *plain_part(Builder *b, OpKind kind, Value *value);

/* A gather, as a selection among all candidates. `joint` is the result's shape, with the
 * candidates at `axis`, and both values have been broadcast to it. An index of none gives 0. */
Value *plain_pick(Builder *b, Value *candidates, Value *index, int axis, Shape joint);
/* Word `word` of Philox4x32-10, as an i32. All are i64 of one shape, but `seed` is a scalar. */
Value *plain_philox(Builder *b, Value *counter, Value *word, Value *seed);
