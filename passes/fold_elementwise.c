/* Simplifies elementwise ops. Every rule gives the same NaNs, infinities, signed zeros and
 * roundings, which is why x + 0 and x * 0 stay for floats, and complex numbers have no rules. */
#include "fold.h"

#include <math.h>

Value *build_splat_result(Builder *b, const Op *op, const void *element) {
  const Type *type = op->results->type;
  if (!type_is_static(type))
    return NULL;
  return build_value(b, OP_CONSTANT, NO_VALUES, type,
                     DICTIONARY(b->m, {"value", attr_dense(b->m, type, element, 1)}));
}

static Value *fold_splats(Builder *b, const Op *op) {
  const void *operands[3];
  uint64_t result[2];
  for (int i = 0; i < op->operand_count; i++)
    if (!(operands[i] = splat_element(op_operand(op, i))))
      return NULL;
  scalar_apply(op, operands, result);
  return build_splat_result(b, op, result);
}

/* Whether every value of `from` is one of `to`. */
static bool widens(const Type *from, const Type *to) {
  if (from->format && to->format)
    return to->format->bits >= 32 && to->format->bits > from->format->bits;
  return type_is_integral(from) && type_is_integral(to) && to->width > from->width &&
         (type_is_unsigned(from) || !type_is_unsigned(to));
}

/* A kernel may hold 16-bit values in f32, so going there and back is still a rounding. */
static Value *fold_convert(Builder *b, const Op *op) {
  const Op *inner = defined_by(op_operand(op, 0), OP_CONVERT);
  if (as_result(op, op_operand(op, 0)))
    return op_operand(op, 0);
  if (!inner)
    return NULL;
  Value *source = op_operand(inner, 0);
  const Type *from = source->type->element, *to = op->results->type->element;
  if (!widens(from, inner->results->type->element) ||
      !shapes_compatible(source->type, op->results->type) ||
      (from == to && from->format && from->format->bits < 32))
    return NULL;
  return build_value(b, OP_CONVERT, VALUES(source), op->results->type, NULL);
}

/* Whether `x op constant` is x. */
static bool is_neutral(OpKind kind, const Type *type, Scalar constant) {
  bool zero = type->format ? constant.real == 0 : constant.integer == 0;
  bool negative = signbit(constant.real) != 0;
  switch (kind) {
  case OP_ADD: return zero && (!type->format || negative);
  case OP_SUBTRACT: return zero && !negative;
  case OP_MULTIPLY:
  case OP_DIVIDE: return constant.real == 1 || constant.integer == 1;
  case OP_MAXIMUM: return constant.real == -INFINITY;
  case OP_MINIMUM: return constant.real == INFINITY;
  case OP_AND: return constant.integer == integer_wrap(type, UINT64_MAX);
  case OP_OR:
  case OP_XOR:
  case OP_SHIFT_LEFT:
  case OP_SHIFT_RIGHT_ARITHMETIC:
  case OP_SHIFT_RIGHT_LOGICAL: return zero;
  default: return false;
  }
}

static Value *fold_binary(const Op *op) {
  const Type *type = operand_type(op, 0)->element;
  bool idempotent =
      op->kind == OP_MAXIMUM || op->kind == OP_MINIMUM || op->kind == OP_AND || op->kind == OP_OR;
  if (idempotent && op_operand(op, 0) == op_operand(op, 1))
    return as_result(op, op_operand(op, 0));
  for (int side = 1; type->kind != TYPE_COMPLEX && side >= !op_has(op, COMMUTATIVE); side--) {
    const void *element = splat_element(op_operand(op, side));
    if (!element)
      continue;
    Scalar constant = scalar_load(type, element);
    if (is_neutral(op->kind, type, constant))
      return as_result(op, op_operand(op, !side));
    if (!type->format && !constant.integer && (op->kind == OP_MULTIPLY || op->kind == OP_AND))
      return as_result(op, op_operand(op, side));
  }
  return NULL;
}

static Value *fold_select(const Op *op) {
  const char *condition = splat_element(op_operand(op, 0));
  return condition || op_operand(op, 1) == op_operand(op, 2)
             ? as_result(op, op_operand(op, condition && *condition ? 1 : 2))
             : NULL;
}

Value *fold_elementwise(Builder *b, const Op *op) {
  Value *input = op_operand(op, 0), *folded;
  const Op *same = defined_by(input, op->kind);
  if (op->kind == OP_COPY || op->kind == OP_BITCAST_CONVERT)
    if (as_result(op, input))
      return input;
  for (int port = 0; port < op_port_count(op); port++)
    if (!is_computable(port_type(op, port)->element))
      return NULL;
  if ((folded = fold_splats(b, op)))
    return folded;
  switch (op->kind) {
  case OP_CONVERT: return fold_convert(b, op);
  case OP_SELECT: return fold_select(op);
  case OP_NEGATE:
  case OP_NOT: return same ? as_result(op, op_operand(same, 0)) : NULL;
  case OP_ABS:
  case OP_CEIL:
  case OP_FLOOR: return same ? as_result(op, input) : NULL;
  case OP_REAL:
  case OP_IMAG:
    return defined_by(input, OP_COMPLEX) ? as_result(op, op_operand(input->op, op->kind == OP_IMAG))
                                         : NULL;
  default: return op->operand_count == 2 && op_has(op, SAME_TYPE) ? fold_binary(op) : NULL;
  }
}
