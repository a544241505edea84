/* The custom syntax that StableHLO has and mhlo lacks. */
#include "hooks.h"

static const Attr *parse_list(Parser *p) {
  Ints list;
  return parse_int_list(p, false, &list) ? attr_dense_array(p->m, 64, list) : NULL;
}

static const Attr *parse_enum_cases(Parser *p, const EnumInfo *info) {
  LIST(const Attr *) cases = {0};
  bool ok = expect(p, '[');
  while (list_continues(p, ']', cases.count, &ok)) {
    const Attr *item = parse_enum_case(p, info);
    PUSH(&p->scratch, cases, item);
    ok = item;
  }
  return ok ? attr_array(p->m, cases.at, cases.count) : NULL;
}

static const Attr *parse_keyword_value(Parser *p, const AttrSpec *spec) {
  int64_t integer;
  switch (spec->is) {
  case IS_LIST: return parse_list(p);
  case IS_INTEGER: return parse_integer(p, &integer) ? attr_i64(p->m, integer) : NULL;
  case IS_ENUM: return parse_enum_case(p, spec->info);
  case IS_ENUM_ARRAY: return parse_enum_cases(p, spec->info);
  case IS_RECORD: return expect(p, '<') ? parse_fields(p, p->previous.loc, spec->info) : NULL;
  default: return parse_attribute(p);
  }
}

static void print_keyword_value(Printer *p, const AttrSpec *spec, const Attr *value) {
  switch (spec->is) {
  case IS_LIST: print_ints(p, attr_list(p->m, value)); break;
  case IS_INTEGER: text_integer(p->out, attr_integer_value(value)); break;
  case IS_ENUM: print_text(p, attr_enum_name(value)); break;
  case IS_ENUM_ARRAY:
    print_text(p, "[");
    for (size_t i = 0; i < value->count; i++)
      text_printf(p->out, "%s%s", i ? ", " : "", attr_enum_name(attr_item(value, i)));
    print_text(p, "]");
    break;
  case IS_RECORD:
    print_text(p, "<");
    print_fields(p, value);
    print_text(p, ">");
    break;
  default: print_attribute(p, value);
  }
}

/* keywords ::= (`,` keyword `=` value)* value-types, with no comma straight after the op's name */
static bool parse_keywords(Parser *p, OpState *state) {
  for (bool first = !state->operands.count; first || accept(p, ','); first = false) {
    Text known = {.arena = &p->scratch};
    const AttrSpec *spec = op_table[state->kind].attrs;
    for (; spec->name && !(spec->keyword && accept_word(p, spec->keyword)); spec++)
      if (spec->keyword)
        text_printf(&known, "%s'%s'", known.length ? " or " : "", spec->keyword);
    if (!spec->name)
      return expected(p, text_string(&known));
    const Attr *value = expect(p, '=') ? parse_keyword_value(p, spec) : NULL;
    if (!value)
      return false;
    state_attr(p, state, spec->name, value);
  }
  return parse_value_types(p, state);
}

static void print_keywords(Printer *p, const Op *op, const char *printed) {
  Text omit = {.arena = &p->arena};
  text_append(&omit, printed);
  const char *separator = op->operand_count ? ", " : " ";
  for (const AttrSpec *spec = op_info(op)->attrs; spec->name; spec++) {
    const Attr *value = spec->keyword ? op_attr(op, spec->name) : NULL;
    if (!value)
      continue;
    text_printf(p->out, "%s%s = ", separator, spec->keyword);
    print_keyword_value(p, spec, value);
    text_printf(&omit, "%s%s", omit.length ? " " : "", spec->name);
    separator = ", ";
  }
  print_attrs(p, op, " ", text_string(&omit));
  bool keeps_type = op->kind == OP_REVERSE || op->kind == OP_PLAIN_CHOLESKY;
  if (!op->operand_count || (keeps_type && operand_type(op, 0) == op->results->type))
    print_colon_type(p, op->results->type);
  else
    print_signature(p, op);
}

/* keyword-op ::= operands keywords */
static bool parse_keyword_op(Parser *p, OpState *state) {
  return parse_operands(p, state) && parse_keywords(p, state);
}

static void print_keyword_op(Printer *p, const Op *op) {
  print_all_operands(p, op);
  print_keywords(p, op, "");
}

const Syntax keyword_syntax = {parse_keyword_op, print_keyword_op};

