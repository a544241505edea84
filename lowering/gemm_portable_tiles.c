/* The tilings that the portable family offers: what it multiplies, and what fits a block. */
#include "dialects/product.h"
#include "gemm_portable.h"
#include "portable.h"

enum {
  FRAGMENT = 16,
  LONGEST_OUT_RUN = 4,
  SHALLOWEST_OUTER = 8,
  DEEPEST_OUTER = 64,
  DEEPEST = 512
};
/* A thread's registers for data, which leave enough for addresses: if a processor is to hold two
 * blocks, if it holds one, and of those for the next tiles. */
enum { FEW_REGISTERS = 88, MOST_REGISTERS = 208, MOST_STAGED = 48 };
enum { MOST_STAGE_BYTES = 40 * 1024, MOST_UNROLLED_PRODUCTS = 2048 };

const Type *matrix_element(const Gemm *g) {
  Module *m = g->k->m;
  Family family = g->k->target->family;
  const Type *a = g->a.value->type->element, *b = g->b[0].value->type->element;
  bool cdna = family == CDNA2 || family == CDNA3, nvidia = target_is_nvidia(g->k->target);
  if (family == RDNA2)
    return NULL;
  if (g->sum == type_float(m, FORMAT_F64))
    return cdna || nvidia ? g->sum : NULL;
  if (g->sum == type_integer(m, 32))
    return a == b && a->width == 8 ? a : NULL;
  if (g->sum != type_float(m, FORMAT_F32))
    return NULL;
  /* Both hold every float of 8 bits. f16 is nearer, but CDNA2 takes its subnormals for zero. */
  if (type_float_bits(a) == 8 && type_float_bits(b) == 8)
    return type_float(m, family == CDNA2 ? FORMAT_BF16 : FORMAT_F16);
  if (a == b && type_float_bits(a) == 16)
    return a;
  if (nvidia && product_allows_tf32(g->dots[0]) && product_allows_tf32(g->dots[g->products - 1]))
    return type_float(m, FORMAT_TF32);
  return cdna ? g->sum : NULL;
}

/* What all of a gemm's tilings share. */
static Tiling common_tiling(const Gemm *g) {
  Gemm trial = *g;
  const Type *element = matrix_element(g);
  trial.element = element ? element : g->sum;
  Tiling t = {trial.element,
              !element,
              {choose_feed(&trial, g->a, g->m)},
              (int)index_alignment(g->n, LONGEST_OUT_RUN)};
  for (int i = 0; i < g->products; i++)
    t.feeds[1 + i] = choose_feed(&trial, g->b[i], g->n);
  return t;
}

/* Halves the longer side of a wave's sums, while there are waves and whole fragments. */
static void arrange_waves(const Gemm *g, const Plan *plan, Tiling *t) {
  t->wave_rows = t->wave_columns = 1;
  while (t->wave_rows * t->wave_columns < PORTABLE_THREADS / g->k->target->wave) {
    int rows = plan->bm / t->wave_rows, columns = plan->bn / t->wave_columns;
    if (columns > FRAGMENT * g->products && (columns >= rows || rows == FRAGMENT))
      t->wave_columns *= 2;
    else if (rows > FRAGMENT)
      t->wave_rows *= 2;
    else
      break;
  }
}

static int words(int64_t bytes) { return (int)ceil_divide(bytes, 4); }

/* As kernels/tile.hip lays them out. */
static int stage_bytes(const Gemm *g, const Plan *plan) {
  const Tiling *t = plan->context;
  int padding = t->outer ? (1 + g->products) * (plan->bk + plan->bk / 4) * 16 : 0;
  return (plan->bm + plan->bn) * plan->bk * (int)element_bytes(t->element) + padding;
}

static int sum_registers(const Gemm *g, const Plan *plan) {
  const Tiling *t = plan->context;
  return plan->bm * plan->bn / (t->wave_rows * t->wave_columns * g->k->target->wave) *
         words(element_bytes(g->sum));
}

/* A computed run may also hold a scale. */
static int staged_registers(const Gemm *g, const Plan *plan) {
  const Tiling *t = plan->context;
  int registers = 0;
  for (int side = 0; side <= g->products; side++) {
    Feed feed = t->feeds[side];
    int runs = feed_rows(g, plan, side) * plan->bk / feed.reading.run;
    registers += (int)ceil_divide(runs, PORTABLE_THREADS) *
                 (words(feed.fetch_bytes) + feed.computes + feed.index_registers);
  }
  return registers;
}

