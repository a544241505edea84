#include "widening.h"
#include "dialects/product.h"
#include "strides.h"

/* Every tile of the result computes the chain again, so it must be short. */
enum { MAX_STEPS = 5 };
/* A scale or a zero point serves at least this many elements. */
enum { LEAST_REPEATS = 4 };

static bool is_narrow(const Value *value) { return element_bytes(value->type->element) == 1; }

static bool is_parameter(const Value *value) {
  for (int depth = 0; value->op && depth < MAX_VIEW_DEPTH; depth++) {
    const Op *op = value->op;
    if (op_is_leaf(op))
      return op->kind != OP_IOTA && op->kind != OP_DYNAMIC_IOTA;
    if (!op_is_view(op) && op->kind != OP_CONVERT)
      return false;
    value = op_operand(op, 0);
    if (op_is_broadcast(op) && estimated_elements(value) * LEAST_REPEATS <=
                                   MAX(estimated_elements(op->results), LEAST_REPEATS))
      return true;
  }
  return false;
}

/* The operand that the op converts, scales or shifts, or NULL. A narrowing starts no chain. */
static const Value *step_source(const Op *op) {
  switch (op->kind) {
  case OP_CONVERT: return is_narrow(op->results) ? NULL : op_operand(op, 0);
  case OP_ADD:
  case OP_MULTIPLY:
    if (is_parameter(op_operand(op, 0)))
      return op_operand(op, 1);
    /* fall through */
  case OP_DIVIDE:
  case OP_SUBTRACT: return is_parameter(op_operand(op, 1)) ? op_operand(op, 0) : NULL;
  default: return NULL;
  }
}

/* A wide value with another use would be stored all the same, unless it is cheap to repeat. */
static bool comes_from_narrow(const Op *op) {
  const Value *value = step_source(op);
  for (int steps = 1, views = 0; value && !is_narrow(value);) {
    op = value->op;
    if (!op || (op_is_view(op) ? ++views > MAX_VIEW_DEPTH : ++steps > MAX_STEPS) ||
        (!op_is_view(op) && op->kind != OP_CONVERT && !has_one_use(value)))
      return false;
    value = op_is_view(op) ? op_operand(op, 0) : step_source(op);
  }
  return value && !type_is_bool(value->type->element);
}

bool op_is_widening_step(const Op *op) {
  return (op->kind == OP_CONVERT || op->kind == OP_ADD || op->kind == OP_SUBTRACT ||
          op->kind == OP_MULTIPLY || op->kind == OP_DIVIDE) &&
         !is_narrow(op->results);
}

bool op_widens(const Op *op) { return op_is_widening_step(op) && comes_from_narrow(op); }

bool op_helps_widen(const Op *op) {
  return op_is_view(op) || op_gathers(op) ||
         (op->kind == OP_CONVERT ? step_source(op) != NULL : comes_from_narrow(op));
}

bool matrix_can_widen(const Use *use) {
  return op_fusion_kind(use->user) == FUSION_GEMM &&
         (use->user->kind != OP_RAGGED_GEMM || use_index(use) == RHS);
}
