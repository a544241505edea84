/* sort and top_k, as a stable merge sort of each row's positions. */
#include "indexing.h"

typedef struct Sorter {
  Ports ports;
  Callable comparator; /* Of a sort. */
} Sorter;

/* A number that grows with the element. Floats are in their total order. */
static uint64_t key_of(const Array *array, int64_t position) {
  int64_t bytes = element_bytes(array->element);
  uint64_t bits = bits_load(element_at(array, position), bytes), sign = UINT64_C(1)
                                                                        << (8 * bytes - 1);
  if (!array->element->format)
    return type_is_unsigned(array->element) ? bits : bits ^ sign;
  return bits & sign ? ~bits & (sign - 1) : bits | sign;
}

static bool comes_before(const Sorter *s, int64_t a, int64_t b) {
  const Array *inputs = s->ports.at;
  if (s->ports.op->kind == OP_TOP_K)
    return key_of(inputs, a) > key_of(inputs, b);
  for (int i = 0; i < s->ports.op->operand_count; i++) {
    callable_load(&s->comparator, 2 * i, &inputs[i], a);
    callable_load(&s->comparator, 2 * i + 1, &inputs[i], b);
  }
  return callable_holds(&s->comparator);
}

static void merge_sort(const Sorter *s, int64_t *order, int64_t *spare, int64_t count) {
  if (count < 2)
    return;
  int64_t half = count / 2;
  merge_sort(s, order, spare, half);
  merge_sort(s, order + half, spare, count - half);
  for (int64_t i = 0, left = 0, right = half; i < count; i++)
    spare[i] = left == half || (right < count && comes_before(s, order[right], order[left]))
                   ? order[right++]
                   : order[left++];
  memcpy(order, spare, (size_t)count * sizeof *order);
}

void evaluate_sorting(Ports ports) {
  const Op *op = ports.op;
  Sorter s = {ports};
  if (op->kind == OP_SORT)
    s.comparator = callable_create(ports, op_body(op));
  const Array *inputs = ports.at, *outputs = inputs + op->operand_count;
  int dimension = sorted_dimension(op);
  int64_t length = inputs->sizes[dimension], kept = outputs->sizes[dimension],
          step = inputs->steps[dimension] / element_bytes(inputs->element);
  int64_t *order = NEW(ports.scratch, int64_t, 2 * length);
  for (int64_t row = 0; row < array_count(inputs) / length; row++) {
    for (int64_t i = 0; i < length; i++)
      order[i] = (row / step * length + i) * step + row % step;
    merge_sort(&s, order, order + length, length);
    for (int64_t i = 0; i < kept; i++) {
      int64_t place = (row / step * kept + i) * step + row % step;
      for (int j = 0; j < op->operand_count; j++)
        transfer(outputs[j].element, element_at(&outputs[j], place), inputs[j].element,
                 element_at(&inputs[j], order[i]));
      if (op->kind == OP_TOP_K)
        scalar_store(outputs[1].element, element_at(&outputs[1], place),
                     (Scalar){order[i] % length});
    }
  }
}
