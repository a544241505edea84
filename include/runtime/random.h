#pragma once

#include "runtime/array.h"

/* Fills an array that lies in `root`. An element depends only on its type, the seed and its place
 * in the root, so views of the same bytes agree. Floats are about normal and integers are small. */
void random_fill(const Array *array, const char *root, uint64_t seed, bool positive);

/* A seed for one of many independent uses of another. */
uint64_t random_derive(uint64_t seed, uint64_t use);
