/* Which products can share a launch, and what that saves. Times are in microseconds. */
#pragma once

#include "values.h"

typedef struct Estimate {
  double tiles, tile_time;
  double memory_time; /* For the bytes of the operands and the result. */
  double alone;       /* In a launch of its own, which may split K or pick a better kernel. */
} Estimate;

/* The product that the op is or holds, if that is exactly one dot or gemm. */
Op *lone_product(Op *kernel);

/* Takes a product, or its fusion. Appends bytes that are equal for kernels of one kind, and gives
 * NULL, or else the reason why it must have a launch of its own. */
const char *describe_kernel(Module *m, Op *kernel, Text *kind, Estimate *estimate);

/* Products that are to run together. It starts as zeros. */
typedef struct Launch {
  double tiles, work, longest_tile, memory_time;
  double apart; /* What they take one after the other. */
} Launch;

void launch_add(Launch *launch, Estimate product);
double launch_time(const Launch *launch);
/* Whether another product would save next to nothing, and only keep more results alive at once. */
bool launch_is_full(const Launch *launch);
