#include "constants.h"
#include "values.h"

bool is_computable(const Type *element) {
  const Type *part = type_real_part(element);
  if (part->format)
    return part->format->bits % 8 == 0;
  return part == element && element_bytes(part) && (type_is_bool(part) || part->width % 8 == 0);
}

const void *splat_element(const Value *value) {
  if (defined_by(value, OP_DYNAMIC_BROADCAST))
    value = op_operand(value->op, 0);
  const Attr *elements = constant_elements(value);
  return elements && elements->count == 1 ? elements->data : NULL;
}

bool splat_number(const Value *value, double *number) {
  while (value->op && (op_is_view(value->op) || value->op->kind == OP_COPY))
    value = op_operand(value->op, 0);
  const Attr *elements = constant_elements(value);
  if (!elements || elements->count != 1 || value->type->element->kind == TYPE_COMPLEX)
    return false;
  Scalar scalar = dense_element(elements, 0);
  *number = type_is_integral(value->type->element) ? (double)scalar.integer : scalar.real;
  return true;
}

Value *build_integer(Builder *b, const Type *type, int64_t integer) {
  return build_value(b, OP_ARITH_CONSTANT, NO_VALUES, type,
                     DICTIONARY(b->m, {"value", attr_integer(b->m, type, integer)}));
}
