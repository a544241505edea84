#pragma once

#include "runtime/array.h"

/* How a draw departs from the ordinary one. */
typedef struct RandomRange {
  bool positive;
  int halvings; /* Up to MOST_HALVINGS, which leaves integers three values. */
} RandomRange;
enum { MOST_HALVINGS = 3 };

/* Fills an array that lies in `root`. An element depends only on its type, the seed and its place
 * in the root, so views of the same bytes agree. Floats are about normal and integers are small. */
void random_fill(const Array *array, const char *root, uint64_t seed, RandomRange range);

typedef enum DrawKind {
  DRAW_LENGTH,   /* From 0 to `most`, and often one of those. */
  DRAW_PARTS,    /* Uneven, and some are 0. They sum to `most`, or nearly. */
  DRAW_INDEX,    /* From 0 to `most`, evenly. */
  DRAW_FACTOR,   /* From 0.5 to 1.5 times `around`. */
  DRAW_FLAG,     /* 1, three times out of four, or else 0. */
  DRAW_BITS,     /* Each bit is such a flag. */
  DRAW_DEFINITE, /* Square matrices, either triangle of which is well conditioned and definite. */
} DrawKind;

typedef struct Draw {
  DrawKind kind;
  int64_t begin, end; /* Bytes of the root. */
  int64_t most;
  double around;
} Draw;

/* Replaces those of the array's elements that start within the draw's bytes. */
void random_redraw(const Array *array, const char *root, uint64_t seed, const Draw *draw);

/* A seed for one of many independent uses of another. */
uint64_t random_derive(uint64_t seed, uint64_t use);
