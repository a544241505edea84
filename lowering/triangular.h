/* What the lowerings of cholesky and triangular_solve share. Both go through a large matrix a panel
 * of columns at a time, in a loop of the host program, and subtract each finished part from later
 * ones with a gemm. */
#pragma once

#include "space.h"

/* The op of a fusion, and its buffers. */
typedef struct Triangular {
  Kernel *k; /* It launches nothing itself, and only builds the host program. */
  const Op *op;
  const Type *element;
  Value *source, *target; /* The operand that the result may replace, and that result. */
  Value *other;           /* A factorisation's info, or a solve's triangle. */
  Value *batches;         /* An index. */
} Triangular;

/* A buffer's matrices, from a row and a column on. Those count after the transpose, and are
 * multiples of 16. NULL is 0. */
typedef struct Part {
  Value *buffer;
  bool transposed;
  Value *row, *column;
} Part;

/* triangular.c */

/* For a dimension of the matrices: 0 is their rows, and 1 their columns. */
const Index *matrix_size(Kernel *k, Value *buffer, int dimension);
bool lies_by_columns(Kernel *k, Part part);
/* How many of its elements one access can take. */
int longest_run(Kernel *k, Part part);
/* Defines `Strided<...> name(Int batch)`. */
void define_part(Kernel *k, const char *name, Part part, Access access);
/* Defines `type name()` as a value of the host program. */
void define_value(Kernel *k, const char *type, const char *name, Value *value);

/* One launch, with what kernels/triangular/strided.hip asks of its Problem. */
typedef struct Jobs {
  int threads;
  Value *count;
  Part source, target;
  Value *earlier; /* How many launches have changed its elements. NULL for none. */
} Jobs;

Kernel *triangular_kernel(const Triangular *t, Jobs jobs);
/* `products` counts multiply-adds, for each matrix. */
bool triangular_launch(const Triangular *t, Kernel *k, Jobs jobs, Value *products, Launch launch);

/* triangular_update.c */

/* After panel i - 1, the last w panels are subtracted from the next w, where w is the lowest bit of
 * i. That is the order of a recursive algorithm, so most of the work is in a few deep products. A
 * panel's first update is the one that starts from panel 0. */
typedef struct Doubling {
  Value *first, *middle, *end; /* Panels. The last may lie past the matrix. */
} Doubling;

Doubling doubling_after(Kernel *k, Value *panel);

typedef struct Factor {
  Part part;
  bool conjugated;
} Factor;

/* target = (earlier ? target : source) - left right^T */
typedef struct Update {
  Part source, target;
  Factor left, right;
  Value *rows, *columns, *depth, *earlier;
  int64_t size_unit;  /* It divides the rows and the columns, wherever it divides the depth. */
  int64_t depth_unit; /* It always divides the depth. */
  int triangle;       /* 1 for only the lower one, -1 for the upper one, 0 for all. */
} Update;

bool lower_update(const Triangular *t, Update update);

/* cholesky.c and triangular_solve.c */

bool lower_cholesky(const Triangular *t);
bool lower_solve(const Triangular *t);
