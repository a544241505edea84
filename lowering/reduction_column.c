/* Reductions whose rows are contiguous in memory. */
#include "reduction.h"

enum { THREADS = 256, MOST_LANES = 32, MOST_SHARED_BYTES = 32 << 10 };

typedef struct Arrangement {
  int run, lanes;
} Arrangement;

static Arrangement arrange(const Reduction *r) {
  Kernel *k = r->k;
  int64_t bytes = r->phases.at[0].bytes;
  /* The partial results are few, so merging them needs threads more than it needs wide loads. */
  int run = r->part == MERGE ? 1 : preferred_run(k, point_product(k->algebra, r->shape));
  Arrangement a = {(int)index_alignment(r->rows, run), r->part == MERGE ? 8 : MOST_LANES};
  while (a.run > 1 && a.run * bytes > 128)
    a.run /= 2;
  while (a.lanes > 1 && (a.lanes * a.run >= 2 * typical_size(r->rows) ||
                         THREADS / 32 * bytes * a.lanes > MOST_SHARED_BYTES))
    a.lanes /= 2;
  return a;
}

static Value *group_count(const Reduction *r, Arrangement a) {
  return host_ceil_divide(r->k, host_size(r->k, r->rows), (int64_t)a.lanes * a.run);
}

/* A second launch is worth it only if it saves each thread a good many steps. */
Value *column_slices(const Reduction *r) {
  Arrangement a = arrange(r);
  int64_t depth = THREADS / a.lanes;
  if (index_highest(r->columns) <= 64 * depth)
    return host_constant(r->k, 1);
  return useful_slices(r, group_count(r, a), 8 * depth);
}

bool lower_column_reduction(const Reduction *r) {
  Kernel *k = r->k;
  Arrangement a = arrange(r);
  reduction_declare(r, THREADS, a.run);
  kernel_printf(k, "\n  static constexpr int LANES = %d;\n", a.lanes);

  Scope *s = scope_create(k, NULL, a.run);
  const Index *row = scope_axis(s, "row", r->rows),
              *column = index_variable(k->algebra, "column", r->columns, 1);
  reduction_accumulate(r, s, 0, row, column, "partials[lane]");
  reduction_store_full(r, s, row, column, NULL);
  scope_define(s, "void accumulate(Int row, Int column, Run<Partial0, RUN> &partials)");

  s = scope_create(k, NULL, a.run);
  row = scope_axis(s, "row", r->rows);
  Code partial = lane_code(s, "partials");
  reduction_bind(r, s, 0, row, partial);
  reduction_store_rows(r, s, row, "slice", partial, NULL);
  scope_define(s, "void finish(Int row, Int slice, const Run<Partial0, RUN> &partials)");

  const char *choice =
      format(k->arena, "%s, %d rows a block",
             (const char *[]){"columns", "slices of columns", "merge"}[r->part], a.lanes * a.run);
  return kernel_launch(
      k, (Launch){
             "reduce", "column_reduction", choice,
             host_apply(k, OP_MULI, group_count(r, a), host_size(k, r->slices)), .threads = THREADS,
             .shared_bytes = (int)(r->phases.at[0].bytes * a.lanes * (THREADS / k->target->wave))});
}
