/* The table of --mlir-timing. */
#pragma once

#include "support/text.h"

typedef struct TimingRow {
  const char *name;
  double seconds;
} TimingRow;

typedef struct Timing {
  Arena *arena;
  double start;
  LIST(TimingRow) rows;
} Timing;

/* Adds the time since `start` to the row with this name. */
void timing_add(Timing *timing, const char *name, double start);
void timing_print(Timing *timing);
