/* Reads a depthwise convolution out of a fusion. */
#include "depthwise.h"
#include "dialects/product.h"

#include <math.h>
#include <stdlib.h>

/* Beyond so many features in a group, on both sides, matrix instructions are faster. */
enum { LARGEST_GROUP = 8 };
/* Keeps the kernel's arithmetic along an axis within an int. */
enum { LONGEST_AXIS = 1 << 25 };

const Point *depthwise_input_point(const Depthwise *d, const Index *image, const Index *feature,
                                   const Index *depth, const Index *const *at) {
  Algebra *a = d->k->algebra;
  const Index *point[MAX_RANK] = {0}, *group = index_divide_by(a, feature, d->features / d->groups);
  point[d->is_gradient ? d->c->input_feature : d->c->input_batch] = image;
  point[d->is_gradient ? d->c->input_batch : d->c->input_feature] =
      index_add(a, index_scale(a, group, d->depth), depth);
  for (int i = 0; i < MAX_SPATIAL_AXES; i++)
    if (d->axes[i].original)
      point[d->axes[i].original->input] = at[i];
  return point_create(a, point, (size_t)d->c->axis_count + 2);
}

const Point *depthwise_point(const Depthwise *d, bool of_filter, const Index *outer,
                             const Index *feature, const Index *const *at) {
  Algebra *a = d->k->algebra;
  const Index *point[MAX_RANK] = {0};
  point[of_filter ? d->c->filter_input : d->c->output_batch] = outer;
  point[of_filter ? d->c->filter_output : d->c->output_feature] = feature;
  for (int i = 0; i < MAX_SPATIAL_AXES; i++) {
    const ConvolutionAxis *axis = d->axes[i].original;
    if (axis)
      point[of_filter ? axis->filter : axis->output] =
          of_filter && axis->reversed ? index_subtract(a, index_constant(a, axis->taps - 1), at[i])
                                      : at[i];
  }
  return point_create(a, point, (size_t)d->c->axis_count + 2);
}

int64_t depthwise_taps(const Depthwise *d) {
  return ints_product(INTS(d->depth, d->axes[PLANE_AXIS].window, d->axes[ROW_AXIS].window,
                           d->axes[COLUMN_AXIS].window));
}

/* The distance in memory along each dimension of an operand, or of the first store. It is infinite
 * where there is no next element, or no fixed distance to it. */
static void measure_steps(const Depthwise *d, Value *value, double *steps) {
  Kernel *k = kernel_again(d->k);
  const Point *shape = kernel_shape(k, value);
  const Index *at[MAX_RANK] = {0}, *stride, *rest;
  for (size_t i = 0; i < shape->rank; i++)
    at[i] = index_variable(k->algebra, "", shape->at[i], 1);
  const Point *point = point_create(k->algebra, at, shape->rank);
  Address address = {0};
  if (value->op == d->op) {
    Scope *s = scope_create(k, NULL, 1);
    const Op *store = fusion_stores(k).at[0];
    scope_bind(s, value, point, (Code){""});
    scope_follow(s);
    if (scope_position(s, op_operand(store, 0)))
      address = stored_address(s, store);
  } else {
    trace_load(k, value, point, &address);
  }
  for (size_t i = 0; i < shape->rank; i++)
    steps[i] = address.buffer && index_split(k->algebra, address.offset, at[i], &stride, &rest) &&
                       stride->count
                   ? fabs(typical_size(stride))
                   : INFINITY;
}

static DepthwiseAxis read_axis(const ConvolutionAxis *axis, bool is_gradient) {
  DepthwiseAxis read = {axis, axis->input_size, .low = axis->low, .holes = axis->input_dilation};
  read.positions = is_gradient ? axis->taps : axis->output_size;
  read.window = is_gradient ? axis->output_size : axis->taps;
  read.stride = read.positions == 1 ? 1 : is_gradient ? axis->filter_dilation : axis->stride;
  read.dilation = read.window == 1 ? 1 : is_gradient ? axis->stride : axis->filter_dilation;
  return read;
}

