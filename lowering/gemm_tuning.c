#include "gemm_tuning.h"
#include "syntax/printer.h"

#include <inttypes.h>
#include <math.h>

const Attr *tuning_of(const Gemm *g, const Plan *plan) {
  Module *m = g->k->m;
  const Attr *tile[] = {attr_i64(m, plan->bm), attr_i64(m, plan->bn)};
  const Attr *cluster[] = {attr_i64(m, plan->cluster.down), attr_i64(m, plan->cluster.across)};
  return DICTIONARY(m, {"target", attr_string(m, g->k->target->name)},
                    {"kernel", attr_string(m, plan->kernel->name)},
                    {"tile", attr_array(m, tile, 2)}, {"ping_pong", attr_bool(m, plan->ping_pong)},
                    {"cluster", attr_array(m, cluster, 2)}, {"split", attr_i64(m, plan->split)},
                    {"stages", attr_i64(m, plan->stages)});
}

/* One that names another target is not about this kernel, nor is any about a convolution's phases
 * that have nothing to multiply. */
static const Attr *tuning_asked(const Gemm *g) {
  if (g->a.window && !g->depth->count)
    return NULL;
  const Attr *tuning = op_attr(g->dots[0], "tuning");
  tuning = tuning || !g->dots[1] ? tuning : op_attr(g->dots[1], "tuning");
  const Attr *target = dictionary_get(tuning, "target");
  return !target || string_is(attr_text(target), g->k->target->name) ? tuning : NULL;
}

int64_t tuned_split(const Gemm *g) {
  const Attr *split = dictionary_get(tuning_asked(g), "split");
  return split ? attr_integer_value(split) : 0;
}

/* The same text for each spelling of a number or a list. */
static const char *choice_text(Kernel *k, const Attr *value) {
  if (value->kind == ATTR_INTEGER && !type_is_bool(value->type))
    return format(k->arena, "%" PRId64, attr_integer_value(value));
  if (attr_list_length(value) != 2)
    return attribute_text(k->m, value);
  Ints tile = attr_list(k->m, value);
  return format(k->arena, "[%" PRId64 ", %" PRId64 "]", tile.at[0], tile.at[1]);
}

/* What the plan has for a key. It can make do with fewer stages. */
static const char *offer_text(const Gemm *g, const Plan *plan, const char *key) {
  if (string_is(key, "stages") && plan->fewest_stages < plan->stages)
    return format(g->k->arena, "%d to %d", plan->fewest_stages, plan->stages);
  return choice_text(g->k, dictionary_get(tuning_of(g, plan), key));
}

static const char *list_offers(const Gemm *g, Plans plans, const char *key) {
  Arena *arena = g->k->arena;
  Text offers = {.arena = arena};
  Map listed = {0};
  for (size_t i = 0; i < plans.count; i++) {
    const char *offer = offer_text(g, &plans.at[i], key);
    void **slot = map_slot(arena, &listed, offer, strlen(offer));
    if (!*slot)
      text_printf(&offers, "%s%s", offers.length ? ", " : "", offer);
    *slot = arena;
  }
  return text_string(&offers);
}

static Plans plans_with(const Gemm *g, Plans plans, const char *key, const Attr *wanted) {
  Kernel *k = g->k;
  Plans kept = {0};
  for (size_t i = 0; i < plans.count; i++) {
    Plan plan = plans.at[i];
    if (string_is(key, "stages") && attr_integer_value(wanted) >= plan.fewest_stages)
      plan.stages = (int)MIN(plan.stages, attr_integer_value(wanted));
    if (string_is(choice_text(k, dictionary_get(tuning_of(g, &plan), key)), choice_text(k, wanted)))
      PUSH(k->arena, kept, plan);
  }
  return kept;
}

/* Leaves the plans that have all that the attribute asks for. If none has, it leaves them all and
 * says why. */
static const char *narrow(const Gemm *g, const Attr *tuning, Plans *plans) {
  static const char *const keys[] = {"kernel", "tile", "ping_pong", "cluster", "split", "stages"};
  Kernel *k = g->k;
  Plans left = *plans;
  Text granted = {.arena = k->arena};
  for (size_t i = 0; i < COUNT_OF(keys); i++) {
    const Attr *wanted = dictionary_get(tuning, keys[i]);
    if (!wanted)
      continue;
    const char *asked = format(k->arena, "%s = %.200s", keys[i], choice_text(k, wanted));
    Plans kept = plans_with(g, left, keys[i], wanted);
    if (!kept.count)
      return format(&k->m->arena, "this product cannot be tuned to %s on %s%s; it can have %s%s",
                    asked, k->target->name, text_string(&granted),
                    string_is(keys[i], "split") ? "a split such as " : "",
                    list_offers(g, left, keys[i]));
    text_printf(&granted, "%s%s", granted.length ? ", " : " with ", asked);
    left = kept;
  }
  *plans = left;
  return NULL;
}

/* With symbolic sizes there are several kernels. One that follows the attribute is enough, and the
 * general kernel, which comes last, speaks for them all. */
bool apply_tuning(const Gemm *g, Plans *plans) {
  Kernel *k = g->k;
  Lowering *lowering = k->lowering;
  const char *refusal = narrow(g, tuning_asked(g), plans);
  if (k->assumptions.count) {
    lowering->variant_is_tuned |= !refusal;
    lowering->variant_refusal = refusal ? refusal : lowering->variant_refusal;
    return true;
  }
  return !refusal || lowering->variant_is_tuned ||
         diag_error(k->m->diag, op_loc(g->dots[0]), "%s",
                    lowering->variant_refusal ? lowering->variant_refusal : refusal);
}

/* The next best plans differ little, so each that is taken counts against those that are like it.
 */
const Plan *alternative_plan(const Gemm *g, const Plan *const *ranking, size_t count, int number) {
  static const double same_tile = 1.25, same_split = 1.05;
  double *cycles = NEW(g->k->arena, double, count);
  for (size_t i = 0; i < count; i++)
    cycles[i] = ranking[i]->cycles;
  const Plan *taken = ranking[0];
  for (; number > 0; number--) {
    size_t best = 0;
    for (size_t i = 0; i < count; i++) {
      const Plan *plan = ranking[i];
      if (plan->kernel == taken->kernel && plan->bm == taken->bm && plan->bn == taken->bn)
        cycles[i] = tuning_of(g, plan) == tuning_of(g, taken) ? INFINITY : same_tile * cycles[i];
      cycles[i] *= (plan->split > 1) == (taken->split > 1) ? same_split : 1;
      best = cycles[i] < cycles[best] ? i : best;
    }
    if (isinf(cycles[best]))
      break;
    taken = ranking[best];
  }
  return taken;
}
