/* A fusion round reductions that all fold the same dimensions of one shape. The kept dimensions
 * count rows, and the folded ones columns. */
#pragma once

#include "space.h"

/* What one launch does of it. */
typedef enum Part {
  WHOLE,
  SLICES, /* Reduces slices of each row to partial results. */
  MERGE,  /* Reduces those, as if they were the columns, and finishes. */
} Part;

/* Reductions that need no result of each other share a pass over the row, and a Partial type. */
typedef struct Phase {
  OpList reduces;
  int64_t bytes; /* At least those of the Partial. */
} Phase;

typedef struct Reduction {
  Kernel *k;
  Part part;
  LIST(Phase) phases;
  OpList row_stores, full_stores;
  bool feeds_back; /* Something at each column needs a result. */
  Value *input;
  Reads reads;
  bool along_columns; /* Neighbouring threads take neighbouring columns, not rows. */
  Ints kept, folded;
  const Point *shape;
  const Index *rows, *columns, *slices;
  Value **partials; /* A buffer for each accumulator, slices x rows. */
} Reduction;

Reduction reduction_read(Kernel *k);
/* Declares a Partial for each phase, with its combine() and seed. */
void reduction_declare_partials(const Reduction *r);
/* The same, and the sizes. */
void reduction_declare(const Reduction *r, int threads, int run);
/* Folds the element at this place into the variable `partial`. */
void reduction_accumulate(const Reduction *r, Scope *s, size_t phase, const Index *row,
                          const Index *column, const char *partial);
/* Makes the phase's results available to the scope, from the partial of the whole row. */
void reduction_bind(const Reduction *r, Scope *s, size_t phase, const Index *row, Code partial);
void reduction_store_full(const Reduction *r, Scope *s, const Index *row, const Index *column,
                          const char *condition);
/* Stores the rows' results, or for SLICES the partial itself. */
void reduction_store_rows(const Reduction *r, Scope *s, const Index *row, const char *slice,
                          Code partial, const char *condition);

/* The number of slices that would fill the device, if the rows alone make `groups` blocks. */
Value *useful_slices(const Reduction *r, Value *groups, int64_t least_columns);
Value *row_slices(const Reduction *r);
Value *column_slices(const Reduction *r);
bool lower_row_reduction(const Reduction *r);
bool lower_column_reduction(const Reduction *r);