static bool is_long(const Plan *plan) { return MAX(plan->bm, plan->bn) > 128; }

/* With two turns of a wave's fragments. Where registers are short, ptxas makes do with one. */
static int data_registers(const Gemm *g, const Plan *plan) {
  const Tiling *t = plan->context;
  const Target *target = g->k->target;
  int rows = plan->bm / t->wave_rows, columns = plan->bn / t->wave_columns;
  int64_t bytes = element_bytes(t->element);
  int turn = t->outer
                 ? (rows * 4 / target->wave + columns / 4) * words(bytes)
                 : (rows + columns) / FRAGMENT * (target->family == RDNA3 && bytes == 2 ? 8 : 4);
  int turns = target_is_nvidia(target) && !t->outer && is_long(plan) ? 1 : 2;
  return sum_registers(g, plan) + staged_registers(g, plan) + turns * turn;
}

/* Deep steps keep more bytes in flight, and pass fewer barriers. */
static bool is_too_deep(const Gemm *g, const Plan *plan) {
  const Tiling *t = plan->context;
  return plan->bk / 2 >= index_highest(g->depth) || staged_registers(g, plan) > MOST_STAGED ||
         data_registers(g, plan) > MOST_REGISTERS || stage_bytes(g, plan) > MOST_STAGE_BYTES ||
         (t->outer && sum_registers(g, plan) * plan->bk > MOST_UNROLLED_PRODUCTS);
}

static bool fit_block(const Gemm *g, Plan *plan, Tiling *t) {
  const Target *target = g->k->target;
  arrange_waves(g, plan, t);
  int shallowest = t->outer ? SHALLOWEST_OUTER : TILE_ROW_BYTES / (int)element_bytes(t->element);
  plan->bk = t->outer ? DEEPEST_OUTER : DEEPEST;
  while (plan->bk > shallowest && is_too_deep(g, plan))
    plan->bk /= 2;
  bool is_large = data_registers(g, plan) > FEW_REGISTERS;
  bool is_huge = data_registers(g, plan) > MOST_REGISTERS;
  t->resident = (target_is_nvidia(target) ? is_large : is_huge) ? 1 : 2;
  t->stage_bytes = stage_bytes(g, plan);
  int gathered = plan->bm * (plan->bn + 4) * (int)element_bytes(g->sum);
  t->gathered_bytes =
      t->out_run < LONGEST_OUT_RUN && gathered <= target->shared_bytes ? gathered : 0;
  /* Small blocks cover each other's refills. A large one needs a second stage for that. */
  bool has_room = 2 * t->stage_bytes * t->resident <= target->shared_bytes;
  plan->stages = is_large && has_room && index_highest(g->depth) > 2 * (int64_t)plan->bk ? 2 : 1;
  /* On CDNA a block that is alone has as many registers again for its sums. */
  return !is_huge || (target->wave == 64 && !t->outer && is_long(plan) &&
                      sum_registers(g, plan) <= MOST_REGISTERS &&
                      data_registers(g, plan) - sum_registers(g, plan) <= MOST_REGISTERS);
}

static const Template portable_kernel = {"portable", estimate_portable, lower_portable};

static void offer_tile(const Gemm *g, Tiling common, int rows, int columns, Plans *plans) {
  Tiling *t = arena_copy(g->k->arena, &common, sizeof common);
  Plan plan = {&portable_kernel,  rows,        columns, .fewest_stages = 1,
               .cluster = {1, 1}, .context = t};
  if (fit_block(g, &plan, t))
    PUSH(g->k->arena, *plans, plan);
}

void offer_portable(const Gemm *g, Plans *plans) {
  Tiling common = common_tiling(g);
  /* What could fill the long tiles on Hopper goes to wgmma, if matrix instructions take it. */
  if (common.outer || g->k->target->family != HOPPER)
    offer_tile(g, common, 128, 256, plans);
  if (!common.outer && g->k->target->family != HOPPER)
    offer_tile(g, common, 256, 128, plans);
  for (int rows = 128; rows >= FRAGMENT; rows /= 2)
    for (int columns = 128; columns >= FRAGMENT * g->products; columns /= 2)
      offer_tile(g, common, rows, columns, plans);
}
