/* What the kernels of scatters, windows, scans and sorts share. Their fusions hold one such op, and
 * what computes its operands. */
#pragma once

#include "dialects/indexing.h"
#include "space.h"

enum { INDEXING_THREADS = 256 };

/* The point of operand 0 for a point of the slices, with the starts clamped. */
const Point *sliced_point(Scope *s, const Op *op, const Point *point);
/* One component of the start of the slice that the point lies in. */
Code emit_start(Scope *s, const Op *op, const Slicing *slicing, int component, const Point *point);

/* Launches the kernel, and empties it for the fusion's next. Its indices stay valid. */
bool launch_and_restart(Kernel *k, Launch launch);

/* Up to 16 bytes of elements, such that runs divide `innermost` and `count` fills the device. */
int dividing_run(const Type *element, const Index *innermost, const Index *count);

typedef void PointCode(Scope *s, const Point *point, const Op *op);
/* Launches a thread for each run of points of `space`, in the order that the op's first result has
 * in memory. */
bool launch_points(Kernel *k, const char *name, Value *space, PointCode *emit, const Op *op);

/* Declares `name`, with a member aN for each type, and returns a bound on its bytes. */
int declare_record(Kernel *k, const char *name, Types elements);
/* Declares State, with a member for each result, and `combine`. Returns a bound on its bytes. */
int declare_combiner(Kernel *k, const Op *op);
/* The State of operands from `first` on. */
Code emit_state(Scope *s, const Op *op, int first, const Point *point);
void store_state(Scope *s, const Op *op, const Point *point, const char *state);
/* Stores a result to each of its buffers. */
void store_result(Scope *s, const Value *result, const Point *point, Code code);
/* A pointer to `count` records that one launch leaves to the next. */
Value *scratch_records(Kernel *k, Value *count, int bytes, int field);
void define_records(Kernel *k, const char *name, const char *type, Value *scratch, Access access);

/* Rows whose items are to be put in order. Only the first `kept` of each are wanted. */
typedef struct Sorting {
  const Index *rows, *length, *kept;
  /* Declares what sort.hip asks of items, and returns a bound on the bytes of one. */
  int (*declare_items)(Kernel *k, const struct Sorting *sorting);
  const void *context;
} Sorting;

bool launch_sort(Kernel *k, const Sorting *sorting);
/* The narrowest of i32 and i64 that counts so far. */
const Type *counting_type(Kernel *k, const Index *count);

/* Gives the buffers of an update's results its operands, unless it works in place. */
bool launch_update_copy(Kernel *k, const Op *op);
bool lower_updating(Kernel *k, const Op *op);
bool lower_pooling(Kernel *k, const Op *op);
bool lower_scan(Kernel *k, const Op *op);
bool lower_sort(Kernel *k, const Op *op);
