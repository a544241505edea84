/* Loops that read along one axis and write along another. */
#pragma once

#include "space.h"

/* Two dimensions of the first result, and how much of each a thread takes. */
typedef struct Transposition {
  int rows, columns; /* Inputs are contiguous along the first, and the result along the second. */
  int row_run, column_run;
} Transposition;

bool find_transposition(Kernel *k, OpList stores, Transposition *transposition);
bool lower_transpose(Kernel *k, OpList stores, Transposition transposition);
