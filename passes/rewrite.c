#include "passes/rewrite.h"

enum { IDLE, WAITING };

/* Ops outside functions may use each other in a circle, around which a pattern could go for ever.
 * Elsewhere an op is rewritten only a few times. */
enum { REWRITES_PER_OP = 32 };

static Op *sole_dealloc(const Op *op) {
  return op->kind == OP_ALLOC && has_one_use(op->results) &&
                 op->results->uses->user->kind == OP_DEALLOC
             ? op->results->uses->user
             : NULL;
}

static bool is_dead(const Op *op) {
  if (op_is_used(op))
    return sole_dealloc(op);
  return op->kind == OP_ALLOC || op->kind == OP_TO_TENSOR || op_is_pure(op);
}

void rewriter_visit(Rewriter *rw, Op *op) {
  if (op->number == WAITING)
    return;
  op->number = WAITING;
  PUSH(&rw->arena, rw->worklist, op);
}

static void release_operands(Rewriter *rw, Op *op) {
  for (int i = 0; i < op->operand_count; i++) {
    Value *value = op_operand(op, i);
    use_set(&op->operands[i], NULL);
    if (!rw->options.keep_dead && value->op && (!value->uses || value->op->kind == OP_ALLOC) &&
        is_dead(value->op))
      rewriter_visit(rw, value->op);
  }
}

void rewriter_erase(Rewriter *rw, Op *op) {
  release_operands(rw, op);
  FOR_EACH_NESTED_OP (nested, op)
    release_operands(rw, nested);
  op_erase(op);
}

void rewriter_replace(Rewriter *rw, Op *op, Values results) {
  for (size_t i = 0; i < results.count; i++) {
    if (!rw->options.once)
      FOR_EACH_USE (use, &op->results[i])
        rewriter_visit(rw, use->user);
    value_replace(&op->results[i], results.at[i]);
  }
  rewriter_erase(rw, op);
}

/* From the top, an op's operands are final before it is seen, so each use moves only once. */
static void fill_worklist(Rewriter *rw, Op *root) {
  OpList *list = &rw->worklist;
  list->count = 0;
  FOR_EACH_NESTED_OP (op, root) {
    op->number = IDLE;
    rewriter_visit(rw, op);
  }
  for (size_t i = 0; !rw->options.bottom_up && i < list->count / 2; i++) {
    Op *first = list->at[i];
    list->at[i] = list->at[list->count - 1 - i];
    list->at[list->count - 1 - i] = first;
  }
}

static bool sweep(Rewriter *rw, Pattern *pattern, int64_t *budget) {
  int64_t rewrites = 0;
  bool erased = false;
  while (rw->worklist.count && rewrites != rw->options.max_rewrites && rewrites < *budget) {
    Op *op = rw->worklist.at[--rw->worklist.count];
    op->number = IDLE;
    if (!op->block)
      continue;
    if (rw->options.keep_dead || !is_dead(op)) {
      rewrites += pattern(rw, op);
      continue;
    }
    if (sole_dealloc(op))
      op_erase(sole_dealloc(op));
    rewriter_erase(rw, op);
    erased = true;
  }
  *budget -= rewrites;
  return rewrites || erased;
}

bool rewrite_within(Module *m, Op *root, Pattern *pattern, void *context, RewriteOptions options) {
  Rewriter rw = {m, arena_like(&m->arena), context, options};
  bool changed = true;
  int64_t budget = INT64_MAX;
  for (int64_t i = 0; changed && budget && i != options.max_iterations; i++) {
    fill_worklist(&rw, root);
    if (!i && !options.once)
      budget = REWRITES_PER_OP * (int64_t)rw.worklist.count + 1;
    changed = sweep(&rw, pattern, &budget);
  }
  arena_destroy(&rw.arena);
  return !changed;
}
