/* What the passes on values share: the parts that ops play, and how large values are. */
#pragma once

#include "dialects/control.h"
#include "dialects/forms.h"
#include "dialects/fusion.h"
#include "dialects/indexing.h"
#include "dialects/movement.h"
#include "dialects/sizes.h"

/* One block that ends by returning. The passes leave other functions as they are. */
bool function_is_straight(const Op *function);

/* Made from no tensor, so each kernel makes its own: a splat, an iota or a list of sizes. */
bool op_is_leaf(const Op *op);
static inline bool value_is_leaf(const Value *value) { return value->op && op_is_leaf(value->op); }
/* Only changes which element of its first operand is read: a broadcast, transpose, slice... */
bool op_is_view(const Op *op);
/* Whether any kernel takes the op: one that is elementwise, or only moves elements. */
bool op_is_loop_kind(const Op *op);

/* A dot or a gemm, but not a grouped or a ragged one. */
static inline bool op_is_product(const Op *op) {
  return op_fusion_kind(op) == FUSION_GEMM && op->kind != OP_GROUPED_GEMM &&
         op->kind != OP_RAGGED_GEMM;
}
/* Runs a main loop over matrices, and may have an epilogue: any gemm, or an attention. */
static inline bool op_takes_matrices(const Op *op) { return op_fusion_kind(op) >= FUSION_GEMM; }
static inline bool op_is_indexing(const Op *op) { return op_fusion_kind(op) == FUSION_INDEXING; }
/* Whether the operand is such a matrix. They come from memory, through views. */
bool use_is_matrix(const Use *use);
/* Is no plain value op, load or store, so that nothing moves across it. */
bool op_is_barrier(const Op *op);

static inline bool values_contain(ValueList list, const Value *value) {
  for (size_t i = 0; i < list.count; i++)
    if (list.at[i] == value)
      return true;
  return false;
}

/* These give a symbolic size a nominal value. */
double estimated_size(int64_t size);
double estimated_elements(const Value *value);
double estimated_bytes(const Value *value);

/* Whether the op has no effect and no use. */
bool op_is_dead(const Op *op);
void erase_dead_ops(Block *block);
/* A copy of an op without regions. */
Op *build_duplicate(Builder *b, const Op *op);
/* A copy of a leaf, and of the leaves that it takes. */
Value *build_leaf(Builder *b, const Value *leaf);
