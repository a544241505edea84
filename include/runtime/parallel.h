/* Loops that run on every core. */
#pragma once

#include <stdint.h>

/* The cores that this process may use. */
int core_count(void);

/* Calls `body` on pieces of [0, count) that are at most `grain` long. No two calls that overlap in
 * time have the same `worker`, which is below core_count(). */
void parallel_for(int64_t count, int64_t grain, void *context,
                  void (*body)(void *context, int worker, int64_t begin, int64_t end));
