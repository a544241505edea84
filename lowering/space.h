/* Spaces of points, as every kind of kernel walks them. */
#pragma once

#include "scope.h"

/* The buffer's dimensions, from the largest stride to the smallest. */
Ints memory_order(Kernel *k, Value *buffer);
const Point *point_select(Kernel *k, const Point *point, Ints dimensions);
/* The product of these dimensions of a shape. */
const Index *count_along(Kernel *k, const Point *shape, Ints dimensions);
/* Sets at[d] for each of the dimensions, so that together they count `position`. */
void point_spread(Kernel *k, const Index **at, const Point *shape, Ints dimensions,
                  const Index *position);

/* How many consecutive points a thread should take of a space of `count`. */
int preferred_run(Kernel *k, const Index *count);
/* Declares what kernels/loop.hip asks of a problem, but for Int and the functions that it applies.
 */
void declare_loop(Kernel *k, const Index *count, int threads, int run);
/* Computes and stores each result at the place that `point` has in `shape`. */
void emit_stores_at(Scope *s, OpList stores, const Point *shape, const Point *point,
                    const char *condition);

/* A size, or for a symbolic one what a cost model should expect. */
double typical_size(const Index *size);
/* The same for the number of a value's elements. */
double typical_count(Kernel *k, Value *value);

/* The bytes that it takes to compute some values: in all, and from buffers that are contiguous
 * along each dimension of the space. */
typedef struct Reads {
  double bytes, along[MAX_RANK];
  int64_t widest[MAX_RANK]; /* Of those buffers' elements. */
} Reads;

/* The space has the shape of `like`, and each value as many elements. */
Reads survey_reads(Kernel *k, Values values, Value *like);
/* The dimension along which most is read, or -1. */
int busiest_dimension(const Reads *reads, int except);
