#pragma once

#include "ir/ir.h"

/* Gives `hip.random` to each argument that an attention reads as lengths, page numbers, factors or
 * masks, a ragged gemm as group sizes, or a factorisation or a solve as its matrix, so that random
 * inputs can be valid even once the op is gone. The function's shapes must have been verified.
 * False after an error. */
bool hint_random_inputs(Module *m, Op *function);
