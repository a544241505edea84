/* The syntax of lmhlo_gpu.attention. */
#include "dialects/attention.h"
#include "hooks.h"

enum { GROUPS = CAPTURES + 1 };

static bool is_output(int group) { return op_table[OP_ATTENTION].operands[group].access & WRITE; }

/* keyword ::= word `=`. Gives its group, or -1 after an error. */
static int parse_keyword(Parser *p, const int64_t *sizes) {
  Token token = p->token;
  if (!accept(p, TOKEN_WORD))
    return expected(p, "a keyword, as in 'attn_mask = %bias'") - 1;
  Suggestion suggestion = {token_text(p, token)};
  for (int group = 0; group < GROUPS; group++) {
    if (string_is(attention_tensor_name(group), suggestion.typed))
      return sizes[group] ? parse_error(p, token.loc, "'%s' is given twice", suggestion.typed) - 1
             : expect(p, '=') ? group
                              : -1;
    suggestion_offer(&suggestion, attention_tensor_name(group));
  }
  return parse_error(p, token.loc, "attention has no tensor '%.100s'%s", suggestion.typed,
                     op_attr_spec(&op_table[OP_ATTENTION], suggestion.typed)
                         ? "; that is an attribute, which belongs in the braces"
                         : suggestion_text(&p->scratch, &suggestion)) -
         1;
}

/* tensors ::= `(` (operand | keyword operand | `captures` `=` `[` operands `]`),* `)` */
static bool parse_tensors(Parser *p, OpState *state, Span *written, int64_t *sizes) {
  bool ok = expect(p, '('), positional = true;
  for (size_t i = 0; list_continues(p, ')', i, &ok); i++) {
    positional &= p->token.kind == TOKEN_VALUE && i <= OUTPUT;
    int group = positional ? (int)i : parse_keyword(p, sizes), first = (int)state->operands.count;
    if (group < 0)
      return false;
    ok = group == CAPTURES ? parse_operands_in(p, state, '[', ']') : parse_operand(p, state);
    written[group] = (Span){first, (int)state->operands.count - first};
    sizes[group] = written[group].count;
  }
  return ok;
}

/* results ::= type | `(` (type (`,` keyword type)*)? `)` */
static bool parse_results(Parser *p, OpState *state, int64_t *sizes) {
  bool listed = accept(p, '('), ok = true;
  int previous = OUTPUT;
  for (size_t i = 0; listed ? list_continues(p, ')', i, &ok) : !i; i++) {
    Loc loc = p->token.loc;
    if (i && at_word(p, "tensor"))
      return expected(p, "the result's keyword, as in 'stats = tensor<...>'");
    int group = i ? parse_keyword(p, sizes) : OUTPUT;
    if (group < 0)
      return false;
    if (!is_output(group))
      return parse_error(p, loc, "'%s' is an operand, not a result", attention_tensor_name(group));
    if (group < previous)
      return parse_error(p, loc, "expected '%s' before '%s'", attention_tensor_name(group),
                         attention_tensor_name(previous));
    const Type *type = parse_type(p);
    state_result(p, state, type);
    sizes[previous = group] = 1;
    ok = type;
  }
  return ok;
}

/* The first operand decides the form, and so on which side the outputs belong. */
static bool check_sides(Parser *p, const OpState *state, const Span *written,
                        const int64_t *sizes) {
  Loc loc = state->name.loc;
  for (int group = 0; group <= OUTPUT; group++)
    if (!sizes[group])
      return parse_error(p, loc, "attention requires the tensor '%s'",
                         attention_tensor_name(group));
  bool on_values = state->operand_types.at[written[QUERY].first]->kind == TYPE_TENSOR;
  for (int group = 0; group < GROUPS; group++)
    if (on_values && is_output(group) && written[group].count)
      return parse_error(p, loc, "on tensors, '%s' is a result, not an operand",
                         attention_tensor_name(group));
  return on_values || !state->result_types.count ||
         parse_error(p, loc, "on memrefs, attention has no results: its outputs are operands");
}

