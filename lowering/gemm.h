/* A fusion round one product, or two that share an operand, seen as batches of m x k times k x n.
 *
 *   gemm.c reads it ─▶ gemm_plan.c chooses a kernel ─▶ gemm_hopper.c or gemm_portable.c lowers it
 *
 * Grouped and ragged gemms are the same kernels with another scheduler, and convolutions are the
 * same with operands that are seen through a window. */
#pragma once

#include "plan.h"
#include "space.h"
#include "window.h"

/* Where an operand or a result lies, if strides can say so. Its rows are m, or n for B. */
typedef struct Matrix {
  Value *buffer;
  const Index *offset, *batch_stride, *row_stride, *column_stride;
} Matrix;

/* The dimensions of a value that the batch, the row and the column count. */
typedef struct Operand {
  Value *value;
  Ints batch, rows, columns;
  const Window *window; /* If set, they are its virtual dimensions, */
  int port;             /* and this is which of the convolution's the value is. */
} Operand;

typedef struct Gemm Gemm;

/* Which tiles there are. `name` is a template of kernels/schedule.hip. */
typedef struct Scheduler {
  const char *name;
  /* Defines what the template asks of the problem, and returns the most tiles that it can find, or
   * fewer if it wants no more blocks than that. */
  Value *(*define)(const Gemm *g, int rows, int columns);
  bool cuts_rows;  /* A tile may end at any row, and one with no depth may follow. */
  bool uses_table; /* It defines part(), which gives each tile its own sizes and operands. */
} Scheduler;

extern const Scheduler dense_scheduler;

/* So many products of one size, as the cost model should expect them. */
typedef struct Extents {
  double count, m, n, depth;
} Extents;

/* A is whichever operand gives the rows: the one that is shared, or else the one that leaves the
 * result's contiguous axis to the columns. The columns of A and of B are k. */
struct Gemm {
  Kernel *k;
  int products;
  Op *dots[2];
  Operand a, b[2], result;
  const Index *batches, *m, *n, *depth, *flops;
  const Type *sum;
  const Type *element; /* What shared memory holds. The family sets it. */
  OpList stores;
  int epilogue_ops;
  bool epilogue_loads;
  double streamed_bytes; /* What it loads for each result, from tensors that are as large. */
  const Scheduler *scheduler;
  const void *context; /* The scheduler's. */
  LIST(Extents) extents;
  Value *partials; /* Where the slices' sums go, if k is split. */
};

/* gemm.c */

/* `second` may be NULL. */
Gemm gemm_read(Kernel *k, Op *first, Op *second, OpList stores);
/* Its first and last steps, for whoever sets the operands in between. */
Gemm gemm_begin(Kernel *k, Op *first, Op *second, OpList stores);
void gemm_complete(Gemm *g);
/* Works the four sizes out from the operands. */
void gemm_measure(Gemm *g);
/* The same gemm, for a further launch. */
Gemm gemm_again(const Gemm *first);
const Point *operand_shape(const Gemm *g, Operand operand);
/* What must hold for an element to exist. Where it does not, it is zero. */
Bounds operand_bounds(const Gemm *g, Operand operand, const Index *batch, const Index *row,
                      const Index *column);
static inline bool operand_is_guarded(Operand operand) {
  return operand.window && !operand.port && window_is_guarded(operand.window);
}
const Point *operand_point(const Gemm *g, Operand operand, const Index *batch, const Index *row,
                           const Index *column);
bool operand_matrix(const Gemm *g, Operand operand, Matrix *matrix);
/* These two are about the first store. */
bool result_address(const Gemm *g, const Index *batch, const Index *row, const Index *column,
                    Address *address);
typedef enum Direction { ROWS, COLUMNS } Direction;
/* Whether consecutive rows, or columns, are neighbours in memory. */
bool result_runs_along(const Gemm *g, Direction direction);
/* Defines finish(). With `returns_first`, the first store is left to the template. */
void gemm_define_finish(const Gemm *g, int run, bool returns_first);

/* gemm_plan.c */

static inline int cluster_blocks(const Plan *plan) {
  return plan->cluster.down * plan->cluster.across;
}

/* A cluster lies within one group of processors, whose size is even. Larger ones than pairs leave
 * some over, on an H100 this many. */
static inline int stranded_processors(const Plan *plan) {
  return cluster_blocks(plan) > 2 ? 12 : 0;
}

/* Each adds the tilings that can compute the gemm. The portable family always has some. */
void offer_portable(const Gemm *g, Plans *plans);
void offer_hopper(const Gemm *g, Plans *plans);
void offer_halo(const Gemm *g, Plans *plans);

/* A symbolic size must be one that the kernel's assumptions bound. */
static inline bool fits_int(const Index *size) {
  return size->count && index_highest(size) <= ASSUMED_HIGHEST;
}

/* What a plan's tiles come to. Each slice of k counts as a tile. */
typedef struct Work {
  double tiles, steps, most_steps;  /* The steps of the average tile, and of the longest. */
  double a_bytes, b_bytes, results; /* Each element counts once, in the type that memory has. */
  double waves; /* How many average tiles the busiest processor takes, one at a time. */
  Extents largest;
} Work;

Work gemm_work(const Gemm *g, const Plan *plan);
/* Chooses a plan, and lowers the gemm by it. */
bool gemm_lower(Gemm *g);
/* Declares what both families' problems have, and returns the most tiles that there can be. */
Value *gemm_declare(const Gemm *g, const Plan *plan);
/* Fills in the launch's name, choice and flops. */
bool gemm_launch(const Gemm *g, const Plan *plan, Launch launch);

/* gemm_split.c */

/* The bytes of the slices' sums, at the largest sizes that the kernel takes. */
int64_t partial_bytes(const Gemm *g, int split);
double estimate_merge(const Gemm *g, int split);
Value *allocate_partials(const Gemm *g, int split);
/* A finish() that only stores the sums. */
void define_partial_finish(const Gemm *g, int run);
/* Adds the slices up in order, and runs the epilogue. */
bool lower_merge(const Gemm *first, int split);
