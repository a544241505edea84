/* Reads a gemm out of a fusion, and makes the parts of its problem that both families share. */
#include "gemm.h"
#include "dialects/product.h"

#include <assert.h>
#include <inttypes.h>

static const Index *group_size(const Gemm *g, Operand operand, Ints dimensions) {
  return point_product(g->k->algebra,
                       point_select(g->k, kernel_shape(g->k, operand.value), dimensions));
}

const Point *operand_point(const Gemm *g, Operand operand, const Index *batch, const Index *row,
                           const Index *depth) {
  const Point *shape = kernel_shape(g->k, operand.value);
  const Index *at[MAX_RANK];
  point_spread(g->k, at, shape, operand.batch, batch);
  point_spread(g->k, at, shape, operand.free, row);
  point_spread(g->k, at, shape, operand.contracting, depth);
  return point_create(g->k->algebra, at, shape->rank);
}

/* Binds each product's sums to this place in its result, and follows them to the stores. */
static Scope *epilogue_scope(const Gemm *g, Scope *s, const Index *batch, const Index *row,
                             const Index *column) {
  Kernel *k = g->k;
  const Point *shape = kernel_shape(k, g->dots[0]->results);
  size_t counts[] = {g->a.batch.count, (g->swapped ? g->b[0] : g->a).free.count,
                     (g->swapped ? g->a : g->b[0]).free.count};
  const Index *positions[] = {batch, g->swapped ? column : row, g->swapped ? row : column},
              *at[MAX_RANK];
  int64_t dimensions[MAX_RANK];
  for (int i = 0; i < MAX_RANK; i++)
    dimensions[i] = i;
  for (size_t group = 0, first = 0; group < 3; first += counts[group++])
    point_spread(k, at, shape, (Ints){dimensions + first, counts[group]}, positions[group]);
  for (int i = 0; i < g->products; i++) {
    Value *result = g->dots[i]->results;
    Code sum = lane_code(s, format(k->arena, "sums[%d]", i));
    if (!string_is(computed_type(k, result->type->element), stored_type(k, g->sum))) {
      kernel_include(k, "scalar");
      sum.text =
          format(k->arena, "op_convert<%s>(%s)", stored_type(k, result->type->element), sum.text);
    }
    scope_bind(s, result, point_create(k->algebra, at, shape->rank), sum);
  }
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
  Axes axes = axes_create(g, group_size(g, operand, operand.free), g->depth);
  Address address;
  return trace_load(g->k, operand.value,
                    operand_point(g, operand, axes.batch, axes.row, axes.column), &address) &&
         split_strides(g, address, axes, matrix);
}

static bool reaches(const Scope *s, const Op *store) {
  if (!scope_position(s, op_operand(store, 0)))
    kernel_fail(s->k, store,
                "stores what is not its fusion's product, element for element; --compile regroups "
                "such ops");
  return scope_position(s, op_operand(store, 0));
}

bool result_matrix(const Gemm *g, Matrix *matrix) {
  Axes axes = axes_create(g, g->m, g->n);
  Scope *s = epilogue_scope(g, scope_create(g->k, NULL, 1), axes.batch, axes.row, axes.column);
  return reaches(s, g->stores.at[0]) &&
         split_strides(g, stored_address(s, g->stores.at[0]), axes, matrix);
}

void gemm_define_finish(const Gemm *g, int run, bool returns_first) {
  Kernel *k = g->k;
  Axes axes = axes_create(g, g->m, g->n);
  Scope *s = scope_create(k, NULL, run);
  epilogue_scope(g, s, axes.batch, axes.row, scope_axis(s, "column", g->n));
  for (size_t i = 0; i < g->stores.count; i++)
    if (!reaches(s, g->stores.at[i]))
      return;
  emit_followed_stores(s, g->stores, "inside", returns_first);
  kernel_printf(k, "  static constexpr int OUT_RUN = %d;\n", run);
  scope_define(
      s,
      format(
          k->arena,
          "%s finish(Int batch, Int row, Int column, const Run<Sum, OUT_RUN> *sums, bool inside)",
          returns_first ? "Run<float, OUT_RUN>" : "void"));
}

