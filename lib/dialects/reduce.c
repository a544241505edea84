/* The syntax and the checks of reduce. */
#include "hooks.h"

/* Gives `reduce ... applies mhlo.add` the region that it stands for. */
static bool build_applied_region(Parser *p, OpState *state, Token applied) {
  const char *name = token_text(p, applied), *dot = strchr(name, '.');
  Dialect dialect = dot ? dialect_find(name, (size_t)(dot - name)) & VALUE_DIALECTS : 0;
  OpKind kind = 1;
  while (kind < OP_COUNT &&
         !(op_table[kind].traits & ELEMENTWISE && op_dialects(&op_table[kind]) & dialect &&
           string_is(op_table[kind].name, dot + 1)))
    kind++;
  if (kind == OP_COUNT || state->operand_types.count != 2)
    return parse_error(p, applied.loc, "expected an elementwise mhlo op, applied to one input");
  Region region = {0};
  region_append(&region, block_create(p->m));
  Builder b = builder_at_end(p->m, region.first, (Origin){applied.loc});
  const Type *type = state->operand_types.at[1];
  Value *lhs = block_add_argument(p->m, b.block, type, b.origin);
  Value *rhs = block_add_argument(p->m, b.block, type, b.origin);
  Value *result = build_binary(&b, kind, lhs, rhs);
  result->op->dialect = dialect;
  build_op(&b, OP_YIELD, VALUES(result), NO_TYPES, NULL)->dialect = state->dialect;
  PUSH(&p->scratch, state->regions, region);
  return true;
}

/* The pairs (a0 b0) (a1 b1) stand for the list a0 a1 b0 b1. */
static void unzip(Arena *arena, void *items, size_t count, size_t bytes) {
  const char *pairs = arena_copy(arena, items, count * bytes);
  for (size_t i = 0; i < count; i++)
    memcpy((char *)items + (i / 2 + i % 2 * (count / 2)) * bytes, pairs + i * bytes, bytes);
}

/* reduce ::= (`(` operand `init` `:` operand `)`),+ (`applies` op-name)?
 *            `across` `dimensions` `=` integers dictionary? `:` function-type
 *            (`reducer` (`(` argument `,` argument `)`)+ region)? */
static bool parse_reduce(Parser *p, OpState *state) {
  do
    if (!expect(p, '(') || !parse_operand(p, state) || !expect_word(p, "init") || !expect(p, ':') ||
        !parse_operand(p, state) || !expect(p, ')'))
      return false;
  while (accept(p, ',') || p->token.kind == '(');
  unzip(&p->scratch, state->operands.at, state->operands.count, sizeof *state->operands.at);
  bool applies = accept_word(p, "applies");
  Token applied = p->token;
  Ints dimensions;
  if ((applies && !accept(p, TOKEN_WORD) && !expected(p, "an op's name")) ||
      !expect_word(p, "across") || !expect_word(p, "dimensions") || !expect(p, '=') ||
      !parse_int_list(p, false, &dimensions) || !parse_attrs_and_signature(p, state))
    return false;
  state_attr(p, state, "dimensions", attr_int_list(p->m, dimensions));
  if (applies)
    return build_applied_region(p, state, applied);
  RegionArguments arguments = {0};
  bool ok = expect_word(p, "reducer");
  while (ok && accept(p, '('))
    ok = parse_region_argument(p, &arguments, NULL) && expect(p, ',') &&
         parse_region_argument(p, &arguments, NULL) && expect(p, ')');
  if (ok)
    unzip(&p->scratch, arguments.at, arguments.count, sizeof *arguments.at);
  return ok && parse_region(p, state, &arguments);
}

/* The body's one op, if it only applies that to its two arguments. */
static const Op *applied_op(const Op *reduce) {
  const Block *body = op_body(reduce);
  const Op *op = body->first;
  const Type *type = operand_type(reduce, 1);
  return reduce->result_count == 1 && op->next == body->last && op_has(op, ELEMENTWISE) &&
                 op->dialect & VALUE_DIALECTS && !attr_count(op->attrs) && op->operand_count == 2 &&
                 op_operand(op, 0) == body->arguments.at[0] &&
                 op_operand(op, 1) == body->arguments.at[1] && port_type(op, 0) == type &&
                 port_type(op, 1) == type && port_type(op, 2) == type &&
                 body->last->kind == OP_YIELD && !attr_count(body->last->attrs) &&
                 body->last->operand_count == 1 && op_operand(body->last, 0) == op->results
             ? op
             : NULL;
}

