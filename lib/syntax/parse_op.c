/* Ops, blocks, regions and files. */
#include "parser_internal.h"

#include <inttypes.h>
#include <stdlib.h>

void state_attr(Parser *p, OpState *state, const char *name, const Attr *value) {
  PUSH(&p->scratch, state->attrs, (NamedAttr){name, value});
}

void state_type_rest(Parser *p, OpState *state, const Type *type) {
  while (state->operand_types.count < state->operands.count)
    PUSH(&p->scratch, state->operand_types, type);
}

void state_result(Parser *p, OpState *state, const Type *type) {
  PUSH(&p->scratch, state->result_types, type);
}

/* operand ::= `%` name (`#` integer)? */
bool parse_operand(Parser *p, OpState *state) {
  OperandName name = {p->token};
  if (!accept(p, TOKEN_VALUE))
    return expected(p, "a value such as %x");
  if (p->token.kind == TOKEN_HASH && p->token.start[1] >= '0' && p->token.start[1] <= '9') {
    name.result = strtoll(p->token.start + 1, NULL, 10);
    advance(p);
  }
  PUSH(&p->scratch, state->operands, name);
  return true;
}

/* A comma that no value follows is left for the caller. */
bool parse_operands(Parser *p, OpState *state) {
  while (p->token.kind == TOKEN_VALUE && parse_operand(p, state)) {
    Lexer ahead = p->lexer;
    if (p->token.kind != ',' || lexer_next(&ahead).kind != TOKEN_VALUE)
      break;
    advance(p);
  }
  return true;
}

bool parse_operands_in(Parser *p, OpState *state, int open, int close) {
  bool ok = expect(p, open);
  for (size_t i = 0; list_continues(p, close, i, &ok); i++)
    ok = parse_operand(p, state);
  return ok;
}

static void add_entries(Parser *p, OpState *state, const Attr *dictionary) {
  for (size_t i = 0; i < attr_count(dictionary); i++)
    PUSH(&p->scratch, state->attrs, attr_entry(dictionary, i));
}

static const void *parse_dictionary(Parser *p) { return parse_attribute(p); }

bool parse_attrs(Parser *p, OpState *state) {
  if (p->token.kind != '{')
    return true;
  const Attr *dictionary = state->written = parse_remembered(p, parse_dictionary);
  add_entries(p, state, dictionary);
  return dictionary;
}

const Type *parse_attrs_and_type(Parser *p, OpState *state) {
  return parse_attrs(p, state) && expect(p, ':') ? parse_type(p) : NULL;
}

bool state_signature(Parser *p, OpState *state, const Type *type) {
  if (type && type->kind != TYPE_FUNCTION)
    return parse_error(p, p->previous.loc, "expected a function type, such as (i32, i32) -> i32");
  for (size_t i = 0; type && i < type->inputs.count; i++)
    PUSH(&p->scratch, state->operand_types, type->inputs.at[i]);
  for (size_t i = 0; type && i < type->results.count; i++)
    state_result(p, state, type->results.at[i]);
  return type;
}

bool parse_attrs_and_signature(Parser *p, OpState *state) {
  if (!parse_attrs(p, state) || !expect(p, ':'))
    return false;
  return p->token.kind == '(' ? parse_signature(p, &state->operand_types, &state->result_types)
                              : state_signature(p, state, parse_type(p));
}

bool parse_region_argument(Parser *p, RegionArguments *arguments, const Attr **attrs) {
  RegionArgument parsed = {p->token, NEW(&p->m->arena, BlockArgument, 1)};
  parsed.argument->origin.loc = p->token.loc;
  PUSH(&p->scratch, *arguments, parsed);
  return (accept(p, TOKEN_VALUE) || expected(p, "an argument such as %x")) && expect(p, ':') &&
         (parsed.argument->value.type = parse_type(p)) &&
         (!attrs || p->token.kind != '{' || (*attrs = parse_attribute(p))) &&
         parse_trailing_location(p, &parsed.argument->origin);
}

