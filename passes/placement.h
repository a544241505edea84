/* Decides, for --to-buffers, which loads need a copy and which stores a kernel can make itself. */
#pragma once

#include "values.h"

typedef struct Placement {
  bool computes;    /* As op_computes says, which takes long for a large fusion. */
  bool is_copied;   /* A load whose buffer is written before the value's last use. */
  bool is_alias;    /* A view that only changes the strides of its operand's buffer. */
  bool is_direct;   /* A store that the kernel which computes the value makes. */
  bool is_home;     /* A direct store whose buffer holds the value for all of its uses. */
  ValueList stored; /* Of a kernel: the buffers of its direct stores. */
  bool *housed;     /* Of an op that needs homes: whether each result has a home. */
} Placement;

/* Whether --to-buffers makes a kernel of the op, unless it is an alias. */
bool op_computes(const Op *op);

/* Whether each of the op's results goes to exactly one buffer, whether or not it is used. */
static inline bool op_needs_homes(const Op *op) {
  return op_has(op, TWO_FORMS) || op_fusion_kind(op) == FUSION_TRIANGULAR;
}

/* Numbers the function's ops, and returns a placement for each number. */
Placement *place_values(Module *m, Arena *arena, Op *function);
