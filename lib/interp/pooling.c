/* reduce_window and select_and_scatter. Windows go by in row-major order, and so do their taps. */
#include "indexing.h"

/* The position in the operand of a tap of the window at `at`, or -1 for padding or a hole. */
static int64_t locate(const Pooling *p, const Array *operand, const int64_t *at, int64_t tap) {
  int64_t position = 0, step = 1;
  for (int i = p->rank; i-- > 0; tap /= p->axes[i].taps) {
    PoolingAxis axis = p->axes[i];
    int64_t place = at[i] * axis.stride + tap % axis.taps * axis.dilation - axis.low;
    if (place < 0 || place % axis.spacing || place / axis.spacing >= operand->sizes[i])
      return -1;
    position += place / axis.spacing * step;
    step *= operand->sizes[i];
  }
  return position;
}

static void reduce_windows(Ports ports, const Pooling *p, const Callable *combiner) {
  int count = ports.op->result_count;
  const Array *initial = ports.at + count, *outputs = initial + count;
  for (int64_t window = 0; window < array_count(outputs); window++) {
    int64_t at[MAX_RANK] = {0};
    coordinates_of(window, array_shape(outputs), at);
    callable_load_all(combiner, 0, initial, 0);
    for (int64_t tap = 0; tap < p->taps; tap++) {
      int64_t position = locate(p, ports.at, at, tap);
      if (position >= 0) {
        callable_load_all(combiner, count, ports.at, position);
        callable_combine(combiner);
      }
    }
    callable_store_all(combiner, outputs, window);
  }
}

/* Each window is the one before it and one more element, which in a reversed scan comes first. */
static void scan(Ports ports, const Pooling *p, const Callable *combiner) {
  int count = ports.op->result_count;
  const Array *initial = ports.at + count, *outputs = initial + count;
  int64_t length = outputs->sizes[p->scanned],
          step = outputs->steps[p->scanned] / element_bytes(outputs->element);
  for (int64_t row = 0; row < array_count(outputs) / length; row++) {
    callable_load_all(combiner, 0, initial, 0);
    for (int64_t i = 0; i < length; i++) {
      int64_t along = p->reversed ? length - 1 - i : i;
      int64_t position = (row / step * length + along) * step + row % step;
      if (p->reversed)
        memcpy(combiner->registers + count, combiner->registers, (size_t)count * sizeof(Register));
      callable_load_all(combiner, p->reversed ? 0 : count, ports.at, position);
      callable_combine(combiner);
      callable_store_all(combiner, outputs, position);
    }
  }
}

/* The position that a window selects, or -1 if it is all padding. */
static int64_t select_in(Ports ports, const Pooling *p, const Callable *keeps, int64_t window) {
  int64_t at[MAX_RANK] = {0}, selected = -1;
  coordinates_of(window, array_shape(&ports.at[1]), at);
  for (int64_t tap = 0; tap < p->taps; tap++) {
    int64_t position = locate(p, ports.at, at, tap);
    if (position < 0)
      continue;
    callable_load(keeps, 0, ports.at, MAX(selected, 0));
    callable_load(keeps, 1, ports.at, position);
    if (selected < 0 || !callable_holds(keeps))
      selected = position;
  }
  return selected;
}

static void select_and_scatter(Ports ports, const Pooling *p, const Callable *combiner) {
  const Array *source = &ports.at[1], *output = &ports.at[3];
  Callable keeps = callable_create(ports, op_body(ports.op));
  Register *totals = NEW(ports.scratch, Register, array_count(output));
  callable_load(combiner, 0, &ports.at[2], 0);
  for (int64_t i = 0; i < array_count(output); i++)
    totals[i] = combiner->registers[0];
  for (int64_t window = 0; window < array_count(source); window++) {
    int64_t selected = select_in(ports, p, &keeps, window);
    if (selected < 0)
      continue;
    combiner->registers[0] = totals[selected];
    callable_load(combiner, 1, source, window);
    callable_combine(combiner);
    totals[selected] = combiner->registers[0];
  }
  for (int64_t i = 0; i < array_count(output); i++) {
    combiner->registers[0] = totals[i];
    callable_store(combiner, 0, output, i);
  }
}

void evaluate_pooling(Ports ports) {
  Pooling p = pooling_of(ports.m, ports.op);
  Callable combiner = callable_create(ports, combiner_of(ports.op));
  if (ports.op->kind == OP_SELECT_AND_SCATTER)
    select_and_scatter(ports, &p, &combiner);
  else
    (p.scanned < 0 ? reduce_windows : scan)(ports, &p, &combiner);
}
