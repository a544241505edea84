/* The shapes and types of convolutions. Their windows and dimension numbers describe the forward
 * direction, on every op. */
#include "dialects/convolution.h"
#include "dialects/product.h"
#include "hooks.h"
#include "window.h"

enum { INPUT, FILTER, OUTPUT, ROLES };

/* The port of x, w or y, and its dimensions: batch and feature, or input and output feature. */
typedef struct Role {
  int port;
  int64_t first, second;
  Ints spatial;
} Role;

static bool is_plain(const Op *op) { return op->dialect != LMHLO_GPU; }

static Role role_of(const Op *op, size_t role) {
  const Attr *numbers = op_attr(op, "dimension_numbers");
  return (Role){is_plain(op) ? (int)role : op_port_named(op, (const char *[]){"x", "w", "y"}[role]),
                attr_integer_value(attr_item(numbers, 3 * role)),
                attr_integer_value(attr_item(numbers, 3 * role + 1)),
                attr_ints(attr_item(numbers, 3 * role + 2))};
}

static int64_t size_at(const Op *op, Role role, int64_t dimension) {
  return port_type(op, role.port)->shape.at[dimension];
}

/* `end` is 1 for the high padding, and otherwise 0. */
static int64_t window_value(Module *m, const Op *op, int key, int axis, int end) {
  const Attr *attr = op_attr(op, window_keys[key].attr);
  if (!attr)
    return key != PAD && key != REVERSE;
  return attr_list(m, attr).at[key == PAD && is_pairs(attr) ? 2 * axis + end : axis];
}

Convolution convolution_of(Module *m, const Op *op) {
  Role x = role_of(op, INPUT), w = role_of(op, FILTER), y = role_of(op, OUTPUT);
  Convolution c = {(int)x.first,
                   (int)x.second,
                   (int)w.first,
                   (int)w.second,
                   (int)y.first,
                   (int)y.second,
                   (int)x.spatial.count,
                   .feature_groups = op_integer(op, "feature_group_count", 1),
                   .batch_groups = op_integer(op, "batch_group_count", 1)};
  for (int i = 0; i < c.axis_count; i++)
    c.axes[i] = (ConvolutionAxis){.input = (int)x.spatial.at[i],
                                  .filter = (int)w.spatial.at[i],
                                  .output = (int)y.spatial.at[i],
                                  .input_size = size_at(op, x, x.spatial.at[i]),
                                  .taps = size_at(op, w, w.spatial.at[i]),
                                  .output_size = size_at(op, y, y.spatial.at[i]),
                                  .stride = window_value(m, op, STRIDE, i, 0),
                                  .low = window_value(m, op, PAD, i, 0),
                                  .high = window_value(m, op, PAD, i, 1),
                                  .input_dilation = window_value(m, op, LHS_DILATE, i, 0),
                                  .filter_dilation = window_value(m, op, RHS_DILATE, i, 0),
                                  .reversed = window_value(m, op, REVERSE, i, 0)};
  return c;
}

static const Attr *dimension_numbers(Module *m, const Convolution *c) {
  int64_t spatial[ROLES][MAX_SPATIAL_AXES];
  for (int i = 0; i < c->axis_count; i++) {
    spatial[INPUT][i] = c->axes[i].input;
    spatial[FILTER][i] = c->axes[i].filter;
    spatial[OUTPUT][i] = c->axes[i].output;
  }
  int others[ROLES][2] = {{c->input_batch, c->input_feature},
                          {c->filter_input, c->filter_output},
                          {c->output_batch, c->output_feature}};
  const Attr *fields[3 * ROLES];
  for (size_t role = 0; role < ROLES; role++) {
    fields[3 * role] = attr_i64(m, others[role][0]);
    fields[3 * role + 1] = attr_i64(m, others[role][1]);
    fields[3 * role + 2] = attr_dense_array(m, 64, (Ints){spatial[role], (size_t)c->axis_count});
  }
  return attr_record(m, &conv_record, fields);
}

/* NULL where every axis has the default. */
static const Attr *window_attr(Module *m, const Convolution *c, int key) {
  int64_t values[2 * MAX_SPATIAL_AXES], count = 0;
  for (const ConvolutionAxis *axis = c->axes; axis < c->axes + c->axis_count; axis++) {
    values[count++] = (int64_t[WINDOW_KEYS]){axis->stride, axis->low, axis->input_dilation,
                                             axis->filter_dilation, axis->reversed}[key];
    if (key == PAD)
      values[count++] = axis->high;
  }
  for (int64_t i = 0; i < count; i++)
    if (values[i] != (key != PAD && key != REVERSE))
      return attr_dense_ints(m, key == PAD ? INTS(count / 2, 2) : INTS(count),
                             key == REVERSE ? 1 : 64, values);
  return NULL;
}

