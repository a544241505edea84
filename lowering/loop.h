/* Spaces of points, as every kind of kernel walks them. */
#pragma once

#include "scope.h"

/* The buffer's dimensions, from the largest stride to the smallest. */
Ints memory_order(Kernel *k, Value *buffer);
const Point *point_select(Kernel *k, const Point *point, Ints dimensions);
/* Sets at[d] for each of the dimensions, so that together they count `position`. */
void point_spread(Kernel *k, const Index **at, const Point *shape, Ints dimensions,
                  const Index *position);

/* How many consecutive points a thread should take of a space of `count`. */
int preferred_run(Kernel *k, const Index *count);
/* Computes and stores each result at the place that `point` has in `shape`. */
void emit_stores_at(Scope *s, OpList stores, const Point *shape, const Point *point);
