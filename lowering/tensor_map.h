/* Describes memory to Hopper's copy engine, TMA. */
#pragma once

#include "scope.h"

/* A strided view as TMA sees it, with the contiguous axis first. */
typedef struct Boxed {
  Value *buffer;
  int rank;
  int first_broadcast; /* From this axis on, one with a stride of 0 becomes one of size 1. */
  const Index *sizes[MAX_MAP_RANK], *strides[MAX_MAP_RANK];
  int64_t offset;
  bool tf32;                 /* Copies round f32 elements to tf32. */
  Ints lower, upper, steps;  /* Of the spatial axes, for im2col. */
  const Index *table_offset; /* In a kernel with a table, whose rows each have their own offset. */
} Boxed;

/* Completes `boxed` for an address, whose variables `axes` count up to `sizes`, and returns whether
 * TMA can reach it. */
bool box_address(Kernel *k, Address address, const Point *axes, const Point *sizes,
                 int first_broadcast, Boxed *boxed);

/* The name of a tensor map that copies boxes of this shape. */
const char *box_parameter(Kernel *k, const Boxed *boxed, Ints shape, Access access);
/* What to give for an axis: `coordinate`, or 0 where it broadcasts. */
const char *box_coordinate(const Boxed *boxed, int axis, const char *coordinate);
