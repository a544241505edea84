/* Simplifies ops on values, and gathers each region's constants at its top.
 *
 * Before:  %t = mhlo.transpose %x, [1, 0]
 *          %u = mhlo.transpose %t, [1, 0]
 *          %c = mhlo.constant dense<1.0>
 *          %y = mhlo.multiply %u, %c
 * After:   %y is %x
 */
#include "fold.h"
#include "passes/pass.h"
#include "passes/rewrite.h"

/* Equal constants of one region have equal keys. */
typedef struct ConstantKey {
  const Region *region;
  const Attr *attrs;
  size_t kind;
} ConstantKey;

static ConstantKey key_of(const Op *op) {
  return (ConstantKey){op->block->region, op->attrs, op->kind};
}

static Op *gathered_twin(const Map *constants, const Op *op) {
  ConstantKey key = key_of(op);
  Op *twin = map_get(constants, &key, sizeof key);
  return twin && twin->block ? twin : NULL;
}

/* Not further up than its region, so that a fusion or a reducer stays whole. */
static bool gather_constant(Rewriter *rw, Op *op) {
  Map *constants = rw->context;
  Op *twin = gathered_twin(constants, op);
  if (twin && twin != op)
    rewriter_replace(rw, op, VALUES(twin->results));
  if (twin)
    return twin != op;
  Block *entry = op->block->region->first;
  if (op->block != entry ||
      (op->previous && gathered_twin(constants, op->previous) != op->previous))
    op_move(entry, entry->first, op);
  ConstantKey key = key_of(op);
  *map_slot(&rw->arena, constants, arena_copy(&rw->arena, &key, sizeof key), sizeof key) = op;
  return false;
}

typedef Value *Fold(Builder *b, const Op *op);

static Fold *fold_for(const Op *op) {
  switch (op->kind) {
  case OP_MEMREF_DIM:
  case OP_TENSOR_DIM: return fold_dim;
  case OP_BROADCAST:
  case OP_BROADCAST_IN_DIM:
  case OP_CONCATENATE:
  case OP_RESHAPE:
  case OP_SLICE:
  case OP_TRANSPOSE: return fold_movement;
  case OP_DYNAMIC_BROADCAST:
  case OP_DYNAMIC_IOTA:
  case OP_DYNAMIC_RESHAPE: return fold_dynamic;
  default:
    return op_has(op, ELEMENTWISE) ? fold_elementwise : op->dialect == ARITH ? fold_arith : NULL;
  }
}

static bool simplify(Rewriter *rw, Op *op) {
  int64_t condition;
  if (op->kind == OP_ASSERT && constant_integer(op_operand(op, 0), &condition) && condition) {
    rewriter_erase(rw, op);
    return true;
  }
  if (op->result_count != 1)
    return false;
  if (op->kind == OP_CONSTANT || op->kind == OP_ARITH_CONSTANT)
    return gather_constant(rw, op);
  Fold *fold = fold_for(op);
  Builder b = builder_before(rw->m, op);
  Value *result = fold && op_shapes_hold(rw->m, op) ? fold(&b, op) : NULL;
  if (!result || result == op->results)
    return false;
  bool is_new = !result->uses;
  rewriter_replace(rw, op, VALUES(result));
  if (is_new)
    rewriter_visit(rw, result->op);
  return true;
}

static void erase_unreachable_blocks(Arena *arena, Region *region) {
  LIST(Block *) reached = {0};
  FOR_EACH_BLOCK (block, region)
    block->number = block == region->first;
  PUSH(arena, reached, region->first);
  for (size_t i = 0; i < reached.count; i++) {
    const Foreign *branch = reached.at[i]->last->foreign;
    for (size_t j = 0; branch && j < branch->successor_count; j++)
      if (!branch->successors[j]->number++)
        PUSH(arena, reached, branch->successors[j]);
  }
  region->last = region->first;
  for (Block *block; (block = region->last->next);) {
    if (block->number) {
      region->last = block;
      continue;
    }
    FOR_EACH_OP_SAFELY (op, block)
      op_erase(op);
    region->last->next = block->next;
  }
}

static bool run(Module *m, Op *root, const Step *step) {
  RewriteOptions limits = {.max_iterations = step_integer(step, "max-iterations"),
                           .max_rewrites = step_integer(step, "max-num-rewrites"),
                           .bottom_up = !step_flag(step, "top-down")};
  bool simplify_regions = !string_is(step_string(step, "region-simplify"), "disabled");
  for (Op *op = root; simplify_regions && op; op = op_next_within(op, root))
    if (op->kind == OP_FUNC && op->regions->first != op->regions->last)
      erase_unreachable_blocks(&m->arena, op->regions);
  Map constants = {0};
  return rewrite_within(m, root, simplify, &constants, limits) ||
         !step_flag(step, "test-convergence") ||
         op_error(m, root, "was still changing when canonicalize reached its limits");
}

static const PassOption options[] = {
    {"max-iterations", PASS_INTEGER, "10", "Sweeps over the ops, or -1 for no limit"},
    {"max-num-rewrites", PASS_INTEGER, "-1", "Rewrites in each sweep, or -1 for no limit"},
    {"region-simplify", PASS_STRING, "normal", "Unless disabled, erase unreachable blocks",
     "disabled normal aggressive"},
    {"test-convergence", PASS_BOOL, "false", "Fail if a limit ends the rewriting"},
    {"top-down", PASS_BOOL, "true", "Start from the first op rather than the last"},
    {0},
};

const Pass canonicalize_pass = {
    .name = "canonicalize",
    .title = "Canonicalizer",
    .help = "Fold constants, simplify ops on values and erase dead ones",
    .form = PREFERS_VALUES,
    .run = run,
    .options = options,
};
