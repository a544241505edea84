/* The order of a temporary's dimensions in memory, which --to-buffers is free to choose. */
#pragma once

#include "values.h"

/* Whether any op of the function is a convolution. */
bool has_convolution(const Op *function);

/* The type of a new buffer for the tensor, whose op reads only loads and leaves by now. With
 * `follows_maker`, a tensor whose readers do not care keeps the order in which it is computed. */
const Type *temporary_type(Module *m, Value *tensor, bool follows_maker);

/* The dimension that will be contiguous in a tensor that follows a convolution, or else -1. */
int contiguous_after_convolution(Module *m, const Value *tensor);

/* Whether several convolutions would each repack what the op loads, which one copy spares them. */
bool pays_to_repack(Module *m, const Op *load);
