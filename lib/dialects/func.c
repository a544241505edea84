/* Modules, functions, calls, returns and assertions. */
#include "hooks.h"

static bool parse_attributes_clause(Parser *p, OpState *state) {
  return !accept_word(p, "attributes") ||
         ((p->token.kind == '{' || expect(p, '{')) && parse_attrs(p, state));
}

/* module ::= symbol? (`attributes` dictionary)? region */
static bool parse_module_op(Parser *p, OpState *state) {
  if (p->token.kind == TOKEN_SYMBOL)
    state_attr(p, state, "sym_name", parse_symbol_name(p));
  if (!parse_attributes_clause(p, state) || !parse_region(p, state, NULL))
    return false;
  if (!state->regions.at->first)
    region_append(state->regions.at, block_create(p->m));
  return true;
}

static void print_module(Printer *p, const Op *op) {
  if (symbol_name(op)) {
    print_text(p, " ");
    print_symbol_name(p, symbol_name(op));
  }
  print_attrs(p, op, " attributes ", "sym_name");
  print_text(p, " ");
  print_region(p, op->regions, false);
}

const Syntax module_syntax = {parse_module_op, print_module};

bool module_verify(Module *m, const Op *op) {
  return !op_body(op)->arguments.count || op_error(m, op, "expects a block without arguments");
}

typedef LIST(const Attr *) AttrList;

static void state_dictionaries(Parser *p, OpState *state, const char *name, AttrList list) {
  bool any = false;
  for (size_t i = 0; i < list.count; i++)
    any |= attr_count(list.at[i]) > 0;
  if (!any)
    return;
  for (size_t i = 0; i < list.count; i++)
    list.at[i] = list.at[i] ? list.at[i] : attr_entries(p->m, NULL, 0);
  state_attr(p, state, name, attr_array(p->m, list.at, list.count));
}

/* Reads up to `)`. The entries are named arguments if `arguments` is given, or else types. */
static bool parse_signature_list(Parser *p, OpState *state, const char *attr_name,
                                 RegionArguments *arguments, TypeList *types) {
  AttrList dictionaries = {0};
  bool ok = true;
  while (list_continues(p, ')', types->count, &ok)) {
    const Attr *attrs = NULL;
    const Type *type = NULL;
    if (!arguments)
      ok = (type = parse_type(p)) && (p->token.kind != '{' || (attrs = parse_attribute(p)));
    else if ((ok = parse_region_argument(p, arguments, &attrs)))
      type = arguments->at[types->count].argument->value.type;
    PUSH(&p->scratch, *types, type);
    PUSH(&p->scratch, dictionaries, attrs);
  }
  state_dictionaries(p, state, attr_name, dictionaries);
  return ok;
}

/* func ::= visibility? symbol `(` arguments `)` (`->` results)? (`attributes` dictionary)? region?
 */
static bool parse_func(Parser *p, OpState *state) {
  if (accept_word(p, "private") || accept_word(p, "public") || accept_word(p, "nested"))
    state_attr(p, state, "sym_visibility", attr_string(p->m, token_text(p, p->previous)));
  const Attr *name = parse_symbol_name(p);
  state_attr(p, state, "sym_name", name);
  RegionArguments arguments = {0};
  TypeList inputs = {0}, results = {0};
  if (!name || !expect(p, '(') ||
      !parse_signature_list(p, state, "arg_attrs", p->token.kind == TOKEN_VALUE ? &arguments : NULL,
                            &inputs))
    return false;
  if (accept(p, TOKEN_ARROW) &&
      !(accept(p, '(') ? parse_signature_list(p, state, "res_attrs", NULL, &results)
                       : parse_types(p, &results)))
    return false;
  state_attr(p, state, "function_type",
             attr_type(p->m, type_function(p->m, AS_TYPES(inputs), AS_TYPES(results))));
  if (!parse_attributes_clause(p, state))
    return false;
  if (p->token.kind != '{') {
    PUSH(&p->scratch, state->regions, (Region){0});
    return true;
  }
  if (!parse_region(p, state, &arguments))
    return false;
  if (!state->regions.at->first)
    return parse_error(p, p->previous.loc, "expected ops in the function's body");
  /* JAX ends the comparator of a custom call as it would a region. */
  Op *last = state->regions.at->first->last;
  if (last && last->kind == OP_YIELD && last->dialect == STABLEHLO)
    last->kind = OP_RETURN, last->dialect = FUNC;
  return true;
}

static void print_signature_list(Printer *p, Types types, const Attr *dictionaries,
                                 const Block *body) {
  for (size_t i = 0; i < types.count; i++) {
    const Attr *attrs = dictionaries ? attr_item(dictionaries, i) : NULL;
    print_text(p, i ? ", " : "");
    if (body) {
      print_region_argument(p, body->arguments.at[i], attrs);
    } else {
      print_type(p, types.at[i]);
      print_dictionary(p, " ", attrs, NULL, NULL);
    }
  }
}

