/* Quantised weights: a short elementwise chain that turns a tensor of 8-bit numbers into a matrix.
 * A product's kernel computes it as it loads, and so reads a half or a quarter of the bytes. */
#pragma once

#include "values.h"

/* Whether the op is of a kind that ends such a chain. A cap may have cut the rest of it off. */
bool op_is_widening_step(const Op *op);
/* Whether the op ends such a chain. */
bool op_widens(const Op *op);
/* Whether the op can stand earlier in one, or compute its scales and zero points. */
bool op_helps_widen(const Op *op);
/* Whether a kernel can compute this operand, a matrix, in that way. */
bool matrix_can_widen(const Use *use);
