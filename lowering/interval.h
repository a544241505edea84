/* What is known of integers before a kernel runs. */
#pragma once

#include "ir/ir.h"

typedef struct Interval {
  int64_t lowest, highest;
} Interval;

/* Holds every element of an integer tensor. */
Interval interval_of(const Value *value);
