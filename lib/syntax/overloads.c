/* A few names have a second row, for types on which the op is only short for others. Passes and
 * kernels then never meet those types under the first. */
#include "parser_internal.h"

#include <stdlib.h>

static bool is_symbolic_along(const Op *op, int64_t dimension) {
  for (int port = 0; port < op_port_count(op); port++) {
    const Type *type = port_type(op, port);
    if (dimension >= 0 && dimension < type_rank(type) && type->shape.at[dimension] == DYNAMIC)
      return true;
  }
  return false;
}

static bool pads_symbolic_size(Module *m, const Op *op) {
  for (const AttrSpec *spec = op_info(op)->attrs; spec->name; spec++) {
    const Attr *list = op_attr(op, spec->name);
    int64_t length = list ? attr_list_length(list) : 0;
    for (int64_t i = 0; length <= MAX_RANK && i < length; i++)
      if (is_symbolic_along(op, i) && attr_list(m, list).at[i])
        return true;
  }
  return false;
}

/* Whether a product's operands must take its result's type, and can. Two kinds of fp8 need not. */
static bool needs_conversion(const Type *lhs, const Type *rhs, const Type *result) {
  if (lhs->format && rhs->format)
    return result->format && lhs != rhs && MAX(lhs->format->bits, rhs->format->bits) > 8;
  if (lhs->kind == TYPE_INTEGER && rhs->kind == TYPE_INTEGER)
    return result->format || (result->kind == TYPE_INTEGER && lhs != rhs);
  return result->format &&
         ((lhs->format && rhs->kind == TYPE_INTEGER) || (rhs->format && lhs->kind == TYPE_INTEGER));
}

/* Whether a product's algorithm asks for one 16-bit float, and this operand is another or wider. */
static bool needs_rounding(const Op *op, const Type *operand) {
  const Attr *algorithm = op_attr(op, "algorithm");
  if (!algorithm || algorithm->kind != ATTR_RECORD || algorithm->info != &algorithm_record)
    return false;
  const Type *asked = record_field(algorithm, "lhs_precision_type")->type;
  return asked != operand && type_float_bits(asked) == 16 && type_float_bits(operand) >= 16;
}

static OpKind promoted_row(const Op *op) {
  const Type *lhs = type_element(operand_type(op, 0)), *rhs = type_element(operand_type(op, 1));
  const Type *result = type_element(op->results->type);
  bool converts = needs_conversion(lhs, rhs, result) ||
                  (lhs == rhs && result->format && needs_rounding(op, lhs));
  bool is_narrow = lhs->format && lhs->format->bits < 32;
  return op->kind == OP_DOT_GENERAL && converts         ? OP_PROMOTED_DOT
         : op->kind == OP_CONVOLUTION && converts       ? OP_PROMOTED_CONVOLUTION
         : op->kind == OP_TRIANGULAR_SOLVE && is_narrow ? OP_PROMOTED_SOLVE
                                                        : op->kind;
}

OpKind row_for_types(Module *m, const Op *op) {
  if (op->kind == OP_BITCAST_CONVERT && op->operand_count == 1 && op->result_count == 1 &&
      abs(type_rank(port_type(op, 0)) - type_rank(port_type(op, 1))) == 1)
    return OP_BITCAST_PIECES;
  if (op->dialect != STABLEHLO)
    return op->kind;
  if (op->kind == OP_CONCATENATE && is_symbolic_along(op, op_integer(op, "dimension", -1)))
    return OP_SYMBOLIC_CONCATENATE;
  if (op->kind == OP_PAD && pads_symbolic_size(m, op))
    return OP_SYMBOLIC_PAD;
  return op->operand_count == 2 && op->result_count ? promoted_row(op) : op->kind;
}
