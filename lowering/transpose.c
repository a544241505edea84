#include "transpose.h"

enum { PATCHES_EACH_WAY = 16, SHORTEST_AXIS = 16, MOST_PATCH_BYTES = 256 };

bool find_transposition(Kernel *k, OpList stores, Transposition *t) {
  Value *buffer = op_operand(stores.at[0], 1);
  const Point *shape = kernel_shape(k, buffer);
  Ints order = memory_order(k, buffer);
  while (order.count && index_is(shape->at[order.at[order.count - 1]], 1))
    order.count--;
  if (order.count < 2)
    return false;
  ValueList values = {0};
  for (size_t i = 0; i < stores.count; i++)
    if (kernel_count(k, op_operand(stores.at[i], 1)) == point_product(k->algebra, shape))
      PUSH(k->arena, values, op_operand(stores.at[i], 0));
  Reads reads = survey_reads(k, AS_VALUES(values), buffer);
  t->columns = (int)order.at[order.count - 1];
  t->rows = busiest_dimension(&reads, t->columns);
  double count = typical_size(point_product(k->algebra, shape));
  /* A broadcast input is small, and stays in the cache however it is read. */
  if (t->rows < 0 || reads.along[t->rows] < count ||
      typical_size(shape->at[t->rows]) < SHORTEST_AXIS ||
      typical_size(shape->at[t->columns]) < SHORTEST_AXIS)
    return false;
  t->row_run = (int)index_alignment(shape->at[t->rows], MIN(16 / reads.widest[t->rows], 8));
  t->column_run = (int)index_alignment(shape->at[t->columns],
                                       MIN(16 / element_bytes(buffer->type->element), 8));
  while (t->row_run > 1 &&
         t->row_run * t->column_run * reads.along[t->rows] / count > MOST_PATCH_BYTES)
    t->row_run /= 2;
  return true;
}

/* Where a thread keeps the runs that it has read along the rows. */
typedef struct Patch {
  Scope *loads;
  const Index *step; /* Counts the patch's rows. */
  int run;
} Patch;

static bool load_into_patch(Scope *s, Address address, Code *code) {
  const Patch *patch = s->context;
  const char *load = run_code(patch->loads, address, patch->step, patch->run);
  if (!load)
    return false;
  const char *type = format(s->k->arena, "Run<%s, %d>",
                            stored_type(s->k, address.buffer->type->element), patch->run);
  const char *name = kernel_name(s->k, "patch");
  text_printf(&patch->loads->before, "%s %s[%d];\n", type, name, s->run);
  text_printf(&patch->loads->inside, "%s[lane] = %s;\n", name, load);
  *code = (Code){format(s->k->arena, "%s[%s][step]", name, s->run > 1 ? "lane" : "0"), s->run > 1};
  return true;
}

bool lower_transpose(Kernel *k, OpList stores, Transposition t) {
  Algebra *a = k->algebra;
  Value *buffer = op_operand(stores.at[0], 1);
  const Point *shape = kernel_shape(k, buffer);
  Ints order = memory_order(k, buffer);
  int64_t others[MAX_RANK];
  Ints plane = {others};
  for (size_t i = 0; i < order.count; i++)
    if (order.at[i] != t.rows && order.at[i] != t.columns)
      others[plane.count++] = order.at[i];
  const Index *planes = count_along(k, shape, plane);
  const Index *rows = shape->at[t.rows], *columns = shape->at[t.columns], *at[MAX_RANK];

  Patch patch = {scope_create(k, NULL, t.column_run),
                 index_variable(a, "step", index_constant(a, t.row_run), 1), t.row_run};
  Scope *s = scope_create(k, NULL, t.column_run), *function = scope_create(k, NULL, 1);
  s->lane = patch.loads->lane;
  s->intercept = load_into_patch;
  s->context = &patch;
  point_spread(k, at, shape, plane, index_variable(a, "plane", planes, 1));
  at[t.rows] = index_add(a, index_variable(a, "row", rows, t.row_run), patch.step);
  at[t.columns] = scope_axis(s, "column", columns);
  emit_stores_at(s, stores, shape, point_create(a, at, shape->rank), NULL);
  scope_finish(patch.loads, &function->before, 0);
  scope_nest(function, "UNROLL for (int step = 0; step < ROW_RUN; step++)", s);

  kernel_include(k, "transpose");
  kernel_declare_int(k, index_highest(point_product(a, shape)));
  kernel_printf(k, "  static constexpr int ROW_RUN = %d, COLUMN_RUN = %d;\n", t.row_run,
                t.column_run);
  define_size(k, "planes", planes);
  define_size(k, "rows", rows);
  define_size(k, "columns", columns);
  scope_define(function, "void apply(Int plane, Int row, Int column)");
  Value *down = host_ceil_divide(k, host_size(k, rows), (int64_t)PATCHES_EACH_WAY * t.row_run);
  Value *across =
      host_ceil_divide(k, host_size(k, columns), (int64_t)PATCHES_EACH_WAY * t.column_run);
  Value *tiles = host_apply(k, OP_MULI, host_apply(k, OP_MULI, down, across), host_size(k, planes));
  return kernel_launch(
      k, (Launch){"transpose", "transpose",
                  format(k->arena, "transpose, %dx%d a thread", t.row_run, t.column_run), tiles,
                  .threads = PATCHES_EACH_WAY * PATCHES_EACH_WAY});
}
