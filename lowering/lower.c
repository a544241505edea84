/* Replaces each fusion by launches of the kernels that compute it.
 *
 * Before:  "lmhlo_gpu.gemm"(%a, %b, %c)
 * After:   hip.kernel @gemm_0 { "..." }
 *          hip.launch @gemm_0 grid(%c4) flops(%f) (read %a, read %b, write %c)
 */
#include "depthwise.h"
#include "dialects/control.h"
#include "dialects/forms.h"
#include "dialects/fusion.h"
#include "dialects/hints.h"
#include "gemv.h"
#include "ir/buffer.h"
#include "lowering/alternatives.h"
#include "passes/pass.h"
#include "scope.h"
#include "variants.h"

enum { MOST_FUSED_OPS = 5000 };

static bool lower_kernel(Kernel *k) {
  find_needs(k);
  switch (fusion_kind(k->fusion)) {
  case FUSION_GEMM: return suits_gemv(k) ? lower_gemv(k) : lower_gemm(k);
  case FUSION_CONVOLUTION: return suits_depthwise(k) ? lower_depthwise(k) : lower_convolution(k);
  case FUSION_ATTENTION: return lower_attention(k);
  case FUSION_TRIANGULAR: return lower_triangular(k);
  case FUSION_INDEXING: return lower_indexing(k);
  case FUSION_REDUCTION: return lower_reduction(k);
  default: return lower_loop(k);
  }
}

/* The first variant whose assumptions hold runs, or else the general kernel. */
static bool lower_kernels(Lowering *lowering, Arena *arena, Op *fusion) {
  Assumptions variants[] = {narrow_case(lowering, arena, fusion),
                            usual_case(lowering, arena, fusion)};
  lowering->variant_is_tuned = false;
  lowering->variant_refusal = NULL;
  Value *earlier = NULL;
  for (size_t i = 0; i < COUNT_OF(variants); i++) {
    if (!variants[i].count)
      continue;
    Kernel *k = kernel_create(lowering, arena, fusion, variants[i]);
    Value *holds = host_assumptions_hold(k);
    Value *any = earlier ? build_binary(&k->host, OP_ORI, earlier, holds) : holds;
    lowering->in_variant = earlier ? build_binary(&k->host, OP_XORI, earlier, any) : holds;
    earlier = any;
    if (!lower_kernel(k))
      return false;
  }
  lowering->in_variant = earlier;
  return lower_kernel(kernel_create(lowering, arena, fusion, (Assumptions){0}));
}

/* Drops the stores of no elements, and returns whether any others are left. */
static bool has_work(Op *fusion) {
  bool any = false;
  FOR_EACH_OP_SAFELY (op, op_body(fusion)) {
    if (op->kind == OP_MATERIALIZE && ints_product(operand_type(op, 1)->shape) == 0)
      op_erase(op);
    else
      any |= op->kind == OP_MATERIALIZE;
  }
  return any;
}

static bool lower_fusion(Lowering *lowering, Op *fusion) {
  int64_t count = 0, groups = 0;
  FOR_EACH_NESTED_OP (op, fusion)
    count++, groups += op->kind == OP_DOT_GENERAL;
  if (count > MOST_FUSED_OPS * MAX(groups, 1))
    return op_error(lowering->m, fusion, "holds more than the limit of %d ops", MOST_FUSED_OPS);
  scratch_enter(lowering->scratch, fusion);
  Arena arena = arena_like(&lowering->m->arena);
  bool ok = !has_work(fusion) || lower_kernels(lowering, &arena, fusion);
  arena_destroy(&arena);
  return ok;
}

static bool lower_alternatives(Lowering *lowering, Op *fusion, bool is_tuned) {
  for (int i = 0; i < ALTERNATIVES; i++, lowering->step++) {
    lowering->alternative = i;
    if ((is_tuned || !i) && !lower_fusion(lowering, fusion))
      return false;
  }
  return true;
}

/* Whatever else is left of a function once its fusions are gone must be host code. */
static bool finish_function(Module *m, Op *function) {
  FOR_EACH_OP_BACKWARD (op, op_body(function)) {
    if (op->kind == OP_FUSION || (op_is_pure(op) && !op_has(op, VIEW) && !op_is_used(op)))
      op_erase(op);
  }
  nest_control_flow(m, function);
  Block *body = op_body(function);
  for (size_t i = 0; i < body->arguments.count; i++)
    if (body->arguments.at[i]->type->kind == TYPE_TENSOR)
      return op_error(m, function, "takes tensors, but only buffers can be lowered; use --compile");
  FOR_EACH_OP (op, body)
    for (int i = 0; i < op->result_count; i++)
      if (op->results[i].type->kind == TYPE_TENSOR)
        return op_error(
            m, op,
            "makes a tensor outside any fusion, but only buffers can be lowered; use --compile");
  return true;
}

