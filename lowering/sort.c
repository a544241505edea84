/* The launches of a merge sort, and the items that sort and top_k give it. */
#include "indexing.h"

enum { LARGEST_TILE = 1024, SMALLEST_TILE = 64, TILE_BYTES = 32768, STRETCH = 4 };
/* No device holds a longer row, so symbolic lengths need no more launches than this does. */
#define LONGEST_ROW (INT64_C(1) << 36)

/* Returns a bound on the bytes of an item. */
static int declare_problem(Kernel *k, const Sorting *s) {
  kernel_include(k, "sort");
  /* Twice the items, and spans that are filled up to a power of two. */
  kernel_declare_int(
      k, saturating_multiply(index_highest(index_multiply(k->algebra, s->rows, s->length)), 2));
  define_size(k, "rows", s->rows);
  define_size(k, "length", s->length);
  define_size(k, "kept", s->kept);
  return s->declare_items(k, s);
}

static bool launch_merge(Kernel *k, const Sorting *s, Value *runs, int span, int round) {
  int64_t width = (int64_t)span << round;
  declare_problem(k, s);
  kernel_printf(k, "  static constexpr int THREADS = %d, SPAN = %d, STRETCH = %d;\n",
                INDEXING_THREADS, span, STRETCH);
  kernel_printf(k, "  DEVICE int round() const { return %s; }\n",
                kernel_parameter(k, host_constant(k, round), NO_ACCESS));
  define_records(k, "runs", "Item", runs, READ_WRITE);
  Value *length = host_size(k, s->length);
  Value *pairs =
      host_apply(k, OP_MULI, host_size(k, s->rows), host_ceil_divide(k, length, 2 * width));
  Value *stretches =
      host_ceil_divide(k, host_at_most(k, host_size(k, s->kept), 2 * width), STRETCH);
  Value *blocks = host_ceil_divide(k, host_apply(k, OP_MULI, pairs, stretches), INDEXING_THREADS);
  /* 1 if a row is longer than one run, and else 0. */
  Value *needed =
      host_at_most(k,
                   host_apply(k, OP_DIVSI, host_apply(k, OP_ADDI, length, host_constant(k, -1)),
                              host_constant(k, width)),
                   1);
  return launch_and_restart(k, (Launch){"merge", "sort_merge", "sort, merging runs",
                                        host_apply(k, OP_MULI, blocks, needed),
                                        .threads = INDEXING_THREADS});
}

bool launch_sort(Kernel *k, const Sorting *s) {
  int bytes = declare_problem(k, s), tile = LARGEST_TILE, span = 1;
  int64_t longest = MIN(index_highest(s->length), LONGEST_ROW);
  while (tile > SMALLEST_TILE && tile * bytes > TILE_BYTES)
    tile /= 2;
  if (tile * bytes > TILE_BYTES)
    kernel_fail(k, k->fusion, "compares more than the limit of 512 bytes of each element");
  while (span < MIN(longest, tile))
    span *= 2;
  int threads = MIN(tile, INDEXING_THREADS);
  tile = MAX(span, threads);
  kernel_printf(k, "  static constexpr int THREADS = %d, TILE = %d, SPAN = %d;\n", threads, tile,
                span);
  kernel_printf(k, "  static constexpr bool MERGES = %s;\n", bool_text(longest > span));
  Value *rows = host_size(k, s->rows), *length = host_size(k, s->length), *runs = NULL;
  if (longest > span) {
    runs = scratch_records(k, host_apply(k, OP_MULI, rows, length), 2 * bytes, 0);
    define_records(k, "runs", "Item", runs, WRITE);
  }
  Value *spans = host_apply(k, OP_MULI, rows, host_ceil_divide(k, length, span));
  bool ok = launch_and_restart(k, (Launch){"sort", "sort_spans",
                                           format(k->arena, "sort, spans of %d", span),
                                           host_ceil_divide(k, spans, tile / span),
                                           .threads = threads, .shared_bytes = tile * bytes});
  for (int round = 0; ok && (int64_t)span << round < longest; round++)
    ok = launch_merge(k, s, runs, span, round);
  return ok;
}