static bool define_arguments(Parser *p, Block *block, const RegionArguments *arguments) {
  for (size_t i = 0; i < arguments->count; i++) {
    RegionArgument parsed = arguments->at[i];
    if (!define_values(p, parsed.name, block_adopt_argument(p->m, block, parsed.argument), 1))
      return false;
  }
  return true;
}

/* label ::= `^` name (`(` arguments `)`)? `:` */
static bool parse_label(Parser *p, Region *region) {
  Block *block = define_block(p, p->token);
  if (!block)
    return false;
  region_append(region, block);
  advance(p);
  RegionArguments arguments = {0};
  bool ok = true;
  if (accept(p, '('))
    while (list_continues(p, ')', arguments.count, &ok))
      ok = parse_region_argument(p, &arguments, NULL);
  return ok && expect(p, ':') && define_arguments(p, block, &arguments);
}

static bool parse_op(Parser *p, Block *block);

/* region ::= `{` op* (label op*)* `}` */
bool parse_region(Parser *p, OpState *state, const RegionArguments *arguments) {
  if (!enter(p) || !expect(p, '{'))
    return false;
  scope_open(p);
  Region region = {0};
  bool named = arguments && arguments->count, ok = true;
  if (named || (p->token.kind != '}' && p->token.kind != TOKEN_BLOCK))
    region_append(&region, block_create(p->m));
  if (named)
    ok =
        define_arguments(p, region.first, arguments) &&
        (p->token.kind != TOKEN_BLOCK || expected(p, "an op, since the arguments are named above"));
  /* Finding dominators can take time in the square of the number of blocks. */
  for (int labels = 0; ok && !accept(p, '}');)
    ok = p->token.kind != TOKEN_BLOCK ? parse_op(p, region.last)
         : ++labels <= MAX_BLOCKS
             ? parse_label(p, &region)
             : parse_error(p, p->token.loc, "the region has more blocks than the limit of %d",
                           MAX_BLOCKS);
  if (!ok || !scope_close(p))
    return false;
  leave(p);
  PUSH(&p->scratch, state->regions, region);
  return true;
}

typedef struct Spelling {
  OpKind kind;
  Dialect dialect;
  const Syntax *syntax;
} Spelling;

static const char *closest_op(Parser *p, const char *name) {
  Suggestion suggestion = {name};
  Arena *arena = &p->scratch;
  for (const OpInfo *info = op_table + 1; info < op_table + OP_COUNT; info++)
    for (Dialect dialect = 1; dialect <= LAST_DIALECT; dialect <<= 1)
      if (op_dialects(info) & dialect)
        suggestion_offer(&suggestion,
                         format(arena, "%s.%s", dialect_name(dialect), op_spelling(info, dialect)));
  suggestion_offer(&suggestion, "module");
  suggestion_offer(&suggestion, "return");
  return suggestion_text(arena, &suggestion);
}

static bool unknown_op(Parser *p, const char *name) {
  const char *hint = closest_op(p, name);
  if (!*hint && strchr(name, '.') &&
      (p->token.kind == TOKEN_WORD || !p->options.allow_unregistered))
    hint = "; with --allow-unregistered-dialect, its generic form is kept as it is";
  return parse_error(p, p->token.loc, "op '%.100s' is unknown%s", name, hint);
}

static Spelling find_spelling(const char *written) {
  const char *name = legacy_op_name(written), *dot = strchr(name, '.');
  Dialect dialect = dot ? dialect_find(name, (size_t)(dot - name)) : 0;
  for (OpKind kind = 1; dialect && kind < OP_COUNT; kind++) {
    const OpInfo *info = &op_table[kind];
    if (op_dialects(info) & dialect && string_is(op_spelling(info, dialect), dot + 1)) {
      const Syntax *old = legacy_syntax(written);
      return (Spelling){kind, dialect, old ? old : op_syntax(info, dialect)};
    }
  }
  return (Spelling){0};
}

