/* The Hopper family's tilings, and how long each takes. */
#include "gemm_hopper.h"

#include <math.h>

enum { SHARED_BYTES = 227 * 1024, BARRIER_BYTES = 1024, PATCH_BYTES = 8 * PATCH_ROWS * LINE_BYTES };
enum { MOST_STAGES = 16, LIGHT_SUMS = 32, LIGHT_BYTES = 113 * 1024 };
enum { BAND = 8 }; /* As in kernels/schedule.hip. */
enum { PROCESSOR_GROUPS = 8 };

/* A box lies within one block's share, and within one product's part or one transposed panel. */
static int box_lines(const Input *input, int lines, int products, int sharers) {
  return (int)greatest_common_divisor(lines / sharers,
                                      input->mapped.transposed ? PANEL : lines / products);
}

Resources resources_of(const Gemm *g, const Plan *plan) {
  const Inputs *inputs = plan->context;
  const Input *a = inputs->at, *b = a + 1;
  Resources r = {b->mapped.transposed ? (int)round_up(plan->bn, PANEL) : plan->bn};
  r.box_a = box_lines(a, plan->bm, 1, plan->cluster.across);
  r.box_b = box_lines(b, r.b_lines, g->products, plan->cluster.down);
  r.sums = MAX(plan->bm, PANEL) * plan->bn / (plan->ping_pong ? 128 : 256) +
           (inputs->short_sums ? plan->bn / 2 : 0);
  int ring = plan->stages * (plan->bm + r.b_lines) * LINE_BYTES + BARRIER_BYTES;
  r.light = r.sums <= LIGHT_SUMS && ring + PATCH_BYTES <= LIGHT_BYTES;
  r.patches = !r.light && ring + 2 * PATCH_BYTES <= SHARED_BYTES ? 2 : 1;
  r.shared_bytes = ring + r.patches * PATCH_BYTES;
  return r;
}

bool has_patches(const Gemm *g, const Plan *plan) {
  const Inputs *inputs = plan->context;
  return inputs->result_takes_patches && plan->split == 1 && plan->bn / g->products >= PANEL;
}

/* The model's factors are fitted to timings on an H100, so that it picks a plan near the fastest.
 */

/* Two things that overlap take as long as the slower one, and a little more if they are close. */
static double overlapped(double a, double b) { return cbrt(a * a * a + b * b * b); }

/* The lines that a step needs of a tile's `rows` of an operand that has `size`. */
static double lines_of(const Input *input, int rows, double size, double depth) {
  if (!input->mapped.transposed)
    return fmin(rows, size);
  /* The short lines of a narrow operand all fall in a few slices of the cache. */
  return (size < PANEL ? 1.71 : ceil(fmin(rows, size) / PANEL)) * fmin(depth, PANEL);
}

/* What each costs L2, if `users` blocks need it at about the same time. Multicast serves a cluster
 * with one request. Without it, blocks that lie in the same group of processors, and ask for the
 * same aligned line, are answered as one. */
static double line_share(const Input *input, int sharers, double users) {
  if (sharers > 1 || input->alignment < LINE_BYTES)
    return (input->alignment < 32 ? 1.57 : 1) / sharers;
  return PROCESSOR_GROUPS * (1 - pow(1 - 1.0 / PROCESSOR_GROUPS, users)) / users;
}

/* The rows that the average tile multiplies. A ragged group's last one is half full on average, and
 * a cluster that shares it out skips the slabs that are empty. */
static double multiplied_rows(const Gemm *g, const Plan *plan, double m) {
  if (!g->scheduler->cuts_rows || plan->cluster.down == 1 || !plan->ping_pong || plan->bm <= PANEL)
    return MAX(plan->bm, PANEL);
  double rows = m / plan->cluster.down;
  return fmax(plan->bm * (rows + PANEL / 2.0) / (rows + plan->bm / 2.0), PANEL);
}

/* A step is bound by the tensor cores or the shared memory that feeds them, by the requests of its
 * own block and of all blocks, and by the latency of barriers and of memory. */
static double estimate_step(const Gemm *g, const Plan *plan, const Work *work) {
  const Inputs *inputs = plan->context;
  const Input *a = inputs->at, *b = a + 1;
  const Extents *e = &work->largest;
  double rows = multiplied_rows(g, plan, e->m), bn = plan->bn, n = e->n * g->products;
  double products = rows * bn / 32, reads = rows / 64 * (64 + bn) + plan->bm + bn;
  double multiplying = fmax(0.76 * products + 0.26 * reads, 0.572 * reads);
  /* Taking turns, nothing multiplies while short sums are added up. */
  multiplying *= inputs->short_sums && plan->ping_pong ? 1.6 : 1;
  /* The tiles in flight fill a band, and then the next. */
  double blocks = work->tiles / work->waves, down = ceil(e->m / plan->bm), across = ceil(n / bn);
  down = fmin(down, fmax(BAND * plan->cluster.down, blocks / across));
  across = fmax(fmin(across, blocks / down), 1);
  /* Ragged groups put the blocks that need the same weights out of step. */
  down = g->scheduler->cuts_rows ? 1 : down;
  double a_lines = lines_of(a, plan->bm, e->m, e->depth),
         b_lines = lines_of(b, plan->bn, n, e->depth);
  double own = a_lines * line_share(a, plan->cluster.across, 1) +
               b_lines * line_share(b, plan->cluster.down, 1);
  double all = blocks / g->k->target->processors *
               (a_lines * line_share(a, plan->cluster.across, across) +
                b_lines * line_share(b, plan->cluster.down, down));
  return overlapped(overlapped(multiplying, overlapped(1.67 * own, 3.3 * all)),
                    overlapped(98, 1920.0 / plan->stages)) +
         0.192 * all + (cluster_blocks(plan) > 1 ? 8 : 0);
}

