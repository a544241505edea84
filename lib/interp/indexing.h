/* What the interpreter's gathers, scatters, windows and sorts share. */
#pragma once

#include "callable.h"
#include "dialects/indexing.h"

void evaluate_slicing(Ports ports);
void evaluate_pooling(Ports ports);
void evaluate_sorting(Ports ports);

/* Coordinates, from a row-major position. */
static inline void coordinates_of(int64_t position, Ints shape, int64_t *at) {
  for (size_t i = shape.count; i-- > 0; position /= shape.at[i])
    at[i] = position % shape.at[i];
}
