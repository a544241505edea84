#include "literals.h"
#include "../constants.h"

#include <math.h>

enum { MAX_FOLDED_OPS = 32 };

static const Attr *global_elements(const Map *globals, const Value *buffer) {
  while (defined_by(buffer, OP_REINTERPRET_CAST))
    buffer = op_operand(buffer->op, 0);
  const Op *get = defined_by(buffer, OP_GET_GLOBAL);
  const Op *global = get ? symbol_find(globals, attr_text(op_attr(get, "name"))) : NULL;
  const Attr *elements = global ? op_attr(global, "initial_value") : NULL;
  return elements && elements->kind == ATTR_DENSE && op_attr(global, "constant") &&
                 !buffer->type->layout
             ? elements
             : NULL;
}

static bool find_literal(Module *m, const Map *globals, const Value *value, int depth,
                         Literal *literal) {
  const Op *op = value->op;
  if (op && op_is_view(op))
    return depth && find_literal(m, globals, op_operand(op, 0), depth - 1, literal) &&
           layout_of_result(m, op, &literal->layout);
  const Value *stored = op && op->kind == OP_TO_TENSOR ? op_operand(op, 0) : value;
  literal->elements = stored == value ? constant_elements(value) : global_elements(globals, stored);
  return literal->elements && static_layout(stored->type, &literal->layout) &&
         layout_span(stored->type->shape, &literal->layout) <=
             ints_product(literal->elements->type->shape);
}

bool literal_of(Module *m, const Map *globals, const Value *value, Literal *literal) {
  return is_real(value->type->element) && find_literal(m, globals, value, MAX_VIEW_DEPTH, literal);
}

uint64_t literal_bits(const Literal *literal, int64_t position) {
  int64_t bytes = element_bytes(literal->elements->type->element);
  const char *data = literal->elements->data;
  return bits_load(literal->elements->count == 1 ? data : data + position * bytes, bytes);
}

static bool fold(Module *m, const Map *globals, const Value *value, int *budget, uint64_t *bits) {
  const Op *op = value->op;
  Literal literal;
  if (!op || --*budget < 0)
    return false;
  if (op_is_view(op))
    return fold(m, globals, op_operand(op, 0), budget, bits);
  if (!op_is_real_elementwise(op)) {
    if (!literal_of(m, globals, value, &literal) || literal.elements->count != 1)
      return false;
    *bits = literal_bits(&literal, 0);
    return true;
  }
  uint64_t operands[3];
  for (int i = 0; i < op->operand_count; i++)
    if (!fold(m, globals, op_operand(op, i), budget, &operands[i]))
      return false;
  *bits = apply_to_bits(op, operands);
  return true;
}

bool uniform_bits(Module *m, const Map *globals, const Value *value, uint64_t *bits) {
  return fold(m, globals, value, &(int){MAX_FOLDED_OPS}, bits);
}

bool is_real(const Type *element) {
  return element->kind != TYPE_COMPLEX && is_computable(element);
}

bool op_is_real_elementwise(const Op *op) {
  bool real = op_has(op, ELEMENTWISE);
  for (int i = 0; real && i < op_port_count(op); i++)
    real = is_real(port_type(op, i)->element);
  return real;
}

uint64_t apply_to_bits(const Op *op, const uint64_t *operands) {
  uint64_t result = 0;
  scalar_apply(op, (const void *[]){operands, operands + 1, operands + 2}, &result);
  return result;
}

double bits_number(const Type *element, uint64_t bits) {
  Scalar scalar = scalar_load(element, &bits);
  return element->format             ? scalar.real
         : type_is_unsigned(element) ? (double)(uint64_t)scalar.integer
                                     : (double)scalar.integer;
}

double lowest_finite(const Type *element) {
  return float_decode(element->format, float_encode(element->format, -INFINITY) - 1);
}
