#pragma once

#include "ir/ir.h"

static inline bool op_is_reshape(const Op *op) {
  return op->kind == OP_RESHAPE || op->kind == OP_DYNAMIC_RESHAPE;
}

static inline bool op_is_broadcast(const Op *op) {
  return op->kind == OP_BROADCAST || op->kind == OP_BROADCAST_IN_DIM ||
         op->kind == OP_DYNAMIC_BROADCAST;
}

/* Where each input dimension goes, for any of the three broadcast ops. */
Ints broadcast_dimensions(Module *m, const Op *op);
