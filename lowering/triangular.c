/* Reads a factorisation's or a solve's fusion, and describes its matrices to kernels. */
#include "triangular.h"
#include "dialects/fusion.h"
#include "ir/buffer.h"
#include "ir/scalar.h"

#include <inttypes.h>
#include <math.h>

enum { VECTOR_BYTES = 16, SMALLEST_JOB = 16, LARGEST_JOB = 256, MOST_THREADS = 256 };

const Index *matrix_size(Kernel *k, Value *buffer, int dimension) {
  return kernel_size(k, (Extent){buffer, type_rank(buffer->type) - 2 + dimension});
}

static const Point *batch_shape(Kernel *k, Value *buffer) {
  const Point *shape = kernel_shape(k, buffer);
  return point_create(k->algebra, shape->at, shape->rank - 2);
}

static const Index *matrix_stride(Kernel *k, Part part, int dimension) {
  const Point *strides = kernel_strides(k, part.buffer);
  return strides->at[strides->rank - 2 + (dimension != part.transposed)];
}

/* A lone row or column may have any stride to the next. */
bool lies_by_columns(Kernel *k, Part part) {
  double distances[2];
  for (int i = 0; i < 2; i++)
    distances[i] = index_is(matrix_size(k, part.buffer, i != part.transposed), 1)
                       ? INFINITY
                       : fabs(typical_size(matrix_stride(k, part, i)));
  return distances[0] < distances[1];
}

int longest_run(Kernel *k, Part part) {
  Value *buffer = part.buffer;
  const Point *shape = kernel_shape(k, buffer), *strides = kernel_strides(k, buffer);
  size_t along = shape->rank - 2 + (lies_by_columns(k, part) == part.transposed);
  int64_t run = MIN(buffer_alignment(buffer), VECTOR_BYTES) / element_bytes(buffer->type->element);
  if (run <= 1 || !index_is(strides->at[along], 1))
    return 1;
  for (size_t i = 0; i < shape->rank; i++)
    if (i == along || !index_is(shape->at[i], 1))
      run = index_alignment(i == along ? shape->at[i] : strides->at[i], run);
  return (int)run;
}

static const char *value_code(Kernel *k, Value *value) {
  int64_t constant = 0;
  return !value || constant_integer(value, &constant) ? format(k->arena, "%" PRId64, constant)
                                                      : kernel_parameter(k, value, NO_ACCESS);
}

void define_value(Kernel *k, const char *type, const char *name, Value *value) {
  kernel_printf(k, "  DEVICE %s %s() const { return %s; }\n", type, name, value_code(k, value));
}

/* Addresses are also formed for the parts of tiles that lie past the edge. */
static const char *offset_type(Kernel *k, Part part) {
  int64_t reach = 0;
  for (int i = 0; i < 2; i++) {
    int64_t size = index_highest(matrix_size(k, part.buffer, i != part.transposed));
    reach = saturating_add(reach, saturating_multiply(saturating_add(size, LARGEST_JOB),
                                                      index_magnitude(matrix_stride(k, part, i))));
  }
  return reach <= INT32_MAX ? "int" : "i64";
}

void define_part(Kernel *k, const char *name, Part part, Access access) {
  Algebra *a = k->algebra;
  const Point *batch = batch_shape(k, part.buffer);
  const Index *at[MAX_RANK];
  const Point *place =
      point_unflatten(a, index_variable(a, "batch", point_product(a, batch), 1), batch);
  for (size_t i = 0; i < batch->rank + 2; i++)
    at[i] = i < batch->rank ? place->at[i] : index_constant(a, 0);
  Scope *s = scope_create(k, NULL, 1);
  const char *buffer = kernel_parameter(k, part.buffer, access);
  Code offset =
      index_code(s, address_of(k, part.buffer, point_create(a, at, batch->rank + 2)).offset);
  Code down = index_code(s, matrix_stride(k, part, 0));
  Code across = index_code(s, matrix_stride(k, part, 1));
  const char *row = value_code(k, part.row), *column = value_code(k, part.column);
  const char *type = format(k->arena, "Strided<Element, %s, %s, %d>", offset_type(k, part),
                            bool_text(lies_by_columns(k, part)), longest_run(k, part));
  text_printf(&s->after, "return %s{const_cast<Element *>(%s) + (%s), %s, %s}.from(%s, %s);\n",
              type, buffer, offset.text, down.text, across.text, row, column);
  scope_define(s, format(k->arena, "%s %s(Int batch)", type, name));
}