/* Each axis takes the first place, which a dummy has, and moves past those with longer steps. */
static void read_axes(Depthwise *d, const double *steps) {
  for (int i = 0; i < MAX_SPATIAL_AXES; i++)
    d->axes[i] = (DepthwiseAxis){NULL, 1, 1, 1, 1, 1, 0, 1};
  for (const ConvolutionAxis *axis = d->c->axes; axis < d->c->axes + d->c->axis_count; axis++) {
    int at = 0;
    for (; at < COLUMN_AXIS; at++) {
      const ConvolutionAxis *next = d->axes[at + 1].original;
      if (next && steps[next->input] < steps[axis->input])
        break;
      d->axes[at] = d->axes[at + 1];
    }
    d->axes[at] = read_axis(axis, d->is_gradient);
  }
}

static void read_layouts(Depthwise *d) {
  const Convolution *c = d->c;
  double input[MAX_RANK] = {0}, filter[MAX_RANK] = {0}, result[MAX_RANK] = {0};
  measure_steps(d, op_operand(d->op, LHS), input);
  measure_steps(d, op_operand(d->op, RHS), filter);
  measure_steps(d, d->op->results, result);
  read_axes(d, input);
  d->input_step = input[d->is_gradient ? c->input_batch : c->input_feature];
  d->filter_step = filter[c->filter_output];
  d->image_step = d->is_gradient ? d->filter_step : result[c->output_feature];
  int last =
      (d->image_step == 1) + (isinf(d->input_step) ? d->image_step == 1 : d->input_step == 1);
  d->arrangement = last == 2 ? FEATURES_LAST : last ? FEATURES_MIXED : FEATURES_FIRST;
}

Depthwise depthwise_read(Kernel *k) {
  Op *op = fusion_convolution(k);
  Convolution c = convolution_of(k->m, op);
  const Type *operand = operand_type(op, LHS)->element, *result = op->results->type;
  Depthwise d = {k, op, arena_copy(k->arena, &c, sizeof c), c.batch_groups > 1};
  d.sum = accumulator_type(k->m, operand, result->element);
  if (type_is_integral(d.sum) && element_bytes(d.sum) < 4)
    d.sum = type_integer(k->m, 32); /* It wraps alike. */
  d.images = kernel_size(
      k, (Extent){op_operand(op, LHS), d.is_gradient ? c.input_feature : c.input_batch});
  d.features = result->shape.at[c.output_feature];
  d.groups = c.feature_groups * c.batch_groups;
  d.depth = d.is_gradient ? result->shape.at[c.output_batch]
                          : operand_type(op, RHS)->shape.at[c.filter_input];
  read_layouts(&d);
  return d;
}

bool suits_depthwise(Kernel *k) {
  Depthwise d = depthwise_read(kernel_again(k));
  int64_t outputs = d.features / d.groups, tiles = d.features;
  if (d.depth < 1 || d.sum->kind == TYPE_COMPLEX || type_is_bool(d.op->results->type->element) ||
      !ints_product(operand_type(d.op, LHS)->shape))
    return false;
  for (const DepthwiseAxis *axis = d.axes; axis < d.axes + MAX_SPATIAL_AXES; axis++) {
    if (axis->positions * axis->stride + axis->window * axis->dilation + llabs(axis->low) +
            axis->size * axis->holes >
        LONGEST_AXIS)
      return false;
    tiles = saturating_multiply(tiles, axis->positions);
  }
  if (tiles > ASSUMED_HIGHEST ||
      ints_product(INTS(depthwise_taps(&d), d.features, element_bytes(d.sum))) > MOST_WINDOW_BYTES)
    return false;
  /* Without groups, a large window over a small image is a long sum for few threads. */
  if (d.groups == 1)
    return d.depth == 1 && outputs <= LARGEST_GROUP && !convolution_sums_images(d.c);
  return d.depth == 1 || (d.depth <= LARGEST_GROUP && outputs <= LARGEST_GROUP);
}
