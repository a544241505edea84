/* The custom syntax of mhlo's ops. */
#include "hooks.h"

void print_operands_and_attrs(Printer *p, const Op *op, const char *omit) {
  print_all_operands(p, op);
  print_attrs(p, op, " ", omit);
}

/* The operands once stood in parentheses. */
static bool parse_value_operands(Parser *p, OpState *state) {
  return p->token.kind == '(' ? parse_operands_in(p, state, '(', ')') : parse_operands(p, state);
}

static bool parse_enum_attr(Parser *p, OpState *state, const char *name, const EnumInfo *info) {
  const Attr *value = parse_enum_case(p, info);
  state_attr(p, state, name, value);
  return value;
}

/* value-types ::= dictionary? `:` (function-type | (predicate-type `,`)? type)
 * chlo's      ::= dictionary? `:` types `->` type */
bool parse_value_types(Parser *p, OpState *state) {
  const Type *type = parse_attrs_and_type(p, state);
  if (!type || type->kind == TYPE_FUNCTION)
    return state_signature(p, state, type);
  if (state->kind == OP_SELECT && accept(p, ',')) {
    PUSH(&p->scratch, state->operand_types, type);
    if (!(type = parse_type(p)))
      return false;
  }
  if (state->dialect == CHLO && (p->token.kind == ',' || p->token.kind == TOKEN_ARROW)) {
    PUSH(&p->scratch, state->operand_types, type);
    if ((accept(p, ',') && !parse_types(p, &state->operand_types)) || !expect(p, TOKEN_ARROW))
      return false;
    return parse_types(p, &state->result_types);
  }
  bool from_parts = state->kind == OP_COMPLEX && type_is_shaped(type);
  state_type_rest(p, state,
                  from_parts ? type_with_element(p->m, type, type_real_part(type->element)) : type);
  state_result(p, state, type);
  return true;
}

/* value-op ::= (direction `,`)? operands (`,` comparison-type)? value-types */
static bool parse_value_op(Parser *p, OpState *state) {
  bool compares = state->kind == OP_COMPARE && p->token.kind == TOKEN_WORD;
  if (compares &&
      !(parse_enum_attr(p, state, "comparison_direction", &direction_enum) && expect(p, ',')))
    return false;
  if (!parse_value_operands(p, state) ||
      (compares && accept(p, ',') && !parse_enum_attr(p, state, "compare_type", &comparison_enum)))
    return false;
  return parse_value_types(p, state);
}

static void print_value_op(Printer *p, const Op *op) {
  const Type *type = op->results->type;
  if (op->kind == OP_COMPARE) {
    const Attr *order = op_attr(op, "compare_type");
    text_printf(p->out, " %s, ", attr_enum_name(op_attr(op, "comparison_direction")));
    print_operands(p, op, 0, 2);
    if (order)
      text_printf(p->out, ", %s", attr_enum_name(order));
    print_attrs(p, op, " ", "comparison_direction compare_type");
  } else {
    print_operands_and_attrs(p, op, "");
  }
  bool uniform = op->kind != OP_COMPARE;
  for (int i = op->kind == OP_SELECT; i < op->operand_count; i++)
    uniform &= operand_type(op, i) == type;
  if (op->dialect == CHLO) {
    print_text(p, " : ");
    print_operand_types(p, op, 0);
    print_text(p, " -> ");
    print_type(p, type);
  } else if (!uniform) {
    print_signature(p, op);
  } else if (op->kind == OP_SELECT) {
    print_text(p, " : ");
    print_types(p, TYPES(operand_type(op, 0), type));
  } else {
    print_colon_type(p, type);
  }
}

static void print_functional(Printer *p, const Op *op) {
  print_operands_and_attrs(p, op, "");
  print_signature(p, op);
}

const Syntax value_syntax = {parse_value_op, print_value_op};
const Syntax functional_syntax = {parse_value_op, print_functional};

