/* The five convolutions of lmhlo_gpu as one mhlo.convolution and plain ops. */
#include "dialects/convolution.h"
#include "dialects/product.h"
#include "hooks.h"
#include "plain.h"

#define EXCHANGE(Type, a, b) \
  do {                       \
    Type held = a;           \
    (a) = (b), (b) = held;   \
  } while (0)

/* The padding after the input that makes the last window end exactly there. It crops what the
 * forward stride never reached, or brings it back as zeros. */
static void fit_high_padding(ConvolutionAxis *axis) {
  axis->high = (axis->output_size - 1) * axis->stride +
               dilated_size(axis->taps, axis->filter_dilation) -
               dilated_size(axis->input_size, axis->input_dilation) - axis->low;
}

/* y takes the place of x. Its elements lie a stride apart, and meet the taps in the other order. */
Convolution convolution_backward_input(Convolution c) {
  EXCHANGE(int, c.input_batch, c.output_batch);
  EXCHANGE(int, c.input_feature, c.output_feature);
  EXCHANGE(int, c.filter_input, c.filter_output);
  for (ConvolutionAxis *axis = c.axes; axis < c.axes + c.axis_count; axis++) {
    EXCHANGE(int, axis->input, axis->output);
    EXCHANGE(int64_t, axis->input_size, axis->output_size);
    EXCHANGE(int64_t, axis->stride, axis->input_dilation);
    axis->low = (axis->taps - 1) * axis->filter_dilation - axis->low;
    axis->reversed = !axis->reversed;
    fit_high_padding(axis);
  }
  return c;
}

/* y is the filter, and the sum runs over the batch. A reversed axis comes out backward. */
Convolution convolution_backward_filter(Convolution c) {
  EXCHANGE(int, c.input_batch, c.input_feature);
  EXCHANGE(int, c.filter_input, c.output_batch);
  EXCHANGE(int, c.filter_output, c.output_feature);
  EXCHANGE(int64_t, c.feature_groups, c.batch_groups);
  for (ConvolutionAxis *axis = c.axes; axis < c.axes + c.axis_count; axis++) {
    EXCHANGE(int, axis->filter, axis->output);
    EXCHANGE(int64_t, axis->taps, axis->output_size);
    EXCHANGE(int64_t, axis->stride, axis->filter_dilation);
    axis->reversed = false;
    fit_high_padding(axis);
  }
  return c;
}

bool convolution_sums_images(const Convolution *c) {
  double taps = 1, outputs = 1;
  for (const ConvolutionAxis *axis = c->axes; axis < c->axes + c->axis_count; axis++) {
    /* A small image under a padded filter gives as many outputs as it has inputs. */
    if (axis->output_size * axis->stride >= axis->input_size && axis->input_size > 1)
      return c->batch_groups > 1;
    taps *= (double)axis->taps;
    outputs *= (double)axis->output_size;
  }
  return c->batch_groups > 1 || (c->feature_groups == 1 && taps > 4 * outputs);
}

static Value *build_reshape(Builder *b, Value *value, Ints shape) {
  return build_value(b, OP_RESHAPE, VALUES(value), type_tensor(b->m, shape, value->type->element),
                     NULL);
}

/* Moves the groups from the filter's output features to its input features. */
static Value *build_regrouped(Builder *b, Value *filter, const Convolution *c) {
  Ints shape = filter->type->shape;
  int64_t split[MAX_RANK], order[MAX_RANK], joined[MAX_RANK];
  size_t splits = 0, ordered = 0;
  for (int i = 0; i < (int)shape.count; i++) {
    joined[i] = i == c->filter_output  ? shape.at[i] / c->feature_groups
                : i == c->filter_input ? shape.at[i] * c->feature_groups
                                       : shape.at[i];
    if (i == c->filter_output)
      split[splits++] = c->feature_groups;
    if (i == c->filter_input)
      order[ordered++] = c->filter_output;
    order[ordered++] = (int64_t)splits;
    split[splits++] = i == c->filter_output ? joined[i] : shape.at[i];
  }
  filter = build_reshape(b, filter, (Ints){split, splits});
  filter = build_transpose(b, filter, (Ints){order, ordered});
  return build_reshape(b, filter, (Ints){joined, shape.count});
}

static Value *build_reversed(Builder *b, Value *filter, const Convolution *c) {
  int64_t dimensions[MAX_SPATIAL_AXES];
  size_t count = 0;
  for (int i = 0; i < c->axis_count; i++)
    if (c->axes[i].reversed && c->axes[i].taps > 1)
      dimensions[count++] = c->axes[i].filter;
  if (!count)
    return filter;
  return build_value(
      b, OP_REVERSE, VALUES(filter), filter->type,
      DICTIONARY(b->m, {"dimensions", attr_int_list(b->m, (Ints){dimensions, count})}));
}