static void print_reduce(Printer *p, const Op *op) {
  int count = op->result_count;
  const Op *applied = p->options.debug_info ? NULL : applied_op(op);
  for (int i = 0; i < count; i++) {
    print_text(p, i ? ", (" : "(");
    print_value(p, op_operand(op, i));
    print_text(p, " init: ");
    print_value(p, op_operand(op, count + i));
    print_text(p, ")");
  }
  if (applied)
    text_printf(p->out, " applies %s", op_name(p->m, applied));
  print_text(p, " across dimensions = ");
  print_ints(p, op_list(p->m, op, "dimensions"));
  print_attrs(p, op, " ", "dimensions");
  print_signature(p, op);
  if (applied)
    return;
  print_newline(p);
  print_text(p, " reducer");
  for (int i = 0; i < count; i++) {
    print_text(p, "(");
    print_region_argument(p, op_body(op)->arguments.at[i], NULL);
    print_text(p, ", ");
    print_region_argument(p, op_body(op)->arguments.at[count + i], NULL);
    print_text(p, ") ");
  }
  print_region(p, op->regions, false);
}

static bool reduce_fits(const Op *op) {
  return op->result_count && op->operand_count == 2 * op->result_count &&
         op_body(op)->arguments.count == (size_t)op->operand_count;
}

const Syntax reduce_syntax = {parse_reduce, print_reduce, reduce_fits};

/* Inlining or --import-stablehlo replaces such an op, and what takes its place is checked then. */
static bool stands_for_others(const Op *op) {
  return op->kind == OP_CALL || op->kind == OP_COMPOSITE ||
         (op->dialect != MHLO && op_is_shorthand(op));
}

static bool check_reducer(Module *m, const Op *op) {
  const Block *body = op_body(op);
  bool on_values = body->last->kind == OP_YIELD;
  FOR_EACH_OP (nested, body) {
    bool scalar = op_has(nested, ELEMENTWISE) || nested->kind == OP_CONSTANT ||
                  (on_values && stands_for_others(nested)) ||
                  (nested->kind == OP_ALLOC && !on_values) || nested->kind == OP_DEALLOC ||
                  nested == body->last;
    for (int i = 0; scalar && i < op_port_count(nested); i++) {
      const Value *value = op_port(nested, i);
      scalar = is_scalar_of(value, on_values ? TYPE_TENSOR : TYPE_MEMREF, value->type->element) &&
               (on_values || value_block(value) == body);
    }
    if (!scalar)
      return op_error(m, nested,
                      "is in a reduction, which takes only elementwise ops on its own scalars");
  }
  return true;
}

bool reduce_check_shapes(ShapeCheck *check, const Op *op) {
  Module *m = check->m;
  int count = op_port_count(op) / 3;
  if (!count || op_port_count(op) != 3 * count || (op->result_count && op->result_count != count))
    return op_error(m, op,
                    "expects as many initial values and outputs as inputs, and at least one");
  Ints dimensions = op_list(m, op, "dimensions");
  int rank = type_rank(port_type(op, 0));
  if (!are_dimensions(check, op, "'dimensions'", dimensions, rank))
    return false;
  size_t kept = (size_t)rank - dimensions.count;
  for (int i = 0; i < count; i++) {
    int output = 2 * count + i;
    const Type *element = port_type(op, i)->element;
    if (port_type(op, count + i)->element != element || port_type(op, output)->element != element)
      return op_error(m, op, "expects an initial value and an output of %s for input %d",
                      type_text(m, element), i);
    /* Buffer tests give a full reduction an output of one element. */
    bool boxed = !kept && op_on_buffers(op) && ints_equal(port_type(op, output)->shape, INTS(1));
    if (!same_shape(check, op, i, 0) || !has_rank(check, op, count + i, 0) ||
        (!boxed && !has_rank(check, op, output, kept)))
      return false;
    for (int from = 0, to = 0; from < rank; from++)
      if (ints_find(dimensions, from) < 0 && !same_size(check, op, i, from, output, to++))
        return false;
  }
  return check_combiner(m, op, count) && check_reducer(m, op);
}