static bool is_i32(const Attr *integer) {
  return integer->type->width == 32 && integer->type->signedness == SIGNLESS;
}

/* reduce-precision ::= operand `,` `format` `=` `e` digits `m` digits dictionary? `:` type */
static bool parse_reduce_precision(Parser *p, OpState *state) {
  if (!parse_operand(p, state) || !expect(p, ',') || !expect_word(p, "format") || !expect(p, '='))
    return false;
  const char *word = token_text(p, p->token), *middle = strchr(word, 'm');
  int64_t exponent, mantissa;
  if (*word != 'e' || !middle || !read_integer(middle + 1, &mantissa) ||
      !read_integer(string_copy(&p->scratch, word + 1, (size_t)(middle - word) - 1), &exponent) ||
      MAX(exponent, mantissa) > INT32_MAX)
    return expected(p, "a format such as e5m2");
  advance(p);
  state_attr(p, state, "exponent_bits", attr_integer(p->m, type_integer(p->m, 32), exponent));
  state_attr(p, state, "mantissa_bits", attr_integer(p->m, type_integer(p->m, 32), mantissa));
  return parse_value_types(p, state);
}

static void print_reduce_precision(Printer *p, const Op *op) {
  print_all_operands(p, op);
  text_printf(p->out, ", format = e%" PRId64 "m%" PRId64, op_integer(op, "exponent_bits", 0),
              op_integer(op, "mantissa_bits", 0));
  print_attrs(p, op, " ", "exponent_bits mantissa_bits");
  print_colon_type(p, op->results->type);
}

static bool reduce_precision_fits(const Op *op) {
  const Attr *exponent = op_attr(op, "exponent_bits"), *mantissa = op_attr(op, "mantissa_bits");
  return is_i32(exponent) && is_i32(mantissa) && attr_integer_value(exponent) >= 0 &&
         attr_integer_value(mantissa) >= 0 && operand_type(op, 0) == op->results->type;
}

const Syntax reduce_precision_syntax = {parse_reduce_precision, print_reduce_precision,
                                        reduce_precision_fits};

/* tuple ::= operands dictionary? `:` (tuple-type | function-type) */
static bool parse_tuple(Parser *p, OpState *state) {
  const Type *type = parse_value_operands(p, state) ? parse_attrs_and_type(p, state) : NULL;
  if (type && type->kind == TYPE_TUPLE)
    type = type_function(p->m, type->inputs, TYPES(type));
  return state_signature(p, state, type);
}

static void print_tuple(Printer *p, const Op *op) {
  print_operands_and_attrs(p, op, "");
  print_colon_type(p, op->results->type);
}

static bool tuple_fits(const Op *op) {
  const Type *type = op->results->type;
  bool fits = type->kind == TYPE_TUPLE && type->inputs.count == (size_t)op->operand_count;
  for (int i = 0; fits && i < op->operand_count; i++)
    fits = type->inputs.at[i] == operand_type(op, i);
  return fits;
}

const Syntax tuple_syntax = {parse_tuple, print_tuple, tuple_fits};

/* tuple-element ::= operand `[` integer `]` dictionary? `:` function-type */
static bool parse_tuple_element(Parser *p, OpState *state) {
  int64_t index;
  if (!parse_operand(p, state) || !expect(p, '[') || !parse_integer(p, &index) || !expect(p, ']'))
    return false;
  state_attr(p, state, "index", attr_integer(p->m, type_integer(p->m, 32), index));
  return parse_attrs_and_signature(p, state);
}

static void print_tuple_element(Printer *p, const Op *op) {
  print_all_operands(p, op);
  print_ints(p, INTS(op_integer(op, "index", 0)));
  print_attrs(p, op, " ", "index");
  print_signature(p, op);
}

static bool tuple_element_fits(const Op *op) { return is_i32(op_attr(op, "index")); }

const Syntax tuple_element_syntax = {parse_tuple_element, print_tuple_element, tuple_element_fits};
