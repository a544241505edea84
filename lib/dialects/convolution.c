/* Convolutions. Their windows and dimension numbers describe the forward direction, on every op. */
#include "hooks.h"

enum { STRIDE, PAD, LHS_DILATE, RHS_DILATE, REVERSE, WINDOW_KEYS };

static const struct {
  const char *key, *attr;
} window_keys[WINDOW_KEYS] = {{"stride", "window_strides"},
                              {"pad", "padding"},
                              {"lhs_dilate", "lhs_dilation"},
                              {"rhs_dilate", "rhs_dilation"},
                              {"reverse", "window_reversal"}};

/* window-value ::= `[` integers `]`, or for `pad` also `[` (`[` low `,` high `]`),* `]` */
static const Attr *parse_window_value(Parser *p, int key) {
  Loc loc = p->token.loc;
  const Attr *array = p->token.kind == '[' || expect(p, '[') ? parse_attribute(p) : NULL;
  if (!array)
    return NULL;
  bool pairs = key == PAD && (!array->count || attr_item(array, 0)->kind == ATTR_ARRAY);
  int64_t *values = NEW(&p->scratch, int64_t, 2 * array->count), count = (int64_t)array->count;
  bool ok = true;
  for (size_t i = 0; ok && i < array->count << pairs; i++) {
    const Attr *item = attr_item(array, i >> pairs);
    if (pairs)
      item = item->kind == ATTR_ARRAY && item->count == 2 ? attr_item(item, i % 2) : array;
    ok = item->kind == ATTR_INTEGER && (key != REVERSE || item->bits <= 1);
    values[i] = attr_integer_value(item);
  }
  if (ok)
    return attr_dense_ints(p->m, pairs ? INTS(count, 2) : INTS(count), key == REVERSE ? 1 : 64,
                           values);
  diag_report(p->m->diag, SEVERITY_ERROR, loc, "expected %s for each spatial axis",
              pairs            ? "[low, high]"
              : key == REVERSE ? "0 or 1"
                               : "an integer");
  return NULL;
}

/* convolution ::= `(` operands `)` `dim_numbers` `=` conv-dimensions `,`
 *                 `window` `=` `{` (key `=` window-value),* `}` dictionary? `:` function-type */
static bool parse_convolution(Parser *p, OpState *state) {
  const Attr *value = NULL;
  bool ok = parse_operands_in(p, state, '(', ')') && expect_word(p, "dim_numbers") &&
            expect(p, '=') && (value = parse_conv_dimensions(p)) && expect(p, ',') &&
            expect_word(p, "window") && expect(p, '=') && expect(p, '{');
  state_attr(p, state, "dimension_numbers", value);
  for (size_t i = 0; list_continues(p, '}', i, &ok); i++) {
    int key = 0;
    while (key < WINDOW_KEYS && !accept_word(p, window_keys[key].key))
      key++;
    if (key == WINDOW_KEYS)
      return expected(p, "stride, pad, lhs_dilate, rhs_dilate or reverse");
    ok = expect(p, '=') && (value = parse_window_value(p, key));
    state_attr(p, state, window_keys[key].attr, value);
  }
  return ok && parse_attrs_and_signature(p, state);
}

static bool is_pairs(const Attr *padding) {
  return padding->kind == ATTR_DENSE && type_rank(padding->type) == 2 &&
         padding->type->shape.at[1] == 2;
}

static void print_convolution(Printer *p, const Op *op) {
  print_text(p, "(");
  print_operands(p, op, 0, op->operand_count);
  print_text(p, ") dim_numbers = ");
  print_conv_dimensions(p, op_attr(op, "dimension_numbers"));
  print_text(p, ", window = {");
  for (int key = 0, printed = 0; key < WINDOW_KEYS; key++) {
    const Attr *attr = op_attr(op, window_keys[key].attr);
    if (!attr)
      continue;
    Ints values = attr_list(p->m, attr);
    text_printf(p->out, "%s%s = ", printed++ ? ", " : "", window_keys[key].key);
    if (key != PAD || !is_pairs(attr)) {
      print_ints(p, values);
      continue;
    }
    print_text(p, "[");
    for (size_t i = 0; i < values.count; i += 2) {
      print_text(p, i ? ", " : "");
      print_ints(p, (Ints){values.at + i, 2});
    }
    print_text(p, "]");
  }
  print_text(p, "}");
  print_attrs(p, op, " ",
              "dimension_numbers window_strides padding lhs_dilation rhs_dilation window_reversal");
  print_signature(p, op);
}

static bool convolution_fits(const Op *op) {
  for (int key = 0; key < WINDOW_KEYS; key++) {
    const Attr *attr = op_attr(op, window_keys[key].attr);
    if (attr &&
        (attr->kind != ATTR_DENSE || attr->type->element->width != (key == REVERSE ? 1 : 64) ||
         (type_rank(attr->type) != 1 && !(key == PAD && is_pairs(attr)))))
      return false;
  }
  return true;
}

const Syntax convolution_syntax = {parse_convolution, print_convolution, convolution_fits};

/* The port of x, w or y, and its dimensions: batch and feature, or input and output feature. */
typedef struct Role {
  int port;
  int64_t first, second;
  Ints spatial;
} Role;

