/* StableHLO's products of integers that give floats, and its solves in narrow floats. Each is the
 * plain op on converted operands. */
#include "hooks.h"
#include "plain.h"

static OpKind plain_kind(const Op *op) {
  return op->kind == OP_PROMOTED_DOT           ? OP_DOT_GENERAL
         : op->kind == OP_PROMOTED_CONVOLUTION ? OP_CONVOLUTION
                                               : OP_TRIANGULAR_SOLVE;
}

bool promoted_check_shapes(ShapeCheck *check, const Op *op) {
  Op plain = *op;
  plain.kind = plain_kind(op);
  return op_info(&plain)->check_shapes(check, &plain);
}

void promoted_decompose(Builder *b, const Op *op, Value **ports) {
  Module *m = b->m;
  const Type *result = op->results->type, *f32 = type_float(m, FORMAT_F32);
  const Type *computed = op->kind == OP_PROMOTED_SOLVE ? f32 : result->element, *given = computed;
  /* bf16 holds every byte, and has matrix instructions. */
  if (op->kind != OP_PROMOTED_SOLVE && computed == f32 &&
      element_bytes(ports[0]->type->element) == 1)
    given = type_float(m, FORMAT_BF16);
  Value *lhs = build_convert(b, ports[0], given), *rhs = build_convert(b, ports[1], given);
  Value *value = build_value(b, plain_kind(op), VALUES(lhs, rhs),
                             type_with_element(m, result, computed), op->attrs);
  ports[2] = build_convert(b, value, result->element);
}
