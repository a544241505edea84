/* Checks on elementwise ops beyond those that their rows declare. */
#include "hooks.h"

static const Type *element_of(const Op *op, int port) { return port_type(op, port)->element; }

static bool same_elements(Module *m, const Op *op, int a, int b) {
  return element_of(op, a) == element_of(op, b) ||
         op_error(m, op, "requires all operands to have the same type, found %s and %s",
                  type_text(m, port_type(op, a)), type_text(m, port_type(op, b)));
}

bool real_result_verify(Module *m, const Op *op) {
  const Type *input = element_of(op, 0);
  if (input->kind != TYPE_COMPLEX)
    return same_elements(m, op, 0, 1);
  return element_of(op, 1) == input->element ||
         op_error(m, op, "requires output type to be the same as the element type of the input, %s",
                  type_text(m, input->element));
}

bool part_verify(Module *m, const Op *op) {
  if (op->dialect == LMHLO && element_of(op, 0)->kind != TYPE_COMPLEX)
    return op_error(m, op, "input must be memref of complex-type values, found %s",
                    type_text(m, port_type(op, 0)));
  return real_result_verify(m, op);
}

bool bitcast_convert_verify(Module *m, const Op *op) {
  bool same_width = element_bytes(element_of(op, 0)) == element_bytes(element_of(op, 1));
  return shapes_compatible(port_type(op, 0), port_type(op, 1)) ||
         (op->dialect != LMHLO && !same_width) ||
         op_error(m, op, "requires the same shape for all operands");
}

bool complex_verify(Module *m, const Op *op) {
  return same_elements(m, op, 0, 1) &&
         (element_of(op, 2)->element == element_of(op, 0) ||
          op_error(m, op, "expects an output of complex<%s>", type_text(m, element_of(op, 0))));
}

bool compare_verify(Module *m, const Op *op) { return same_elements(m, op, 0, 1); }

bool select_verify(Module *m, const Op *op) {
  return same_elements(m, op, 1, 2) && same_elements(m, op, 1, 3);
}

static bool check_compare_type(Module *m, const Op *op, const char *name) {
  const Type *type = element_of(op, 0);
  const char *natural = !type_is_integral(type)  ? "FLOAT"
                        : type_is_unsigned(type) ? "UNSIGNED"
                                                 : "SIGNED";
  return string_is(name, natural) || string_is(name, "NOTYPE") ||
         (type->kind == TYPE_FLOAT && string_is(name, "TOTALORDER")) ||
         op_error(m, op, "expects compare_type %s for %s, found %s", natural, type_text(m, type),
                  name);
}

bool elementwise_check_shapes(ShapeCheck *check, const Op *op) {
  Module *m = check->m;
  int output = op_port_count(op) - 1;
  const Type *from = element_of(op, 0), *to = element_of(op, output);
  if (op->kind == OP_BITCAST_CONVERT &&
      (element_bytes(from) != element_bytes(to) || type_is_bool(from) != type_is_bool(to)))
    return op_error(m, op, "expects types of the same width, found %s and %s", type_text(m, from),
                    type_text(m, to));
  if (op->kind == OP_COMPARE && op_attr(op, "compare_type") &&
      !check_compare_type(m, op, attr_enum_name(op_attr(op, "compare_type"))))
    return false;
  if (op_attr_spec(op_info(op), "broadcast_dimensions")) {
    Ints dimensions = op_list(m, op, "broadcast_dimensions");
    for (size_t i = 0; i < dimensions.count; i++)
      if (dimensions.at[i] != (int64_t)i)
        return op_error(m, op, "expects 'broadcast_dimensions' to leave every dimension in place");
  }
  for (int i = 0; i < output; i++) {
    bool may_be_scalar = (op->kind == OP_SELECT && i == 0) || (op->kind == OP_CLAMP && i != 1);
    if (!(may_be_scalar && !type_rank(port_type(op, i))) && !same_shape(check, op, i, output))
      return false;
  }
  return true;
}

/* Fusion chooses how each function is computed, so no bound on its error can be promised. */
const char *accuracy_unsupported(const Op *op) {
  const Attr *accuracy = op_attr(op, "result_accuracy");
  return !accuracy || (accuracy->kind == ATTR_OPAQUE && strstr(accuracy->text, "DEFAULT"))
             ? NULL
             : "gpuir has only the default 'result_accuracy'";
}