static Role role_of(const Op *op, const char *name, size_t group) {
  const Attr *numbers = op_attr(op, "dimension_numbers");
  return (Role){op_port_named(op, name), attr_integer_value(attr_item(numbers, 3 * group)),
                attr_integer_value(attr_item(numbers, 3 * group + 1)),
                attr_ints(attr_item(numbers, 3 * group + 2))};
}

static int64_t size_at(const Op *op, Role role, int64_t dimension) {
  return port_type(op, role.port)->shape.at[dimension];
}

static bool check_role(ShapeCheck *check, const Op *op, Role role, size_t axes, bool batched) {
  if (role.spatial.count != axes)
    return op_error(check->m, op, "expects the same number of spatial axes in x, w and y");
  int rank = (int)axes + 2;
  if (!has_rank(check, op, role.port, (size_t)rank) ||
      !are_dimensions(check, op, "'dimension_numbers'", INTS(role.first, role.second), rank) ||
      !are_dimensions(check, op, "'dimension_numbers'", role.spatial, rank))
    return false;
  for (int i = 0; i < rank; i++)
    if (size_at(op, role, i) == DYNAMIC && !(batched && i == role.first))
      return op_error(check->m, op, "expects only the batch to be symbolic");
  return true;
}

static bool check_axis(Module *m, const Op *op, size_t axis, size_t axes, int64_t input,
                       int64_t taps, int64_t output) {
  enum { LIMIT = 1 << 30 };
  int64_t window[WINDOW_KEYS] = {1, 0, 1, 1, 0}, high = 0;
  for (int key = 0; key < WINDOW_KEYS; key++) {
    const Attr *attr = op_attr(op, window_keys[key].attr);
    if (!attr)
      continue;
    Ints values = attr_list(m, attr);
    bool pairs = key == PAD && is_pairs(attr);
    if (values.count != axes << pairs)
      return op_error(m, op, "expects '%s' to have an entry for each of %zu spatial axes",
                      window_keys[key].attr, axes);
    window[key] = values.at[axis << pairs];
    int64_t second = values.at[(axis << pairs) + pairs],
            least = key == PAD ? -LIMIT : key != REVERSE;
    high = key == PAD ? second : high;
    if (MIN(window[key], second) < least || MAX(window[key], second) > LIMIT)
      return op_error(m, op, "expects '%s' to be from %" PRId64 " to %d", window_keys[key].attr,
                      least, LIMIT);
  }
  if (MAX(input, taps) > LIMIT || !taps)
    return op_error(m, op, "expects spatial sizes up to %d, and a filter that is not empty", LIMIT);
  int64_t padded = (input ? (input - 1) * window[LHS_DILATE] + 1 : 0) + window[PAD] + high;
  int64_t reach = (taps - 1) * window[RHS_DILATE] + 1;
  if (padded < 0)
    return op_error(m, op, "crops more than the %" PRId64 " elements of spatial axis %zu", input,
                    axis);
  int64_t size = padded < reach ? 0 : (padded - reach) / window[STRIDE] + 1;
  return size == output || op_error(m, op,
                                    "expects spatial axis %zu of y to be (input %" PRId64
                                    " + padding %" PRId64 " + %" PRId64 " - window %" PRId64
                                    ") / stride %" PRId64 " + 1 = %" PRId64 ", found %" PRId64,
                                    axis, padded - window[PAD] - high, window[PAD], high, reach,
                                    window[STRIDE], size, output);
}

static bool check_features(Module *m, const Op *op, Role x, Role w, Role y) {
  int64_t groups = op_integer(op, "feature_group_count", 1), outputs = size_at(op, w, w.second);
  if (op_integer(op, "batch_group_count", 1) != 1)
    return op_error(m, op, "expects 'batch_group_count' to be 1");
  if (groups < 1 || outputs % groups)
    return op_error(
        m, op, "expects 'feature_group_count' to divide the %" PRId64 " output features", outputs);
  if (saturating_multiply(groups, size_at(op, w, w.first)) != size_at(op, x, x.second))
    return op_error(m, op,
                    "expects x to have %" PRId64 " groups of %" PRId64 " features, found %" PRId64,
                    groups, size_at(op, w, w.first), size_at(op, x, x.second));
  return size_at(op, y, y.second) == outputs ||
         op_error(m, op,
                  "expects y to have the filter's %" PRId64 " output features, found %" PRId64,
                  outputs, size_at(op, y, y.second));
}

bool convolution_check_shapes(ShapeCheck *check, const Op *op) {
  Role x = role_of(op, "x", 0), w = role_of(op, "w", 1), y = role_of(op, "y", 2);
  size_t axes = x.spatial.count;
  int bias = op_port_named(op, "bias"), side = op_port_named(op, "side_input");
  bool ok = check_role(check, op, x, axes, true) && check_role(check, op, w, axes, false) &&
            check_role(check, op, y, axes, true) &&
            same_size(check, op, x.port, x.first, y.port, y.first) &&
            check_features(check->m, op, x, w, y);
  for (size_t i = 0; ok && i < axes; i++)
    ok = check_axis(check->m, op, i, axes, size_at(op, x, x.spatial.at[i]),
                    size_at(op, w, w.spatial.at[i]), size_at(op, y, y.spatial.at[i]));
  return ok &&
         (bias < 0 ||
          (has_rank(check, op, bias, 1) && same_size(check, op, bias, 0, y.port, y.second))) &&
         (side < 0 || same_shape(check, op, side, y.port));
}