static void sort_operands(Parser *p, OpState *state, const Span *written) {
  size_t count = state->operands.count, next = 0;
  const OperandName *names = arena_copy(&p->scratch, state->operands.at, count * sizeof *names);
  const Type **types = arena_copy(&p->scratch, state->operand_types.at, count * sizeof(Type *));
  for (int group = 0; group < GROUPS; group++)
    for (int i = 0; i < written[group].count; i++, next++) {
      state->operands.at[next] = names[written[group].first + i];
      state->operand_types.at[next] = types[written[group].first + i];
    }
}

/* rewrite ::= `rewrite` `(` argument,* `)` region */
static bool parse_rewrite(Parser *p, OpState *state) {
  RegionArguments arguments = {0};
  bool ok = expect(p, '(');
  while (list_continues(p, ')', arguments.count, &ok))
    ok = parse_region_argument(p, &arguments, NULL);
  return ok && parse_region(p, state, &arguments);
}

/* attention ::= tensors dictionary? `:` `(` types `)` `->` results rewrite? */
static bool parse_attention(Parser *p, OpState *state) {
  Span written[GROUPS] = {0};
  int64_t sizes[GROUPS] = {0};
  if (!parse_tensors(p, state, written, sizes) || !parse_attrs(p, state) || !expect(p, ':') ||
      !expect(p, '(') || (p->token.kind != ')' && !parse_types(p, &state->operand_types)) ||
      !expect(p, ')') || !expect(p, TOKEN_ARROW) || !parse_results(p, state, sizes))
    return false;
  /* Otherwise the parser reports the numbers, as for any op. */
  if (state->operands.count == state->operand_types.count) {
    if (!check_sides(p, state, written, sizes))
      return false;
    sort_operands(p, state, written);
  }
  state_attr(p, state, "operandSegmentSizes", attr_dense_array(p->m, 32, (Ints){sizes, GROUPS}));
  return !accept_word(p, "rewrite") || parse_rewrite(p, state);
}

static void print_keyword(Printer *p, int group) {
  if (group > OUTPUT)
    text_printf(p->out, ", %s = ", attention_tensor_name(group));
}

static void print_tensors(Printer *p, const Op *op, const Span *groups) {
  for (int group = 0; group < GROUPS; group++) {
    Span span = groups[group];
    if (!span.count || span.first >= op->operand_count)
      continue;
    print_text(p, group == QUERY ? "(" : group <= OUTPUT ? ", " : "");
    print_keyword(p, group);
    print_text(p, group == CAPTURES ? "[" : "");
    print_operands(p, op, span.first, span.first + span.count);
    print_text(p, group == CAPTURES ? "]" : "");
  }
  print_text(p, ")");
}

static void print_attention(Printer *p, const Op *op) {
  Span groups[MAX_GROUPS];
  op_groups(op, groups);
  print_tensors(p, op, groups);
  print_attrs(p, op, " ", "operandSegmentSizes");
  print_text(p, " : (");
  print_operand_types(p, op, 0);
  print_text(p, op->result_count == 1 ? ") -> " : ") -> (");
  for (int group = 0; group < GROUPS; group++)
    if (groups[group].count && groups[group].first >= op->operand_count) {
      print_keyword(p, group);
      print_type(p, port_type(op, groups[group].first));
    }
  print_text(p, op->result_count == 1 ? "" : ")");
  const Block *rewrite = op_body(op);
  if (!rewrite)
    return;
  print_text(p, " rewrite(");
  for (size_t i = 0; i < rewrite->arguments.count; i++) {
    print_text(p, i ? ", " : "");
    print_region_argument(p, rewrite->arguments.at[i], NULL);
  }
  print_text(p, ") ");
  print_region(p, op->regions, false);
}

const Syntax attention_syntax = {parse_attention, print_attention};
