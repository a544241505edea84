/* Compares results with what they should be, element by element. See docs/numbers.md. */
#pragma once

#include "runtime/array.h"

/* A float may be off by relative |want| + absolute + noise max(rms, |want|). */
typedef struct Tolerance {
  double relative, absolute, noise, rms;
  bool by_rows; /* The rms of the element's own row of `want` counts, where that is larger. */
} Tolerance;

/* What a computation adds to the tolerance of its result. */
typedef struct Leeway {
  double noise;
  double spread; /* If above 1, it multiplies the rms, unless that goes by rows. */
  bool by_rows;
} Leeway;

Tolerance tolerance_for(const Type *element, double noise, double rms);

typedef struct Comparison {
  Tolerance tolerance;
  int64_t count, wrong;
  double worst;  /* The largest share of its tolerance that an element used. */
  int64_t first; /* How many elements came before the first wrong one, which the rest describe. */
  Scalar got, want;
  double allowed;
} Comparison;

/* Adds to the comparison, so an array may come in pieces. */
void compare_arrays(Comparison *comparison, const Array *got, const Array *want);

void scalar_print(Text *text, const Type *element, Scalar value);
/* "3 of 12 elements; the first is [0, 2]: ..." */
const char *comparison_text(Arena *arena, const Comparison *comparison, const Array *array,
                            bool column_major);