static const char *const slice_attrs[] = {"start_indices", "limit_indices", "strides"};

/* slice ::= operand `[` (start `:` limit (`:` stride)?),* `]` value-types */
static bool parse_slice(Parser *p, OpState *state) {
  LIST(int64_t) lists[COUNT_OF(slice_attrs)] = {0};
  bool ok = parse_operand(p, state) && expect(p, '[');
  while (list_continues(p, ']', lists->count, &ok)) {
    int64_t range[] = {0, 0, 1};
    ok = parse_integer(p, &range[0]) && expect(p, ':') && parse_integer(p, &range[1]) &&
         (!accept(p, ':') || parse_integer(p, &range[2]));
    for (size_t i = 0; i < COUNT_OF(lists); i++)
      PUSH(&p->scratch, lists[i], range[i]);
  }
  for (size_t i = 0; i < COUNT_OF(lists); i++)
    state_attr(p, state, slice_attrs[i],
               attr_dense_array(p->m, 64, (Ints){lists[i].at, lists[i].count}));
  return ok && parse_value_types(p, state);
}

static void print_slice(Printer *p, const Op *op) {
  Ints starts = op_list(p->m, op, slice_attrs[0]), limits = op_list(p->m, op, slice_attrs[1]),
       strides = op_list(p->m, op, slice_attrs[2]);
  print_all_operands(p, op);
  print_text(p, " [");
  for (size_t i = 0; i < starts.count; i++) {
    text_printf(p->out, "%s%" PRId64 ":%" PRId64, i ? ", " : "", starts.at[i], limits.at[i]);
    if (strides.at[i] != 1)
      text_printf(p->out, ":%" PRId64, strides.at[i]);
  }
  print_text(p, "]");
  print_keywords(p, op, "start_indices limit_indices strides");
}

static bool slice_fits(const Op *op) {
  int64_t rank = attr_list_length(op_attr(op, slice_attrs[0]));
  return attr_list_length(op_attr(op, slice_attrs[1])) == rank &&
         attr_list_length(op_attr(op, slice_attrs[2])) == rank;
}

const Syntax slice_syntax = {parse_slice, print_slice, slice_fits};

/* pair ::= `=` integers `x` integers */
static bool parse_pair(Parser *p, const Attr **pair) {
  return expect(p, '=') && (pair[0] = parse_list(p)) && expect_word(p, "x") &&
         (pair[1] = parse_list(p));
}

/* dot-general ::= operands `,` (`batching_dims` pair `,`)? `contracting_dims` pair keywords */
static bool parse_dot_general(Parser *p, OpState *state) {
  const Attr *fields[4] = {0};
  if (!parse_operands(p, state) || !expect(p, ',') ||
      (accept_word(p, "batching_dims") && !(parse_pair(p, fields) && expect(p, ','))) ||
      !expect_word(p, "contracting_dims") || !parse_pair(p, fields + 2))
    return false;
  state_attr(p, state, "dot_dimension_numbers", attr_record(p->m, &dot_record, fields));
  return parse_keywords(p, state);
}

static void print_dot_general(Printer *p, const Op *op) {
  const Attr *numbers = op_attr(op, "dot_dimension_numbers");
  print_all_operands(p, op);
  bool batched = attr_item(numbers, 0)->count || attr_item(numbers, 1)->count;
  for (size_t field = batched ? 0 : 2; field < 4; field += 2) {
    print_text(p, field ? ", contracting_dims = " : ", batching_dims = ");
    print_ints(p, attr_ints(attr_item(numbers, field)));
    print_text(p, " x ");
    print_ints(p, attr_ints(attr_item(numbers, field + 1)));
  }
  print_keywords(p, op, "dot_dimension_numbers");
}

const Syntax dot_general_syntax = {parse_dot_general, print_dot_general};

static bool parse_symbol_attr(Parser *p, OpState *state, const char *name) {
  const Attr *symbol = parse_symbol_name(p);
  state_attr(p, state, name, symbol);
  return symbol;
}

static void print_symbol_attr(Printer *p, const Op *op, const char *name) {
  print_text(p, " ");
  print_symbol_name(p, attr_text(op_attr(op, name)));
}

/* custom-call ::= symbol `(` operands `)` dictionary? `:` function-type */
static bool parse_custom_call(Parser *p, OpState *state) {
  return parse_symbol_attr(p, state, "call_target_name") && parse_operands_in(p, state, '(', ')') &&
         parse_attrs_and_signature(p, state);
}

