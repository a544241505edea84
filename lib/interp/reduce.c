/* reduce. Its region runs from the first element to the last, and its floats may be wider than the
 * inputs'. */
#include "routine.h"
#include "runtime/parallel.h"

/* The region's arguments are the accumulators, and then the next elements. */
typedef struct Reducer {
  Ports ports;
  size_t count;   /* Of inputs. */
  int64_t length; /* Of each run that becomes one element. */
  Routine routine;
  Array *inputs; /* With the reduced dimensions last. */
} Reducer;

static void combine(const Reducer *r, Register *registers) {
  routine_run(&r->routine, registers);
  /* One accumulator may be yielded in the place of another. */
  Register *results = registers + r->routine.initial.count;
  for (size_t i = 0; i < r->count; i++)
    results[i] = registers[r->routine.yielded[i]];
  for (size_t i = 0; i < r->count; i++)
    registers[i] = results[i];
}

static void reduce_range(void *context, int worker, int64_t begin, int64_t end) {
  const Reducer *r = context;
  const Array *initial = r->ports.at + r->count, *outputs = initial + r->count;
  Value *const *arguments = op_body(r->ports.op)->arguments.at;
  Register *registers = routine_registers(&r->routine, worker);
  for (int64_t index = begin; index < end; index++) {
    for (size_t i = 0; i < r->count; i++)
      transfer(arguments[i]->type->element, &registers[i], initial[i].element, initial[i].data);
    for (int64_t next = index * r->length; next < (index + 1) * r->length; next++) {
      for (size_t i = 0; i < r->count; i++)
        transfer(arguments[i]->type->element, &registers[r->count + i], r->inputs[i].element,
                 r->inputs[i].data + next * element_bytes(r->inputs[i].element));
      combine(r, registers);
    }
    for (size_t i = 0; i < r->count; i++)
      transfer(outputs[i].element, outputs[i].data + index * element_bytes(outputs[i].element),
               arguments[i]->type->element, &registers[i]);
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
  for (size_t i = 0; i < r->count; i++) {
    Array from = array_permuted(&ports.at[i], (Ints){order, rank});
    void *data =
        arena_alloc(ports.scratch, (size_t)(array_count(&from) * element_bytes(from.element)));
    r->inputs[i] = array_dense(from.element, data, array_shape(&from));
    array_copy(&r->inputs[i], &from);
  }
}

void evaluate_reduce(Ports ports, const Map *captured) {
  Reducer r = {ports, (size_t)ports.op->result_count, 1,
               routine_create(ports.scratch, op_body(ports.op), captured)};
  gather_inputs(&r);
  parallel_for(array_count(&ports.at[2 * r.count]), ceil_divide(1 << 15, MAX(r.length, 1)), &r,
               reduce_range);
}
