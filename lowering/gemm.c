/* Reads a gemm out of a fusion, and follows its sums to the stores. */
#include "gemm.h"
#include "dialects/product.h"

const Point *operand_shape(const Gemm *g, Operand operand) {
  return operand.window ? window_shape(g->k, operand.window) : kernel_shape(g->k, operand.value);
}

static const Index *group_size(const Gemm *g, Operand operand, Ints dimensions) {
  return count_along(g->k, operand_shape(g, operand), dimensions);
}

static const Point *operand_place(const Gemm *g, Operand operand, const Index *batch,
                                  const Index *row, const Index *column) {
  const Point *shape = operand_shape(g, operand);
  const Index *at[MAX_RANK];
  for (size_t i = 0; i < shape->rank; i++)
    at[i] = index_constant(g->k->algebra, 0);
  point_spread(g->k, at, shape, operand.batch, batch);
  point_spread(g->k, at, shape, operand.rows, row);
  point_spread(g->k, at, shape, operand.columns, column);
  return point_create(g->k->algebra, at, shape->rank);
}

const Point *operand_point(const Gemm *g, Operand operand, const Index *batch, const Index *row,
                           const Index *column) {
  const Point *place = operand_place(g, operand, batch, row, column);
  return operand.window ? window_point(g->k, operand.window, operand.port, place) : place;
}

Bounds operand_bounds(const Gemm *g, Operand operand, const Index *batch, const Index *row,
                      const Index *column) {
  return operand_is_guarded(operand)
             ? window_bounds(g->k, operand.window, operand_place(g, operand, batch, row, column))
             : (Bounds){0};
}

/* Binds each product's sums to this place in its result, and follows them to the stores. */
static Scope *epilogue_scope(const Gemm *g, Scope *s, const Index *batch, const Index *row,
                             const Index *column) {
  for (int i = 0; i < g->products; i++)
    scope_bind_sums(s, g->dots[i]->results, operand_point(g, g->result, batch, row, column),
                    format(g->k->arena, "sums[%d]", i), g->sum);
  scope_follow(s);
  return s;
}

typedef struct Axes {
  const Index *batch, *row, *column;
} Axes;

static Axes axes_create(const Gemm *g, const Index *rows, const Index *columns) {
  Algebra *a = g->k->algebra;
  return (Axes){index_variable(a, "batch", g->batches, 1), index_variable(a, "row", rows, 1),
                index_variable(a, "column", columns, 1)};
}

static bool split_strides(const Gemm *g, Address address, Axes axes, Matrix *matrix) {
  Algebra *a = g->k->algebra;
  const Index *rest;
  matrix->buffer = address.buffer;
  return index_split(a, address.offset, axes.batch, &matrix->batch_stride, &rest) &&
         index_split(a, rest, axes.row, &matrix->row_stride, &rest) &&
         index_split(a, rest, axes.column, &matrix->column_stride, &matrix->offset) &&
         index_is_size(matrix->batch_stride) && index_is_size(matrix->row_stride) &&
         index_is_size(matrix->column_stride);
}

bool operand_matrix(const Gemm *g, Operand operand, Matrix *matrix) {
  Axes axes = axes_create(g, group_size(g, operand, operand.rows), g->depth);
  const Index *all[] = {axes.batch, axes.row, axes.column};
  Address address;
  return !operand_is_guarded(operand) &&
         trace_slice(scope_create(g->k, NULL, 1), operand.value,
                     operand_point(g, operand, axes.batch, axes.row, axes.column),
                     point_create(g->k->algebra, all, COUNT_OF(all)), &address) &&
         split_strides(g, address, axes, matrix);
}

static bool reaches(const Scope *s, const Op *store) {
  if (!scope_position(s, op_operand(store, 0)))
    kernel_fail(s->k, store,
                "stores what is not its fusion's product, element for element; --compile regroups "
                "such ops");
  return scope_position(s, op_operand(store, 0));
}

