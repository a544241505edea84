/* Chooses a gemm's kernel, tile and split by their estimated times, and declares that choice. */
#include "gemm.h"

#include <math.h>

enum { MOST_SLICES = 256, MOST_PARTIAL_BYTES = 48 << 20 };

static double operand_bytes(Operand operand) {
  return (double)element_bytes(operand.value->type->element);
}

static double usable_processors(const Gemm *g, const Plan *plan) {
  return g->k->target->processors - stranded_processors(plan);
}

static const Index *plan_depth(const Gemm *g, const Plan *plan) {
  return plan->depth ? plan->depth : g->depth;
}

/* A window comes back to the same elements of its input. */
static double a_elements(const Gemm *g, const Extents *e) {
  double visits = e->count * e->m * e->depth;
  return g->a.window ? fmin(visits, typical_count(g->k, g->a.value)) : visits;
}

Work gemm_work(const Gemm *g, const Plan *plan) {
  Work work = {0};
  FOR_EACH (e, g->extents) {
    double down = e->m / (plan->bm * plan->cluster.down), n = e->n * g->products;
    /* Groups of unknown size leave their last tile half full on average. */
    down = g->scheduler->cuts_rows ? fmax(down + 0.5, fmin(e->m, 1)) : ceil(down);
    double tiles = e->count * down * ceil(n / (plan->bn * plan->cluster.across)) *
                   cluster_blocks(plan) * plan->split;
    double steps =
        ceil(ceil((plan->depth ? typical_size(plan->depth) : e->depth) / plan->bk) / plan->split);
    work.tiles += tiles;
    work.steps += tiles * steps;
    work.most_steps = fmax(work.most_steps, steps);
    work.a_bytes += a_elements(g, e) * operand_bytes(g->a);
    work.b_bytes += e->count * n * e->depth * operand_bytes(g->b[0]);
    work.results += e->count * e->m * e->n;
    work.largest = (Extents){1, fmax(work.largest.m, e->m), fmax(work.largest.n, e->n),
                             fmax(work.largest.depth, e->depth)};
  }
  work.steps /= fmax(work.tiles, 1);
  /* Tiles that differ in length, or in number from run to run, even out. */
  double waves = work.tiles / usable_processors(g, plan);
  work.waves =
      fmax(work.steps == work.most_steps && !g->scheduler->cuts_rows ? ceil(waves) : waves + 0.4,
           fmax(work.most_steps / fmax(work.steps, 1), 1));
  return work;
}

static bool can_split(const Gemm *g, const Plan *plan, int64_t split) {
  return split == 1 || (g->scheduler == &dense_scheduler && split > 1 && split <= MOST_SLICES &&
                        split <= ceil_divide(index_highest(plan_depth(g, plan)), plan->bk) &&
                        partial_bytes(g, (int)split) <= MOST_PARTIAL_BYTES);
}

/* None is about a convolution's phases that have nothing to multiply. */
static const Attr *gemm_tuning(const Gemm *g) {
  if (g->a.window && !g->depth->count)
    return NULL;
  return tuning_asked(g->k, g->dots[g->dots[1] && !op_attr(g->dots[0], "tuning")]);
}

/* Splits that just fill some part or multiple of the device, and the one that was asked for. */
static void add_splits(const Gemm *g, Plan plan, Plans *plans) {
  static const double fills[] = {0.125, 0.25, 0.5, 1, 2, 3, 4};
  plan.split = 1;
  double filling = usable_processors(g, &plan) / fmax(gemm_work(g, &plan).tiles, 1);
  double steps = ceil(typical_size(plan_depth(g, &plan)) / plan.bk);
  int64_t splits[2 + COUNT_OF(fills)] = {1, tuned_split(gemm_tuning(g))};
  for (size_t i = 0; i < COUNT_OF(fills); i++) {
    double most = fmax(floor(fmin(fmin(fills[i] * filling, steps), MOST_SLICES)), 1);
    splits[2 + i] = (int64_t)ceil(steps / fmax(ceil(steps / most), 1));
  }
  for (size_t i = 0; i < COUNT_OF(splits); i++)
    if (ints_find((Ints){splits, i}, splits[i]) < 0 && can_split(g, &plan, splits[i])) {
      plan.split = (int)splits[i];
      PUSH(g->k->arena, *plans, plan);
    }
}

static const Plan *choose_plan(const Gemm *g) {
  Kernel *k = g->k;
  Plans tilings = {0}, plans = {0};
  if (k->target->family == HOPPER)
    offer_hopper(g, &tilings);
  offer_portable(g, &tilings);
  offer_halo(g, &tilings);
  for (size_t i = 0; i < tilings.count; i++)
    add_splits(g, tilings.at[i], &plans);
  if (!apply_tuning(k, g->dots[0], gemm_tuning(g), &plans))
    return NULL;
  FOR_EACH (plan, plans)
    plan->cycles =
        plan->kernel->estimate(g, plan) + (plan->split > 1 ? estimate_merge(g, plan->split) : 0);
  return best_plan(k, plans);
}