void gemm_declare(const Gemm *g, int bm, int bn, int cluster) {
  Kernel *k = g->k;
  int64_t constant;
  bool fixed = index_is_constant(g->m, &constant) && index_is_constant(g->n, &constant) &&
               index_is_constant(g->depth, &constant);
  kernel_printf(
      k, "  using Element = %s;\n  using Sum = %s;\n  using Scheduler = DenseScheduler<Problem>;\n",
      stored_type(k, g->element), stored_type(k, g->sum));
  kernel_printf(k,
                "  static constexpr int BM = %d, BN = %d, PRODUCTS = %d, CLUSTER = %d, BAND = 8;\n",
                bm, bn, g->products, cluster);
  kernel_printf(k, "  static constexpr bool STATIC = %s;\n", bool_text(fixed));
  define_size(k, "batches", g->batches);
  define_size(k, "m", g->m);
  define_size(k, "n", g->n);
  define_size(k, "k", g->depth);
}

Value *gemm_tiles(const Gemm *g, int rows, int columns) {
  Kernel *k = g->k;
  Value *down = host_ceil_divide(k, host_size(k, g->m), rows),
        *across = host_ceil_divide(k, host_size(k, g->n), columns);
  return host_apply(k, OP_MULI, host_apply(k, OP_MULI, down, across), host_size(k, g->batches));
}

const Index *gemm_flops(const Gemm *g) {
  const Index *sizes[] = {g->batches, g->m, g->n, g->depth};
  Algebra *a = g->k->algebra;
  return index_scale(a, point_product(a, point_create(a, sizes, 4)),
                     (g->sum->kind == TYPE_COMPLEX ? 8 : 2) * (int64_t)g->products);
}

static void orient(Gemm *g, bool swapped) {
  g->swapped = swapped;
  for (int i = 0; i < g->products; i++) {
    Product product = product_of(g->k->m, g->dots[i]);
    for (int side = LHS; side <= RHS; side++)
      *(side == swapped ? &g->a : &g->b[i]) =
          (Operand){op_operand(g->dots[i], side), product.batch[side], product.free[side],
                    product.contracting[side]};
  }
  g->batches = group_size(g, g->a, g->a.batch);
  g->m = group_size(g, g->a, g->a.free);
  g->n = group_size(g, g->b[0], g->b[0].free);
  g->depth = group_size(g, g->a, g->a.contracting);
}

static bool can_pair(const Op *first, const Op *second) {
  return op_attr(first, "dot_dimension_numbers") == op_attr(second, "dot_dimension_numbers") &&
         first->results->type == second->results->type &&
         operand_type(first, LHS) == operand_type(second, LHS) &&
         operand_type(first, RHS) == operand_type(second, RHS) &&
         (op_operand(first, LHS) == op_operand(second, LHS) ||
          op_operand(first, RHS) == op_operand(second, RHS));
}

/* Shared memory holds the operands' own type if that is safe to sum, and otherwise a wider one. */
static void choose_types(Gemm *g) {
  Module *m = g->k->m;
  const Type *operand = operand_type(g->dots[0], LHS)->element;
  g->sum = accumulator_type(m, operand, g->dots[0]->results->type->element);
  if (type_is_bool(g->sum))
    g->sum = type_integer(m, 32);
  bool fp8 = operand->format && operand->format->bits == 8;
  g->element = fp8                                    ? type_float(m, FORMAT_BF16)
               : operand->format || operand == g->sum ? operand
                                                      : g->sum;
}

bool lower_gemm(Kernel *k) {
  Gemm g = {k, .stores = fusion_stores(k)};
  FOR_EACH_OP (op, op_body(k->fusion)) {
    g.epilogue_ops += op_has(op, ELEMENTWISE);
    if (op->kind == OP_DOT_GENERAL && (!g.products || (g.products == 1 && can_pair(g.dots[0], op))))
      g.dots[g.products++] = op;
  }
  assert(g.products); /* Named gemms have been decomposed. */
  choose_types(&g);
  orient(&g, g.products == 2 && op_operand(g.dots[0], LHS) != op_operand(g.dots[1], LHS));
  Matrix result;
  if (g.products == 1 && result_matrix(&g, &result) && index_is(result.row_stride, 1) &&
      !index_is(result.column_stride, 1))
    orient(&g, true);
  return k->target->family == HOPPER ? lower_gemm_hopper(&g) : lower_gemm_portable(&g);
}
