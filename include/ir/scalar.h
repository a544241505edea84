/* What each op means on single numbers. The interpreter and constant folding share this. */
#pragma once

#include "ir/ir.h"

/* An integer, extended to 64 bits as its type reads it, or an exact float or complex number. */
typedef struct Scalar {
  int64_t integer;
  double real, imaginary;
} Scalar;

/* Keeps the type's low bits, and extends them. */
static inline int64_t integer_wrap(const Type *type, uint64_t bits) {
  return type_is_unsigned(type) ? (int64_t)low_bits(bits, type->width)
                                : sign_extend(bits, type->width);
}

/* Memory is little-endian. Storing rounds or wraps to the type. */
uint64_t bits_load(const void *from, int64_t bytes);
Scalar scalar_load(const Type *type, const void *from);
void scalar_store(const Type *type, void *to, Scalar value);
Scalar dense_element(const Attr *dense, size_t index);

/* As `convert` does. Floats become integers by truncation, saturating, with NaN as 0. */
Scalar scalar_convert(const Type *from, const Type *to, Scalar value);

/* Applies an elementwise op to the elements at `operands`, and stores its result at `result`. */
void scalar_apply(const Op *op, const void *const *operands, void *result);

/* Applies an arith op to integers. False for a division by zero. */
bool arith_apply(const Op *op, const int64_t *operands, int64_t *result);

/* The value of an arith.constant integer. */
bool constant_integer(const Value *value, int64_t *integer);
/* The dense elements of a constant, or NULL. */
const Attr *constant_elements(const Value *value);

/* Values of the `predicate` attribute of arith.cmpi, and the names of all. Those end with NULL. */
typedef enum Predicate { EQUAL = 0, AT_MOST = 3, GREATER = 4, AT_LEAST = 5 } Predicate;
extern const char *const predicate_names[];
