/* Ops whose elements move by computed indices, windows or order. docs/indexing.md gives their
 * meanings. */
#pragma once

#include "ir/ir.h"

/* Reads slices of its first operand, so that any kernel can compute an element of it. */
static inline bool op_gathers(const Op *op) {
  return op->kind == OP_GATHER || op->kind == OP_DYNAMIC_GATHER || op->kind == OP_DYNAMIC_SLICE;
}

/* Its results are its first operands, except for some slices. */
static inline bool op_updates(const Op *op) {
  return op->kind == OP_SCATTER || op->kind == OP_DYNAMIC_UPDATE_SLICE;
}

/* In either form. They are the last ports. */
int op_output_count(const Op *op);

/* What adds up to an index along one dimension of the operand. Each is -1 if there is none. */
typedef struct SlicingAxis {
  int component; /* Of the start vector. */
  int window;    /* The dimension of the slices that runs along it. */
  int batch;     /* The dimension of the slices that picks its element. */
} SlicingAxis;

/* How an element of the slices, which are a gather's result or a scatter's updates, finds its
 * element of operand 0. Dynamic slices are the case of one slice. */
typedef struct Slicing {
  int slices, starts; /* Ports. */
  bool scalar_starts; /* Each component of the start is an operand, from `starts` on. */
  int rank;
  SlicingAxis axes[MAX_RANK];
  /* For each dimension of the starts, that of the slices, or -1 for the one that holds vectors. */
  int start_axes[MAX_RANK];
} Slicing;

Slicing slicing_of(const Op *op);
/* Whether a dynamic_gather drops this dimension of its operand with a slice size that is not the
 * constant 1. The dimension may then be empty, and if so the result is zeros. */
bool gather_allows_empty(const Op *op, int dimension);

/* Along one dimension, tap t of window w lies at w stride + t dilation - low, in an operand whose
 * elements are `spacing` apart. */
typedef struct PoolingAxis {
  int64_t taps, stride, dilation, spacing, low, high;
} PoolingAxis;

/* The windows of a reduce_window or a select_and_scatter. */
typedef struct Pooling {
  int rank;
  PoolingAxis axes[MAX_RANK];
  int64_t taps;
  /* If each window is a long prefix of one dimension, or with `reversed` a suffix. Else -1. */
  int scanned;
  bool reversed;
} Pooling;

Pooling pooling_of(Module *m, const Op *op);
static inline bool pooling_axis_is_plain(PoolingAxis axis) {
  return axis.taps == 1 && axis.stride == 1 && axis.spacing == 1 && !axis.low && !axis.high;
}

/* Of a sort or a top_k. */
int sorted_dimension(const Op *op);

/* The region in which a scatter or an op with windows combines elements, or NULL. */
Block *combiner_of(const Op *op);
