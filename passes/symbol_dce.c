/* Erases the private functions, globals and kernels that nothing public leads to. */
#include "passes/pass.h"
#include "passes/rewrite.h"
#include "symbol_graph.h"

static bool erase_if_unused(Rewriter *rw, Op *op) {
  if (!op_has(op, SYMBOL) || !map_get_of(rw->context, op))
    return false;
  rewriter_erase(rw, op);
  return true;
}

static bool run(Module *m, Op *root, const Step *step) {
  Arena arena = arena_like(&m->arena);
  SymbolNodes nodes = symbol_graph(&arena, root), live = {0};
  bool *reached = NEW(&arena, bool, nodes.count);
  for (size_t i = 0; i < nodes.count; i++)
    if ((reached[i] = !symbol_is_hidden(nodes.at[i]->op, root)))
      PUSH(&arena, live, nodes.at[i]);
  for (size_t i = 0; i < live.count; i++)
    for (size_t j = 0; j < live.at[i]->uses.count; j++) {
      SymbolNode *target = live.at[i]->uses.at[j].target;
      if (!reached[target->index])
        PUSH(&arena, live, target);
      reached[target->index] = true;
    }

  Map unused = {0};
  for (size_t i = 0; i < nodes.count; i++)
    if (!reached[i])
      *map_slot_of(&arena, &unused, nodes.at[i]->op) = nodes.at[i];
  if (unused.count)
    rewrite_within(m, root, erase_if_unused, &unused, REWRITE_ONCE_KEEPING_DEAD);
  arena_destroy(&arena);
  return true;
}

const Pass symbol_dce_pass = {
    .name = "symbol-dce",
    .title = "SymbolDCE",
    .help = "Erase unused private symbols",
    .scope = ON_MODULE,
    .run = run,
};
