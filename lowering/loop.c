/* Fusions with neither a product nor a reduction: each thread does one run of every result. */
#include "transpose.h"

enum { THREADS = 256 };

void declare_loop(Kernel *k, const Index *count, int threads, int run) {
  kernel_include(k, "loop");
  kernel_printf(k, "  static constexpr int THREADS = %d, RUN = %d;\n", threads, run);
  kernel_printf(k, "  static constexpr bool HAS_TAIL = %s;\n",
                bool_text(index_alignment(count, run) < run));
  define_size(k, "count", count);
}

/* The run from `first` on, counted in the first result's order in memory. */
static void define_apply(Kernel *k, OpList stores, const char *name, int run, const Index *count) {
  Value *buffer = op_operand(stores.at[0], 1);
  const Point *shape = kernel_shape(k, buffer);
  const Index *at[MAX_RANK] = {0};
  Scope *s = scope_create(k, NULL, run);
  point_spread(k, at, shape, memory_order(k, buffer), scope_axis(s, "first", count));
  emit_stores_at(s, stores, shape, point_create(k->algebra, at, shape->rank), NULL);
  scope_define(s, format(k->arena, "void %s(Int first)", name));
}

bool lower_loop(Kernel *k) {
  OpList stores = fusion_stores(k);
  const Index *count = kernel_count(k, op_operand(stores.at[0], 1));
  Transposition transposition;
  if (find_transposition(k, stores, &transposition))
    return lower_transpose(k, stores, transposition);
  int run = preferred_run(k, count);
  /* A small problem is quicker spread thinly over the whole device. */
  while (run > 1 && index_highest(count) < (int64_t)run * THREADS * 16)
    run /= 2;
  kernel_declare_int(k, index_highest(count));
  declare_loop(k, count, THREADS, run);
  define_apply(k, stores, "apply_run", run, count);
  if (index_alignment(count, run) < run)
    define_apply(k, stores, "apply_one", 1, count);
  return kernel_launch(k, (Launch){"loop", "loop", format(k->arena, "loop, %d a thread", run),
                                   host_ceil_divide(k, host_size(k, count), (int64_t)run * THREADS),
                                   .threads = THREADS});
}
