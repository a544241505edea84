/* reduce_window and select_and_scatter. */
#include "dialects/indexing.h"
#include "dialects/movement.h"
#include "hooks.h"

enum { LIMIT = 1 << 30 };
/* Up to here, each element may as well combine its own window. */
enum { LONGEST_WITHOUT_SCAN = 16 };

static int64_t entry(Module *m, const Op *op, const char *name, int i, int64_t otherwise) {
  Ints list = op_list(m, op, name);
  return list.count ? list.at[i] : otherwise;
}

static bool is_cumulative(PoolingAxis axis, int64_t size) {
  return size > LONGEST_WITHOUT_SCAN && axis.taps >= size && axis.stride == 1 &&
         axis.dilation == 1 && axis.spacing == 1 && axis.low + axis.high == axis.taps - 1 &&
         (!axis.low || !axis.high);
}

Pooling pooling_of(Module *m, const Op *op) {
  Ints shape = port_type(op, 0)->shape;
  Pooling p = {(int)shape.count, .taps = 1, .scanned = -1};
  bool reduces = op->kind == OP_REDUCE_WINDOW;
  int windowed = 0, last = 0;
  for (int i = 0; i < p.rank; i++) {
    p.axes[i] = (PoolingAxis){entry(m, op, "window_dimensions", i, 1),
                              entry(m, op, "window_strides", i, 1),
                              reduces ? entry(m, op, "window_dilations", i, 1) : 1,
                              reduces ? entry(m, op, "base_dilations", i, 1) : 1,
                              entry(m, op, "padding", 2 * i, 0),
                              entry(m, op, "padding", 2 * i + 1, 0)};
    p.taps = saturating_multiply(p.taps, p.axes[i].taps);
    if (!pooling_axis_is_plain(p.axes[i]))
      windowed++, last = i;
  }
  if (reduces && windowed == 1 && is_cumulative(p.axes[last], shape.at[last]))
    p.scanned = last, p.reversed = p.axes[last].high;
  return p;
}

static bool check_list(Module *m, const Op *op, const char *name) {
  bool pads = string_is(name, "padding");
  size_t count = port_type(op, 0)->shape.count * (pads ? 2 : 1);
  int least = pads ? -LIMIT : 1;
  Ints list = op_list(m, op, name);
  bool ok = !op_attr(op, name) || list.count == count;
  for (size_t i = 0; ok && i < list.count; i++)
    ok = list.at[i] >= least && list.at[i] <= LIMIT;
  return ok || op_error(m, op, "expects '%s' to list %zu number%s from %d to %d", name, count,
                        plural(count), least, LIMIT);
}

static int64_t window_count(PoolingAxis axis, int64_t size) {
  int64_t room = dilated_size(size, axis.spacing) + axis.low + axis.high,
          span = dilated_size(axis.taps, axis.dilation);
  return room < span ? 0 : (room - span) / axis.stride + 1;
}

/* That the port has an element for each window of operand 0. */
static bool check_windows(ShapeCheck *check, const Op *op, int port) {
  static const char *const lists[] = {"window_dimensions", "window_strides", "window_dilations",
                                      "base_dilations", "padding"};
  Module *m = check->m;
  for (size_t i = 0; i < COUNT_OF(lists); i++)
    if (!check_list(m, op, lists[i]))
      return false;
  Ints shape = port_type(op, 0)->shape;
  Pooling p = pooling_of(m, op);
  if (p.taps > LIMIT)
    return op_error(m, op, "expects a window of at most %d elements", LIMIT);
  bool ok = has_rank(check, op, port, shape.count);
  for (int i = 0; ok && i < p.rank; i++) {
    if (pooling_axis_is_plain(p.axes[i]))
      ok = same_size(check, op, 0, i, port, i);
    else if (shape.at[i] == DYNAMIC ||
             saturating_multiply(shape.at[i], p.axes[i].spacing) > MAX_ELEMENTS)
      return op_error(m, op, "expects a static size along dimension %d, which has windows", i);
    else if (port_type(op, port)->shape.at[i] != window_count(p.axes[i], shape.at[i]))
      return op_error(m, op, "expects dimension %d of %s to be %" PRId64 ", the number of windows",
                      i, port_name(m, op, port), window_count(p.axes[i], shape.at[i]));
  }
  return ok;
}

bool reduce_window_check_shapes(ShapeCheck *check, const Op *op) {
  Module *m = check->m;
  int count = op_output_count(op);
  if (!count || op_port_count(op) != 3 * count)
    return op_error(m, op,
                    "expects as many initial values and outputs as inputs, and at least one");
  for (int i = 0; i < count; i++) {
    const Type *element = port_type(op, i)->element;
    int output = 2 * count + i;
    if (port_type(op, count + i)->element != element || port_type(op, output)->element != element)
      return op_error(m, op, "expects an initial value and an output of %s for input %d",
                      type_text(m, element), i);
    if (!same_shape(check, op, i, 0) || !has_rank(check, op, count + i, 0) ||
        !(i ? same_shape(check, op, output, 2 * count) : check_windows(check, op, output)))
      return false;
  }
  return check_combiner(m, op, count);
}

bool select_and_scatter_check_shapes(ShapeCheck *check, const Op *op) {
  return check_windows(check, op, 1) && has_rank(check, op, 2, 0) && same_shape(check, op, 3, 0) &&
         check_comparator(check->m, op, 1) && check_combiner(check->m, op, 1);
}
