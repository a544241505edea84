/* Updates in place. */
#pragma once

#include "values.h"

/* If a kernel's result is one of its operands with some slices updated, that operand. */
Value *updated_operand(const Value *result);

/* For a function whose arguments have become buffers, and whose results are still tensors. */
void use_donations(Module *m, Op *function);
