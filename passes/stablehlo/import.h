/* The parts of --import-stablehlo. */
#pragma once

#include "ir/ir.h"

static inline bool is_shape_assertion(const Op *op) {
  return op->kind == OP_VALUE_CUSTOM_CALL &&
         string_is(attr_text(op_attr(op, "call_target_name")), "shape_assertion");
}

/* Replaces a composite by the CHLO op that it names, or else by a call. */
void expand_composite(Module *m, Op *composite);

/* Moves the arithmetic behind shape operands and shape assertions among `ops` to the host. */
void lift_shapes(Module *m, Arena *arena, OpList ops);
