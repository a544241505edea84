/* Chooses a tiling for the portable family, and generates its loaders. */
#include "gemm.h"
#include "portable.h"

#include <math.h>

enum { THREADS = 256, LONGEST_OUT_RUN = 4 };

typedef struct Tiling {
  int bm, bn;
} Tiling;

static const Tiling tilings[] = {{128, 128}, {128, 64}, {64, 128}, {64, 64}, {32, 64}, {32, 128}};

/* A tile's time goes to multiplying and to moving its two edges, and tiles run in waves. */
static double estimate(const Gemm *g, Tiling t) {
  double tiles = typical_size(g->batches) * ceil(typical_size(g->m) / t.bm) *
                 ceil(typical_size(g->n) * g->products / t.bn);
  return ceil(tiles / g->k->target->processors) * (t.bm * t.bn + 64.0 * (t.bm + t.bn));
}

/* Waves lie two along the rows and the rest along the columns, if each then has a fragment. */
static int wave_rows(const Gemm *g, Tiling t) {
  int waves = THREADS / g->k->target->wave, fragments = t.bn / g->products / 16;
  return MAX(2, waves / fragments);
}

static Tiling choose_tiling(const Gemm *g) {
  /* Sums and fragments must leave registers for the next tiles, also when they come element by
   * element. */
  int most_sums = element_bytes(g->sum) > 4 ? 64 * 64 : 128 * 128;
  Tiling best = {0};
  for (const Tiling *t = tilings; t < tilings + COUNT_OF(tilings); t++)
    if (t->bm * t->bn <= most_sums && t->bm >= 16 * wave_rows(g, *t) &&
        (!best.bm || estimate(g, *t) < estimate(g, best)))
      best = *t;
  return best;
}

/* How a thread reads an operand: so many elements at once, along k or else along the rows. */
typedef struct Reading {
  bool transposed;
  int run;
} Reading;

static const Point *loader_point(const Gemm *g, Scope *s, Operand operand, const Index *rows,
                                 Reading reading) {
  Algebra *a = g->k->algebra;
  const Index *batch = index_variable(a, "batch", g->batches, 1);
  const Index *row =
      reading.transposed ? scope_axis(s, "row", rows) : index_variable(a, "row", rows, 1);
  const Index *depth =
      reading.transposed ? index_variable(a, "k", g->depth, 1) : scope_axis(s, "k", g->depth);
  return operand_point(g, operand, batch, row, depth);
}

static Reading choose_reading(const Gemm *g, Operand operand, const Index *rows) {
  for (int run = 16 / (int)element_bytes(g->element); run > 1; run /= 2)
    for (int transposed = 0; transposed < 2; transposed++) {
      Reading reading = {transposed, run};
      Scope *s = scope_create(g->k, NULL, run);
      if (index_alignment(transposed ? rows : g->depth, run) == run &&
          loads_a_run(s, operand.value, loader_point(g, s, operand, rows, reading)))
        return reading;
    }
  Matrix matrix;
  return (Reading){operand_matrix(g, operand, &matrix) && index_is(matrix.row_stride, 1), 1};
}

static void define_loader(const Gemm *g, const char *name, Operand operand, const Index *rows,
                          Reading reading) {
  Kernel *k = g->k;
  Scope *s = scope_create(k, NULL, reading.run);
  emit_operand(s, operand.value, loader_point(g, s, operand, rows, reading), g->element);
  scope_define(
      s, format(k->arena, "Run<Element, %d> %s(Int batch, Int row, Int k)", reading.run, name));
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

bool lower_gemm_portable(const Gemm *g) {
  Kernel *k = g->k;
  Tiling t = choose_tiling(g);
  Reading a = choose_reading(g, g->a, g->m), b = choose_reading(g, g->b[0], g->n);
  include_templates(g);
  int64_t most_tiles = saturating_multiply(
      index_highest(g->batches),
      saturating_multiply(ceil_divide(index_highest(g->m), t.bm),
                          ceil_divide(index_highest(g->n), t.bn / g->products)));
  kernel_declare_int(k, MAX(MAX(index_highest(g->m), index_highest(g->n)),
                            MAX(index_highest(g->depth), most_tiles)));
  gemm_declare(g, t.bm, t.bn, 1);
  kernel_printf(k, "  static constexpr int WAVE_ROWS = %d, A_RUN = %d, B_RUN = %d;\n",
                wave_rows(g, t), a.run, b.run);
  kernel_printf(k, "  static constexpr bool TRANSPOSED_A = %s, TRANSPOSED_B = %s;\n",
                bool_text(a.transposed), bool_text(b.transposed));
  kernel_printf(k, "  static constexpr bool ONE_TILE = %s;\n",
                bool_text(most_tiles <= most_blocks(THREADS)));
  gemm_define_finish(g, (int)index_alignment(g->n, LONGEST_OUT_RUN), false);
  define_loader(g, "load_a", g->a, g->m, a);
  for (int i = 0; i < g->products; i++)
    define_loader(g, format(k->arena, "load_b%d", i), g->b[i], g->n, b);
  kernel_printf(
      k,
      "\n  DEVICE Run<Element, B_RUN> load_b(int product, Int batch, Int column, Int k) const {\n"
      "    return %sload_b0(batch, column, k);\n  }\n",
      g->products > 1 ? "product ? load_b1(batch, column, k) : " : "");
  return kernel_launch(k, (Launch){"gemm", "gemm_portable",
                                   format(k->arena, "portable %dx%d", t.bm, t.bn),
                                   gemm_tiles(g, t.bm, t.bn / g->products), gemm_flops(g), THREADS,
                                   .shared_bytes = (t.bm + t.bn) * TILE_ROW_BYTES});
}