static const Spelling *spelling_of(Parser *p, const char *name, size_t length) {
  void **slot = map_slot(&p->names, &p->op_names, name, length);
  if (!*slot) {
    Spelling spelling = find_spelling(string_copy(&p->scratch, name, length));
    *slot = arena_copy(&p->names, &spelling, sizeof spelling);
  }
  return *slot;
}

static bool is_skimmed(const Parser *p, const char *name) {
  return p->options.skim_unknown &&
         dialect_find(name, strcspn(name, ".")) & (STABLEHLO | CHLO | SDY);
}

/* unknown-op ::= name anything `:` (function-type | types (`->` (types | `(` types `)`))?) */
static bool skim_custom(Parser *p, OpState *state) {
  state->foreign.name = module_name(p->m, token_text(p, p->token));
  int depth = 0;
  for (; depth || p->token.kind != ':'; advance(p)) {
    int kind = p->token.kind;
    depth +=
        (kind == '(' || kind == '[' || kind == '{') - (kind == ')' || kind == ']' || kind == '}');
    if (depth < 0 || kind == TOKEN_END || (!depth && p->token.loc.line > state->name.loc.line))
      return parse_error(p, state->name.loc, "op '%.100s' is unknown", state->foreign.name);
  }
  advance(p);
  if (p->token.kind == '(')
    return parse_signature(p, &(TypeList){0}, &state->result_types);
  bool ok = parse_types(p, &state->result_types);
  if (!ok || !accept(p, TOKEN_ARROW))
    return ok;
  state->result_types.count = 0;
  bool listed = accept(p, '(');
  return parse_types(p, &state->result_types) && (!listed || expect(p, ')'));
}

/* successors ::= `[` (`^` name),* `]` */
static bool parse_successors(Parser *p, OpState *state) {
  LIST(Block *) blocks = {0};
  bool ok = !state->kind || parse_error(p, p->previous.loc, "expected no successors on this op");
  while (list_continues(p, ']', blocks.count, &ok)) {
    ok = accept(p, TOKEN_BLOCK) || expected(p, "a block such as ^bb1");
    if (ok)
      PUSH(&p->m->arena, blocks, resolve_block(p, p->previous));
  }
  state->foreign.successors = blocks.at;
  state->foreign.successor_count = blocks.count;
  return ok;
}

/* properties ::= `<` dictionary `>`. On our own ops they are attributes like any other. */
static bool parse_properties(Parser *p, OpState *state) {
  if (!state->kind)
    return (state->foreign.properties = parse_attribute(p)) && expect(p, '>');
  return (p->token.kind == '{' || expect(p, '{')) && parse_attrs(p, state) && expect(p, '>');
}

/* generic-op ::= string `(` operands `)` successors? properties? (`(` regions `)`)? dictionary?
 *                `:` function-type */
static bool parse_generic(Parser *p, OpState *state) {
  const Spelling *spelling = spelling_of(p, p->token.start + 1, p->token.length - 2);
  state->kind = spelling->kind;
  state->dialect = spelling->dialect;
  if (state->kind) {
    advance(p);
  } else {
    const char *name = string_copy(&p->scratch, p->token.start + 1, p->token.length - 2);
    /* These dialects are here whole, or all but, so an op that is not is a mistake. */
    Dialect dialect = dialect_find(name, strcspn(name, "."));
    if (!(p->options.allow_unregistered || is_skimmed(p, name)) || dialect == HIP ||
        (dialect & (FUNC | LMHLO_GPU) && *closest_op(p, name)) || !*name || strchr(name, '\\'))
      return unknown_op(p, name);
    state->foreign.name = attr_text(parse_string(p));
  }
  bool ok = parse_operands_in(p, state, '(', ')') &&
            (!accept(p, '[') || parse_successors(p, state)) &&
            (!accept(p, '<') || parse_properties(p, state));
  if (ok && accept(p, '('))
    while (list_continues(p, ')', state->regions.count, &ok))
      ok = parse_region(p, state, NULL);
  return ok && parse_attrs_and_signature(p, state);
}

