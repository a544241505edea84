/* Gathers, scatters and dynamic slices. */
#include "dialects/indexing.h"
#include "hooks.h"

/* The fields that the dimension numbers of gather and scatter both have, in this order. */
enum { WINDOW, COLLAPSED, OPERAND_BATCH, START_BATCH, START_MAP, VECTOR };

static const Attr *numbers_of(const Op *op) {
  return op_attr(op, op->kind == OP_SCATTER ? "scatter_dimension_numbers" : "dimension_numbers");
}

static Ints field_of(const Op *op, int field) {
  return attr_ints(attr_item(numbers_of(op), (size_t)field));
}

static const char *field_name(Module *m, const Op *op, int field) {
  return format(&m->arena, "'%s'", ((const RecordInfo *)numbers_of(op)->info)->fields[field].name);
}

static Slicing ports_of(const Op *op) {
  int starts = op->kind == OP_SCATTER ? op_port_count(op) / 3 : op_updates(op) ? 2 : 1;
  return (Slicing){op->kind == OP_SCATTER ? starts + 1
                   : op_updates(op)       ? 1
                                          : op_port_count(op) - 1,
                   starts, !numbers_of(op), type_rank(port_type(op, 0))};
}

Slicing slicing_of(const Op *op) {
  Slicing s = ports_of(op);
  if (s.scalar_starts) {
    for (int i = 0; i < s.rank; i++)
      s.axes[i] = (SlicingAxis){i, i, -1};
    return s;
  }
  Ints window = field_of(op, WINDOW);
  int64_t vector = attr_integer_value(attr_item(numbers_of(op), VECTOR));
  for (int i = 0, next = 0; i < type_rank(port_type(op, s.starts)); i++) {
    while (ints_find(window, next) >= 0)
      next++;
    s.start_axes[i] = i == vector ? -1 : next++;
  }
  for (int i = 0, next = 0; i < s.rank; i++) {
    int batch = ints_find(field_of(op, OPERAND_BATCH), i);
    bool runs = batch < 0 && ints_find(field_of(op, COLLAPSED), i) < 0;
    s.axes[i] =
        (SlicingAxis){ints_find(field_of(op, START_MAP), i), runs ? (int)window.at[next++] : -1,
                      batch < 0 ? -1 : s.start_axes[field_of(op, START_BATCH).at[batch]]};
  }
  return s;
}

static bool check_list(ShapeCheck *check, const Op *op, int field, int port) {
  Ints list = field_of(op, field);
  const char *name = field_name(check->m, op, field);
  for (size_t i = 1; field == WINDOW && i < list.count; i++)
    if (list.at[i] < list.at[i - 1])
      return op_error(check->m, op, "expects %s to be in increasing order", name);
  return are_dimensions(check, op, name, list, type_rank(port_type(op, port)));
}

static bool are_disjoint(Module *m, const Op *op, int a, int b) {
  Ints list = field_of(op, a);
  for (size_t i = 0; i < list.count; i++)
    if (ints_find(field_of(op, b), list.at[i]) >= 0)
      return op_error(m, op, "lists dimension %" PRId64 " in both %s and %s", list.at[i],
                      field_name(m, op, a), field_name(m, op, b));
  return true;
}

