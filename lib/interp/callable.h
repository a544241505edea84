/* A combiner or a comparator, called on elements of arrays. */
#pragma once

#include "routine.h"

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
/* The same for an array for each of a combiner's results. Storing takes its first arguments. */
void callable_load_all(const Callable *c, int first, const Array *arrays, int64_t position);
void callable_store_all(const Callable *c, const Array *arrays, int64_t position);
/* Runs a combiner, and makes its results its first arguments. */
void callable_combine(const Callable *c);
/* Runs a comparator. */
bool callable_holds(const Callable *c);