const Attr *convolution_attrs(Module *m, const Op *op, const Convolution *c) {
  const Attr *attrs =
      DICTIONARY(m, {"dimension_numbers", dimension_numbers(m, c)},
                 {"feature_group_count", attr_i64(m, c->feature_groups)},
                 {"batch_group_count", attr_i64(m, c->batch_groups)},
                 {"precision_config", op_attr(op, "precision_config")},
                 {"algorithm", product_algorithm(op)}, {"tuning", op_attr(op, "tuning")});
  for (int key = 0; key < WINDOW_KEYS; key++)
    attrs = dictionary_with(m, attrs, window_keys[key].attr, window_attr(m, c, key));
  return attrs;
}

static bool check_role(ShapeCheck *check, const Op *op, size_t which, size_t axes) {
  Module *m = check->m;
  Role role = role_of(op, which);
  if (role.spatial.count != axes)
    return op_error(m, op,
                    "expects the same number of spatial axes in its input, filter and output");
  int64_t all[MAX_SPATIAL_AXES + 2] = {role.first, role.second};
  for (size_t i = 0; i < axes; i++)
    all[2 + i] = role.spatial.at[i];
  if (!has_rank(check, op, role.port, axes + 2) ||
      !are_dimensions(check, op, "'dimension_numbers'", (Ints){all, axes + 2}, (int)axes + 2))
    return false;
  bool plain = is_plain(op);
  for (size_t i = 0; i < axes + 2; i++)
    if (size_at(op, role, all[i]) == DYNAMIC &&
        !(i == 0 ? which != FILTER || plain : i == 1 && which == INPUT && plain))
      return op_error(m, op, "expects only the batch%s to be symbolic",
                      plain ? " and the input features" : "");
  return true;
}

static bool check_window(Module *m, const Op *op, size_t axes) {
  for (int key = 0; key < WINDOW_KEYS; key++) {
    const Attr *attr = op_attr(op, window_keys[key].attr);
    Ints values = attr_list(m, attr);
    if (attr && values.count != axes << (key == PAD && is_pairs(attr)))
      return op_error(m, op, "expects '%s' to have an entry for each of %zu spatial axes",
                      window_keys[key].attr, axes);
    int64_t least = key == PAD ? -MAX_WINDOW_NUMBER : key != REVERSE,
            most = key == REVERSE ? 1 : MAX_WINDOW_NUMBER;
    for (size_t i = 0; i < values.count; i++)
      if (values.at[i] < least || values.at[i] > most)
        return op_error(m, op, "expects '%s' to be from %" PRId64 " to %" PRId64,
                        window_keys[key].attr, least, most);
  }
  return true;
}

static bool check_axis(Module *m, const Op *op, int index, const ConvolutionAxis *axis) {
  if (MAX(axis->input_size, axis->taps) > MAX_WINDOW_NUMBER || !axis->taps)
    return op_error(m, op, "expects spatial sizes up to %d, and a filter that is not empty",
                    MAX_WINDOW_NUMBER);
  int64_t input = dilated_size(axis->input_size, axis->input_dilation);
  int64_t reach = dilated_size(axis->taps, axis->filter_dilation);
  int64_t padded = input + axis->low + axis->high;
  if (padded < 0)
    return op_error(m, op, "crops more than the %" PRId64 " elements of spatial axis %d", input,
                    index);
  int64_t size = padded < reach ? 0 : (padded - reach) / axis->stride + 1;
  if (size == axis->output_size)
    return true;
  const char *output = port_name(m, op, role_of(op, OUTPUT).port);
  const char *sum =
      format(&m->arena, "%sinput %" PRId64 " + padding %" PRId64 " + %" PRId64,
             input != axis->input_size ? "dilated " : "", input, axis->low, axis->high);
  const char *window =
      format(&m->arena, "%swindow %" PRId64, reach != axis->taps ? "dilated " : "", reach);
  if (!size)
    return op_error(
        m, op, "expects spatial axis %d of %s to be 0, since %s is less than %s, found %" PRId64,
        index, output, sum, window, axis->output_size);
  return op_error(m, op,
                  "expects spatial axis %d of %s to be (%s - %s) / stride %" PRId64
                  " + 1 = %" PRId64 ", found %" PRId64,
                  index, output, sum, window, axis->stride, size, axis->output_size);
}

/* The input's `dimension` holds `groups` runs, each as long as a dimension of another port. */
static bool check_runs(ShapeCheck *check, const Op *op, const char *what, int64_t groups,
                       int dimension, int other, int other_dimension) {
  Module *m = check->m;
  int input = role_of(op, INPUT).port;
  int64_t whole = port_type(op, input)->shape.at[dimension];
  int64_t run = port_type(op, other)->shape.at[other_dimension];
  if (whole == DYNAMIC || run == DYNAMIC)
    return groups == 1 ? same_size(check, op, input, dimension, other, other_dimension)
                       : op_error(m, op, "cannot cut a symbolic number of %s into groups", what);
  return saturating_multiply(groups, run) == whole ||
         op_error(m, op, "expects %s to have %" PRId64 " group%s of %" PRId64 " %s, found %" PRId64,
                  port_name(m, op, input), groups, plural((size_t)groups), run, what, whole);
}

