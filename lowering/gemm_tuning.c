#include "gemm_tuning.h"
#include "dialects/verify.h"
#include "syntax/printer.h"

#include <inttypes.h>

const Attr *tuning_of(const Gemm *g, const Plan *plan) {
  Module *m = g->k->m;
  const Attr *tile[] = {attr_i64(m, plan->bm), attr_i64(m, plan->bn)};
  return DICTIONARY(m, {"target", attr_string(m, g->k->target->name)},
                    {"kernel", attr_string(m, plan->kernel->name)},
                    {"tile", attr_array(m, tile, 2)}, {"ping_pong", attr_bool(m, plan->ping_pong)},
                    {"cluster", attr_i64(m, plan->cluster)}, {"split", attr_i64(m, plan->split)},
                    {"stages", attr_i64(m, plan->stages)});
}

/* One that names another target is not about this kernel. */
static const Attr *tuning_asked(const Gemm *g) {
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

static bool keep_matching(const Gemm *g, Plans *plans, const char *key, const Attr *wanted) {
  Kernel *k = g->k;
  Text others = {.arena = k->arena};
  Map listed = {0};
  size_t kept = 0;
  for (size_t i = 0; i < plans->count; i++) {
    Plan plan = plans->at[i];
    if (string_is(key, "stages") && attr_integer_value(wanted) >= plan.fewest_stages)
      plan.stages = (int)MIN(plan.stages, attr_integer_value(wanted));
    const char *own = choice_text(k, dictionary_get(tuning_of(g, &plan), key));
    void **slot = map_slot(k->arena, &listed, own, strlen(own));
    if (string_is(own, choice_text(k, wanted)))
      plans->at[kept++] = plan;
    else if (!*slot)
      text_printf(&others, "%s%s", others.length ? ", " : "", own);
    *slot = k;
  }
  if (kept)
    plans->count = kept;
  /* The kernel for unusual symbolic sizes does the best that it can. */
  if (kept || (k->lowering->is_usual && !k->assumptions.count))
    return true;
  kernel_fail(k, g->dots[0],
              format(k->arena, "cannot be tuned with %s = %s for %s; it can have %s", key,
                     choice_text(k, wanted), k->target->name, text_string(&others)));
  return false;
}

bool apply_tuning(const Gemm *g, Plans *plans) {
  static const char *const keys[] = {"kernel", "tile", "ping_pong", "cluster", "split", "stages"};
  const Attr *tuning = tuning_asked(g);
  for (size_t i = 0; i < COUNT_OF(keys); i++) {
    const Attr *wanted = dictionary_get(tuning, keys[i]);
    if (wanted && !keep_matching(g, plans, keys[i], wanted))
      return false;
  }
  return true;
}
