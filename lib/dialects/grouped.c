/* Products that come in groups: grouped_gemm and ragged_gemm. */
#include "dialects/product.h"
#include "hooks.h"

bool grouped_gemm_verify(Module *m, const Op *op) {
  return op_repeats(op) <= MAX_GEMM_GROUPS ||
         op_error(m, op, "has %d groups, more than the limit of %d", op_repeats(op),
                  MAX_GEMM_GROUPS);
}

static bool has_matrix_sizes(ShapeCheck *check, const Op *op, int lhs, int rhs, int output) {
  int rank = type_rank(port_type(op, rhs));
  return same_size(check, op, lhs, 1, rhs, rank - 2) && same_size(check, op, lhs, 0, output, 0) &&
         same_size(check, op, rhs, rank - 1, output, 1);
}

static bool check_bias(ShapeCheck *check, const Op *op, int bias, int output) {
  Module *m = check->m;
  const Type *type = port_type(op, bias);
  int rank = type_rank(type);
  if (type->element->kind != port_type(op, output)->element->kind)
    return op_error(m, op, "expects %s to hold numbers of the output's kind",
                    port_name(m, op, bias));
  if (rank != 1 && rank != 2)
    return op_error(m, op, "expects %s to be a vector or a matrix, found %s",
                    port_name(m, op, bias), type_text(m, type));
  return same_size(check, op, bias, rank - 1, output, 1) &&
         (rank == 1 || type->shape.at[0] == 1 || same_size(check, op, bias, 0, output, 0));
}

static bool check_group(ShapeCheck *check, const Op *op, int group) {
  Module *m = check->m;
  int ports[GROUP_PARTS];
  for (GroupPart part = 0; part < GROUP_PARTS; part++) {
    int port = ports[part] = op_repeated_port(op, part, group);
    if (port < 0)
      continue;
    const Type *first = port_type(op, op_repeated_port(op, part, 0))->element;
    if (port_type(op, port)->element != first)
      return op_error(m, op, "expects %s to hold %s, as in group 0, found %s",
                      port_name(m, op, port), type_text(m, first),
                      type_text(m, port_type(op, port)->element));
    if (part != GROUP_BIAS && !has_rank(check, op, port, 2))
      return false;
  }
  return has_matrix_sizes(check, op, ports[GROUP_LHS], ports[GROUP_RHS], ports[GROUP_OUTPUT]) &&
         (ports[GROUP_BIAS] < 0 || check_bias(check, op, ports[GROUP_BIAS], ports[GROUP_OUTPUT]));
}

bool grouped_gemm_check_shapes(ShapeCheck *check, const Op *op) {
  for (int group = 0; group < op_repeats(op); group++)
    if (!check_group(check, op, group))
      return false;
  return check_product_elements(check->m, op, op_output(op)->type->element);
}

static Value *build_bias(Builder *b, Value *bias, Value *sum) {
  bool is_vector = type_rank(bias->type) == 1, repeats = is_vector || bias->type->shape.at[0] == 1;
  bias = build_convert(b, bias, sum->type->element);
  if (!repeats && ints_equal(bias->type->shape, sum->type->shape))
    return bias;
  return build_broadcast(b, bias, is_vector ? INTS(1) : INTS(0, 1), sum);
}

/* Each group is a gemm, which is rounded once, after its bias. */
void grouped_gemm_decompose(Builder *b, const Op *op, Value **ports) {
  Module *m = b->m;
  const Attr *attrs = dot_general_attrs(m, op, product_of(m, op));
  for (int group = 0; group < op_repeats(op); group++) {
    int lhs = op_repeated_port(op, GROUP_LHS, group),
        bias = op_repeated_port(op, GROUP_BIAS, group),
        output = op_repeated_port(op, GROUP_OUTPUT, group);
    const Type *result = port_type(op, output),
               *accumulator = accumulator_type(m, ports[lhs]->type->element, result->element);
    Value *sum = build_value(b, OP_DOT_GENERAL, (Values){ports + lhs, 2},
                             type_tensor(m, result->shape, accumulator), attrs);
    if (bias >= 0)
      sum = build_binary(b, OP_ADD, sum, build_bias(b, ports[bias], sum));
    ports[output] = build_convert(b, sum, result->element);
  }
}

bool ragged_gemm_check_shapes(ShapeCheck *check, const Op *op) {
  Module *m = check->m;
  const Type *count = operand_type(op, GROUP_SIZES)->element;
  if (count != type_integer(m, 32) && count != type_integer(m, 64))
    return op_error(m, op, "expects group_sizes to hold i32 or i64, found %s", type_text(m, count));
  int output = GROUP_SIZES + 1;
  return has_rank(check, op, LHS, 2) && has_rank(check, op, RHS, 3) &&
         has_rank(check, op, GROUP_SIZES, 1) && has_rank(check, op, output, 2) &&
         same_size(check, op, GROUP_SIZES, 0, RHS, 0) &&
         has_matrix_sizes(check, op, LHS, RHS, output) &&
         check_product_elements(m, op, port_type(op, output)->element);
}