static void print_func(Printer *p, const Op *op) {
  const Type *type = function_type(op);
  const Attr *visibility = op_attr(op, "sym_visibility"), *result_attrs = op_attr(op, "res_attrs");
  if (visibility) {
    print_text(p, " ");
    print_text(p, attr_text(visibility));
  }
  print_text(p, " ");
  print_symbol_name(p, symbol_name(op));
  print_text(p, "(");
  print_signature_list(p, type->inputs, op_attr(op, "arg_attrs"), op_body(op));
  print_text(p, ")");
  if (type->results.count) {
    bool bare = type->results.count == 1 && type->results.at[0]->kind != TYPE_FUNCTION &&
                !(result_attrs && attr_item(result_attrs, 0)->count);
    print_text(p, bare ? " -> " : " -> (");
    print_signature_list(p, type->results, result_attrs, NULL);
    print_text(p, bare ? "" : ")");
  }
  print_attrs(p, op, " attributes ", "sym_name sym_visibility function_type arg_attrs res_attrs");
  if (op_body(op)) {
    print_text(p, " ");
    print_region(p, op->regions, false);
  }
}

const Syntax func_syntax = {parse_func, print_func};

static bool verify_dictionaries(Module *m, const Op *op, const char *name, size_t count) {
  const Attr *array = op_attr(op, name);
  bool ok = !array || array->count == count;
  for (size_t i = 0; ok && i < attr_count(array); i++)
    ok = attr_item(array, i)->kind == ATTR_DICTIONARY;
  return ok || op_error(m, op, "expects '%s' to hold %zu dictionaries", name, count);
}

bool func_verify(Module *m, const Op *op) {
  const Type *type = function_type(op);
  const Block *body = op_body(op);
  if (type->kind != TYPE_FUNCTION)
    return op_error(m, op, "expects 'function_type' to be a function type");
  if (!body && !symbol_is_private(op))
    return op_error(m, op, "has no body, so it must be private");
  bool same = !body || body->arguments.count == type->inputs.count;
  for (size_t i = 0; same && body && i < type->inputs.count; i++)
    same = body->arguments.at[i]->type == type->inputs.at[i];
  return (same || op_error(m, op, "expects its first block to take the arguments of %s",
                           type_text(m, type))) &&
         verify_dictionaries(m, op, "arg_attrs", type->inputs.count) &&
         verify_dictionaries(m, op, "res_attrs", type->results.count);
}

/* return ::= dictionary? (operands dictionary? `:` types)? */
static bool parse_return(Parser *p, OpState *state) {
  return parse_attrs(p, state) && parse_operands(p, state) &&
         (!state->operands.count ||
          (parse_attrs(p, state) && expect(p, ':') && parse_types(p, &state->operand_types)));
}

static void print_return(Printer *p, const Op *op) {
  print_attrs(p, op, " ", "");
  print_all_operands(p, op);
  print_text(p, op->operand_count ? " : " : "");
  print_operand_types(p, op, 0);
}

const Syntax return_syntax = {parse_return, print_return};

bool return_verify(Module *m, const Op *op) {
  const Op *parent = op_parent(op);
  if (parent->kind != OP_FUNC)
    return op->kind != OP_RETURN || op_error(m, op, "must be directly inside a function");
  if (op->kind == OP_YIELD)
    return op_error(m, op, "cannot end a function; use 'return'");
  Types results = function_type(parent)->results;
  if (results.count != (size_t)op->operand_count)
    return op_error(m, op, "has %d operand%s, but @%s returns %zu", op->operand_count,
                    plural((size_t)op->operand_count), symbol_name(parent), results.count);
  for (int i = 0; i < op->operand_count; i++)
    if (operand_type(op, i) != results.at[i])
      return op_error(m, op, "expects operand %d to be %s, as @%s returns, found %s", i,
                      type_text(m, results.at[i]), symbol_name(parent),
                      type_text(m, operand_type(op, i)));
  return true;
}

/* call ::= symbol `(` operands `)` dictionary? `:` function-type */
static bool parse_call(Parser *p, OpState *state) {
  const Attr *callee = parse_symbol_name(p);
  if (callee)
    state_attr(p, state, "callee", attr_with_items(p->m, (Attr){ATTR_SYMBOL}, &callee, 1));
  return callee && parse_operands_in(p, state, '(', ')') && parse_attrs_and_signature(p, state);
}

static void print_call(Printer *p, const Op *op) {
  print_text(p, " ");
  print_attribute(p, op_attr(op, "callee"));
  print_text(p, "(");
  print_operands(p, op, 0, op->operand_count);
  print_text(p, ")");
  print_attrs(p, op, " ", "callee");
  print_signature(p, op);
}

const Syntax call_syntax = {parse_call, print_call};

/* assert ::= operand `,` string dictionary? */
static bool parse_assert(Parser *p, OpState *state) {
  const Attr *message = parse_operand(p, state) && expect(p, ',') ? parse_string(p) : NULL;
  state_attr(p, state, "msg", message);
  state_type_rest(p, state, type_integer(p->m, 1));
  return message && parse_attrs(p, state);
}

static void print_assert(Printer *p, const Op *op) {
  print_all_operands(p, op);
  print_text(p, ", ");
  print_attribute(p, op_attr(op, "msg"));
  print_attrs(p, op, " ", "msg");
}

const Syntax assert_syntax = {parse_assert, print_assert};

bool assert_verify(Module *m, const Op *op) {
  return operand_type(op, 0) == type_integer(m, 1) || op_error(m, op, "expects an i1 condition");
}