static Ints other_dimensions(Kernel *k, const Op *op) {
  int64_t *others = NEW(k->arena, int64_t, MAX_RANK);
  size_t count = 0;
  for (int i = 0; i < type_rank(operand_type(op, 0)); i++)
    if (i != sorted_dimension(op))
      others[count++] = i;
  return (Ints){others, count};
}

/* The point in `row` that the variable `name` counts up to `bound`. */
static const Point *row_point(Kernel *k, const Sorting *s, const char *name, const Index *bound) {
  const Op *op = s->context;
  const Point *shape = kernel_shape(k, op_operand(op, 0));
  const Index *at[MAX_RANK] = {0};
  point_spread(k, at, shape, other_dimensions(k, op),
               index_variable(k->algebra, "row", s->rows, 1));
  at[sorted_dimension(op)] = index_variable(k->algebra, name, bound, 1);
  return point_create(k->algebra, at, shape->rank);
}

static bool is_compared(const Op *op, int operand) {
  if (op->kind == OP_TOP_K)
    return true;
  Value *const *pair = op_body(op)->arguments.at + (ptrdiff_t)2 * operand;
  return pair[0]->uses || pair[1]->uses;
}

static void define_less(Kernel *k, const Op *op) {
  Scope *s = scope_create(k, NULL, 1);
  const Point *scalar = point_create(k->algebra, NULL, 0);
  if (op->kind == OP_TOP_K) {
    const char *key = operand_type(op, 0)->element->format ? "total_order" : "";
    kernel_include(k, "scalar");
    text_printf(&s->after, "return %s(x.a1) > %s(y.a1);\n", key, key);
  } else {
    for (int i = 0, member = 0; i < op->operand_count; i++) {
      member += is_compared(op, i);
      for (int side = 0; side < 2; side++)
        scope_remember(s, op_body(op)->arguments.at[2 * i + side], scalar,
                       (Code){format(k->arena, "%c.a%d", "xy"[side], member)});
    }
    text_printf(&s->after, "return %s;\n",
                emit_value(s, op_operand(op_body(op)->last, 0), scalar).text);
  }
  scope_define(s, "bool less(Item x, Item y)");
}

/* Every operand is read again where the item came from, and so keeps its bits. */
static void define_finish(Kernel *k, const Sorting *sorting) {
  const Op *op = sorting->context;
  Scope *s = scope_create(k, NULL, 1);
  const Point *from = row_point(k, sorting, "x.a0", sorting->length),
              *to = row_point(k, sorting, "place", sorting->kept);
  for (int i = 0; i < op->result_count; i++)
    if (op->results[i].uses)
      store_result(s, &op->results[i], to,
                   i < op->operand_count ? emit_stored(s, op_operand(op, i), from)
                                         : (Code){"i32(x.a0)"});
  scope_define(s, "void finish(Int row, Int place, Item x)");
}

/* An item is its first place in the row, and then the operands that are compared. */
static int declare_items(Kernel *k, const Sorting *sorting) {
  const Op *op = sorting->context;
  LIST(const Type *) members = {0};
  PUSH(k->arena, members, counting_type(k, sorting->length));
  Scope *s = scope_create(k, NULL, 1);
  const Point *point = row_point(k, sorting, "place", sorting->length);
  text_printf(&s->after, "return {%s(place)", stored_type(k, members.at[0]));
  for (int i = 0; i < op->operand_count; i++)
    if (is_compared(op, i)) {
      PUSH(k->arena, members, operand_type(op, i)->element);
      text_printf(&s->after, ", %s", emit_value(s, op_operand(op, i), point).text);
    }
  text_append(&s->after, "};\n");
  int bytes = declare_record(k, "Item", (Types){members.at, members.count});
  scope_define(s, "Item item(Int row, Int place)");
  define_less(k, op);
  define_finish(k, sorting);
  return bytes;
}

bool lower_sort(Kernel *k, const Op *op) {
  const Point *shape = kernel_shape(k, op_operand(op, 0));
  int dimension = sorted_dimension(op);
  return launch_sort(
      k, &(Sorting){count_along(k, shape, other_dimensions(k, op)), shape->at[dimension],
                    kernel_size(k, (Extent){op->results, dimension}), declare_items, op});
}
