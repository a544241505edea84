/* Gathers, scatters and dynamic slices, an element of the slices at a time. */
#include "indexing.h"

/* Limited to what sums cannot overflow with. */
static int64_t start_of(Ports ports, const Slicing *s, int component, const int64_t *at) {
  const Array *starts = &ports.at[s->starts + (s->scalar_starts ? component : 0)];
  const char *element = starts->data;
  for (int i = 0; i < starts->rank; i++)
    element += (s->start_axes[i] < 0 ? component : at[s->start_axes[i]]) * starts->steps[i];
  int64_t start = scalar_load(starts->element, element).integer;
  return start < 0 && type_is_unsigned(starts->element)
             ? MAX_ELEMENTS
             : MAX(MIN(start, MAX_ELEMENTS), -MAX_ELEMENTS);
}

/* The position in operand 0 for one in the slices, or -1 if it lies outside. */
static int64_t locate(Ports ports, const Slicing *s, int64_t position) {
  const Array *operand = ports.at, *slices = &ports.at[s->slices];
  int64_t at[MAX_RANK], found = 0;
  coordinates_of(position, array_shape(slices), at);
  for (int i = 0; i < s->rank; i++) {
    SlicingAxis axis = s->axes[i];
    int64_t index = axis.component < 0 ? 0 : start_of(ports, s, axis.component, at);
    int64_t length = axis.window < 0 ? 1 : slices->sizes[axis.window];
    if (ports.op->kind != OP_SCATTER)
      index = MAX(MIN(index, operand->sizes[i] - length), 0);
    index += (axis.window < 0 ? 0 : at[axis.window]) + (axis.batch < 0 ? 0 : at[axis.batch]);
    if (index < 0 || index >= operand->sizes[i])
      return -1;
    found = found * operand->sizes[i] + index;
  }
  return found;
}

/* An element that is updated stays in the combiner's type until all of its updates are in. */
static void scatter(Ports ports, const Slicing *s) {
  int count = ports.op->result_count;
  const Array *updates = &ports.at[s->slices], *outputs = updates + count;
  Callable combiner = callable_create(ports, combiner_of(ports.op));
  size_t bytes = (size_t)count * sizeof(Register);
  Register **totals = NEW(ports.scratch, Register *, array_count(outputs));
  for (int64_t position = 0; position < array_count(updates); position++) {
    int64_t target = locate(ports, s, position);
    if (target < 0)
      continue;
    callable_load_all(&combiner, 0, ports.at, target);
    callable_load_all(&combiner, count, updates, position);
    if (totals[target])
      memcpy(combiner.registers, totals[target], bytes);
    else
      totals[target] = arena_alloc(ports.scratch, bytes);
    callable_combine(&combiner);
    memcpy(totals[target], combiner.registers, bytes);
    callable_store_all(&combiner, outputs, target);
  }
}

void evaluate_slicing(Ports ports) {
  const Op *op = ports.op;
  Slicing s = slicing_of(op);
  const Array *slices = &ports.at[s.slices], *outputs = &ports.at[op->operand_count];
  for (int i = 0; op_updates(op) && i < op->result_count; i++)
    array_copy(&outputs[i], &ports.at[i]);
  if (op->kind == OP_SCATTER) {
    scatter(ports, &s);
    return;
  }
  size_t bytes = (size_t)element_bytes(slices->element);
  for (int64_t position = 0, count = array_count(slices); position < count; position++) {
    int64_t found = locate(ports, &s, position);
    if (found < 0)
      memset(element_at(slices, position), 0, bytes);
    else if (op_updates(op))
      memcpy(element_at(outputs, found), element_at(slices, position), bytes);
    else
      memcpy(element_at(slices, position), element_at(ports.at, found), bytes);
  }
}
