/* Constants, and arithmetic on integers. */
#include "hooks.h"
#include "ir/scalar.h"

/* constant ::= dictionary? attribute */
static bool parse_constant(Parser *p, OpState *state) {
  const Attr *value = parse_attrs(p, state) ? parse_attribute(p) : NULL;
  if (!value)
    return false;
  state_attr(p, state, "value", value);
  state_result(p, state, value->type);
  return value->type || parse_error(p, p->previous.loc, "expected a value that has a type");
}

static void print_constant(Printer *p, const Op *op) {
  print_attrs(p, op, " ", "value");
  print_text(p, " ");
  print_attribute(p, op_attr(op, "value"));
}

const Syntax constant_syntax = {parse_constant, print_constant};

bool constant_verify(Module *m, const Op *op) {
  const Attr *value = op_attr(op, "value");
  bool literal = value->kind == ATTR_INTEGER || value->kind == ATTR_FLOAT ||
                 value->kind == ATTR_DENSE || value->kind == ATTR_OPAQUE;
  if (op->result_count && (!literal || value->type != op->results->type))
    return op_error(m, op, "expects a value of its result's type, %s",
                    type_text(m, op->results->type));
  return value->kind != ATTR_INTEGER || value->type->signedness == SIGNLESS ||
         op_error(m, op, "expects a signless integer");
}

bool constant_check_shapes(ShapeCheck *check, const Op *op) {
  const Type *value = op_attr(op, "value")->type, *output = op_output(op)->type;
  return (ints_equal(value->shape, output->shape) && type_element(value) == output->element) ||
         op_error(check->m, op, "expects a value like its output, %s, found %s",
                  type_text(check->m, output), type_text(check->m, value));
}

static bool parse_predicate(Parser *p, OpState *state) {
  Token token = p->token;
  const char *name = token.kind == TOKEN_STRING ? attr_text(parse_string(p))
                     : accept(p, TOKEN_WORD)    ? token_text(p, token)
                                                : "";
  for (int i = 0; predicate_names[i]; i++)
    if (string_is(name, predicate_names[i])) {
      state_attr(p, state, "predicate", attr_i64(p->m, i));
      return expect(p, ',');
    }
  return parse_error(p, token.loc, "expected a predicate such as eq, ne or slt");
}

/* arith ::= (predicate `,`)? operands (`overflow` `<` flags `>`)? dictionary? `:` type */
static bool parse_arith(Parser *p, OpState *state) {
  if ((state->kind == OP_CMPI && !parse_predicate(p, state)) || !parse_operands(p, state))
    return false;
  if (accept_word(p, "overflow")) {
    const char *flags = p->token.kind == '<' || expect(p, '<') ? parse_balanced(p) : NULL;
    if (!flags)
      return false;
    Attr attr = {ATTR_OPAQUE, .text = format(&p->scratch, "#arith.overflow%s", flags)};
    state_attr(p, state, "overflowFlags", attr_get(p->m, attr, 0));
  }
  const Type *type = parse_attrs_and_type(p, state), *flag = type_integer(p->m, 1);
  if (state->kind == OP_ARITH_SELECT)
    PUSH(&p->scratch, state->operand_types, flag);
  state_type_rest(p, state, type);
  state_result(p, state, state->kind == OP_CMPI ? flag : type);
  return type;
}

static void print_arith(Printer *p, const Op *op) {
  const Attr *flags = op_attr(op, "overflowFlags");
  bool spelled = flags && flags->kind == ATTR_OPAQUE && !flags->type &&
                 starts_with(flags->text, "#arith.overflow<");
  if (op->kind == OP_CMPI)
    text_printf(p->out, " %s,", predicate_names[op_integer(op, "predicate", 0)]);
  print_all_operands(p, op);
  if (spelled && !string_is(flags->text, "#arith.overflow<none>"))
    text_printf(p->out, " %s", flags->text + strlen("#arith."));
  const char *omit[2][2] = {{"", "overflowFlags"}, {"predicate", "predicate overflowFlags"}};
  print_attrs(p, op, " ", omit[op->kind == OP_CMPI][spelled]);
  print_colon_type(p, operand_type(op, 1));
}

const Syntax arith_syntax = {parse_arith, print_arith};

static bool is_signless(const Type *type) {
  return type_is_integral(type) && type->signedness == SIGNLESS && type->width <= 64;
}

bool arith_verify(Module *m, const Op *op) {
  const Type *type = operand_type(op, 1), *flag = type_integer(m, 1);
  for (int i = 0; i < op_port_count(op); i++) {
    bool is_flag = i == (op->kind == OP_CMPI ? 2 : op->kind == OP_ARITH_SELECT ? 0 : -1);
    if (port_type(op, i) != (is_flag ? flag : type) || (!is_flag && !is_signless(type)))
      return op_error(m, op, "expects %s to be %s, found %s", port_name(m, op, i),
                      is_flag ? "i1" : "the op's one signless integer or index type",
                      type_text(m, port_type(op, i)));
  }
  return op->kind != OP_CMPI || op_attr(op, "predicate")->bits < 10 ||
         op_error(m, op, "expects a predicate from 0 to 9");
}

/* cast ::= operand dictionary? `:` type `to` type */
bool parse_cast_types(Parser *p, OpState *state) {
  const Type *from = parse_attrs_and_type(p, state);
  const Type *to = from && expect_word(p, "to") ? parse_type(p) : NULL;
  PUSH(&p->scratch, state->operand_types, from);
  state_type_rest(p, state, type_index(p->m));
  state_result(p, state, to);
  return to;
}

void print_cast_types(Printer *p, const Op *op) {
  print_colon_type(p, operand_type(op, 0));
  print_text(p, " to ");
  print_type(p, op->results->type);
}

static bool parse_cast(Parser *p, OpState *state) {
  return parse_operand(p, state) && parse_cast_types(p, state);
}

static void print_cast(Printer *p, const Op *op) {
  print_operands_and_attrs(p, op, "");
  print_cast_types(p, op);
}

const Syntax cast_syntax = {parse_cast, print_cast};

bool index_cast_verify(Module *m, const Op *op) {
  const Type *from = operand_type(op, 0), *to = op->results->type;
  return (is_signless(from) && is_signless(to) && from->kind != to->kind) ||
         op_error(m, op, "expects to convert between index and a signless integer");
}
