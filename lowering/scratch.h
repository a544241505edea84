/* The buffers that host_scratch() gives out in one function. */
#pragma once

#include "ir/ir.h"

typedef struct Scratch Scratch;

/* Before any of the function's fusions is lowered, and while its control flow is flat. */
Scratch *scratch_create(Module *m, Op *function);
/* Before each is. It must still have the number that it was given then. */
void scratch_enter(Scratch *s, const Op *fusion);
/* After the last. */
void scratch_place(Scratch *s);
