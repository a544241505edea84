/* The cases of a fusion's symbolic sizes that deserve a kernel of their own. Each of these gives no
 * assumptions where there is no such case. */
#pragma once

#include "kernel.h"

/* Rows of whole 16-byte accesses, and nothing huge. */
Assumptions usual_case(Lowering *lowering, Arena *arena, const Op *fusion);
/* That, for a product with as few rows or columns as it has in decoding. */
Assumptions narrow_case(Lowering *lowering, Arena *arena, const Op *fusion);
