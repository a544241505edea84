/* Products of a matrix and a vector. They are bound by reading the matrix once, and so have a
 * kernel of their own, which has time for much more than a gemm's. */
#pragma once

#include "ir/ir.h"

/* Every block holds the whole vector in shared memory. */
enum { MOST_VECTOR_BYTES = 56 * 1024, MOST_VECTOR_PRODUCTS = 16 };

/* LHS or RHS, whichever is the vector. -1 if the op is no such product, or if its `tuning` asks for
 * anything but that kernel. */
int vector_side(Module *m, const Op *op);
/* That operand, before any reshapes and outside any mhlo.fusion. */
Value *vector_source(Module *m, const Op *op);
