/* Control flow. The passes see it flat: ops between a hip.begin and its hip.end, which nothing
 * moves across, and which hand values on through buffers. docs/control-flow.md shows the forms. */
#pragma once

#include "ir/ir.h"

/* A while, an if or a case on values. */
static inline bool op_is_control(const Op *op) {
  return op->kind == OP_VALUE_WHILE || op->kind == OP_VALUE_IF || op->kind == OP_VALUE_CASE;
}

static inline bool op_is_marker(const Op *op) { return op->kind == OP_BEGIN || op->kind == OP_END; }
static inline bool marker_loops(const Op *begin) { return !op_attr(begin, "branch"); }
/* The hip.end of a hip.begin, or the other way. NULL if there is none. */
Op *marker_partner(const Op *marker);

/* With `foresee`, what constants decide is decided now: a branch, or the number of rounds. */
void flatten_control_flow(Module *m, Op *function, bool foresee);

/* The value of an integer scalar that follows from constants in a few steps. */
bool known_scalar(const Value *value, int64_t *integer);
/* How often a while's body runs, or -1 unless constants alone decide that. */
int64_t count_rounds(Module *m, const Op *loop);
