/* A fusion round one product, or two that share an operand, seen as batches of m x k times k x n.
 */
#pragma once

#include "space.h"

typedef struct Operand {
  Value *value;
  Ints batch, free, contracting;
} Operand;

/* A is whichever operand gives the rows: the one that is shared, or else the one that leaves the
 * result's contiguous axis to the columns. */
typedef struct Gemm {
  Kernel *k;
  int products;
  Op *dots[2];
  Operand a, b[2];
  bool swapped; /* A is the products' rhs. */
  const Index *batches, *m, *n, *depth;
  const Type *element, *sum;
  OpList stores;
  int epilogue_ops;
} Gemm;

/* Where an operand or a result lies, if strides can say so. Its rows are m, or n for B. */
typedef struct Matrix {
  Value *buffer;
  const Index *offset, *batch_stride, *row_stride, *column_stride;
} Matrix;

const Point *operand_point(const Gemm *g, Operand operand, const Index *batch, const Index *row,
                           const Index *depth);
bool operand_matrix(const Gemm *g, Operand operand, Matrix *matrix);
/* Of the first store. */
bool result_matrix(const Gemm *g, Matrix *matrix);

/* Declares what both families' problems have. */
void gemm_declare(const Gemm *g, int bm, int bn, int cluster);
/* Defines finish(). With `returns_first`, the first store is left to the template. */
void gemm_define_finish(const Gemm *g, int run, bool returns_first);
/* The number of tiles of `rows` x `columns`. */
Value *gemm_tiles(const Gemm *g, int rows, int columns);
const Index *gemm_flops(const Gemm *g);

/* Falls back to the portable family for what TMA cannot load. */
bool lower_gemm_hopper(const Gemm *g);
bool lower_gemm_portable(const Gemm *g);