typedef struct Stored {
  Value *buffer;
  Footprint footprint;
} Stored;
typedef LIST(Stored) Stores;

/* A kernel reads before it writes, and keeps no order among its stores. */
static bool needs_no_order(Module *m, const Op *fusion) {
  Arena arena = arena_like(&m->arena);
  Map stored_by_root = {0};
  bool ok = true;
  FOR_EACH_OP (op, op_body(fusion)) {
    if (op->kind != OP_TO_TENSOR && op->kind != OP_MATERIALIZE)
      continue;
    Value *buffer = op_operand(op, op->operand_count - 1);
    Footprint touched = buffer_footprint(buffer);
    void **slot = map_slot_of(&arena, &stored_by_root, root_identity(touched.root));
    Stores *stores = *slot = *slot ? *slot : NEW(&arena, Stores, 1);
    for (size_t i = 0; ok && i < stores->count; i++)
      if (footprints_overlap(stores->at[i].footprint, touched) &&
          buffers_overlap(stores->at[i].buffer, buffer))
        ok = op_error(m, op,
                      "touches what its fusion has stored already; --compile regroups such ops");
    if (op->kind == OP_MATERIALIZE)
      PUSH(&arena, *stores, (Stored){buffer, touched});
  }
  arena_destroy(&arena);
  return ok;
}

static bool lower_function(Lowering *lowering, Op *function, const bool *tuned) {
  Module *m = lowering->m;
  if (!verify_runnable(m, function) || !hint_random_inputs(m, function))
    return false;
  flatten_control_flow(m, function, true);
  wrap_in_fusions(m, function);
  FOR_EACH_OP (op, op_body(function))
    if (op->kind == OP_FUSION && !needs_no_order(m, op))
      return false;
  separate_overlaps(m, function);
  *lowering = (Lowering){m,
                         lowering->target,
                         lowering->first_function,
                         lowering->headers,
                         lowering->kernels,
                         lowering->symbols,
                         lowering->alternative,
                         lowering->zeroed_words,
                         function,
                         sizes_create(m, function)};
  lowering->scratch = scratch_create(m, function);
  bool ok = lowering->sizes;
  FOR_EACH_OP (op, op_body(function))
    if (ok && op->kind == OP_FUSION && tuned) {
      ok = lower_alternatives(lowering, op, *tuned++);
    } else if (ok && op->kind == OP_FUSION) {
      ok = lower_fusion(lowering, op);
      lowering->step++;
    }
  if (lowering->sizes)
    sizes_destroy(lowering->sizes);
  scratch_place(lowering->scratch);
  return ok && finish_function(m, function);
}

static bool lower_module(Module *m, Op *module, const Target *target, const bool *tuned) {
  Lowering lowering = {m, target, .alternative = -1};
  if (op_attr(module, "hip.format_version"))
    return op_error(m, module, "has been lowered already; lower the original again");
  lowering.symbols = symbol_table(&m->arena, module);
  bool ok = true;
  FOR_EACH_OP (op, op_body(module)) {
    if (op->kind == OP_MODULE)
      return op_error(m, op, "is nested in another, which cannot be lowered");
    if (op->kind != OP_FUNC || !op_body(op))
      continue;
    lowering.first_function = lowering.first_function ? lowering.first_function : op;
    ok &= lower_function(&lowering, op, tuned);
  }
  op_set_attr(m, module, "hip.format_version", attr_i64(m, FORMAT_VERSION));
  op_set_attr(m, module, "hip.target", attr_string(m, lowering.target->name));
  return ok;
}

bool lower_with_alternatives(Module *m, const Target *target, const bool *tuned) {
  return lower_module(m, m->root, target, tuned);
}

static bool run(Module *m, Op *module, const Step *step) {
  const Target *target = target_find(m, NOWHERE, step_string(step, "target"));
  return target && lower_module(m, module, target, NULL);
}

static const PassOption options[] = {
    {"target", PASS_STRING, NULL, "The architecture, such as gfx942 or sm_90a"}, {0}};

const Pass lower_to_hip_pass = {.name = "lower-to-hip",
                                .title = "LowerToHip",
                                .help = "Turn functions on buffers into kernels and launches",
                                .scope = ON_MODULE,
                                .needs_shapes = true,
                                .run = run,
                                .options = options};
