/* Ops that move elements without changing them. */
#include "dialects/movement.h"
#include "hooks.h"

static int output_of(const Op *op) { return op_port_count(op) - 1; }

bool sized_verify(Module *m, const Op *op) {
  return port_type(op, 0)->element == op->results->type->element ||
         op_error(m, op, "requires the same element type for its operand and its result");
}

static bool check_shape_operand(ShapeCheck *check, const Op *op) {
  if (!op_takes_shape(op))
    return true;
  int rank = type_rank(op->results->type);
  return ints_equal(operand_type(op, op->operand_count - 1)->shape, INTS(rank)) ||
         op_error(check->m, op, "expects output_shape to list %d sizes", rank);
}

bool iota_check_shapes(ShapeCheck *check, const Op *op) {
  return check_shape_operand(check, op) &&
         are_dimensions(check, op, "'iota_dimension'", INTS(op_integer(op, "iota_dimension", 0)),
                        type_rank(op_output(op)->type));
}

Ints broadcast_dimensions(Module *m, const Op *op) {
  if (op->kind != OP_BROADCAST)
    return op_list(m, op, "broadcast_dimensions");
  int64_t dimensions[MAX_RANK], added = attr_list_length(op_attr(op, "broadcast_sizes"));
  size_t rank = operand_type(op, 0)->shape.count;
  for (size_t i = 0; i < rank; i++)
    dimensions[i] = added + (int64_t)i;
  return ints_intern(m, (Ints){dimensions, rank});
}

bool broadcast_check_shapes(ShapeCheck *check, const Op *op) {
  Module *m = check->m;
  const Type *input = operand_type(op, 0), *output = op_output(op)->type;
  Ints dimensions = broadcast_dimensions(m, op);
  if (op->kind == OP_BROADCAST) {
    Ints sizes = op_list(m, op, "broadcast_sizes");
    if (!has_rank(check, op, 1, sizes.count + input->shape.count))
      return false;
    if (!ints_equal(sizes, (Ints){output->shape.at, sizes.count}))
      return op_error(m, op, "expects the output's shape to start with %s", ints_text(m, sizes));
  }
  if (!check_shape_operand(check, op) || !has_rank(check, op, 0, dimensions.count) ||
      !are_dimensions(check, op, "'broadcast_dimensions'", dimensions, type_rank(output)))
    return false;
  for (size_t i = 0; i < dimensions.count; i++)
    if ((input->shape.at[i] != 1 || op->kind == OP_BROADCAST) &&
        !same_size(check, op, 0, (int64_t)i, output_of(op), dimensions.at[i]))
      return false;
  return true;
}

bool transpose_check_shapes(ShapeCheck *check, const Op *op) {
  Ints permutation = op_list(check->m, op, "permutation");
  bool ok = has_rank(check, op, 0, permutation.count) &&
            has_rank(check, op, 1, permutation.count) &&
            are_dimensions(check, op, "'permutation'", permutation, (int)permutation.count);
  for (size_t i = 0; ok && i < permutation.count; i++)
    ok = same_size(check, op, 0, permutation.at[i], 1, (int64_t)i);
  return ok;
}

bool reshape_check_shapes(ShapeCheck *check, const Op *op) {
  int64_t from = ints_product(operand_type(op, 0)->shape),
          to = ints_product(op_output(op)->type->shape);
  if (!check_shape_operand(check, op))
    return false;
  if (from != DYNAMIC && to != DYNAMIC)
    return from == to || op_error(check->m, op,
                                  "expects as many elements in its output as in its "
                                  "operand, found %" PRId64 " and %" PRId64,
                                  to, from);
  if (check->same_count)
    check->same_count(check, op_operand(op, 0), op_output(op));
  return true;
}

static const char *const bitcast_layouts[] = {"source_layout", "result_layout"};

bool bitcast_check_shapes(ShapeCheck *check, const Op *op) {
  for (int port = 0; port < 2; port++) {
    const Type *type = port_type(op, port);
    Ints layout = op_list(check->m, op, bitcast_layouts[port]);
    if (!type_is_static(type) ||
        element_bytes(type->element) != element_bytes(port_type(op, 0)->element))
      return op_error(check->m, op, "expects static shapes, and elements of one width");
    if (op_attr(op, bitcast_layouts[port]) &&
        !(has_rank(check, op, port, layout.count) &&
          are_dimensions(check, op, bitcast_layouts[port], layout, type_rank(type))))
      return false;
  }
  return reshape_check_shapes(check, op);
}

/* Lists the dimensions from major to minor. */
static Ints physical_order(Module *m, const Op *op, int port, int64_t *order) {
  Ints layout = op_list(m, op, bitcast_layouts[port]);
  size_t rank = port_type(op, port)->shape.count;
  for (size_t i = 0; i < rank; i++)
    order[i] = layout.count ? layout.at[rank - 1 - i] : (int64_t)i;
  return (Ints){order, rank};
}

void bitcast_decompose(Builder *b, const Op *op, Value **ports) {
  const Type *result = op->results->type;
  int64_t order[MAX_RANK], sizes[MAX_RANK], inverse[MAX_RANK];
  Value *value = build_transpose(b, ports[0], physical_order(b->m, op, 0, order));
  size_t rank = physical_order(b->m, op, 1, order).count;
  for (size_t i = 0; i < rank; i++) {
    sizes[i] = result->shape.at[order[i]];
    inverse[order[i]] = (int64_t)i;
  }
  value = build_value(b, OP_RESHAPE, VALUES(value),
                      type_tensor(b->m, (Ints){sizes, rank}, value->type->element), NULL);
  value = build_transpose(b, value, (Ints){inverse, rank});
  ports[1] = value->type->element == result->element
                 ? value
                 : build_value(b, OP_BITCAST_CONVERT, VALUES(value), result, NULL);
}

