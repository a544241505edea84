/* reduce. Its region runs from the first element to the last, and its floats may be wider than the
 * inputs'. */
#include "callable.h"
#include "runtime/parallel.h"

/* The region's arguments are the accumulators, and then the next elements. */
typedef struct Reducer {
  Ports ports;
  size_t count;   /* Of inputs. */
  int64_t length; /* Of each run that becomes one element. */
  Routine routine;
  Array *inputs; /* With the reduced dimensions last. */
} Reducer;

static void reduce_range(void *context, int worker, int64_t begin, int64_t end) {
  const Reducer *r = context;
  const Array *initial = r->ports.at + r->count, *outputs = initial + r->count;
  Callable combiner = {op_body(r->ports.op), r->routine, routine_registers(&r->routine, worker)};
  for (int64_t index = begin; index < end; index++) {
    callable_load_all(&combiner, 0, initial, 0);
    for (int64_t next = index * r->length; next < (index + 1) * r->length; next++) {
      callable_load_all(&combiner, (int)r->count, r->inputs, next);
      callable_combine(&combiner);
    }
    callable_store_all(&combiner, outputs, index);
  }
}

static void gather_inputs(Reducer *r) {
  Ports ports = r->ports;
  Ints reduced = op_list(ports.m, ports.op, "dimensions");
  int64_t order[MAX_RANK];
  size_t rank = 0;
  for (int last = 0; last < 2; last++)
    for (int i = 0; i < ports.at->rank; i++)
      if ((ints_find(reduced, i) >= 0) == last) {
        order[rank++] = i;
        r->length *= last ? ports.at->sizes[i] : 1;
      }
  r->inputs = NEW(ports.scratch, Array, r->count);
  for (size_t i = 0; i < r->count; i++)
    r->inputs[i] = dense_copy(ports.scratch, array_permuted(&ports.at[i], (Ints){order, rank}));
}

void evaluate_reduce(Ports ports, const Map *captured) {
  Reducer r = {ports, (size_t)ports.op->result_count, 1,
               routine_create(ports.scratch, op_body(ports.op), captured)};
  gather_inputs(&r);
  parallel_for(array_count(&ports.at[2 * r.count]), ceil_divide(1 << 15, MAX(r.length, 1)), &r,
               reduce_range);
}
