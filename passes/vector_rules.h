/* Which sets of ops the kernel for products with a vector can compute. This owns Value.number while
 * it runs. */
#pragma once

#include "values.h"

/* `ops` are in order, and may be whole fusions. NULL, or the reason why not. */
const char *check_vector_kernel(Module *m, OpList ops, Values outputs);