static void print_custom_call(Printer *p, const Op *op) {
  print_symbol_attr(p, op, "call_target_name");
  print_text(p, "(");
  print_operands(p, op, 0, op->operand_count);
  print_text(p, ")");
  print_attrs(p, op, " ", "call_target_name");
  print_signature(p, op);
}

static bool custom_call_fits(const Op *op) { return op_attr(op, "call_target_name")->count; }

const Syntax custom_call_syntax = {parse_custom_call, print_custom_call, custom_call_fits};

/* composite ::= string operands dictionary? `:` function-type */
static bool parse_composite(Parser *p, OpState *state) {
  if (p->token.kind != TOKEN_STRING)
    return expected(p, "a name in quotes");
  state_attr(p, state, "name", parse_string(p));
  return parse_operands(p, state) && parse_attrs_and_signature(p, state);
}

static void print_composite(Printer *p, const Op *op) {
  print_text(p, " ");
  print_attribute(p, op_attr(op, "name"));
  print_operands_and_attrs(p, op, "name");
  print_signature(p, op);
}

const Syntax composite_syntax = {parse_composite, print_composite};

/* barrier ::= dictionary? (operands `:` types | `(` `)`) */
static bool parse_barrier(Parser *p, OpState *state) {
  if (!parse_attrs(p, state))
    return false;
  if (accept(p, '('))
    return expect(p, ')');
  bool ok = parse_operands(p, state) && expect(p, ':') && parse_types(p, &state->operand_types);
  state->result_types = state->operand_types;
  return ok;
}

static void print_barrier(Printer *p, const Op *op) {
  print_attrs(p, op, " ", "");
  print_all_operands(p, op);
  print_text(p, op->operand_count ? " : " : "()");
  print_operand_types(p, op, 0);
}

const Syntax barrier_syntax = {parse_barrier, print_barrier};

/* Shardy's ops leave out the `#sdy.NAME` of their attribute, which is kept as text. */
static bool parse_sdy_attr(Parser *p, OpState *state, const char *name) {
  const char *body = p->token.kind == '<' || expect(p, '<') ? parse_balanced(p) : NULL;
  if (body) {
    Attr attr = {ATTR_OPAQUE, .text = format(&p->scratch, "#sdy.%s%s", name, body)};
    state_attr(p, state, name, attr_get(p->m, attr, 0));
  }
  return body;
}

/* NULL unless the attribute is as parse_sdy_attr makes it. */
static const char *sdy_attr_body(const Op *op, const char *name) {
  const Attr *attr = op_attr(op, name);
  if (attr->kind != ATTR_OPAQUE || attr->type || !starts_with(attr->text, "#sdy."))
    return NULL;
  const char *rest = attr->text + strlen("#sdy.");
  return starts_with(rest, name) && rest[strlen(name)] == '<' ? rest + strlen(name) : NULL;
}

/* mesh ::= symbol `=` `<` ... `>` dictionary? */
static bool parse_mesh(Parser *p, OpState *state) {
  return parse_symbol_attr(p, state, "sym_name") && expect(p, '=') &&
         parse_sdy_attr(p, state, "mesh") && parse_attrs(p, state);
}

static void print_mesh(Printer *p, const Op *op) {
  print_symbol_attr(p, op, "sym_name");
  text_printf(p->out, " = %s", sdy_attr_body(op, "mesh"));
  print_attrs(p, op, " ", "sym_name mesh");
}

static bool mesh_fits(const Op *op) { return sdy_attr_body(op, "mesh"); }

const Syntax mesh_syntax = {parse_mesh, print_mesh, mesh_fits};

/* constraint ::= operand `<` ... `>` value-types */
static bool parse_constraint(Parser *p, OpState *state) {
  return parse_operand(p, state) && parse_sdy_attr(p, state, "sharding") &&
         parse_value_types(p, state);
}

static void print_constraint(Printer *p, const Op *op) {
  print_all_operands(p, op);
  text_printf(p->out, " %s", sdy_attr_body(op, "sharding"));
  print_attrs(p, op, " ", "sharding");
  print_colon_type(p, op->results->type);
}

static bool constraint_fits(const Op *op) { return sdy_attr_body(op, "sharding"); }

const Syntax constraint_syntax = {parse_constraint, print_constraint, constraint_fits};
