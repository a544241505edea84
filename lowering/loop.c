/* Fusions with neither a product nor a reduction: each thread does one run of every result. */
#include "loop.h"

#include <stdlib.h>

enum { THREADS = 256 };

Ints memory_order(Kernel *k, Value *buffer) {
  const Point *strides = kernel_strides(k, buffer);
  int64_t *order = NEW(k->arena, int64_t, strides->rank);
  for (size_t i = 0; i < strides->rank; i++) {
    size_t at = i;
    for (; at && buffer->type->layout &&
           index_magnitude(strides->at[order[at - 1]]) < index_magnitude(strides->at[i]);
         at--)
      order[at] = order[at - 1];
    order[at] = (int64_t)i;
  }
  return (Ints){order, strides->rank};
}

const Point *point_select(Kernel *k, const Point *point, Ints dimensions) {
  const Index *at[MAX_RANK] = {0};
  for (size_t i = 0; i < dimensions.count; i++)
    at[i] = point->at[dimensions.at[i]];
  return point_create(k->algebra, at, dimensions.count);
}

void point_spread(Kernel *k, const Index **at, const Point *shape, Ints dimensions,
                  const Index *position) {
  const Point *part = point_unflatten(k->algebra, position, point_select(k, shape, dimensions));
  for (size_t i = 0; i < dimensions.count; i++)
    at[dimensions.at[i]] = part->at[i];
}

/* Sixteen bytes of the narrowest type that is as large as the space, and at most 32 of the widest.
 */
int preferred_run(Kernel *k, const Index *count) {
  int64_t narrowest = 16, widest = 1;
  FOR_EACH_OP (op, op_body(k->fusion)) {
    if (op->kind != OP_TO_TENSOR && op->kind != OP_MATERIALIZE)
      continue;
    Value *buffer = op_operand(op, op->operand_count - 1);
    int64_t bytes = element_bytes(buffer->type->element);
    if (index_highest(point_product(k->algebra, kernel_shape(k, buffer))) >= index_highest(count))
      narrowest = MIN(narrowest, bytes), widest = MAX(widest, bytes);
  }
  return (int)MIN(16 / (narrowest == 16 && widest == 1 ? 4 : narrowest), 32 / widest);
}

void emit_stores_at(Scope *s, OpList stores, const Point *shape, const Point *point) {
  Kernel *k = s->k;
  for (size_t i = 0; i < stores.count; i++) {
    Value *value = op_operand(stores.at[i], 0), *buffer = op_operand(stores.at[i], 1);
    const Point *own = kernel_shape(k, buffer);
    if (point_product(k->algebra, own) != point_product(k->algebra, shape))
      kernel_fail(k, stores.at[i],
                  "stores another number of elements than the rest of its fusion; --compile "
                  "regroups such ops");
    const Point *at = point_reshape(k->algebra, point, shape, own);
    emit_store(s, address_of(k, buffer, at), emit_stored(s, value, at), NULL);
  }
}

/* The run from `first` on, counted in the first result's order in memory. */
static void define_apply(Kernel *k, OpList stores, const char *name, int run, const Index *count) {
  Value *buffer = op_operand(stores.at[0], 1);
  const Point *shape = kernel_shape(k, buffer);
  const Index *at[MAX_RANK] = {0};
  Scope *s = scope_create(k, NULL, run);
  point_spread(k, at, shape, memory_order(k, buffer), scope_axis(s, "first", count));
  emit_stores_at(s, stores, shape, point_create(k->algebra, at, shape->rank));
  scope_define(s, format(k->arena, "void %s(Int first)", name));
}

bool lower_loop(Kernel *k) {
  OpList stores = fusion_stores(k);
  const Index *count = point_product(k->algebra, kernel_shape(k, op_operand(stores.at[0], 1)));
  int run = preferred_run(k, count);
  /* A small problem is quicker spread thinly over the whole device. */
  while (run > 1 && index_highest(count) < (int64_t)run * THREADS * 16)
    run /= 2;
  bool tail = index_alignment(count, run) < run;
  kernel_include(k, "loop");
  kernel_declare_int(k, index_highest(count));
  kernel_printf(
      k, "  static constexpr int THREADS = %d, RUN = %d;\n  static constexpr bool HAS_TAIL = %s;\n",
      THREADS, run, bool_text(tail));
  define_size(k, "count", count);
  define_apply(k, stores, "apply_run", run, count);
  if (tail)
    define_apply(k, stores, "apply_one", 1, count);
  return kernel_launch(k, (Launch){"loop", "loop", format(k->arena, "loop, %d a thread", run),
                                   host_ceil_divide(k, host_size(k, count), (int64_t)run * THREADS),
                                   .threads = THREADS});
}
