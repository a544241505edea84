/* Packs buffers with known lifetimes into as few bytes as it can find. */
#pragma once

#include "dialects/lifetimes.h"

/* Sets each offset to a sum of others' sizes, so that buffers alive together are apart, and returns
 * the total. The list is in order of `first`. Saturates. */
int64_t pack_lifetimes(Arena *arena, Lifetime *buffers, size_t count);
