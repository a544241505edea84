/* The Hopper family's tilings, and how long each takes. */
#include "gemm_hopper.h"

#include <math.h>

enum { SHARED_BYTES = 227 * 1024, BARRIER_BYTES = 1024, PATCH_BYTES = 8 * PATCH_ROWS * LINE_BYTES };
enum { MOST_STAGES = 16, LIGHT_SUMS = 32, LIGHT_BYTES = 113 * 1024 };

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

/* The model's factors are a least-squares fit to 3,000 timings on an H100. */

/* Two things that overlap take as long as the slower one, and a little more if they are close. */
static double overlapped(double a, double b) { return cbrt(a * a * a + b * b * b); }

/* What a step asks of L2 for a tile's `rows` of an operand that has `size`, in aligned lines. */
static double requests(const Input *input, int rows, double size, double depth) {
  double weight = input->alignment == LINE_BYTES ? 1 : input->alignment >= 32 ? 1.5 : 2.33;
  if (!input->mapped.transposed)
    return weight * fmin(rows, size);
  /* The short lines of a narrow operand all fall in a few slices of the cache. */
  return weight * (size < PANEL ? 2 : ceil(fmin(rows, size) / PANEL)) * fmin(depth, PANEL);
}

/* Neighbours that start together ask for the same lines of B at the same time, and are answered as
 * one even without a cluster. */
static int sharers_of_b(const Plan *plan, const Work *work) {
  const Inputs *inputs = plan->context;
  bool in_step =
      work->waves == 1 && inputs->at[1].alignment == LINE_BYTES && work->largest.m > plan->bm;
  return MAX(plan->cluster.down, in_step ? 2 : 1);
}

/* A step is bound by the tensor cores or the shared memory that feeds them, by the requests of its
 * own block and of all blocks, and by the latency of barriers and of memory. */
static double estimate_step(const Gemm *g, const Plan *plan, const Work *work) {
  const Inputs *inputs = plan->context;
  const Extents *e = &work->largest;
  double rows = MAX(plan->bm, PANEL), bn = plan->bn;
  double multiplying =
      fmax(0.934 * rows * bn / 32, 0.715 * (rows / 64 * (64 + bn) + plan->bm + bn));
  /* Taking turns, nothing multiplies while short sums are added up. */
  multiplying *= inputs->short_sums && plan->ping_pong ? 1.6 : 1;
  double asked =
      requests(&inputs->at[0], plan->bm, e->m, e->depth) / plan->cluster.across +
      requests(&inputs->at[1], plan->bn, e->n * g->products, e->depth) / sharers_of_b(plan, work);
  double busy = work->tiles / work->waves / g->k->target->processors;
  return overlapped(overlapped(multiplying, asked * overlapped(0.757, 2.2 * busy)),
                    overlapped(98, 1540.0 / plan->stages)) +
         (cluster_blocks(plan) > 1 ? 26 : 0);
}

/* A processor's time for its tiles. */
static double estimate_tiles(const Gemm *g, const Plan *plan, const Work *work, int sums) {
  const Inputs *inputs = plan->context;
  double products = work->steps * estimate_step(g, plan, work);
  double results = (double)MAX(plan->bm, PANEL) * plan->bn / (plan->split > 1 ? 1 : g->products);
  double storing = results * (plan->split == 1 && inputs->result_alignment < 16 ? 0.164 : 0.082);
  /* A consumer that finishes a tile alone hides less latency, and less still with few registers. */
  double op = !plan->ping_pong ? 0.011 : sums > 128 ? 0.037 : 0.03;
  double epilogue = storing + (plan->split > 1 ? 0 : results * op * g->epilogue_ops);
  /* A tile's stores go on while the next is multiplied. With ping-pong its whole epilogue does. */
  double tile = plan->ping_pong
                    ? fmax(overlapped(products, 1.38 * storing), (products + epilogue) / 2)
                    : products + epilogue - 0.3 * storing;
  return (work->waves - 1) * tile + products + (plan->ping_pong ? 0.92 : 1) * epilogue;
}

static double estimate(const Gemm *g, const Plan *plan) {
  const Inputs *inputs = plan->context;
  Resources resources = resources_of(g, plan);
  Work work = gemm_work(g, plan);
  double written = plan->split > 1
                       ? 0
                       : work.results * (inputs->result_alignment < 32 ? 1.77 : 1) *
                             (double)element_bytes(operand_type(g->stores.at[0], 1)->element);
  return inputs->packing + (resources.light ? 2690 : 3110) +
         overlapped(estimate_tiles(g, plan, &work, resources.sums),
                    (work.a_bytes + work.b_bytes + written) / 1630);
}

static const GemmKernel hopper_kernel = {"wgmma", estimate, lower_hopper, .counts_in_int = true};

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
               {256, false, {192, 160, 128, 96}},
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