bool result_address(const Gemm *g, const Index *batch, const Index *row, const Index *column,
                    Address *address) {
  Scope *s = epilogue_scope(g, scope_create(g->k, NULL, 1), batch, row, column);
  if (!reaches(s, g->stores.at[0]))
    return false;
  *address = stored_address(s, g->stores.at[0]);
  return true;
}

static bool result_matrix(const Gemm *g, Matrix *matrix) {
  Axes axes = axes_create(g, g->m, g->n);
  Address address;
  return result_address(g, axes.batch, axes.row, axes.column, &address) &&
         split_strides(g, address, axes, matrix);
}

bool result_runs_along(const Gemm *g, Direction direction) {
  Axes axes = axes_create(g, g->m, g->n);
  Address address;
  const Index *stride, *rest;
  return result_address(g, axes.batch, axes.row, axes.column, &address) &&
         index_split(g->k->algebra, address.offset, direction == ROWS ? axes.row : axes.column,
                     &stride, &rest) &&
         index_is(stride, 1);
}

void gemm_define_finish(const Gemm *g, int run, bool returns_first) {
  Kernel *k = g->k;
  kernel_printf(k, "  static constexpr int OUT_RUN = %d;\n", run);
  if (g->partials) {
    define_partial_finish(g, run);
    return;
  }
  Axes axes = axes_create(g, g->m, g->n);
  Scope *s = scope_create(k, NULL, run);
  epilogue_scope(g, s, axes.batch, axes.row, scope_axis(s, "column", g->n));
  for (size_t i = 0; i < g->stores.count; i++)
    if (!reaches(s, g->stores.at[i]))
      return;
  emit_followed_stores(s, g->stores, "inside", returns_first);
  scope_define(
      s,
      format(
          k->arena,
          "%s finish(Int batch, Int row, Int column, const Run<Sum, OUT_RUN> *sums, bool inside)",
          returns_first ? "Run<float, OUT_RUN>" : "void"));
}

static Ints dimension_range(Module *m, size_t first, size_t count) {
  int64_t dimensions[MAX_RANK];
  for (size_t i = 0; i < count; i++)
    dimensions[i] = (int64_t)(first + i);
  return ints_intern(m, (Ints){dimensions, count});
}

void gemm_measure(Gemm *g) {
  g->batches = group_size(g, g->b[0], g->b[0].batch);
  g->m = group_size(g, g->a, g->a.rows);
  g->n = group_size(g, g->b[0], g->b[0].rows);
  g->depth = group_size(g, g->a, g->a.columns);
}

/* A ragged gemm's groups are batches that only B has. */
static void orient(Gemm *g, int a_side) {
  Module *m = g->k->m;
  Product product = g->dots[0]->kind == OP_RAGGED_GEMM
                        ? (Product){{{0}, dimension_range(m, 0, 1)},
                                    {dimension_range(m, 1, 1), dimension_range(m, 1, 1)},
                                    {dimension_range(m, 0, 1), dimension_range(m, 2, 1)}}
                        : product_of(m, g->dots[0]);
  size_t next = product.batch[LHS].count;
  g->result = (Operand){g->dots[0]->results, dimension_range(m, 0, next)};
  for (int side = LHS; side <= RHS; next += product.free[side++].count) {
    for (int i = 0; i < g->products; i++)
      *(side == a_side ? &g->a : &g->b[i]) =
          (Operand){op_operand(g->dots[i], side), product.batch[side], product.free[side],
                    product.contracting[side]};
    *(side == a_side ? &g->result.rows : &g->result.columns) =
        dimension_range(m, next, product.free[side].count);
  }
  gemm_measure(g);
}

static void batch_into_rows(Module *m, Operand *operand) {
  int64_t dimensions[MAX_RANK];
  size_t count = 0;
  for (int part = 0; part < 2; part++) {
    Ints from = part ? operand->rows : operand->batch;
    for (size_t i = 0; i < from.count; i++)
      dimensions[count++] = from.at[i];
  }
  operand->rows = ints_intern(m, (Ints){dimensions, count});
  operand->batch = (Ints){0};
}