static bool parse_custom(Parser *p, OpState *state) {
  const Spelling *spelling = spelling_of(p, p->token.start, p->token.length);
  if (!spelling->kind)
    return is_skimmed(p, token_text(p, p->token)) ? skim_custom(p, state)
                                                  : unknown_op(p, token_text(p, p->token));
  if (!spelling->syntax)
    return parse_error(p, p->token.loc,
                       "expected the generic form, \"%s\"(...), as this op has no other",
                       token_text(p, p->token));
  state->kind = spelling->kind;
  state->dialect = spelling->dialect;
  advance(p);
  return spelling->syntax->parse(p, state);
}

static Op *create_op(Parser *p, OpState *state) {
  size_t count = state->operands.count;
  if (count != state->operand_types.count) {
    diag_report(p->m->diag, SEVERITY_ERROR, state->name.loc,
                "expected a type for each of the %zu operand%s, found %zu", count, plural(count),
                state->operand_types.count);
    return NULL;
  }
  Value **operands = NEW(&p->scratch, Value *, count);
  for (size_t i = 0; i < count; i++)
    if (!(operands[i] = resolve_value(p, state->operands.at[i], state->operand_types.at[i])))
      return NULL;
  Op *op = op_create(p->m, state->kind, (Values){operands, count}, AS_TYPES(state->result_types),
                     (int)state->regions.count);
  op->dialect = state->dialect;
  op->origin.loc = state->name.loc;
  for (int i = 0; i < op->region_count; i++)
    region_take(&op->regions[i], &state->regions.at[i]);
  if (!state->kind)
    op->foreign = arena_copy(&p->m->arena, &state->foreign, sizeof state->foreign);
  if (state->attrs.count)
    op->attrs = state->attrs.count == attr_count(state->written) &&
                        !memcmp(state->attrs.at, state->written->data,
                                state->attrs.count * sizeof(NamedAttr))
                    ? state->written
                    : attr_entries(p->m, state->attrs.at, state->attrs.count);
  for (size_t i = 1; i < attr_count(op->attrs); i++)
    if (attr_entry(op->attrs, i).name == attr_entry(op->attrs, i - 1).name) {
      diag_report(p->m->diag, SEVERITY_ERROR, state->name.loc, "attribute '%s' is given twice",
                  attr_entry(op->attrs, i).name);
      return NULL;
    }
  op->kind = row_for_types(p->m, op);
  return op;
}

typedef LIST(OperandName) ResultNames;

/* results ::= (`%` name (`:` integer)?),+ `=` */
static bool parse_result_names(Parser *p, ResultNames *names) {
  bool ok = true;
  while (list_continues(p, '=', names->count, &ok)) {
    OperandName name = {p->token, 1};
    prefetch_name(p, name.token);
    ok = (accept(p, TOKEN_VALUE) || expected(p, "a result such as %x")) &&
         (!accept(p, ':') || parse_integer(p, &name.result)) &&
         (name.result > 0 || parse_error(p, p->previous.loc, "expected at least one result"));
    PUSH(&p->scratch, *names, name);
  }
  return ok;
}

static bool define_results(Parser *p, const ResultNames *names, Op *op) {
  int64_t count = 0;
  for (size_t i = 0; i < names->count; i++)
    count = saturating_add(count, names->at[i].result);
  if (count && count != op->result_count)
    return parse_error(p, names->at[0].token.loc,
                       "expected names for the op's %d result%s, found %" PRId64, op->result_count,
                       plural((size_t)op->result_count), count);
  Value *next = op->results;
  for (size_t i = 0; i < names->count; next += names->at[i++].result)
    if (!define_values(p, names->at[i].token, next, (int)names->at[i].result))
      return false;
  return true;
}