/* No launch has more jobs than the matrices have squares of SMALLEST_JOB. */
static bool has_few_jobs(Kernel *k, Value *target) {
  int64_t jobs = index_highest(point_product(k->algebra, batch_shape(k, target)));
  for (int i = 0; i < 2; i++)
    jobs = saturating_multiply(jobs,
                               ceil_divide(index_highest(matrix_size(k, target, i)), SMALLEST_JOB));
  return jobs <= most_blocks(MOST_THREADS);
}

/* The target is only marked as written. What a launch reads of it, an earlier one has stored. */
Kernel *triangular_kernel(const Triangular *t, Jobs jobs) {
  Kernel *k = kernel_again(t->k);
  k->host = t->k->host;
  kernel_include(k, "scalar");
  kernel_include(k, "complex");
  kernel_include(k, "strided");
  bool one_job = has_few_jobs(k, t->target);
  kernel_declare_int(k, one_job ? 0 : INT64_MAX);
  kernel_printf(k, "  using Element = %s;\n  static constexpr int THREADS = %d;\n",
                stored_type(k, t->element), jobs.threads);
  kernel_printf(k, "  static constexpr bool ONE_JOB = %s;\n", bool_text(one_job));
  if (!one_job)
    define_value(k, "Int", "jobs", jobs.count);
  define_value(k, "Int", "batches", t->batches);
  kernel_printf(k, "  DEVICE bool is_first() const { return %s == 0; }\n",
                value_code(k, jobs.earlier));
  define_part(k, "source", jobs.source, READ);
  define_part(k, "target", jobs.target, WRITE);
  return k;
}

bool triangular_launch(const Triangular *t, Kernel *k, Jobs jobs, Value *products, Launch launch) {
  Value *flops = host_apply(k, OP_MULI, host_apply(k, OP_MULI, products, t->batches),
                            host_constant(k, t->element->kind == TYPE_COMPLEX ? 8 : 2));
  launch.name = launch.function;
  launch.blocks = jobs.count;
  launch.threads = jobs.threads;
  launch.flops = kernel_index(k, flops, INT64_MAX);
  launch.starts_early = true;
  return kernel_launch(k, launch);
}

/* The buffer that the port is loaded from, or its only store's. */
static Value *buffer_of(const Op *op, int port) {
  Value *value = op_port(op, port);
  if (port < op->operand_count)
    return defined_by(value, OP_TO_TENSOR) ? op_operand(value->op, 0) : NULL;
  return has_one_use(value) && value->uses->user->kind == OP_MATERIALIZE
             ? op_operand(value->uses->user, 1)
             : NULL;
}

/* Stores of no elements are gone, and leave NULL. */
static bool read_buffers(Kernel *k, const Op *op, Value **buffers) {
  size_t stores = 0;
  bool ok = true;
  for (int i = 0; i < op_port_count(op); i++) {
    buffers[i] = buffer_of(op, i);
    ok &= buffers[i] || !ints_product(port_type(op, i)->shape);
    stores += buffers[i] && i >= op->operand_count;
  }
  return (ok && stores == fusion_stores(k).count) ||
         op_error(k->m, op,
                  "needs a fusion of its own, which only loads its operands and stores each "
                  "result once; use --compile");
}

bool lower_triangular(Kernel *k) {
  const Op *op = op_body(k->fusion)->first;
  while (op_fusion_kind(op) != FUSION_TRIANGULAR)
    op = op->next;
  Value *buffers[3];
  if (!read_buffers(k, op, buffers))
    return false;
  bool solves = op->kind == OP_TRIANGULAR_SOLVE;
  Triangular t = {k,
                  op,
                  operand_type(op, 0)->element,
                  buffers[solves],
                  buffers[solves + 1],
                  buffers[solves ? 0 : 2],
                  host_size(k, point_product(k->algebra, batch_shape(k, op_operand(op, 0))))};
  return solves ? lower_solve(&t) : lower_cholesky(&t);
}
