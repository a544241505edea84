/* Lengths as products, which shows how a reshape divides them even where they are symbolic. */
#pragma once

#include "dialects/sizes.h"

enum { MAX_SYMBOLS = 4 };

/* A constant times symbolic sizes. */
typedef struct Length {
  int64_t constant;
  int count;
  const Size *symbols[MAX_SYMBOLS];
} Length;

/* Looks into a size that the program computes by multiplying. */
Length length_of(Sizes *sizes, const Size *size);
/* False unless `divisor` is known to divide `length`. */
bool length_divide(Length length, Length divisor, Length *quotient);
Value *length_build(Builder *b, Length length);