/* op ::= results? (generic-op | custom-op) location? */
static bool parse_op(Parser *p, Block *block) {
  Arena mark = p->scratch;
  ResultNames names = {0};
  if (p->token.kind == TOKEN_VALUE && !parse_result_names(p, &names))
    return false;
  OpState state = {.name = p->token};
  bool ok = p->token.kind == TOKEN_STRING ? parse_generic(p, &state)
            : p->token.kind == TOKEN_WORD
                ? parse_custom(p, &state)
                : expected(p, p->depth && !names.count ? "an op or '}'" : "an op");
  Op *op = ok && legacy_upgrade(p, &state) ? create_op(p, &state) : NULL;
  if (!op)
    return false;
  if (!legacy_is_dropped(&state))
    op_insert(block, NULL, op);
  ok = parse_trailing_location(p, &op->origin) && define_results(p, &names, op);
  arena_rewind(&p->scratch, &mark);
  return ok;
}

static void keep_resources(Parser *p) {
  Text text = {.arena = &p->m->arena};
  for (size_t i = 0; i < p->token.length; i++)
    text_bytes(&text, p->token.start + i, p->token.start[i] != '\r');
  p->m->resources = text_string(&text);
  advance(p);
}

/* file ::= (op | alias-definition | resources)* */
static bool parse_file(Parser *p) {
  Op *root = op_create(p->m, OP_MODULE, NO_VALUES, NO_TYPES, 1);
  root->origin.loc = (Loc){p->token.loc.file};
  Block *body = block_create(p->m);
  region_append(root->regions, body);
  scope_open(p);
  for (bool ok = true; p->token.kind != TOKEN_END;) {
    if (p->token.kind == TOKEN_RESOURCES && !p->m->resources)
      keep_resources(p);
    else if (p->token.kind == TOKEN_HASH || p->token.kind == TOKEN_BANG)
      ok = parse_alias_definition(p);
    else
      ok = parse_op(p, body);
    if (!ok)
      return false;
  }
  if (body->first && body->first == body->last && body->first->kind == OP_MODULE) {
    root = body->first;
    root->block = NULL;
  }
  p->m->root = root;
  return scope_close(p) && resolve_late_locations(p);
}

static bool is_text(Module *m, Source source) {
  if (starts_with(source.data, "ML\xEFR"))
    return diag_error(m->diag, (Loc){source.name},
                      "this is MLIR bytecode; convert it to text with mlir-opt, or in JAX save "
                      "lowered.as_text() or exported.mlir_module()");
  if (source.length > 1 &&
      (starts_with(source.data, "\xFF\xFE") || starts_with(source.data, "\xFE\xFF") ||
       !source.data[0] != !source.data[1]))
    return diag_error(m->diag, (Loc){source.name}, "this is UTF-16 text; save it as UTF-8");
  return true;
}

static Parser parser_create(Module *m, Source source, ParseOptions options) {
  source.name = module_name(m, source.name);
  Parser p = {m,
              options,
              lexer_create(source),
              .scratch = arena_like(&m->arena),
              .names = arena_like(&m->arena),
              .expansion_limit = (64 << 20) + 32 * source.length};
  p.token = lexer_next(&p.lexer);
  return p;
}

static void parser_destroy(Parser *p) {
  arena_destroy(&p->scratch);
  arena_destroy(&p->names);
}

bool parse_module(Module *m, Source source, ParseOptions options) {
  Parser p = parser_create(m, source, options);
  bool ok = is_text(m, source) && parse_file(&p);
  parser_destroy(&p);
  return ok;
}

const Attr *parse_lone_attribute(Module *m, Source source, const Type *dense_type) {
  Parser p = parser_create(m, source, (ParseOptions){0});
  const Attr *attr = accept_word(&p, "dense") ? parse_dense(&p, dense_type) : parse_attribute(&p);
  if (attr && p.token.kind != TOKEN_END && !expected(&p, "nothing after the attribute"))
    attr = NULL;
  parser_destroy(&p);
  return attr;
}
