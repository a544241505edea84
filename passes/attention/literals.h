/* Reads the elements of tensors that are known before the program runs. */
#pragma once

#include "../strides.h"

/* Element i of the tensor is that of `elements` at the layout's position for i. */
typedef struct Literal {
  const Attr *elements;
  Layout layout;
} Literal;

/* Of a constant, or a load of a constant global, through strided views. `globals` is the symbol
 * table of the function's module. */
bool literal_of(Module *m, const Map *globals, const Value *value, Literal *literal);
uint64_t literal_bits(const Literal *literal, int64_t position);
/* The bits of the one element that the tensor holds everywhere, if a few ops on constants show it.
 */
bool uniform_bits(Module *m, const Map *globals, const Value *value, uint64_t *bits);

/* Whether the elements are real numbers or booleans that scalar.c can compute with. */
bool is_real(const Type *element);
bool op_is_real_elementwise(const Op *op);
/* Applies such an op to the bits of its operands. */
uint64_t apply_to_bits(const Op *op, const uint64_t *operands);
double bits_number(const Type *element, uint64_t bits);
/* The lowest finite number of a float type that has infinities. */
double lowest_finite(const Type *element);
