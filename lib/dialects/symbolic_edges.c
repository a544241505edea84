/* concatenate, pad and strided slices with symbolic sizes. Kernels know only static edges, so each
 * element of the result is gathered from where it would lie in an operand, and kept if inside. */
#include "dialects/movement.h"
#include "hooks.h"
#include "plain.h"

bool symbolic_concatenate_check_shapes(ShapeCheck *check, const Op *op) {
  int64_t axis = op_integer(op, "dimension", 0);
  int output = op->operand_count, rank = type_rank(op->results->type);
  bool ok = (output || op_error(check->m, op, "expects at least one input")) &&
            are_dimensions(check, op, "'dimension'", INTS(axis), rank);
  for (int port = 0; ok && port < output; port++) {
    ok = has_rank(check, op, port, (size_t)rank);
    for (int i = 0; ok && i < rank; i++)
      ok = i == axis || same_size(check, op, port, i, output, i);
  }
  return ok;
}

static Shape shape_with(Module *m, Value *value, int axis, const Formula *size) {
  const Formula **sizes = NEW(&m->arena, const Formula *, type_rank(value->type));
  for (int i = 0; i < type_rank(value->type); i++)
    sizes[i] = i == axis ? size : formula_extent(m, (Extent){value, i});
  return (Shape){sizes, value->type->shape.count};
}

static Value *build_vector_of(Builder *b, const Formula *size, Value *like) {
  return build_broadcast(b, plain_size(b, size), (Ints){0}, like);
}

/* The slices of `value` along the axis at these `places`, which are clamped. Zeros if it has none.
 */
static Value *build_taken(Builder *b, Value *value, int axis, Value *places) {
  Module *m = b->m;
  int64_t others[MAX_RANK], shape[MAX_RANK];
  Value *sizes[MAX_RANK];
  size_t rank = value->type->shape.count, count = 0;
  for (int i = 0; i < (int)rank; i++) {
    shape[i] = i == axis ? places->type->shape.at[0] : value->type->shape.at[i];
    const Formula *size = formula_extent(m, (Extent){value, i});
    sizes[i] = formula_build(b, i == axis ? formula_apply(m, OP_MINSI, size, formula_constant(m, 1))
                                          : size);
    if (i != axis)
      others[count++] = i;
  }
  const Attr *along = attr_dense_array(m, 64, INTS(axis));
  const Attr *fields[] = {
      attr_dense_array(m, 64, (Ints){others, count}), along, NULL, NULL, along, attr_i64(m, 1)};
  Value *listed = build_value(b, OP_FROM_ELEMENTS, (Values){sizes, rank},
                              type_tensor(m, INTS((int64_t)rank), type_index(m)), NULL);
  return build_value(b, OP_DYNAMIC_GATHER, VALUES(value, places, listed),
                     type_tensor(m, (Ints){shape, rank}, value->type->element),
                     DICTIONARY(m, {"dimension_numbers", attr_record(m, &gather_record, fields)}));
}

Value *build_every(Builder *b, Value *value, int axis, int64_t step) {
  const Formula *size = formula_extent(b->m, (Extent){value, axis});
  const Formula *apart = formula_constant(b->m, step);
  Value *counted = plain_iota(b, 0, SHAPE(formula_apply(b->m, OP_CEILDIVSI, size, apart)));
  return build_taken(b, value, axis,
                     build_binary(b, OP_MULTIPLY, counted, build_vector_of(b, apart, counted)));
}

static Value *build_where(Builder *b, Value *along, int axis, Value *inside, Value *outside) {
  return plain_select(b, build_broadcast(b, along, INTS(axis), inside), inside, outside);
}

void symbolic_concatenate_decompose(Builder *b, const Op *op, Value **ports) {
  Module *m = b->m;
  int axis = (int)op_integer(op, "dimension", 0);
  const Formula **starts = NEW(&m->arena, const Formula *, op->operand_count + 1);
  starts[0] = formula_constant(m, 0);
  for (int i = 0; i < op->operand_count; i++)
    starts[i + 1] =
        formula_apply(m, OP_ADDI, formula_extent(m, (Extent){ports[i], axis}), starts[i]);
  Value *positions = plain_iota(b, 0, SHAPE(starts[op->operand_count])), *result = NULL;
  for (int i = 0; i < op->operand_count; i++) {
    if (!ports[i]->type->shape.at[axis])
      continue;
    Value *places =
        build_binary(b, OP_SUBTRACT, positions, build_vector_of(b, starts[i], positions));
    Value *taken = build_taken(b, ports[i], axis, places);
    result = result ? build_where(b, plain_compare_with(b, places, "GE", 0), axis, taken, result)
                    : taken;
  }
  ports[op->operand_count] = plain_as(b, result ? result : ports[0], op->results->type);
}

static Value *build_padded(Builder *b, Value *value, Value *filler, int axis, Padding padding) {
  Module *m = b->m;
  const Formula *size = formula_extent(m, (Extent){value, axis});
  const Formula *span = formula_apply(m, OP_MULI, size, formula_constant(m, padding.step));
  const Formula *length = span;
  if (padding.step > 1) { /* No gap follows the last element, if there is one. */
    length = formula_apply(m, OP_ADDI, span, formula_constant(m, 1 - padding.step));
    length = formula_apply(m, OP_MAXSI, length, formula_constant(m, 0));
  }
  const Formula *total =
      formula_apply(m, OP_ADDI, length, formula_constant(m, padding.low + padding.high));
  Value *offsets = plain_with(b, OP_SUBTRACT, plain_iota(b, 0, SHAPE(total)), (double)padding.low);
  Value *inside = plain_compare(b, offsets, "LT", build_vector_of(b, span, offsets));
  inside = build_binary(b, OP_AND, inside, plain_compare_with(b, offsets, "GE", 0));
  if (padding.step > 1) {
    Value *rest = plain_with(b, OP_REMAINDER, offsets, (double)padding.step);
    inside = build_binary(b, OP_AND, inside, plain_compare_with(b, rest, "EQ", 0));
    offsets = plain_with(b, OP_DIVIDE, offsets, (double)padding.step);
  }
  Value *fill = plain_broadcast(b, filler, (Ints){0}, shape_with(m, value, axis, total));
  return build_where(b, inside, axis, build_taken(b, value, axis, offsets), fill);
}

void symbolic_pad_decompose(Builder *b, const Op *op, Value **ports) {
  Value *value = ports[0];
  for (int i = 0; i < type_rank(value->type); i++) {
    Padding padding = padding_of(b->m, op, (size_t)i);
    if (!padding_is_none(padding))
      value = build_padded(b, value, ports[1], i, padding);
  }
  ports[2] = plain_as(b, value, op->results->type);
}
