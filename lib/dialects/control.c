/* The syntax and the checks of control flow: on values, flat, and in the host program. */
#include "dialects/control.h"
#include "hooks.h"

typedef LIST(Token) Tokens;

/* The names stand for the arguments of both regions. */
static bool parse_loop_region(Parser *p, OpState *state, const char *word, Tokens names) {
  RegionArguments arguments = {0};
  for (size_t i = 0; i < names.count; i++) {
    RegionArgument named = {names.at[i], NEW(&p->m->arena, BlockArgument, 1)};
    named.argument->origin.loc = names.at[i].loc;
    named.argument->value.type = state->operand_types.at[i];
    PUSH(&p->scratch, arguments, named);
  }
  return expect_word(p, word) && parse_region(p, state, &arguments);
}

/* while ::= `(` (name `=` operand),* `)` (`:` types)? (`attributes` dictionary)?
 *           `cond` region `do` region */
static bool parse_while(Parser *p, OpState *state) {
  Tokens names = {0};
  bool ok = expect(p, '(');
  while (ok && list_continues(p, ')', names.count, &ok)) {
    PUSH(&p->scratch, names, p->token);
    ok = (accept(p, TOKEN_VALUE) || expected(p, "an argument such as %x")) && expect(p, '=') &&
         parse_operand(p, state);
  }
  Loc types = p->token.loc;
  if (!ok || (names.count && !(expect(p, ':') && parse_types(p, &state->operand_types))))
    return false;
  if (state->operand_types.count != names.count)
    return parse_error(p, types, "expected %zu type%s, found %zu", names.count, plural(names.count),
                       state->operand_types.count);
  for (size_t i = 0; i < names.count; i++)
    state_result(p, state, state->operand_types.at[i]);
  return (!accept_word(p, "attributes") || parse_attrs(p, state)) &&
         parse_loop_region(p, state, "cond", names) && parse_loop_region(p, state, "do", names);
}

/* The printer gives each region's arguments names of their own, which this form has no room for. */
static bool while_fits(const Op *op) { return false; }

const Syntax while_syntax = {parse_while, NULL, while_fits};

static bool takes_results(const Op *op, const Block *block) {
  bool ok = block->arguments.count == (size_t)op->result_count;
  for (int i = 0; ok && i < op->result_count; i++)
    ok = block->arguments.at[i]->type == op->results[i].type;
  return ok;
}

static bool yields(const Block *block, Types types) {
  bool ok = block->last->kind == OP_YIELD && (size_t)block->last->operand_count == types.count;
  for (size_t i = 0; ok && i < types.count; i++)
    ok = operand_type(block->last, (int)i) == types.at[i];
  return ok;
}

static const Type *scalar_type(Module *m, int width) {
  return type_tensor(m, (Ints){0}, type_integer(m, width));
}

bool while_verify(Module *m, const Op *op) {
  const Block *condition = op_body(op), *body = op->regions[1].first;
  bool same = op->operand_count == op->result_count;
  for (int i = 0; same && i < op->operand_count; i++)
    same = operand_type(op, i) == op->results[i].type;
  if (!same)
    return op_error(m, op, "expects results with the types of its operands");
  if (!takes_results(op, condition) || !yields(condition, TYPES(scalar_type(m, 1))))
    return op_error(m, op, "expects a condition that takes its operands and returns a tensor<i1>");
  return (takes_results(op, body) && yields(body, op_result_types(&m->arena, op))) ||
         op_error(m, op, "expects a body that takes and returns the types of its operands");
}

bool branches_verify(Module *m, const Op *op) {
  const Type *selector = scalar_type(m, op->kind == OP_VALUE_IF ? 1 : 32);
  if (operand_type(op, 0) != selector || !op->region_count)
    return op_error(m, op, "expects a %s, and at least one branch", type_text(m, selector));
  Types results = op_result_types(&m->arena, op);
  for (int i = 0; i < op->region_count; i++)
    if (op->regions[i].first->arguments.count || !yields(op->regions[i].first, results))
      return op_error(m, op,
                      "expects branch %d to take nothing, and return the types of its results", i);
  return true;
}

const char *control_unsupported(const Op *op) {
  if (op_parent(op)->kind != OP_FUNC && !op_is_control(op_parent(op)))
    return "it is inside a fusion, or the region of another op that is no loop or branch";
  for (int i = 0; i < op->result_count; i++)
    if (op->results[i].type->kind != TYPE_TENSOR || op->results[i].type->unranked)
      return "it carries something other than tensors of known ranks";
  return NULL;
}

Op *marker_partner(const Op *marker) {
  int depth = 0;
  for (const Op *op = marker; op; op = marker->kind == OP_BEGIN ? op->next : op->previous)
    if (op_is_marker(op) && !(depth += op->kind == marker->kind ? 1 : -1))
      return (Op *)op;
  return NULL;
}

static bool takes_word(Module *m, const Op *op) {
  return (op->operand_count &&
          operand_type(op, 0) == type_memref(m, (Ints){0}, type_integer(m, 32))) ||
         op_error(m, op, "expects a memref<i32> as its first operand");
}

/* The ops between may not run, so none of their tensors can be used afterwards. */
static bool keeps_tensors(Module *m, const Op *begin, const Op *end) {
  Arena arena = arena_like(&m->arena);
  Map between = {0};
  for (Op *op = begin->next; op && op != end; op = op->next)
    for (Op *nested = op; nested; nested = op_next_within(nested, op))
      *map_slot_of(&arena, &between, nested) = nested;
  bool ok = true;
  for (const Op *op = begin->next; ok && op && op != end; op = op->next)
    for (int i = 0; i < op->result_count; i++)
      FOR_EACH_USE (use, &op->results[i])
        if (ok && use->value->type->kind == TYPE_TENSOR && !map_get_of(&between, use->user))
          ok = op_error(m, use->user, "uses a tensor that was made before a 'hip.end'");
  arena_destroy(&arena);
  return ok;
}

bool marker_verify(Module *m, const Op *op) {
  const Op *partner = marker_partner(op);
  if (!partner || op_parent(op)->kind != OP_FUNC)
    return op_error(m, op, "must be directly inside a function, and have a matching '%s'",
                    op->kind == OP_BEGIN ? "hip.end" : "hip.begin");
  if (op->kind == OP_END)
    return true;
  if (op_attr(op, "rounds") && (op_attr(op, "branch") || op_integer(op, "rounds", 0) < 0))
    return op_error(m, op, "expects 'rounds' that are not negative, and then no 'branch'");
  return (op_attr(op, "rounds") || takes_word(m, op)) && keeps_tensors(m, op, partner);
}

bool host_body_verify(Module *m, const Op *op) {
  FOR_EACH_OP (nested, op_body(op))
    if (nested->foreign ||
        (nested->dialect != ARITH && !op_has(nested, LAUNCHES) && !op_is_host_control(nested)))
      return op_error(m, nested, "cannot be in a '%s', which holds arith ops and launches",
                      op_name(m, op));
  return true;
}

bool host_test_verify(Module *m, const Op *op) {
  if (op_body(op)->arguments.count)
    return op_error(m, op, "expects a block without arguments");
  return takes_word(m, op) && host_body_verify(m, op);
}
