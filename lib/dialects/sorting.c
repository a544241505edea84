/* sort and top_k. */
#include "dialects/indexing.h"
#include "hooks.h"

/* top-k ::= `(` operand `,` `k` `=` integer `)` dictionary? `:` type `->` `(` types `)` */
static bool parse_top_k(Parser *p, OpState *state) {
  int64_t k;
  if (!expect(p, '(') || !parse_operand(p, state) || !expect(p, ',') || !expect_word(p, "k") ||
      !expect(p, '=') || !parse_integer(p, &k))
    return false;
  state_attr(p, state, "k", attr_i64(p->m, k));
  const Type *type = expect(p, ')') ? parse_attrs_and_type(p, state) : NULL;
  if (!type)
    return false;
  state_type_rest(p, state, type);
  return expect(p, TOKEN_ARROW) && expect(p, '(') && parse_types(p, &state->result_types) &&
         expect(p, ')');
}

static void print_top_k(Printer *p, const Op *op) {
  print_text(p, "(");
  print_operands(p, op, 0, 1);
  text_printf(p->out, ", k = %" PRId64, op_integer(op, "k", 0));
  print_text(p, ")");
  print_attrs(p, op, " ", "k");
  print_colon_type(p, operand_type(op, 0));
  print_text(p, " -> (");
  print_types(p, TYPES(port_type(op, 1), port_type(op, 2)));
  print_text(p, ")");
}

static bool top_k_fits(const Op *op) {
  const Type *type = op_attr(op, "k")->type;
  return type->kind == TYPE_INTEGER && type->width == 64 && type->signedness == SIGNLESS;
}

const Syntax top_k_syntax = {parse_top_k, print_top_k, top_k_fits};

int sorted_dimension(const Op *op) {
  int64_t dimension = op->kind == OP_SORT ? op_integer(op, "dimension", -1) : -1;
  return (int)(dimension < 0 ? dimension + type_rank(port_type(op, 0)) : dimension);
}

bool sort_check_shapes(ShapeCheck *check, const Op *op) {
  Module *m = check->m;
  int count = op_output_count(op);
  if (!count || op_port_count(op) != 2 * count)
    return op_error(m, op, "expects as many outputs as inputs, and at least one");
  int rank = type_rank(port_type(op, 0));
  int64_t dimension = op_integer(op, "dimension", -1);
  if (dimension < -rank || dimension >= rank)
    return op_error(m, op, "expects 'dimension' to be one of a rank-%d shape, found %" PRId64, rank,
                    dimension);
  for (int i = 0; i < count; i++) {
    if (port_type(op, count + i)->element != port_type(op, i)->element)
      return op_error(m, op, "expects an output of %s for input %d",
                      type_text(m, port_type(op, i)->element), i);
    if (!same_shape(check, op, i, 0) || !same_shape(check, op, count + i, 0))
      return false;
  }
  return check_comparator(m, op, count);
}

bool top_k_check_shapes(ShapeCheck *check, const Op *op) {
  Module *m = check->m;
  int last = sorted_dimension(op);
  int64_t k = op_integer(op, "k", 0);
  if (last < 0 || k < 0)
    return op_error(m, op, "expects an operand with a dimension, and a 'k' that is not negative");
  if (port_type(op, 1)->element != port_type(op, 0)->element ||
      port_type(op, 2)->element != type_integer(m, 32))
    return op_error(m, op, "expects values with its operand's elements, and indices of i32");
  for (int port = 1; port <= 2; port++) {
    if (!has_rank(check, op, port, (size_t)last + 1))
      return false;
    if (port_type(op, port)->shape.at[last] != k)
      return op_error(m, op, "expects the last dimension of %s to be %" PRId64,
                      port_name(m, op, port), k);
    for (int i = 0; i < last; i++)
      if (!same_size(check, op, 0, i, port, i))
        return false;
  }
  const Formula *length = formula_extent(m, (Extent){op_operand(op, 0), last});
  return require_sizes(check, op, length, AT_LEAST, formula_constant(m, k),
                       "its operand's last dimension to be at least 'k'") &&
         require_sizes(check, op, formula_constant(m, INT32_MAX), AT_LEAST, length,
                       "an i32 to count its operand's last dimension");
}