bool slice_check_shapes(ShapeCheck *check, const Op *op) {
  Module *m = check->m;
  Ints starts = op_list(m, op, "start_indices"), limits = op_list(m, op, "limit_indices"),
       steps = op_list(m, op, "strides"), shape = operand_type(op, 0)->shape;
  if (starts.count != shape.count || limits.count != shape.count || steps.count != shape.count)
    return op_error(m, op, "expects a start, a limit and a stride for each of %zu dimensions",
                    shape.count);
  if (!has_rank(check, op, 1, shape.count))
    return false;
  for (size_t i = 0; i < shape.count; i++) {
    bool symbolic = shape.at[i] == DYNAMIC;
    if (starts.at[i] < 0 || starts.at[i] > limits.at[i] ||
        (!symbolic && limits.at[i] > shape.at[i]) || steps.at[i] < 1)
      return op_error(
          m, op, "expects 0 <= start <= limit <= size, and a positive stride, in dimension %zu", i);
    if (symbolic && check->at_least)
      check->at_least(check, (Extent){op_operand(op, 0), (int)i}, limits.at[i]);
    int64_t size = ceil_divide(limits.at[i] - starts.at[i], steps.at[i]);
    if (port_type(op, 1)->shape.at[i] != size)
      return op_error(m, op, "expects dimension %zu of its output to be %" PRId64, i, size);
  }
  return true;
}

bool concatenate_check_shapes(ShapeCheck *check, const Op *op) {
  Module *m = check->m;
  const Type *output = op_output(op)->type;
  int64_t axis = op_integer(op, "dimension", 0), total = 0;
  if (!output_of(op))
    return op_error(m, op, "expects at least one input");
  if (!are_dimensions(check, op, "'dimension'", INTS(axis), type_rank(output)))
    return false;
  for (int port = 0; port < output_of(op); port++) {
    if (!has_rank(check, op, port, output->shape.count))
      return false;
    for (int i = 0; i < type_rank(output); i++)
      if (i != axis && !same_size(check, op, port, i, output_of(op), i))
        return false;
    if (port_type(op, port)->shape.at[axis] == DYNAMIC)
      return op_error(m, op, "expects static sizes along dimension %" PRId64, axis);
    total = saturating_add(total, port_type(op, port)->shape.at[axis]);
  }
  return output->shape.at[axis] == total ||
         op_error(m, op, "expects dimension %" PRId64 " of its output to be %" PRId64, axis, total);
}

bool pad_verify(Module *m, const Op *op) {
  const Type *input = port_type(op, 0), *output = port_type(op, 2);
  Ints low = op_list(m, op, "edge_padding_low"), high = op_list(m, op, "edge_padding_high"),
       interior = op_list(m, op, "interior_padding");
  size_t rank = input->shape.count;
  if (input->unranked || output->unranked)
    return true;
  if (output->shape.count != rank)
    return op_error(m, op, "output's rank(%d) is not same as operand's rank(%zu)",
                    type_rank(output), rank);
  if (low.count != rank || high.count != rank || interior.count != rank)
    return op_error(m, op, "expects pad configurations to be specified for all %zu dimensions",
                    rank);
  for (size_t i = 0; i < rank; i++) {
    if (input->shape.at[i] == DYNAMIC || output->shape.at[i] == DYNAMIC)
      continue;
    uint64_t size = (uint64_t)input->shape.at[i];
    size += (uint64_t)low.at[i] + (uint64_t)high.at[i] +
            (size ? size - 1 : 0) * (uint64_t)interior.at[i];
    if ((int64_t)size != output->shape.at[i])
      return op_error(
          m, op, "expected %zu-th dimension size after padding is %" PRId64 " but found %" PRId64,
          i, (int64_t)size, output->shape.at[i]);
  }
  return true;
}

Padding padding_of(Module *m, const Op *pad, size_t dimension) {
  return (Padding){op_list(m, pad, "edge_padding_low").at[dimension],
                   op_list(m, pad, "edge_padding_high").at[dimension],
                   saturating_add(op_list(m, pad, "interior_padding").at[dimension], 1)};
}

/* pad_verify has checked the static sizes, if they do not overflow. */
bool pad_check_shapes(ShapeCheck *check, const Op *op) {
  enum { LIMIT = 1 << 30 };
  Module *m = check->m;
  Ints from = port_type(op, 0)->shape, to = port_type(op, 2)->shape;
  bool ok = has_rank(check, op, 1, 0);
  for (size_t i = 0; ok && i < from.count; i++) {
    Padding padding = padding_of(m, op, i);
    if (padding_is_none(padding))
      ok = same_size(check, op, 0, (int64_t)i, 2, (int64_t)i);
    else if (op->kind == OP_PAD && (from.at[i] == DYNAMIC || to.at[i] == DYNAMIC))
      return op_error(m, op, "expects static sizes along dimension %zu, which it pads", i);
    else if (padding.step < 1 || MIN(padding.low, padding.high) < -LIMIT ||
             MAX(MAX(padding.low, padding.high), padding.step) > LIMIT ||
             saturating_multiply(MAX(from.at[i], 0), padding.step) > MAX_ELEMENTS)
      return op_error(m, op, "expects paddings of at most %d, and no negative one between elements",
                      LIMIT);
  }
  return ok;
}

bool reverse_check_shapes(ShapeCheck *check, const Op *op) {
  return are_dimensions(check, op, "'dimensions'", op_list(check->m, op, "dimensions"),
                        type_rank(port_type(op, 0))) &&
         same_shape(check, op, 1, 0);
}
