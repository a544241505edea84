/* Merges ops that compute the same value.
 *
 * Before:  %s = mhlo.add %a, %b
 *          %t = mhlo.add %b, %a
 * After:   %t is %s
 */
#include "dialects/control.h"
#include "dialects/fusion.h"
#include "passes/pass.h"
#include "passes/rewrite.h"

typedef struct Merger {
  Map seen; /* From an op's description to the op. */
  LIST(uintptr_t) key;
  uintptr_t writes; /* How many ops so far may have changed memory. */
  OpList open;      /* The hip.begin ops that have not ended yet. */
} Merger;

static void describe(Rewriter *rw, uintptr_t word) {
  PUSH(&rw->arena, ((Merger *)rw->context)->key, word);
}

/* A value inside `owner` goes by its number, which is odd and so unlike any address. */
static uintptr_t identity(const Value *value, const Op *owner) {
  return owner->region_count && value_block(value)->region->op == owner
             ? 2 * (uintptr_t)value->number + 1
             : (uintptr_t)value;
}

/* A product without one merges into a tuned twin, so that tuning the first of them is enough. */
static const Attr *tuning_of(const Op *op) {
  return op_fusion_kind(op) == FUSION_GEMM ? op_attr(op, "tuning") : NULL;
}

static void describe_op(Rewriter *rw, const Op *op, const Op *owner) {
  describe(rw, (uintptr_t)op->kind << 32 | (uintptr_t)op->operand_count);
  describe(rw, (uintptr_t)op->result_count);
  const Attr *attrs =
      op == owner && tuning_of(op) ? dictionary_with(rw->m, op->attrs, "tuning", NULL) : op->attrs;
  describe(rw, attr_count(attrs) ? (uintptr_t)attrs : 0);
  bool swap = op_has(op, COMMUTATIVE) && type_element(op->results->type)->kind != TYPE_COMPLEX &&
              identity(op_operand(op, 0), owner) > identity(op_operand(op, 1), owner);
  for (int i = 0; i < op->operand_count; i++)
    describe(rw, identity(op_operand(op, i ^ swap), owner));
  for (int i = 0; i < op->result_count; i++)
    describe(rw, (uintptr_t)op->results[i].type);
}

/* False for regions within regions, which are not worth comparing. */
static bool describe_regions(Rewriter *rw, const Op *owner) {
  int number = 0;
  for (int i = 0; i < owner->region_count; i++) {
    const Block *block = owner->regions[i].first;
    describe(rw, block ? 1 + block->arguments.count : 0);
    if (!block)
      continue;
    for (size_t j = 0; j < block->arguments.count; j++) {
      block->arguments.at[j]->number = number++;
      describe(rw, (uintptr_t)block->arguments.at[j]->type);
    }
    FOR_EACH_OP (op, block) {
      if (op->region_count)
        return false;
      describe_op(rw, op, owner);
      for (int j = 0; j < op->result_count; j++)
        op->results[j].number = number++;
    }
  }
  return true;
}

/* The next block whose ops so far dominate this one. A fusion or a reducer must stay whole, and an
 * unknown op may be isolated, so the search ends there. */
static const Block *dominating_block(const Block *block) {
  const Op *parent = block->region->op;
  return block != block->region->first                         ? block->region->first
         : parent->kind == OP_WHILE || parent->kind == OP_CASE ? parent->block
                                                               : NULL;
}

/* Ops between markers may not run, so those after them cannot use their results. */
static Op *find_twin(Merger *merger, const Block *block, size_t bytes) {
  merger->key.at[0] = (uintptr_t)block;
  for (size_t depth = merger->open.count + 1; depth-- > 0;) {
    merger->key.at[1] = depth ? (uintptr_t)merger->open.at[depth - 1] : 0;
    Op *twin = map_get(&merger->seen, merger->key.at, bytes);
    if (twin)
      return twin;
  }
  return NULL;
}

static bool merge(Rewriter *rw, Op *op) {
  Merger *merger = rw->context;
  bool loads = op->kind == OP_TO_TENSOR;
  if (op->kind == OP_BEGIN)
    PUSH(&rw->arena, merger->open, op);
  merger->open.count -= op->kind == OP_END;
  if (!loads && !op_is_pure(op)) {
    merger->writes += op->kind != OP_ALLOC && op->kind != OP_ASSERT && op->kind != OP_YIELD;
    return false;
  }
  merger->key.count = 0;
  describe(rw, 0); /* For the block... */
  describe(rw, 0); /* ...and the marker. */
  describe(rw, loads ? merger->writes : 0);
  describe_op(rw, op, op);
  if (!describe_regions(rw, op))
    return false;

  size_t bytes = merger->key.count * sizeof *merger->key.at;
  for (const Block *block = op->block; block; block = loads ? NULL : dominating_block(block)) {
    Op *twin = find_twin(merger, block, bytes);
    if (!twin || !twin->block || (tuning_of(op) && tuning_of(op) != tuning_of(twin)))
      continue;
    for (int i = 0; i < op->result_count; i++)
      value_replace(&op->results[i], &twin->results[i]);
    rewriter_erase(rw, op);
    return true;
  }
  merger->key.at[0] = (uintptr_t)op->block;
  merger->key.at[1] = merger->open.count ? (uintptr_t)merger->open.at[merger->open.count - 1] : 0;
  *map_slot(&rw->arena, &merger->seen, arena_copy(&rw->arena, merger->key.at, bytes), bytes) = op;
  return false;
}

static bool run(Module *m, Op *root, const Step *step) {
  rewrite_within(m, root, merge, &(Merger){0},
                 (RewriteOptions){.max_iterations = 1, .max_rewrites = -1, .once = true});
  return true;
}

const Pass cse_pass = {
    .name = "cse",
    .title = "CSE",
    .help = "Merge equal pure ops, and loads with no write between",
    .form = PREFERS_VALUES,
    .run = run,
};