static bool check_groups(ShapeCheck *check, const Op *op, const Convolution *c) {
  Module *m = check->m;
  Role x = role_of(op, INPUT), w = role_of(op, FILTER), y = role_of(op, OUTPUT);
  int64_t outputs = size_at(op, w, w.second);
  if (c->batch_groups != 1 && (!is_plain(op) || c->feature_groups > 1))
    return op_error(m, op, "expects 'batch_group_count' to be 1%s",
                    is_plain(op) ? " where there are feature groups" : "");
  for (int batch = 0; batch < 2; batch++) {
    int64_t groups = batch ? c->batch_groups : c->feature_groups;
    if (groups < 1 || outputs % groups)
      return op_error(m, op, "expects '%s_group_count' to divide the %" PRId64 " output features",
                      batch ? "batch" : "feature", outputs);
  }
  if (size_at(op, y, y.second) != outputs)
    return op_error(m, op,
                    "expects %s to have the filter's %" PRId64 " output features, found %" PRId64,
                    port_name(m, op, y.port), outputs, size_at(op, y, y.second));
  return (c->batch_groups == 1 ? same_size(check, op, x.port, x.first, y.port, y.first)
                               : check_runs(check, op, "images", c->batch_groups, c->input_batch,
                                            y.port, c->output_batch)) &&
         check_runs(check, op, "features", c->feature_groups, c->input_feature, w.port,
                    c->filter_input);
}

int convolution_output_port(const Op *op) {
  return role_of(op, op->kind == OP_CONV_BACKWARD_INPUT    ? INPUT
                     : op->kind == OP_CONV_BACKWARD_FILTER ? FILTER
                                                           : OUTPUT)
      .port;
}

/* Beyond what any product takes, the library's forward ops scale sums of integers as floats. */
static bool check_elements(Module *m, const Op *op) {
  const Type *operand = operand_type(op, LHS)->element;
  const Type *result = port_type(op, convolution_output_port(op))->element;
  if (is_plain(op))
    return check_product_elements(m, op, result);
  bool forward = op->kind != OP_CONV_BACKWARD_INPUT && op->kind != OP_CONV_BACKWARD_FILTER;
  bool quantised = forward && operand->kind == TYPE_INTEGER && operand->width == 8;
  if (!quantised && operand->kind != TYPE_FLOAT)
    return op_error(m, op, "expects floats%s, found %s", forward ? " or 8-bit integers" : "",
                    type_text(m, operand));
  for (int port = 2; port <= convolution_output_port(op); port++) {
    const Type *element = port_type(op, port)->element;
    if (element->kind != TYPE_FLOAT &&
        !(quantised && element->kind == TYPE_INTEGER && !type_is_bool(element)))
      return op_error(m, op, "expects %s to hold floats%s, found %s", port_name(m, op, port),
                      quantised ? " or integers" : "", type_text(m, element));
  }
  return check_product_elements(m, op, quantised ? type_integer(m, 32) : result);
}

static bool check_activation(Module *m, const Op *op) {
  const Attr *mode = op_attr(op, "activation_mode");
  return !string_is(attr_enum_name(mode), "LeakyRelu") || op_attr(op, "leakyrelu_alpha") ||
         op_error(m, op, "expects 'leakyrelu_alpha' with activation LeakyRelu");
}

bool convolution_check_shapes(ShapeCheck *check, const Op *op) {
  Module *m = check->m;
  size_t axes = role_of(op, INPUT).spatial.count;
  if (axes > MAX_SPATIAL_AXES)
    return op_error(m, op, "expects at most %d spatial axes, found %zu", MAX_SPATIAL_AXES, axes);
  if (!check_role(check, op, INPUT, axes) || !check_role(check, op, FILTER, axes) ||
      !check_role(check, op, OUTPUT, axes) || !check_window(m, op, axes))
    return false;
  Convolution c = convolution_of(m, op);
  bool ok = check_groups(check, op, &c);
  for (int i = 0; ok && i < c.axis_count; i++)
    ok = check_axis(m, op, i, &c.axes[i]);
  int y = role_of(op, OUTPUT).port;
  int bias = op_port_named(op, "bias"), side = op_port_named(op, "side_input");
  return ok &&
         (bias < 0 ||
          (has_rank(check, op, bias, 1) && same_size(check, op, bias, 0, y, c.output_feature))) &&
         (side < 0 || same_shape(check, op, side, y)) && check_elements(m, op) &&
         (bias < 0 || check_activation(m, op)) && check_convolution_layouts(m, op);
}
