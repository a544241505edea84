/* A ragged gemm's scheduler, which reads the sizes of its groups on the device. */
#include "dialects/product.h"
#include "gemm_groups.h"

#include <math.h>

enum { SIZE_RUN = 4, TYPICAL_GROUPS = 16 };

/* Every block scans the groups, so each takes several tiles. The blocks that a processor holds at
 * once mostly divide this. */
enum { MOST_BLOCKS_PER_PROCESSOR = 6 };

static void define_sizes(const Gemm *g, const char *name, int run) {
  Kernel *k = g->k;
  Scope *s = scope_create(k, NULL, run);
  const Index *group = scope_axis(s, "group", g->batches);
  Value *sizes = op_operand(g->dots[0], GROUP_SIZES);
  scope_return(s, "Size", emit_value(s, sizes, point_create(k->algebra, &group, 1)));
  scope_define(s, format(k->arena, "Run<Size, %d> %s(Int group)", run, name));
}

static Value *define_ragged(const Gemm *g, int rows, int columns) {
  Kernel *k = g->k;
  kernel_printf(k, "  using Size = %s;\n  static constexpr int SIZE_RUN = %d;\n",
                stored_type(k, operand_type(g->dots[0], GROUP_SIZES)->element), SIZE_RUN);
  kernel_define_fault(k, "report_negative()", g->dots[0],
                      "a group size is out of range: one is negative");
  kernel_define_fault(k, "report_excess()", g->dots[0],
                      "a group size is out of range: they add up to more than the rows");
  define_sizes(g, "group_size", 1);
  define_sizes(g, "group_sizes", SIZE_RUN);
  /* Each group that has rows may end in a part of a tile, and so may the rows after the last. */
  Value *m = host_size(k, g->m), *ends = host_apply(k, OP_MINSI, host_size(k, g->batches), m);
  Value *down = host_apply(k, OP_ADDI, host_ceil_divide(k, m, rows), ends);
  Value *tiles = host_apply(k, OP_MULI, down, host_ceil_divide(k, host_size(k, g->n), columns));
  Value *most =
      host_apply(k, OP_MULI, host_processors(k), host_constant(k, MOST_BLOCKS_PER_PROCESSOR));
  /* The sizes are checked even if there is no tile. */
  return host_apply(k, OP_MINSI, host_at_least(k, tiles, 1), most);
}

static const Scheduler ragged_scheduler = {"RaggedScheduler", define_ragged, .cuts_rows = true};

void schedule_ragged(Gemm *g) {
  int64_t groups;
  if (!index_is_constant(g->batches, &groups))
    groups = TYPICAL_GROUPS;
  Extents *extents = g->extents.at;
  extents->count = fmax(fmin((double)groups, extents->m), 1);
  extents->m /= extents->count;
  g->scheduler = &ragged_scheduler;
}
