/* The problem that kernels/gemm_portable.hip is given. */
#include "gemm_portable.h"
#include "portable.h"

bool lower_portable(Gemm *g, const Plan *plan) {
  Kernel *k = g->k;
  const Tiling *t = plan->context;
  g->element = t->element;
  kernel_include(k, "schedule");
  include_tile_layer(k);
  kernel_include(k, "gemm_portable");
  Value *tiles = gemm_declare(g, plan);
  int64_t count;
  bool one_tile = g->scheduler == &dense_scheduler && constant_integer(tiles, &count) &&
                  count <= most_blocks(PORTABLE_THREADS);
  int shared_bytes = MAX(plan->stages * t->stage_bytes, t->gathered_bytes);
  kernel_printf(k, "  static constexpr int WAVE_ROWS = %d, WAVE_COLUMNS = %d, SHARED_BYTES = %d;\n",
                t->wave_rows, t->wave_columns, shared_bytes);
  kernel_printf(k, "  static constexpr bool OUTER = %s, GATHERS = %s, ONE_TILE = %s;\n",
                bool_text(t->outer), bool_text(t->gathered_bytes), bool_text(one_tile));
  gemm_define_finish(g, t->out_run, false);
  define_feed(g, "A", g->a, g->m, t->feeds[0].reading, feed_is_direct(g, plan, 0));
  for (int i = 0; i < g->products; i++)
    define_feed(g, format(k->arena, "B%d", i), g->b[i], g->n, t->feeds[1 + i].reading,
                feed_is_direct(g, plan, 1 + i));
  if (g->products == 1)
    kernel_printf(k, "  using B1 = B0;\n");
  return gemm_launch(g, plan,
                     (Launch){.function = "gemm_portable",
                              .blocks = tiles,
                              .threads = PORTABLE_THREADS,
                              .shared_bytes = shared_bytes,
                              .resident = t->resident,
                              .starts_early = g->partials || !g->epilogue_loads});
}
