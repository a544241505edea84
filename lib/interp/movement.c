/* Each of these ops is a copy from some strided view. */
#include "dialects/movement.h"
#include "evaluate.h"

Array dense_copy(Arena *arena, Array from) {
  char *data = arena_alloc(arena, (size_t)(array_count(&from) * element_bytes(from.element)));
  Array to = array_dense(from.element, data, array_shape(&from));
  array_copy(&to, &from);
  return to;
}

static Array iota(Ports ports, const Array *output) {
  int64_t dimension = op_integer(ports.op, "iota_dimension", 0);
  int64_t bytes = element_bytes(output->element), count = output->sizes[dimension];
  Array from = {output->element, arena_alloc(ports.scratch, (size_t)(count * bytes))};
  const Type *index = type_index(ports.m);
  for (int64_t i = 0; i < count; i++)
    scalar_store(from.element, from.data + i * bytes,
                 scalar_convert(index, from.element, (Scalar){i}));
  from.steps[dimension] = bytes;
  return from;
}

static Array broadcast(Ports ports) {
  const Array *input = ports.at;
  Ints dimensions = broadcast_dimensions(ports.m, ports.op);
  Array from = {input->element, input->data};
  for (int i = 0; i < input->rank; i++)
    from.steps[dimensions.at[i]] = input->sizes[i] == 1 ? 0 : input->steps[i];
  return from;
}

static Array slice(Ports ports, const Array *output) {
  Ints starts = op_list(ports.m, ports.op, "start_indices");
  Ints strides = op_list(ports.m, ports.op, "strides");
  Array from = *ports.at;
  for (int i = 0; i < from.rank; i++) {
    from.data += starts.at[i] * from.steps[i];
    from.steps[i] *= output->sizes[i] > 1 ? strides.at[i] : 0;
  }
  return from;
}

static void concatenate(Ports ports, Array to) {
  int64_t dimension = op_integer(ports.op, "dimension", 0);
  for (int i = 0; i < ports.op->operand_count; i++) {
    to.sizes[dimension] = ports.at[i].sizes[dimension];
    array_copy(&to, &ports.at[i]);
    to.data += to.sizes[dimension] * to.steps[dimension];
  }
}

static Array reverse(Ports ports) {
  Ints dimensions = op_list(ports.m, ports.op, "dimensions");
  Array from = *ports.at;
  FOR_EACH (i, dimensions) {
    from.data += (from.sizes[*i] - 1) * from.steps[*i];
    from.steps[*i] = -from.steps[*i];
  }
  return from;
}

/* Fills the output, and then copies the elements that are not cropped. */
static void pad(Ports ports, Array to) {
  Array from = *ports.at;
  array_copy(&to, &(Array){to.element, ports.at[1].data});
  for (int i = 0; i < from.rank; i++) {
    Padding padding = padding_of(ports.m, ports.op, (size_t)i);
    int64_t first = ceil_divide(MAX(-padding.low, 0), padding.step);
    int64_t count = from.sizes[i] - first - ceil_divide(MAX(-padding.high, 0), padding.step);
    if (count <= 0)
      return;
    from.data += first * from.steps[i];
    to.data += (padding.low + first * padding.step) * to.steps[i];
    to.steps[i] *= count > 1 ? padding.step : 0;
    to.sizes[i] = from.sizes[i] = count;
  }
  array_copy(&to, &from);
}

void evaluate_movement(Ports ports) {
  const Op *op = ports.op;
  const Array *output = &ports.at[op->operand_count];
  Array from;
  switch (op->kind) {
  case OP_CONCATENATE: concatenate(ports, *output); return;
  case OP_PAD: pad(ports, *output); return;
  case OP_REVERSE: from = reverse(ports); break;
  case OP_ARITH_CONSTANT:
  case OP_CONSTANT: from = array_of_dense(op_attr(op, "value"), array_shape(output)); break;
  case OP_IOTA:
  case OP_DYNAMIC_IOTA: from = iota(ports, output); break;
  case OP_BROADCAST:
  case OP_BROADCAST_IN_DIM:
  case OP_DYNAMIC_BROADCAST: from = broadcast(ports); break;
  case OP_TRANSPOSE: from = array_permuted(ports.at, op_list(ports.m, op, "permutation")); break;
  case OP_SLICE: from = slice(ports, output); break;
  default: from = array_dense(output->element, ports.at->data, array_shape(output)); /* reshape */
  }
  array_copy(output, &from);
}
