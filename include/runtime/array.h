/* Strided elements in host memory. */
#pragma once

#include "ir/scalar.h"

typedef struct Array {
  const Type *element;
  char *data; /* Element (0, ..., 0). */
  int rank;
  int64_t sizes[MAX_RANK], steps[MAX_RANK]; /* Steps are in bytes. */
} Array;

/* Row-major. */
Array array_dense(const Type *element, void *data, Ints shape);
/* The elements of a dense attribute, which must only be read. */
Array array_of_dense(const Attr *dense, Ints shape);
static inline Ints array_shape(const Array *array) {
  return (Ints){array->sizes, (size_t)array->rank};
}
static inline int64_t array_count(const Array *array) { return ints_product(array_shape(array)); }

/* Dimension k of the result is dimension order[k] of the array. */
Array array_permuted(const Array *array, Ints order);
/* The same elements, with the longest step first. */
Array array_in_memory_order(const Array *array);

/* Both have one shape, and elements of one width. */
void array_copy(const Array *to, const Array *from);
void array_set_bytes(const Array *array, int byte);

/* Walks two arrays of one shape in row-major order, a run of evenly spaced elements at a time. */
typedef struct Rows {
  char *at[2];
  int64_t length, step[2];
  int rank; /* The rest is about the dimensions outside the run, innermost first. */
  int64_t left, index[MAX_RANK], sizes[MAX_RANK], steps[2][MAX_RANK];
} Rows;

Rows rows_start(const Array *a, const Array *b);
void rows_advance(Rows *rows);
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declared name. */
#define FOR_EACH_ROW(rows, a, b) for (Rows rows = rows_start(a, b); rows.left; rows_advance(&rows))

/* Decodes `count` floats that are `step` bytes apart. */
void floats_load(const FloatFormat *format, const char *from, int64_t step, int64_t count,
                 double *to);

/* Totals over any number of arrays. A complex number counts by its magnitude. */
typedef struct Statistics {
  int64_t count, finite;
  long double sum, squares; /* Of the finite elements, as are the next two. */
  double least, greatest;
} Statistics;

void statistics_add(Statistics *statistics, const Array *array);
double statistics_rms(const Statistics *statistics);
double array_rms(const Array *array);
