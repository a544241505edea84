#include "passes/rewrite.h"
#include "values.h"

enum { IDLE, WAITING, PUT_OFF };

/* Ops outside functions may use each other in a circle, around which a pattern could go for ever.
 * Elsewhere an op is rewritten only a few times. */
enum { REWRITES_PER_OP = 32 };

static Op *sole_dealloc(const Op *op) {
  return op->kind == OP_ALLOC && has_one_use(op->results) &&
                 op->results->uses->user->kind == OP_DEALLOC
             ? op->results->uses->user
             : NULL;
}

static bool is_dead(const Op *op) { return op_is_dead(op) || sole_dealloc(op); }

void rewriter_visit(Rewriter *rw, Op *op) {
  if (op->number != IDLE)
    return;
  op->number = WAITING;
  PUSH(&rw->arena, rw->worklist, op);
}

/* Searching outward keeps the cost low however an op's many results lose their uses. */
static bool has_used_sibling(const Value *result) {
  const Op *op = result->op;
  for (int low = result->index, high = low; low >= 0 || high < op->result_count; low--, high++)
    if ((low >= 0 && op->results[low].uses) || (high < op->result_count && op->results[high].uses))
      return true;
  return false;
}

static void release_operands(Rewriter *rw, Op *op) {
  for (int i = 0; i < op->operand_count; i++) {
    Value *value = op_operand(op, i);
    use_set(&op->operands[i], NULL);
    if (!rw->options.keep_dead && value->op &&
        (value->op->kind == OP_ALLOC || !has_used_sibling(value)) && is_dead(value->op))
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

/* From the bottom, many uses could move up a chain link by link. So an op that has several lets its
 * operands go first. Their older places in the list are skipped later. */
static bool put_off(Rewriter *rw, Op *op) {
  if (!rw->options.bottom_up || !op->result_count || !op->results->uses || has_one_use(op->results))
    return false;
  op->number = PUT_OFF;
  PUSH(&rw->arena, rw->worklist, op);
  size_t count = rw->worklist.count;
  for (int i = 0; i < op->operand_count; i++) {
    Op *source = op_operand(op, i)->op;
    if (source && source->number == WAITING)
      PUSH(&rw->arena, rw->worklist, source);
  }
  if (rw->worklist.count > count)
    return true;
  rw->worklist.count--;
  return false;
}

static bool sweep(Rewriter *rw, Pattern *pattern, int64_t *budget) {
  int64_t rewrites = 0;
  bool erased = false;
  while (rw->worklist.count && rewrites != rw->options.max_rewrites && rewrites < *budget) {
    Op *op = rw->worklist.at[--rw->worklist.count];
    if (!op->block || op->number == IDLE || put_off(rw, op))
      continue;
    op->number = IDLE;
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
