/* Replaces what JAX prints around its computation by ops that the other passes know.
 *
 * Before:  %y = stablehlo.composite "my.gelu" %x {decomposition = @gelu}
 *          %l:2 = stablehlo.custom_call @lapack_spotrf_ffi(%y)
 * After:   the body of @gelu
 *          %l:2 = lmhlo_gpu.cholesky %y
 */
#include "dialects/forms.h"
#include "passes/pass.h"

static OpList ops_within(Arena *arena, Op *root) {
  OpList ops = {0};
  FOR_EACH_NESTED_OP (op, root)
    PUSH(arena, ops, op);
  return ops;
}

static void replace_op(Op *op, Op *replacement) {
  for (int i = 0; i < op->result_count; i++)
    value_replace(&op->results[i], &replacement->results[i]);
  op_erase(op);
}

static void expand_composite(Module *m, Op *op) {
  Builder b = builder_before(m, op);
  replace_op(op, build_op(&b, OP_CALL, op_operands(&m->arena, op), op_result_types(&m->arena, op),
                          DICTIONARY(m, {"callee", op_attr(op, "decomposition")})));
}

/* These ops only stand for others, and would hide them from the matchers. */
static bool is_wrapper(const Op *op) {
  const OpInfo *info = op_info(op);
  return (op->kind == OP_VALUE_CUSTOM_CALL || op->kind == OP_BARRIER ||
          op->dialect & (CHLO | SDY)) &&
         info->decompose && !(info->unsupported && info->unsupported(op));
}

static bool needs_import(const Op *root) {
  FOR_EACH_NESTED_OP (op, root)
    if (op->dialect & (STABLEHLO | CHLO | SDY) || op->kind == OP_COMPOSITE || is_wrapper(op))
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
    else if (is_wrapper(ops.at[i]))
      decompose_op(m, ops.at[i]);
  return verify_structure(m, root) && verify_shapes(m, root);
}

static bool run(Module *m, Op *root, const Step *step) {
  Arena arena = arena_like(&m->arena);
  bool ok = !needs_import(root) || (verify_shapes(m, root) && import(m, &arena, root));
  arena_destroy(&arena);
  return ok;
}

const Pass import_stablehlo_pass = {
    "import-stablehlo", "ImportStableHLO",
    "Inline StableHLO, and replace its composites, custom calls and shape tensors", ON_MODULE,
    .run = run};