static Value *build_where_negative(Builder *b, Value *x, Value *negative) {
  return plain_select(b, plain_compare_with(b, x, "LT", 0), negative, x);
}

static Value *build_activation(Builder *b, const Op *op, Value *x) {
  const char *mode = attr_enum_name(op_attr(op, "activation_mode"));
  if (starts_with(mode, "Relu"))
    x = plain_with(b, OP_MAXIMUM, x, 0);
  if (string_is(mode, "Relu6"))
    return plain_with(b, OP_MINIMUM, x, 6);
  if (string_is(mode, "Sigmoid"))
    return build_unary(b, OP_LOGISTIC, x);
  if (string_is(mode, "Tanh"))
    return build_unary(b, OP_TANH, x);
  if (string_is(mode, "Elu"))
    return build_where_negative(b, x, build_unary(b, OP_EXPM1, x));
  if (string_is(mode, "LeakyRelu"))
    return build_where_negative(b, x, build_scale(b, x, op_float(op, "leakyrelu_alpha", 0), 0));
  return x;
}

/* The scale, side input, bias and activation, in the sum's type. */
static Value *build_tail(Builder *b, const Op *op, Value **ports, Value *sum, int feature) {
  const Type *element = sum->type->element;
  int bias = op_port_named(op, "bias"), side = op_port_named(op, "side_input");
  double side_scale = op_float(op, "side_input_scale", 0);
  sum = build_scale(b, sum, op_float(op, "result_scale", 1), 0);
  if (side >= 0 && side_scale != 0)
    sum = build_binary(b, OP_ADD, sum,
                       build_scale(b, build_convert(b, ports[side], element), side_scale, 0));
  if (bias < 0)
    return sum;
  Value *biases = build_broadcast(b, build_convert(b, ports[bias], element), INTS(feature), sum);
  return build_activation(b, op, build_binary(b, OP_ADD, sum, biases));
}

static Value *build_convolution(Builder *b, const Op *op, Value **ports, const Convolution *forward,
                                const Type *type) {
  Convolution c = op->kind == OP_CONV_BACKWARD_INPUT    ? convolution_backward_input(*forward)
                  : op->kind == OP_CONV_BACKWARD_FILTER ? convolution_backward_filter(*forward)
                                                        : *forward;
  Value *filter = op->kind == OP_CONV_BACKWARD_INPUT && c.feature_groups > 1
                      ? build_regrouped(b, ports[RHS], forward)
                      : ports[RHS];
  return build_value(b, OP_CONVOLUTION, VALUES(ports[LHS], filter), type,
                     convolution_attrs(b->m, op, &c));
}

static bool has_empty_axis(const Convolution *c) {
  for (int i = 0; i < c->axis_count; i++)
    if (!c->axes[i].input_size || !c->axes[i].output_size)
      return true;
  return false;
}

/* Everything is computed in the accumulator's type, and rounded once at the end. Sums of integers
 * go on as floats, and the last conversion saturates. */
void convolution_decompose(Builder *b, const Op *op, Value **ports) {
  Module *m = b->m;
  Convolution c = convolution_of(m, op);
  int output = convolution_output_port(op);
  const Type *operand = ports[LHS]->type->element, *result = port_type(op, output)->element;
  if ((op->kind == OP_CONV_BACKWARD_INPUT || op->kind == OP_CONV_BACKWARD_FILTER) &&
      has_empty_axis(&c)) {
    ports[output] = build_splat(b, 0, 0, op_port(op, output));
    return;
  }
  bool has_tail = op_port_named(op, "bias") >= 0 || op_float(op, "result_scale", 1) != 1;
  const Type *summed = type_is_integral(operand) ? type_integer(m, 32)
                       : has_tail                ? accumulator_type(m, operand, result)
                                                 : result;
  Value *sum =
      build_convolution(b, op, ports, &c, type_tensor(m, port_type(op, output)->shape, summed));
  if (type_is_integral(summed) && (has_tail || summed != result)) {
    bool wide = element_bytes(result) > (type_is_integral(result) ? 2 : 4);
    sum = build_convert(b, sum, type_float(m, wide ? FORMAT_F64 : FORMAT_F32));
  }
  sum = build_tail(b, op, ports, sum, c.output_feature);
  if (has_tail && type_is_integral(result))
    sum = build_unary(b, OP_ROUND_EVEN, sum);
  sum = build_convert(b, sum, result);
  ports[output] = op->kind == OP_CONV_BACKWARD_FILTER ? build_reversed(b, sum, &c) : sum;
}
