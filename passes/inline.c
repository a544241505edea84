/* Replaces each call by the body of its callee, and erases the private functions that leaves
 * unused.
 *
 * Only functions that will remain are expanded, so a deep chain of private ones costs no more than
 * its result. What that would be is counted first. A callee that closes a circle stays a call. */
#include "dialects/verify.h"
#include "passes/pass.h"
#include "passes/rewrite.h"
#include "symbol_graph.h"

enum { MAX_COPIED_OPS = 4000000, MAX_REGION_DEPTH = 250, MAX_LOCATION_DEPTH = 100 };

typedef enum Progress { UNSEEN, OPEN, FINISHED } Progress;

/* What is known of a node of the symbol graph. */
typedef struct Function {
  Progress progress;
  size_t next_use;
  bool recursive, remains;
  int64_t size;   /* With its calls expanded. */
  int64_t copies; /* The ops that expanding them copies, calls among them. */
  int depth;
} Function;

typedef struct Inliner {
  Module *m;
  Arena arena;
  Function *functions;
  SymbolNodes callees_first;
  const SymbolNode *current;
  Map location_depths;
  bool failed;
} Inliner;

static bool can_inline(const Inliner *inliner, const SymbolNode *callee) {
  const Block *body = callee->op->kind == OP_FUNC ? op_body(callee->op) : NULL;
  return body && !body->next && !body->last->foreign && !callee->holds_module &&
         !inliner->functions[callee->index].recursive;
}

static bool is_inlined(const Inliner *inliner, SymbolUse use) {
  return use.user->kind == OP_CALL && use.depth && can_inline(inliner, use.target) &&
         string_is(attr_text(op_attr(use.user, "callee")), symbol_name(use.target->op));
}

/* A search in depth, with its own stack because calls can nest without limit. */
static void order_from(Inliner *inliner, SymbolNode *start, SymbolNodes *path) {
  PUSH(&inliner->arena, *path, start);
  while (path->count) {
    SymbolNode *node = path->at[path->count - 1];
    Function *function = &inliner->functions[node->index];
    function->progress = OPEN;
    if (function->next_use == node->uses.count) {
      function->progress = FINISHED;
      PUSH(&inliner->arena, inliner->callees_first, path->at[--path->count]);
      continue;
    }
    SymbolNode *target = node->uses.at[function->next_use++].target;
    if (inliner->functions[target->index].progress == OPEN)
      inliner->functions[target->index].recursive = true;
    else if (inliner->functions[target->index].progress == UNSEEN)
      PUSH(&inliner->arena, *path, target);
  }
}

static void find_remaining(Inliner *inliner, SymbolNodes nodes, const Op *root) {
  SymbolNodes path = {0};
  for (size_t i = 0; i < nodes.count; i++) {
    const Op *op = nodes.at[i]->op;
    Function *function = &inliner->functions[i];
    function->remains = op->kind != OP_FUNC || !op_body(op) || !symbol_is_hidden(op, root);
    if (function->remains && function->progress == UNSEEN)
      order_from(inliner, nodes.at[i], &path);
  }
  for (size_t i = 0; i < inliner->callees_first.count; i++) {
    const SymbolNode *node = inliner->callees_first.at[i];
    for (size_t j = 0; j < node->uses.count; j++)
      if (!is_inlined(inliner, node->uses.at[j]))
        inliner->functions[node->uses.at[j].target->index].remains = true;
  }
}

static bool check_growth(Inliner *inliner) {
  int64_t total = 0;
  for (size_t i = 0; i < inliner->callees_first.count; i++) {
    const SymbolNode *node = inliner->callees_first.at[i];
    Function *function = &inliner->functions[node->index];
    function->size = node->size;
    function->depth = node->depth;
    for (size_t j = 0; j < node->uses.count; j++) {
      SymbolUse use = node->uses.at[j];
      const Function *callee = &inliner->functions[use.target->index];
      if (!is_inlined(inliner, use))
        continue;
      /* The call goes, and neither the callee's op nor its terminator is copied. */
      function->size = saturating_add(function->size - 1, callee->size - 2);
      int64_t copies =
          callee->remains ? callee->size - 2 : saturating_add(use.target->size - 2, callee->copies);
      function->copies = saturating_add(function->copies, copies);
      function->depth = MAX(function->depth, use.depth - 1 + callee->depth);
    }
    if (!function->remains)
      continue;
    if ((total = saturating_add(total, function->copies)) > MAX_COPIED_OPS)
      return op_error(inliner->m, node->op,
                      "has calls whose inlining would copy more than the limit of %d ops",
                      MAX_COPIED_OPS);
    if (function->depth > MAX(node->depth, MAX_REGION_DEPTH))
      return op_error(inliner->m, node->op,
                      "has calls whose inlining would nest regions deeper than the limit of %d",
                      MAX_REGION_DEPTH);
  }
  return true;
}

