/* The parts of --to-values and --to-buffers that other files run. */
#pragma once

#include "ir/ir.h"

bool function_to_values(Module *m, Op *function);
/* Lets a store to a temporary reach loads of the same bytes in another shape or order. */
void forward_across_views(Module *m, Op *function);

/* `globals` is kept from one function of a module to the next. */
bool function_to_buffers(Module *m, Op *function, Map *globals);
/* Gives memrefs for tensors to the functions directly inside `module`, and to their calls. */
void signatures_to_buffers(Module *m, Op *module);