/* A processor's time for its tiles, while memory takes so long for them all. */
static double estimate_tiles(const Gemm *g, const Plan *plan, const Work *work, int sums,
                             double memory) {
  const Inputs *inputs = plan->context;
  double products = work->steps * estimate_step(g, plan, work);
  double results = (double)MAX(plan->bm, PANEL) * plan->bn / (plan->split > 1 ? 1 : g->products);
  double storing = results * (plan->split == 1 && inputs->result_alignment < 16 ? 0.156 : 0.084);
  /* A consumer that finishes a tile alone hides less latency, and less still with few registers. */
  double op = !plan->ping_pong ? 0.011 : sums > 128 ? 0.037 : 0.03;
  double waiting = sums > 64 ? 0.07 * g->streamed_bytes : 0;
  double epilogue = storing + (plan->split > 1 ? 0 : results * (op * g->epilogue_ops + waiting));
  /* A tile's stores go on while the next is multiplied. With ping-pong its whole epilogue does. */
  double tile = plan->ping_pong
                    ? fmax(overlapped(products, 1.38 * storing), (products + epilogue) / 2)
                    : products + epilogue - 0.374 * storing;
  /* Over several tiles, a large cluster gains little on lines that would be merged anyway. */
  bool aligned = MIN(inputs->at[0].alignment, inputs->at[1].alignment) == LINE_BYTES;
  tile *= aligned && cluster_blocks(plan) > 2 ? 1.15 : 1;
  return overlapped((work->waves - 1) * tile + products, memory) + 0.411 * epilogue;
}

static double estimate(const Gemm *g, const Plan *plan) {
  const Inputs *inputs = plan->context;
  Resources resources = resources_of(g, plan);
  Work work = gemm_work(g, plan);
  double stored = (double)element_bytes(operand_type(g->stores.at[0], 1)->element);
  double each = g->streamed_bytes + stored * (inputs->result_alignment < 32 ? 1.4 : 1);
  double bytes = work.a_bytes + work.b_bytes + (plan->split > 1 ? 0 : work.results * each);
  return inputs->packing + 3000 - (resources.light ? 350 : 0) + 30 * (cluster_blocks(plan) - 1) +
         estimate_tiles(g, plan, &work, resources.sums, bytes / 1730);
}

static const Template hopper_kernel = {"wgmma", estimate, lower_hopper, .counts_in_int = true};

/* Boxes start at multiples of 8 lines, where the swizzle does. */
static bool suits(const Gemm *g, const Plan *plan, Resources resources) {
  const Inputs *inputs = plan->context;
  const Input *a = inputs->at, *b = a + 1;
  int columns = plan->bn / g->products;
  /* An epilogue needs registers for what it loads, and for the addresses of further stores. */
  int most_sums = g->stores.count > 1 ? 128 : g->epilogue_loads && !inputs->short_sums ? 160 : 192;
  return resources.sums <= most_sums && (plan->bm >= PANEL || !a->mapped.transposed) &&
         (columns == 16 || columns % 32 == 0) &&
         (!b->mapped.transposed || columns % PANEL == 0 || (g->products == 1 && columns > PANEL)) &&
         resources.box_a % 8 == 0 && resources.box_b % 8 == 0;
}

static int stages_within(const Plan *plan, Resources resources, int bytes) {
  int stage = (plan->bm + resources.b_lines) * LINE_BYTES;
  return MIN(MOST_STAGES, (bytes - BARRIER_BYTES - PATCH_BYTES) / stage);
}

static void offer_clusters(const Gemm *g, Plan plan, Plans *plans) {
  static const Cluster clusters[] = {{1, 1}, {2, 1}, {1, 2}, {2, 2},
                                     {4, 1}, {1, 4}, {2, 4}, {4, 2}};
  for (size_t i = 0; i < COUNT_OF(clusters); i++) {
    plan.cluster = clusters[i];
    Resources resources = resources_of(g, &plan);
    if (!suits(g, &plan, resources))
      continue;
    int most = plan.stages = stages_within(&plan, resources, SHARED_BYTES);
    PUSH(g->k->arena, *plans, plan);
    plan.stages = stages_within(&plan, resources, LIGHT_BYTES);
    if (resources.sums <= LIGHT_SUMS && plan.stages < most)
      PUSH(g->k->arena, *plans, plan);
  }
}

void offer_hopper(const Gemm *g, Plans *plans) {
  static const struct {
    int bm;
    bool ping_pong;
    int bn[8];
  } tiles[] = {{128, false, {256, 224, 192, 160, 128, 96, 64}},
               {256, false, {128, 96}},
               {128, true, {192, 160, 128, 96, 64, 32, 16}},
               {192, true, {128}},
               {256, true, {64}},
               {64, true, {256, 192, 160, 128, 96, 64, 32, 16}},
               {32, true, {128, 64, 32}},
               {16, true, {128, 64, 32, 16}}};
  Inputs *inputs = NEW(g->k->arena, Inputs, 1);
  if (!survey_inputs(g, inputs))
    return;
  int bk = LINE_BYTES / (int)element_bytes(inputs->at[0].element);
  for (size_t i = 0; i < COUNT_OF(tiles); i++)
    for (size_t j = 0; j < COUNT_OF(tiles[i].bn) && tiles[i].bn[j]; j++)
      offer_clusters(g,
                     (Plan){&hopper_kernel, tiles[i].bm, tiles[i].bn[j], bk, .fewest_stages = 2,
                            .ping_pong = tiles[i].ping_pong, .context = inputs,
                            .depth = inputs->depth},
                     plans);
}