static int location_depth(Inliner *inliner, const Attr *location) {
  if (location->kind <= ATTR_LOC_FILE)
    return 1;
  const int *known = map_get_of(&inliner->location_depths, location);
  if (known)
    return *known;
  int depth = 1;
  for (size_t i = 0; i < location->count; i++) {
    int inner = location_depth(inliner, attr_item(location, i));
    depth = MAX(depth, 1 + inner);
  }
  *map_slot_of(&inliner->arena, &inliner->location_depths, location) =
      arena_copy(&inliner->arena, &depth, sizeof depth);
  return depth;
}

/* A call stack too deep to parse again is cut short. */
static void add_call_site(Inliner *inliner, Op *op, const Attr *caller) {
  const Attr *callee = origin_location(inliner->m, op->origin);
  if (location_depth(inliner, callee) < MAX_LOCATION_DEPTH &&
      location_depth(inliner, caller) < MAX_LOCATION_DEPTH)
    op->origin.attr =
        attr_with_items(inliner->m, (Attr){ATTR_LOC_CALLSITE}, (const Attr *[]){callee, caller}, 2);
}

static const Op *enclosing_module(const Op *op) {
  do
    op = op_parent(op);
  while (op->kind != OP_MODULE);
  return op;
}

static bool inline_call(Rewriter *rw, Op *call) {
  Inliner *inliner = rw->context;
  if (call->kind != OP_CALL || enclosing_module(call) != op_parent(inliner->current->op))
    return false;
  const char *name = attr_text(op_attr(call, "callee"));
  const SymbolNode *callee = map_get(inliner->current->siblings, name, strlen(name));
  if (!can_inline(inliner, callee))
    return false;

  for (int i = 0; i < call->operand_count; i++)
    if (op_operand(call, i)->op == call) {
      inliner->failed = !op_error(rw->m, call, "takes its own result, so it cannot be inlined");
      return false;
    }

  Arena arena = arena_like(&rw->arena);
  Map copies = {0};
  OpList calls = {0};
  const Block *body = op_body(callee->op);
  for (int i = 0; i < call->operand_count; i++)
    *map_slot_of(&arena, &copies, body->arguments.at[i]) = op_operand(call, i);
  const Attr *site = origin_location(rw->m, call->origin);
  Builder b = builder_before(rw->m, call);
  for (const Op *op = body->first; op != body->last; op = op->next) {
    Op *copy = build_copy(&b, op, &arena, &copies);
    for (Op *nested = copy; nested; nested = op_next_within(nested, copy)) {
      add_call_site(inliner, nested, site);
      if (nested->kind == OP_CALL)
        PUSH(&arena, calls, nested);
    }
  }
  Value **results = NEW(&arena, Value *, call->result_count);
  for (int i = 0; i < call->result_count; i++)
    results[i] = map_get_of(&copies, op_operand(body->last, i));
  rewriter_replace(rw, call, (Values){results, (size_t)call->result_count});
  while (calls.count)
    rewriter_visit(rw, calls.at[--calls.count]);
  arena_destroy(&arena);
  return true;
}

static bool inline_calls(Module *m, Op *root) {
  Inliner inliner = {m, arena_like(&m->arena)};
  SymbolNodes nodes = symbol_graph(&inliner.arena, root);
  inliner.functions = NEW(&inliner.arena, Function, nodes.count);
  find_remaining(&inliner, nodes, root);
  bool ok = check_growth(&inliner);
  for (size_t i = 0; ok && i < inliner.callees_first.count; i++) {
    inliner.current = inliner.callees_first.at[i];
    if (inliner.functions[inliner.current->index].remains && inliner.current->uses.count &&
        !inliner.current->members)
      rewrite_within(m, inliner.current->op, inline_call, &inliner, REWRITE_ONCE_KEEPING_DEAD);
    ok = !inliner.failed;
  }
  for (size_t i = 0; ok && i < nodes.count; i++)
    if (!inliner.functions[i].remains && nodes.at[i]->op->block)
      op_erase(nodes.at[i]->op);
  arena_destroy(&inliner.arena);
  return ok;
}

static bool run(Module *m, Op *root, const Step *step) {
  const Step *afterwards = pipeline_parse(
      m->diag, &m->arena,
      format(&m->arena, "builtin.module(func.func(%s))", step_string(step, "default-pipeline")));
  return afterwards && inline_calls(m, root) &&
         pipeline_run_on(m, afterwards, root, &(PassObserver){.skip_verifier = true});
}

static const PassOption options[] = {
    {"default-pipeline", PASS_STRING, "canonicalize", "Passes to run on each function afterwards"},
    {"max-iterations", PASS_INTEGER, "4", "Changes nothing: one run inlines to any depth"},
    {0},
};

const Pass inline_pass = {
    .name = "inline",
    .title = "Inliner",
    .help = "Replace calls by their callees' bodies",
    .scope = ON_MODULE,
    .run = run,
    .options = options,
};