/* All that slicing_of relies on. */
static bool check_numbers(ShapeCheck *check, const Op *op) {
  Module *m = check->m;
  Slicing s = ports_of(op);
  Ints starts = port_type(op, s.starts)->shape;
  int64_t vector = attr_integer_value(attr_item(numbers_of(op), VECTOR));
  if (!check_list(check, op, WINDOW, s.slices) || !check_list(check, op, COLLAPSED, 0) ||
      !check_list(check, op, OPERAND_BATCH, 0) || !check_list(check, op, START_BATCH, s.starts) ||
      !check_list(check, op, START_MAP, 0) || !are_disjoint(m, op, COLLAPSED, OPERAND_BATCH) ||
      !are_disjoint(m, op, START_MAP, OPERAND_BATCH))
    return false;
  if (vector < 0 || vector > (int64_t)starts.count ||
      ints_find(field_of(op, START_BATCH), vector) >= 0)
    return op_error(m, op, "expects 'index_vector_dim' to be from 0 to %zu, and not in %s",
                    starts.count, field_name(m, op, START_BATCH));
  bool has_vectors = vector < (int64_t)starts.count;
  if ((has_vectors ? starts.at[vector] : 1) != (int64_t)field_of(op, START_MAP).count)
    return op_error(m, op, "expects an entry of %s for each component of an index vector",
                    field_name(m, op, START_MAP));
  size_t windows = field_of(op, WINDOW).count, batches = field_of(op, OPERAND_BATCH).count;
  if (batches != field_of(op, START_BATCH).count)
    return op_error(m, op, "expects %s and %s to have one length", field_name(m, op, OPERAND_BATCH),
                    field_name(m, op, START_BATCH));
  return has_rank(check, op, 0, windows + field_of(op, COLLAPSED).count + batches) &&
         has_rank(check, op, s.slices, windows + starts.count - has_vectors);
}

static bool check_batches(ShapeCheck *check, const Op *op, const Slicing *s) {
  bool ok = true;
  for (int i = 0; ok && i < type_rank(port_type(op, s->starts)); i++)
    ok = s->start_axes[i] < 0 || same_size(check, op, s->starts, i, s->slices, s->start_axes[i]);
  for (int i = 0; ok && i < s->rank; i++)
    ok = s->axes[i].batch < 0 || same_size(check, op, 0, i, s->slices, s->axes[i].batch);
  return ok;
}

static bool check_scalar_starts(ShapeCheck *check, const Op *op, const Slicing *s) {
  int end = op_port_count(op) - 1;
  if (end - s->starts != s->rank)
    return op_error(check->m, op, "expects a start index for each of %d dimensions, found %d",
                    s->rank, end - s->starts);
  for (int port = s->starts; port < end; port++)
    if (!has_rank(check, op, port, 0))
      return false;
  return has_rank(check, op, s->slices, (size_t)s->rank);
}

static bool holds_slice(ShapeCheck *check, const Op *op, int dimension, const Formula *size) {
  Module *m = check->m;
  return require_sizes(
      check, op, formula_extent(m, (Extent){op_port(op, 0), dimension}), AT_LEAST, size,
      format(&m->arena, "dimension %d of its operand to be at least that of a slice", dimension));
}

static bool holds_windows(ShapeCheck *check, const Op *op, const Slicing *s) {
  bool ok = true;
  for (int i = 0; ok && i < s->rank; i++)
    ok = s->axes[i].window < 0 ||
         holds_slice(check, op, i,
                     formula_extent(check->m, (Extent){op_port(op, s->slices), s->axes[i].window}));
  return ok;
}

static bool same_element(Module *m, const Op *op, int a, int b) {
  return port_type(op, a)->element == port_type(op, b)->element ||
         op_error(m, op, "expects %s to have the elements of %s, %s", port_name(m, op, a),
                  port_name(m, op, b), type_text(m, port_type(op, b)->element));
}

static bool check_slice_sizes(ShapeCheck *check, const Op *op, const Slicing *s) {
  Module *m = check->m;
  Ints sizes = op_list(m, op, "slice_sizes");
  if (sizes.count != (size_t)s->rank)
    return op_error(m, op, "expects 'slice_sizes' to list %d sizes", s->rank);
  for (int i = 0; i < s->rank; i++) {
    SlicingAxis axis = s->axes[i];
    bool symbolic = port_type(op, 0)->shape.at[i] == DYNAMIC;
    if (axis.window >= 0
            ? sizes.at[i] < 0 || sizes.at[i] != port_type(op, s->slices)->shape.at[axis.window]
            : sizes.at[i] != 0 && sizes.at[i] != 1)
      return op_error(m, op, "expects entry %d of 'slice_sizes' to be %s, found %" PRId64, i,
                      axis.window >= 0 ? "the output's size along it" : "0 or 1", sizes.at[i]);
    if (axis.window < 0 && axis.batch < 0 &&
        !holds_slice(check, op, i, formula_constant(m, symbolic ? 1 : sizes.at[i])))
      return false;
  }
  return true;
}

