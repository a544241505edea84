/* Turns a product, a softmax and a product into one attention. The steps are in attention/.
 *
 * Before:  %s = mhlo.dot_general %q, %k
 *          %p = softmax(select(j <= i, %s * 0.125, -inf))
 *          %o = mhlo.dot_general %p, %v
 * After:   %o = lmhlo_gpu.attention(%q, %k, %v) {attn_scale_value = 0.125, right_bound = 0}
 */
#include "attention/match.h"
#include "clusters.h"
#include "conversions.h"
#include "tidy.h"

/* Gathers the softmax's other factors into one mask, and the selects that hide its NaNs. */
static const char *read_dropout(Match *x) {
  const Type *f32 = type_float(x->space.m, FORMAT_F32);
  Expr *one = expr_constant(x, f32, 1), *zero = expr_constant(x, f32, 0);
  for (size_t i = 0; i < x->softmax.factors.count; i++) {
    Factor factor = x->softmax.factors.at[i];
    Expr *e = expr_of(x, factor.term), *before = x->dropout ? x->dropout : one;
    if (e->scored)
      return "the weights depend on the scores in more ways than through a softmax";
    e = factor.kind == UNLESS ? expr_apply(x, OP_NOT, e, NULL, NULL) : e;
    if (factor.shields)
      x->shield = x->shield ? expr_apply(x, OP_AND, x->shield, e, NULL) : e;
    x->dropout = factor.kind >= WHERE  ? expr_apply(x, OP_SELECT, e, before, zero)
                 : factor.kind == OVER ? expr_apply(x, OP_DIVIDE, before, e, NULL)
                 : x->dropout          ? expr_apply(x, OP_MULTIPLY, before, e, NULL)
                                       : expr_past_widening(e);
  }
  return NULL;
}

static const char *fuse(Match *x, int weights_side) {
  open_second_product(x, weights_side);
  const char *reason = match_softmax(x);
  if (reason)
    return reason;
  x->chain = expr_of(x, x->softmax.scores);
  if ((reason = check_products(x)) || (reason = read_dropout(x)))
    return reason;
  choose_frame(x);
  peel_chain(x);
  build_fused(x);
  return place_fused(x);
}

static bool visit_product(Finder *finder, Op *product, bool remarks) {
  Module *m = finder->m;
  const char *reason = not_attention;
  for (int side = 0; side < 2 && reason; side++) {
    Match x = {finder, arena_like(&m->arena), .second = product};
    x.space = (Space){m, finder->sizes, &x.arena};
    const char *own = fuse(&x, side);
    reason = own && reason != not_attention ? reason : own;
    if (!reason && remarks)
      diag_report(m->diag, SEVERITY_REMARK, op_loc(product),
                  "fused with the softmax and the product on line %d as attention%s",
                  op_loc(x.first).line,
                  x.peeled.first == x.peeled.last ? "" : ", with a region for the scores");
    arena_destroy(&x.arena);
  }
  if (reason && reason != not_attention && remarks)
    diag_report(m->diag, SEVERITY_REMARK, op_loc(product), "'%s' is not fused as attention: %s",
                op_name(m, product), reason);
  return !reason;
}

static bool is_candidate(const Op *op) {
  return op_is_product(op) && op->result_count && !op_attr(op, "lmhlo_gpu.composite") &&
         op->results->type->element->kind == TYPE_FLOAT;
}

static bool may_hold_attention(const Block *body) {
  bool has_exponential = false;
  FOR_EACH_OP (op, body) {
    has_exponential |= op->kind == OP_EXPONENTIAL;
    if (has_exponential && is_candidate(op))
      return true;
  }
  return false;
}

static bool run(Module *m, Op *function, const Step *step) {
  if (!function_is_straight(function))
    return true;
  if (!expand_composite_attention(m, function))
    return false;
  if (!may_hold_attention(op_body(function)))
    return true;
  /* Compilers write the reshapes and transposes between their kernels as views of a temporary. */
  forward_across_views(m, function);
  Finder finder = {m, op_body(function), arena_like(&m->arena), tidy_keeping_sizes(m, function)};
  if (!finder.sizes)
    return false;
  finder.footprints = footprints_create(&finder.arena, function);
  OpList products = {0};
  number_ops(finder.body);
  FOR_EACH_OP (op, finder.body) {
    if (is_candidate(op))
      PUSH(&finder.arena, products, op);
    if (op->kind == OP_GET_GLOBAL && !finder.globals.count)
      finder.globals = symbol_table(&finder.arena, op_parent(function));
  }
  bool changed = false;
  for (size_t i = 0; i < products.count; i++)
    changed |=
        products.at[i]->block && visit_product(&finder, products.at[i], step_flag(step, "remarks"));
  sizes_destroy(finder.sizes);
  arena_destroy(&finder.arena);
  if (!changed)
    return true;
  /* Tidying drops the statistics that nothing wants, and moves the new sizes to the top. */
  erase_dead_ops(finder.body);
  op_compact_regions(m, function);
  bool ok = tidy_function(m, function);
  erase_dead_ops(finder.body);
  return ok;
}

const Pass fuse_attention_pass = {
    .name = "fuse-attention",
    .title = "FuseAttention",
    .help = "Turn a product, a softmax and a product into attention",
    .scope = ON_FUNCTION,
    .form = NEEDS_VALUES,
    .run = run,
    .options = (const PassOption[]){REMARKS_OPTION, {0}},
};
