#include "plan.h"
#include "syntax/printer.h"

#include <inttypes.h>
#include <math.h>

static const Attr *tuning_of(Kernel *k, const Plan *plan) {
  Module *m = k->m;
  const Attr *tile[] = {attr_i64(m, plan->bm), attr_i64(m, plan->bn)};
  const Attr *cluster[] = {attr_i64(m, plan->cluster.down), attr_i64(m, plan->cluster.across)};
  return DICTIONARY(m, {"target", attr_string(m, k->target->name)},
                    {"kernel", attr_string(m, plan->kernel->name)},
                    {"tile", attr_array(m, tile, 2)},
                    {"ping_pong", plan->cluster.down ? attr_bool(m, plan->ping_pong) : NULL},
                    {"cluster", plan->cluster.down ? attr_array(m, cluster, 2) : NULL},
                    {"split", plan->split ? attr_i64(m, plan->split) : NULL},
                    {"stages", plan->stages ? attr_i64(m, plan->stages) : NULL});
}

const Attr *plan_tuning(Kernel *k, const Plan *plan) {
  return k->lowering->alternative >= 0 ? tuning_of(k, plan) : NULL;
}

const Attr *tuning_asked(const Kernel *k, const Op *op) {
  const Attr *tuning = op_attr(op, "tuning"), *target = dictionary_get(tuning, "target");
  return !target || string_is(attr_text(target), k->target->name) ? tuning : NULL;
}

int64_t tuned_split(const Attr *tuning) {
  const Attr *split = dictionary_get(tuning, "split");
  return split ? attr_integer_value(split) : 0;
}

/* The same text for each spelling of a number or a list. */
static const char *choice_text(Kernel *k, const Attr *value) {
  if (!value)
    return "none";
  if (value->kind == ATTR_INTEGER && !type_is_bool(value->type))
    return format(k->arena, "%" PRId64, attr_integer_value(value));
  if (attr_list_length(value) != 2)
    return attribute_text(k->m, value);
  Ints tile = attr_list(k->m, value);
  return format(k->arena, "[%" PRId64 ", %" PRId64 "]", tile.at[0], tile.at[1]);
}

/* What the plan has for a key. It can make do with fewer stages. */
static const char *offer_text(Kernel *k, const Plan *plan, const char *key) {
  if (string_is(key, "stages") && plan->fewest_stages < plan->stages)
    return format(k->arena, "%d to %d", plan->fewest_stages, plan->stages);
  return choice_text(k, dictionary_get(tuning_of(k, plan), key));
}

static const char *list_offers(Kernel *k, Plans plans, const char *key) {
  Arena *arena = k->arena;
  Text offers = {.arena = arena};
  Map listed = {0};
  for (size_t i = 0; i < plans.count; i++) {
    const char *offer = offer_text(k, &plans.at[i], key);
    void **slot = map_slot(arena, &listed, offer, strlen(offer));
    if (!*slot)
      text_printf(&offers, "%s%s", offers.length ? ", " : "", offer);
    *slot = arena;
  }
  return text_string(&offers);
}

static Plans plans_with(Kernel *k, Plans plans, const char *key, const Attr *wanted) {
  Plans kept = {0};
  for (size_t i = 0; i < plans.count; i++) {
    Plan plan = plans.at[i];
    if (string_is(key, "stages") && attr_integer_value(wanted) >= plan.fewest_stages)
      plan.stages = (int)MIN(plan.stages, attr_integer_value(wanted));
    if (string_is(choice_text(k, dictionary_get(tuning_of(k, &plan), key)), choice_text(k, wanted)))
      PUSH(k->arena, kept, plan);
  }
  return kept;
}

/* Leaves the plans that have all that the attribute asks for. If none has, it leaves them all and
 * says why. */
static const char *narrow(Kernel *k, const Op *op, const Attr *tuning, Plans *plans) {
  static const char *const keys[] = {"kernel", "tile", "ping_pong", "cluster", "split", "stages"};
  Plans left = *plans;
  Text granted = {.arena = k->arena};
  for (size_t i = 0; i < COUNT_OF(keys); i++) {
    const Attr *wanted = dictionary_get(tuning, keys[i]);
    if (!wanted)
      continue;
    const char *asked = format(k->arena, "%s = %.200s", keys[i], choice_text(k, wanted));
    Plans kept = plans_with(k, left, keys[i], wanted);
    if (!kept.count)
      return format(&k->m->arena, "this %s cannot be tuned to %s on %s%s; it can have %s%s",
                    op->kind == OP_ATTENTION ? "attention" : "product", asked, k->target->name,
                    text_string(&granted), string_is(keys[i], "split") ? "a split such as " : "",
                    list_offers(k, left, keys[i]));
    text_printf(&granted, "%s%s", granted.length ? ", " : " with ", asked);
    left = kept;
  }
  *plans = left;
  return NULL;
}

/* With symbolic sizes there are several kernels. One that follows the attribute is enough, and the
 * general kernel, which comes last, speaks for them all. */
bool apply_tuning(Kernel *k, const Op *op, const Attr *tuning, Plans *plans) {
  Lowering *lowering = k->lowering;
  const char *refusal = narrow(k, op, tuning, plans);
  if (k->assumptions.count) {
    lowering->variant_is_tuned |= !refusal;
    lowering->variant_refusal = refusal ? refusal : lowering->variant_refusal;
    return true;
  }
  return !refusal || lowering->variant_is_tuned ||
         diag_error(k->m->diag, op_loc(op), "%s",
                    lowering->variant_refusal ? lowering->variant_refusal : refusal);
}

/* The next best plans differ little, so each that is taken counts against those that are like it.
 * A tie goes to the plan that was offered first. Past the last plan, it stays the last. */
const Plan *best_plan(Kernel *k, Plans plans) {
  static const double same_tile = 1.25, same_split = 1.05;
  const Plan *taken = NULL;
  for (int number = 0; number <= MAX(k->lowering->alternative, 0); number++) {
    const Plan *best = plans.at;
    FOR_EACH (plan, plans) {
      if (taken && plan->kernel == taken->kernel && plan->bm == taken->bm && plan->bn == taken->bn)
        plan->cycles =
            tuning_of(k, plan) == tuning_of(k, taken) ? INFINITY : same_tile * plan->cycles;
      plan->cycles *= taken && (plan->split > 1) == (taken->split > 1) ? same_split : 1;
      best = plan->cycles < best->cycles ? plan : best;
    }
    taken = taken && isinf(best->cycles) ? taken : best;
  }
  return taken;
}
