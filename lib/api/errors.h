/* Turns diagnostics, and running out of memory, into a GpuirError. */
#pragma once

#include "gpuir/gpuir.h"
#include "support/diag.h"

typedef struct Collector {
  Diag diag;
  Arena arena;
  Text text;
} Collector;

Collector collector_create(void);

/* Runs `step`. If that fails, gives all that it reported. */
GpuirError *collect(Collector *collector, bool (*step)(void *context), void *context);
GpuirError *error_of(const char *message);
GpuirError *error_out_of_memory(void);
