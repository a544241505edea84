/* What the interpreter's gathers, scatters, windows and sorts share. */
#pragma once

#include "dialects/indexing.h"
#include "routine.h"

void evaluate_slicing(Ports ports);
void evaluate_pooling(Ports ports);
void evaluate_sorting(Ports ports);

/* Coordinates, from a row-major position. */
static inline void coordinates_of(int64_t position, Ints shape, int64_t *at) {
  for (size_t i = shape.count; i-- > 0; position /= shape.at[i])
    at[i] = position % shape.at[i];
}

/* Of a row-major array. */
static inline char *element_at(const Array *array, int64_t position) {
  return array->data + position * element_bytes(array->element);
}

/* A region, ready to be called on one thread. */
typedef struct Callable {
  const Block *body;
  Routine routine;
  Register *registers;
} Callable;

Callable callable_create(Ports ports, const Block *body);
/* Sets an argument to an element of a row-major array, and the other way. */
void callable_load(const Callable *c, int argument, const Array *array, int64_t position);
void callable_store(const Callable *c, int argument, const Array *array, int64_t position);
/* Runs a combiner, and makes its results its first arguments. */
void callable_combine(const Callable *c);
/* Runs a comparator. */
bool callable_holds(const Callable *c);
