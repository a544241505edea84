#pragma once

#include "ir/ir.h"

static inline bool op_is_reshape(const Op *op) {
  return op->kind == OP_RESHAPE || op->kind == OP_DYNAMIC_RESHAPE;
}

static inline bool op_is_broadcast(const Op *op) {
  return op->kind == OP_BROADCAST || op->kind == OP_BROADCAST_IN_DIM ||
         op->kind == OP_DYNAMIC_BROADCAST;
}

/* Whether the op's last operand lists the sizes of its result. */
static inline bool op_takes_shape(const Op *op) {
  return op->kind == OP_DYNAMIC_BROADCAST || op->kind == OP_DYNAMIC_IOTA ||
         op->kind == OP_DYNAMIC_RESHAPE;
}

/* Of iota, reshape or broadcast_in_dim: the op that takes its sizes as an operand. */
static inline OpKind dynamic_twin(OpKind kind) {
  return kind == OP_IOTA      ? OP_DYNAMIC_IOTA
         : kind == OP_RESHAPE ? OP_DYNAMIC_RESHAPE
                              : OP_DYNAMIC_BROADCAST;
}

/* Where each input dimension goes, for any of the three broadcast ops. */
Ints broadcast_dimensions(Module *m, const Op *op);

/* Along one dimension of a pad, input element i goes to low + i step. */
typedef struct Padding {
  int64_t low, high, step;
} Padding;

Padding padding_of(Module *m, const Op *pad, size_t dimension);
static inline bool padding_is_none(Padding padding) {
  return !padding.low && !padding.high && padding.step == 1;
}

/* Every `step`th slice of a tensor along an axis, from the first. Any size may be symbolic. */
Value *build_every(Builder *b, Value *value, int axis, int64_t step);

/* From the first of so many elements to the last, if they lie `step` apart. */
static inline int64_t dilated_size(int64_t size, int64_t step) {
  return size ? (size - 1) * step + 1 : 0;
}