bool gemm_lower(Gemm *g) {
  const Plan *plan = choose_plan(g);
  if (!plan)
    return false;
  if (plan->split == 1)
    return plan->kernel->lower(g, plan);
  g->partials = allocate_partials(g, plan->split);
  return plan->kernel->lower(g, plan) && lower_merge(g, plan->split);
}

static Value *define_dense(const Gemm *g, int rows, int columns) {
  Kernel *k = g->k;
  Value *down = host_ceil_divide(k, host_size(k, g->m), rows),
        *across = host_ceil_divide(k, host_size(k, g->n), columns);
  return host_apply(k, OP_MULI, host_apply(k, OP_MULI, down, across), host_size(k, g->batches));
}

const Scheduler dense_scheduler = {"DenseScheduler", define_dense};

static bool is_multiple(const Index *size, int unit) { return index_alignment(size, unit) == unit; }

/* The most that Int must count to. */
static int64_t highest_count(const Gemm *g, int rows, int columns, int split) {
  int64_t m = index_highest(g->m), n = index_highest(g->n);
  int64_t tiles = saturating_multiply(
      saturating_multiply(index_highest(g->batches), split * (int64_t)g->extents.count),
      saturating_multiply(ceil_divide(m, rows), ceil_divide(n, columns)));
  return MAX(MAX(m, n), MAX(index_highest(g->depth), tiles));
}

Value *gemm_declare(const Gemm *g, const Plan *plan) {
  Kernel *k = g->k;
  int rows = plan->bm * plan->cluster.down, columns = plan->bn / g->products * plan->cluster.across;
  kernel_declare_int(k, plan->kernel->counts_in_int ? 0
                                                    : highest_count(g, rows, columns, plan->split));
  kernel_printf(k, "  using Element = %s;\n  using Sum = %s;\n  using Scheduler = %s<Problem>;\n",
                stored_type(k, g->element), stored_type(k, g->sum), g->scheduler->name);
  kernel_printf(k, "  static constexpr int BM = %d, BN = %d, BK = %d, STAGES = %d;\n", plan->bm,
                plan->bn, plan->bk, plan->stages);
  kernel_printf(k, "  static constexpr int PRODUCTS = %d, CLUSTER = %d, ACROSS = %d, SPLIT = %d;\n",
                g->products, cluster_blocks(plan), plan->cluster.across, plan->split);
  kernel_printf(
      k, "  static constexpr bool WHOLE_ROWS = %s, WHOLE_COLUMNS = %s, WHOLE_STEPS = %s;\n",
      bool_text(!g->scheduler->cuts_rows && is_multiple(g->m, rows)),
      bool_text(is_multiple(g->n, columns)), bool_text(is_multiple(plan_depth(g, plan), plan->bk)));
  define_size(k, "batches", g->batches);
  define_size(k, "m", g->m);
  define_size(k, "n", g->n);
  define_size(k, "k", plan_depth(g, plan));
  if (g->partials)
    kernel_printf(k, "  int slice;\n  DEVICE Problem part(int i) const {\n    Problem p = *this;\n"
                     "    p.slice = i;\n    return p;\n  }\n");
  else if (!g->scheduler->uses_table)
    kernel_printf(k, "  DEVICE Problem part(int) const { return *this; }\n");
  return host_apply(k, OP_MULI, g->scheduler->define(g, rows, columns),
                    host_constant(k, plan->split));
}

bool gemm_launch(const Gemm *g, const Plan *plan, Launch launch) {
  Kernel *k = g->k;
  Text choice = {.arena = k->arena};
  text_printf(&choice, "%s %dx%d", plan->kernel->name, plan->bm, plan->bn);
  if (plan->stages > 1)
    text_printf(&choice, ", %d stages", plan->stages);
  if (plan->ping_pong)
    text_append(&choice, ", ping-pong");
  if (cluster_blocks(plan) > 1)
    text_printf(&choice, ", cluster %dx%d", plan->cluster.down, plan->cluster.across);
  if (plan->split > 1)
    text_printf(&choice, ", split %d", plan->split);
  if (g->scheduler->uses_table)
    text_printf(&choice, ", %zu groups", g->extents.count);
  else if (g->scheduler->cuts_rows)
    text_append(&choice, ", ragged");
  launch.name = g->a.window ? "convolution" : "gemm";
  launch.choice = text_string(&choice);
  launch.flops = g->flops;
  launch.cluster = cluster_blocks(plan);
  launch.tuning = plan_tuning(k, plan);
  return kernel_launch(k, launch);
}
