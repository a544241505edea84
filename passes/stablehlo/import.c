/* Replaces what JAX prints around its computation by ops that the other passes know.
 *
 * Before:  %y = stablehlo.composite "my.gelu" %x {decomposition = @gelu}
 *          %l:2 = stablehlo.custom_call @lapack_spotrf_ffi(%y)
 * After:   the body of @gelu
 *          %l:2 = lmhlo_gpu.cholesky %y
 */
#include "import.h"
#include "dialects/forms.h"
#include "passes/pass.h"

static OpList ops_within(Arena *arena, Op *root) {
  OpList ops = {0};
  FOR_EACH_NESTED_OP (op, root)
    PUSH(arena, ops, op);
  return ops;
}

/* A tuple runs only if each of its uses takes an element. */
static void unpack_tuple(Op *element) {
  Op *tuple = defined_by(op_operand(element, 0), OP_TUPLE);
  int64_t index = op_integer(element, "index", 0);
  if (!tuple || index < 0 || index >= tuple->operand_count ||
      operand_type(tuple, (int)index) != element->results->type)
    return;
  value_replace(element->results, op_operand(tuple, (int)index));
  op_erase(element);
}

static bool needs_import(const Op *root) {
  FOR_EACH_NESTED_OP (op, root)
    if (op->dialect & (STABLEHLO | CHLO | SDY) || op->kind == OP_COMPOSITE ||
        op->kind == OP_DIMENSION_SIZE || op->kind == OP_VALUE_CUSTOM_CALL ||
        op->kind == OP_TUPLE_ELEMENT || op->kind == OP_REAL_DYNAMIC_SLICE)
      return true;
  return false;
}

static bool import(Module *m, Arena *arena, Op *root) {
  OpList ops = ops_within(arena, root);
  for (size_t i = 0; i < ops.count; i++)
    if (ops.at[i]->kind == OP_COMPOSITE)
      expand_composite(m, ops.at[i]);
  const Step *inliner =
      pipeline_parse(m->diag, &m->arena, "builtin.module(inline{default-pipeline=})");
  if (!pipeline_run_on(m, inliner, root, &(PassObserver){.skip_verifier = true}))
    return false;
  ops = ops_within(arena, root);
  for (size_t i = 0; i < ops.count; i++)
    if (ops.at[i]->kind == OP_MESH)
      op_erase(ops.at[i]);
    else if (ops.at[i]->kind == OP_TUPLE_ELEMENT)
      unpack_tuple(ops.at[i]);
    else if (op_is_shorthand(ops.at[i]))
      decompose_op(m, ops.at[i]);
  for (size_t i = ops.count; i-- > 0;)
    if (ops.at[i]->kind == OP_TUPLE && !op_is_used(ops.at[i]))
      op_erase(ops.at[i]);
  lift_shapes(m, arena, ops_within(arena, root));
  return verify_structure(m, root) && verify_shapes(m, root);
}

static bool run(Module *m, Op *root, const Step *step) {
  Arena arena = arena_like(&m->arena);
  bool ok = !needs_import(root) || (verify_shapes(m, root) && import(m, &arena, root));
  arena_destroy(&arena);
  return ok;
}

const Pass import_stablehlo_pass = {
    .name = "import-stablehlo",
    .title = "ImportStableHLO",
    .help = "Inline StableHLO, and replace its composites, custom calls and shape tensors",
    .scope = ON_MODULE,
    .run = run,
};
