/* StableHLO's products of mixed types, of integers that give floats, or with an algorithm that
 * rounds, and its solves in narrow floats. Each is the plain op on converted operands. */
#include "hooks.h"
#include "plain.h"

static OpKind plain_kind(const Op *op) {
  return op->kind == OP_PROMOTED_DOT           ? OP_DOT_GENERAL
         : op->kind == OP_PROMOTED_CONVOLUTION ? OP_CONVOLUTION
                                               : OP_TRIANGULAR_SOLVE;
}

static bool fits_bf16(const Value *value) {
  const Type *element = value->type->element;
  return element_bytes(element) == 1 || element->format == &float_formats[FORMAT_BF16];
}

void promoted_decompose(Builder *b, const Op *op, Value **ports) {
  Module *m = b->m;
  const Type *result = op->results->type, *f32 = type_float(m, FORMAT_F32);
  const Type *computed = op->kind == OP_PROMOTED_SOLVE ? f32 : result->element, *given = computed;
  if (product_rounding(op)) {
    given = product_rounding(op);
    computed = f32;
  } else if (op->kind != OP_PROMOTED_SOLVE && computed == f32 && fits_bf16(ports[0]) &&
             fits_bf16(ports[1])) {
    given = type_float(m, FORMAT_BF16); /* It has matrix instructions. */
  }
  Value *lhs = build_convert(b, ports[0], given), *rhs = build_convert(b, ports[1], given);
  Value *value = build_value(b, plain_kind(op), VALUES(lhs, rhs),
                             type_with_element(m, result, computed), op->attrs);
  ports[2] = build_convert(b, value, result->element);
}