/* Batches that all have the same B are one tall product, whose tiles are fuller. */
static void stack_batches(Gemm *g) {
  Matrix matrix;
  for (int i = 0; i < g->products; i++)
    if (!operand_matrix(g, g->b[i], &matrix) || matrix.batch_stride->count)
      return;
  Gemm tall = *g;
  batch_into_rows(g->k->m, &tall.a);
  batch_into_rows(g->k->m, &tall.result);
  tall.b[0].batch = tall.b[1].batch = (Ints){0};
  gemm_measure(&tall);
  if (operand_matrix(&tall, tall.a, &matrix) && result_matrix(&tall, &matrix))
    *g = tall;
}

/* Bytes are summed in i32, which has the instructions, and wraps alike for a narrower result. */
static const Type *sum_type(Module *m, const Op *dot) {
  const Type *operand = operand_type(dot, LHS)->element;
  const Type *sum = accumulator_type(m, operand, dot->results->type->element);
  return type_is_integral(sum) && element_bytes(operand) == 1 && element_bytes(sum) <= 4
             ? type_integer(m, 32)
             : sum;
}

/* Walks back from a stored value as far as the products. */
static void survey_epilogue(Gemm *g, Map *seen, const Value *value) {
  const Op *op = value->op;
  void **slot = map_slot_of(g->k->arena, seen, value);
  if (*slot || !op || op == g->dots[0] || op == g->dots[1])
    return;
  *slot = g;
  g->epilogue_ops += op_has(op, ELEMENTWISE);
  g->epilogue_loads |= op->kind == OP_TO_TENSOR;
  if (op->kind == OP_TO_TENSOR &&
      typical_count(g->k, op->results) >= typical_count(g->k, g->dots[0]->results))
    g->streamed_bytes += (double)element_bytes(value->type->element);
  for (int i = 0; i < op->operand_count; i++)
    if (operand_type(op, i)->kind == TYPE_TENSOR)
      survey_epilogue(g, seen, op_operand(op, i));
}

Gemm gemm_begin(Kernel *k, Op *first, Op *second, OpList stores) {
  Gemm g = {k,
            1 + (second != NULL),
            {first, second},
            .sum = sum_type(k->m, first),
            .stores = stores,
            .scheduler = &dense_scheduler};
  Map seen = {0};
  for (size_t i = 0; i < stores.count; i++)
    survey_epilogue(&g, &seen, op_operand(stores.at[i], 0));
  return g;
}

void gemm_complete(Gemm *g) {
  Algebra *a = g->k->algebra;
  gemm_measure(g);
  const Index *sizes[] = {group_size(g, g->result, g->result.batch), g->m, g->n, g->depth};
  g->flops = index_scale(a, point_product(a, point_create(a, sizes, COUNT_OF(sizes))),
                         (g->sum->kind == TYPE_COMPLEX ? 8 : 2) * (int64_t)g->products);
  PUSH(g->k->arena, g->extents,
       (Extents){typical_size(g->batches), typical_size(g->m), typical_size(g->n),
                 typical_size(g->depth)});
}

Gemm gemm_read(Kernel *k, Op *first, Op *second, OpList stores) {
  Gemm g = gemm_begin(k, first, second, stores);
  orient(&g, second && op_operand(first, LHS) != op_operand(second, LHS) ? RHS : LHS);
  if (!second && first->kind != OP_RAGGED_GEMM && result_runs_along(&g, ROWS) &&
      !result_runs_along(&g, COLUMNS))
    orient(&g, RHS);
  if (g.a.batch.count)
    stack_batches(&g);
  gemm_complete(&g);
  return g;
}

Gemm gemm_again(const Gemm *first) {
  Gemm g = *first;
  g.k = kernel_again(first->k);
  g.scheduler = &dense_scheduler;
  g.partials = NULL;
  gemm_measure(&g);
  return g;
}