bool gather_allows_empty(const Op *op, int dimension) {
  const Op *sizes =
      op->kind == OP_DYNAMIC_GATHER ? defined_by(op_operand(op, 2), OP_FROM_ELEMENTS) : NULL;
  int64_t size;
  if (!sizes || (constant_integer(op_operand(sizes, dimension), &size) && size == 1))
    return false;
  SlicingAxis axis = slicing_of(op).axes[dimension];
  return axis.window < 0 && axis.batch < 0;
}

/* The sizes themselves become those of the result, when the function's sizes are worked out. */
static bool check_dynamic_sizes(ShapeCheck *check, const Op *op, const Slicing *s) {
  bool ok = ints_equal(operand_type(op, 2)->shape, INTS(s->rank)) ||
            op_error(check->m, op, "expects slice_sizes to list %d sizes", s->rank);
  for (int i = 0; ok && i < s->rank; i++)
    ok = s->axes[i].window >= 0 || s->axes[i].batch >= 0 || gather_allows_empty(op, i) ||
         holds_slice(check, op, i, formula_constant(check->m, 1));
  return ok;
}

bool gather_check_shapes(ShapeCheck *check, const Op *op) {
  if (numbers_of(op) && !check_numbers(check, op))
    return false;
  Slicing s = slicing_of(op);
  return same_element(check->m, op, s.slices, 0) &&
         (s.scalar_starts ? check_scalar_starts : check_batches)(check, op, &s) &&
         (op->kind == OP_DYNAMIC_GATHER ? check_dynamic_sizes : check_slice_sizes)(check, op, &s) &&
         holds_windows(check, op, &s);
}

bool real_dynamic_slice_check_shapes(ShapeCheck *check, const Op *op) {
  int rank = type_rank(operand_type(op, 0));
  for (int port = 1; port <= 3; port++)
    if (!ints_equal(operand_type(op, port)->shape, INTS(rank)))
      return op_error(check->m, op, "expects %s to list %d numbers", port_name(check->m, op, port),
                      rank);
  return same_element(check->m, op, 4, 0) && has_rank(check, op, 4, (size_t)rank);
}

const char *real_dynamic_slice_unsupported(const Op *op) {
  return "its strides are not positive constants, or its sizes depend on the elements of a tensor";
}

bool dynamic_update_slice_check_shapes(ShapeCheck *check, const Op *op) {
  Slicing s = slicing_of(op);
  int output = op_port_count(op) - 1;
  return same_element(check->m, op, s.slices, 0) && same_element(check->m, op, output, 0) &&
         check_scalar_starts(check, op, &s) && same_shape(check, op, output, 0) &&
         holds_windows(check, op, &s);
}

bool scatter_check_shapes(ShapeCheck *check, const Op *op) {
  Module *m = check->m;
  int count = op_output_count(op);
  if (!count || op_port_count(op) != 3 * count + 1)
    return op_error(m, op, "expects as many updates and outputs as inputs, and at least one");
  if (!check_numbers(check, op))
    return false;
  Slicing s = slicing_of(op);
  for (int i = 0; i < count; i++) {
    int update = s.slices + i, output = update + count;
    if (!same_element(m, op, update, i) || !same_element(m, op, output, i) ||
        !same_shape(check, op, i, 0) || !same_shape(check, op, update, s.slices) ||
        !same_shape(check, op, output, 0))
      return false;
  }
  return check_batches(check, op, &s) && holds_windows(check, op, &s) &&
         check_combiner(m, op, count);
}
