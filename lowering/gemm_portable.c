/* The portable family's tilings, and its problem. */
#include "gemm_loader.h"
#include "ir/scalar.h"
#include "portable.h"

#include <math.h>

enum { THREADS = 256, LONGEST_OUT_RUN = 4 };

/* Shared memory holds the operands' own type if that is safe to sum, and otherwise a wider one. */
static const Type *element_of(const Gemm *g) {
  const Type *operand = g->a.value->type->element;
  return operand->format && operand->format->bits == 8 ? type_float(g->k->m, FORMAT_BF16)
         : operand->format || operand == g->sum        ? operand
                                                       : g->sum;
}

/* A step's time goes to multiplying and to moving the tile's two edges, and tiles run in waves. */
static double estimate(const Gemm *g, const Plan *plan) {
  Work work = gemm_work(g, plan);
  double step = (plan->bm * plan->bn + 64.0 * (plan->bm + plan->bn)) / 24;
  return 3000 + ceil(work.tiles / g->k->target->processors) * (work.steps + 2) * step;
}

/* Waves lie two along the rows and the rest along the columns, if each then has a fragment. */
static int wave_rows(const Gemm *g, const Plan *plan) {
  int waves = THREADS / g->k->target->wave, fragments = plan->bn / g->products / 16;
  return MAX(2, waves / fragments);
}

static void include_templates(const Gemm *g) {
  Kernel *k = g->k;
  stored_type(k, g->sum);
  if (!g->sum->format)
    kernel_include(k, "scalar");
  kernel_include(k, "schedule");
  include_tile_layer(k);
  kernel_include(k, "gemm_portable");
}

static bool lower(Gemm *g, const Plan *plan) {
  Kernel *k = g->k;
  g->element = element_of(g);
  Reading a = choose_reading(g, g->a, g->m), b = choose_reading(g, g->b[0], g->n);
  include_templates(g);
  Value *tiles = gemm_declare(g, plan);
  int64_t count;
  bool one_tile = g->scheduler == &dense_scheduler && constant_integer(tiles, &count) &&
                  count <= most_blocks(THREADS);
  kernel_printf(k, "  static constexpr int WAVE_ROWS = %d, A_RUN = %d, B_RUN = %d;\n",
                wave_rows(g, plan), a.run, b.run);
  kernel_printf(k, "  static constexpr bool TRANSPOSED_A = %s, TRANSPOSED_B = %s;\n",
                bool_text(a.transposed), bool_text(b.transposed));
  kernel_printf(k, "  static constexpr bool ONE_TILE = %s;\n", bool_text(one_tile));
  gemm_define_finish(g, (int)index_alignment(g->n, LONGEST_OUT_RUN), false);
  define_loader(g, "load_a", g->a, g->m, a);
  for (int i = 0; i < g->products; i++)
    define_loader(g, format(k->arena, "load_b%d", i), g->b[i], g->n, b);
  kernel_printf(
      k,
      "\n  DEVICE Run<Element, B_RUN> load_b(int product, Int batch, Int column, Int k) const {\n"
      "    return %sload_b0(batch, column, k);\n  }\n",
      g->products > 1 ? "product ? load_b1(batch, column, k) : " : "");
  return gemm_launch(g, plan,
                     (Launch){.function = "gemm_portable",
                              .blocks = tiles,
                              .threads = THREADS,
                              .shared_bytes = (plan->bm + plan->bn) * TILE_ROW_BYTES,
                              .starts_early = g->partials || !g->epilogue_loads});
}

static const GemmKernel portable_kernel = {"portable", estimate, lower};

void offer_portable(const Gemm *g, Plans *plans) {
  static const int tiles[][2] = {{128, 128}, {128, 64}, {64, 128}, {64, 64}, {32, 64}, {32, 128}};
  /* Sums and fragments must leave registers for the next tiles, also when they come element by
   * element. */
  int most_sums = element_bytes(g->sum) > 4 ? 64 * 64 : 128 * 128;
  for (size_t i = 0; i < COUNT_OF(tiles); i++) {
    Plan plan = {&portable_kernel, tiles[i][0],
                 tiles[i][1],      TILE_ROW_BYTES / (int)element_bytes(element_of(g)),
                 .stages = 1,      .fewest_stages = 1,
                 .cluster = {1, 1}};
    if (plan.bm * plan.bn <= most_sums && plan.bm >= 16 * wave_rows(g, &plan))
      PUSH(g->k->arena, *plans, plan);
  }
}
