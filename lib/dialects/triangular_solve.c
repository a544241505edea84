/* The checks of triangular_solve, and its options in one form. */
#include "dialects/triangular.h"
#include "hooks.h"

enum { A, B, OUTPUT };

static const char *const layout_names[] = {"layout_a", "layout_b", "layout_output"};

static bool transposes_as(const Op *op, const char *name) {
  return string_is(attr_enum_name(op_attr(op, "transpose_a")), name);
}

/* x op(a) = b is the transpose of op(a)^T x^T = b^T. */
Solve solve_of(const Op *op) {
  bool right_side = !op_flag(op, "left_side");
  bool transposes = transposes_as(op, "NO_TRANSPOSE") == right_side;
  return (Solve){transposes, transposes_as(op, "ADJOINT"), right_side,
                 op_flag(op, "lower") != transposes, op_flag(op, "unit_diagonal")};
}

const Attr *solve_without_layouts(Module *m, const Op *op) {
  const Attr *attrs = op->attrs;
  for (size_t i = 0; i < COUNT_OF(layout_names); i++)
    attrs = dictionary_with(m, attrs, layout_names[i], NULL);
  return attrs;
}

static bool check_layout(Module *m, const Op *op, int port) {
  const Type *type = port_type(op, port);
  if (!op_attr(op, layout_names[port]))
    return true;
  Ints order = op_list(m, op, layout_names[port]);
  return (type->kind == TYPE_MEMREF && order.count == type->shape.count &&
          ints_are_permutation(order) && has_order(type, order)) ||
         op_error(m, op, "has '%s' = %s, which is not the order of %s from minor to major",
                  layout_names[port], ints_text(m, order), type_text(m, type));
}

bool triangular_solve_check_shapes(ShapeCheck *check, const Op *op) {
  int rank = type_rank(operand_type(op, A));
  if (transposes_as(op, "TRANSPOSE_INVALID"))
    return op_error(check->m, op, "expects 'transpose_a' to be NO_TRANSPOSE, TRANSPOSE or ADJOINT");
  bool ok = is_square(check, op, A) && has_rank(check, op, B, (size_t)rank);
  for (int i = 0; ok && i < rank - 2; i++)
    ok = same_size(check, op, B, i, A, i);
  ok = ok && same_size(check, op, B, op_flag(op, "left_side") ? rank - 2 : rank - 1, A, rank - 1) &&
       same_shape(check, op, OUTPUT, B);
  for (int port = A; ok && port <= OUTPUT; port++)
    ok = check_layout(check->m, op, port);
  return ok;
}

const char *triangular_solve_unsupported(const Op *op) {
  return element_bytes(type_real_part(operand_type(op, A)->element)) < 4
             ? "it takes f32, f64 or their complex forms; convert its operands first"
             : NULL;
}
