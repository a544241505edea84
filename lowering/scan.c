/* A reduce_window whose windows are the prefixes, or the suffixes, of one dimension. */
#include "indexing.h"

#include <inttypes.h>

enum { EACH = 4, ROWS_ACROSS = 32, SHARED_BYTES = 32768 };
/* A block combines the totals of the slices before its own one by one, which limits those. */
enum { ENOUGH_BLOCKS = 512, MOST_SLICES = 256, LEAST_STEPS = 2 };

typedef struct Scan {
  const Op *op;
  Pooling pooling;
  const Point *shape;
  Ints others; /* The dimensions that count rows, in their order in memory. */
  const Index *rows;
  int64_t length, span, slices;
  int depth;
  bool across;
} Scan;

static Scan plan_scan(Kernel *k, const Op *op) {
  Scan c = {op, pooling_of(k->m, op), kernel_shape(k, op->results), .depth = 1};
  Ints order = memory_order(k, op_operand(fusion_stores(k).at[0], 1));
  int64_t *others = NEW(k->arena, int64_t, order.count);
  double inner = 1;
  for (size_t i = 0; i < order.count; i++) {
    inner = order.at[i] == c.pooling.scanned ? 1 : inner * typical_size(c.shape->at[order.at[i]]);
    if (order.at[i] != c.pooling.scanned)
      others[c.others.count++] = order.at[i];
  }
  c.others.at = others;
  c.rows = count_along(k, c.shape, c.others);
  c.length = op->results->type->shape.at[c.pooling.scanned];
  c.across = inner > 1;
  while ((int64_t)c.depth * EACH < c.length &&
         2 * c.depth * MIN(inner, ROWS_ACROSS) <= INDEXING_THREADS)
    c.depth *= 2;
  int64_t step = (int64_t)c.depth * EACH,
          blocks = (int64_t)(typical_size(c.rows) * c.depth / INDEXING_THREADS) + 1;
  int64_t slices = MIN(ceil_divide(ENOUGH_BLOCKS, blocks), MOST_SLICES);
  c.span = MAX(ceil_divide(c.length, slices * step), LEAST_STEPS) * step;
  c.slices = ceil_divide(c.length, c.span);
  return c;
}

static const Point *scan_point(Kernel *k, const Scan *c) {
  Algebra *a = k->algebra;
  const Index *at[MAX_RANK] = {0},
              *place = index_variable(a, "place", index_constant(a, c->length), 1);
  point_spread(k, at, c->shape, c->others, index_variable(a, "row", c->rows, 1));
  at[c->pooling.scanned] =
      c->pooling.reversed ? index_subtract(a, index_constant(a, c->length - 1), place) : place;
  return point_create(a, at, c->shape->rank);
}

static void define_state(Kernel *k, const Scan *c, const char *signature, int first,
                         const Point *point) {
  Scope *s = scope_create(k, NULL, 1);
  text_printf(&s->after, "return %s;\n", emit_state(s, c->op, first, point).text);
  scope_define(s, signature);
}

/* `totals` is made by the first launch that needs it. */
static bool launch_scan(Kernel *k, const Scan *c, bool finds_totals, Value **totals) {
  kernel_include(k, "scan");
  kernel_declare_int(k, MAX(saturating_multiply(index_highest(c->rows), c->slices), c->length));
  kernel_printf(k,
                "  static constexpr int THREADS = %d, DEPTH = %d, EACH = %d, SLICES = %" PRId64
                ";\n  static constexpr Int LENGTH = %" PRId64 ", SPAN = %" PRId64
                ";\n  static constexpr bool ACROSS = %s, TOTALS = %s;\n",
                INDEXING_THREADS, c->depth, EACH, c->slices, c->length, c->span,
                bool_text(c->across), bool_text(finds_totals));
  define_size(k, "rows", c->rows);
  int bytes = declare_combiner(k, c->op);
  if (bytes * INDEXING_THREADS > SHARED_BYTES)
    kernel_fail(k, c->op, "carries more than the limit of 128 bytes from element to element");
  kernel_printf(k, "  DEVICE State then(State x, State y) const { return combine(%s); }\n",
                c->pooling.reversed ? "y, x" : "x, y");
  define_state(k, c, "State initial()", c->op->result_count, point_create(k->algebra, NULL, 0));
  define_state(k, c, "State element(Int row, Int place)", 0, scan_point(k, c));
  Value *rows = host_size(k, c->rows), *slices = host_constant(k, c->slices);
  if (finds_totals) {
    *totals = scratch_records(k, host_apply(k, OP_MULI, rows, slices), bytes, 0);
  } else {
    Scope *s = scope_create(k, NULL, 1);
    store_state(s, c->op, scan_point(k, c), "state");
    scope_define(s, "void finish(Int row, Int place, State state)");
  }
  if (*totals)
    define_records(k, "totals", "State", *totals, finds_totals ? WRITE : READ);
  Value *groups = host_ceil_divide(k, rows, INDEXING_THREADS / c->depth);
  return launch_and_restart(
      k, (Launch){"scan", "scan",
                  format(k->arena, "scan%s, %d threads a row, %" PRId64 " slice%s",
                         finds_totals ? " totals" : "", c->depth, c->slices,
                         plural((size_t)c->slices)),
                  host_apply(k, OP_MULI, groups, slices), .threads = INDEXING_THREADS,
                  .shared_bytes = bytes * INDEXING_THREADS});
}

bool lower_scan(Kernel *k, const Op *op) {
  Scan c = plan_scan(k, op);
  Value *totals = NULL;
  return (c.slices == 1 || launch_scan(k, &c, true, &totals)) && launch_scan(k, &c, false, &totals);
}
