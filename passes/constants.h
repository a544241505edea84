/* Reads and builds constants. */
#pragma once

#include "ir/scalar.h"

/* Whether scalar.c gives the type a meaning. */
bool is_computable(const Type *element);
/* The one element of a constant, perhaps broadcast, whose elements are all equal. Or NULL. */
const void *splat_element(const Value *value);
/* Whether every element is one real number, behind any views and copies. */
bool splat_number(const Value *value, double *number);

/* An arith.constant. */
Value *build_integer(Builder *b, const Type *type, int64_t integer);
