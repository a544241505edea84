/* Which symbolic sizes of a function are the same, and where each comes from. */
#pragma once

#include "dialects/verify.h"

/* A constant, an `index` value, or one dimension of an argument or of an unknown op's result. */
typedef struct Size {
  int64_t constant; /* DYNAMIC for the other two. */
  Value *value;
  int dimension; /* -1 for an index. */
  int age;
  struct Size *same_as;
  int64_t least; /* As far as assertions have said. */
} Size;

typedef struct Sizes Sizes;

/* Also puts a cf.assert before each op that needs sizes to agree, unless an earlier one says so.
 * The function's shapes must have been verified. NULL, after an error, if a size has no source. */
Sizes *sizes_create(Module *m, Op *function);
/* The same, and makes each `dim` op ask the size's source, so that sizes wait for no computation.
 */
Sizes *sizes_create_resolving(Module *m, Op *function);
void sizes_destroy(Sizes *sizes);

/* Sizes that are known to be equal give the same pointer. */
const Size *sizes_find(Sizes *sizes, Extent extent);
const Size *sizes_find_index(Sizes *sizes, Value *index);

/* Gives a new value the sizes of one that has its type. */
void sizes_share(Sizes *sizes, Value *copy, Value *original);

/* The size as an `index`, for any place where the size is in use. */
Value *size_build(Builder *b, const Size *size);

/* Whether the sizes of the op's results are known only once it has run. */
bool op_has_own_sizes(const Op *op);
