/* The state in which a pass on values wants to find a function. */
#pragma once

#include "values.h"

/* Moves sizes, their asserts, allocations and views to the top, so that any kernel can use them,
 * and rewrites ops that no kernel takes as they stand. False after an error. */
bool tidy_function(Module *m, Op *function);
/* The same, and gives the function's sizes for the caller to destroy. NULL after an error. */
Sizes *tidy_keeping_sizes(Module *m, Op *function);

/* In whole_windows.c: replaces a reduce_window by a reduce, if that is what it is. */
void reduce_whole_window(Module *m, Op *op);
