/* Points that depend on indices in memory. */
#include "indexing.h"

static Value *starts_of(const Op *op, const Slicing *slicing, int component) {
  return op_operand(op, slicing->starts + (slicing->scalar_starts ? component : 0));
}

static const Point *place_of_start(Algebra *a, const Op *op, const Slicing *slicing, int component,
                                   const Point *point) {
  const Value *starts = starts_of(op, slicing, component);
  const Index *at[MAX_RANK] = {0};
  for (int i = 0; i < type_rank(starts->type); i++)
    at[i] = slicing->start_axes[i] < 0 ? index_constant(a, component)
                                       : point->at[slicing->start_axes[i]];
  return point_create(a, at, starts->type->shape.count);
}

Code emit_start(Scope *s, const Op *op, const Slicing *slicing, int component, const Point *point) {
  kernel_include(s->k, "scalar");
  kernel_include(s->k, "starts");
  return emit_value(s, starts_of(op, slicing, component),
                    place_of_start(s->k->algebra, op, slicing, component, point));
}

/* A variable for a start, from which a slice of `length` stays within `size`. */
static const Index *clamp_start(Scope *s, Code start, const Index *size, const Index *length) {
  Kernel *k = s->k;
  const Index *last = index_subtract(k->algebra, size, length), *bound = size;
  int64_t constant;
  if (index_is_constant(last, &constant))
    bound = index_constant(k->algebra, constant + 1);
  const char *type = stored_type(k, counting_type(k, size));
  start.text =
      format(k->arena, "clamp_start<%s>(%s, %s)", type, start.text, index_code(s, last).text);
  start = scope_let(s, type, "start", start);
  return index_loaded(k->algebra, start.text, bound, start.varies ? s->lane : NULL);
}

const Point *sliced_point(Scope *s, const Op *op, const Point *point) {
  Kernel *k = s->k;
  Algebra *a = k->algebra;
  Slicing slicing = slicing_of(op);
  const Point *shape = kernel_shape(k, op_operand(op, 0)),
              *slices = kernel_shape(k, op_port(op, slicing.slices));
  const Index *at[MAX_RANK] = {0};
  for (int i = 0; i < slicing.rank; i++) {
    SlicingAxis axis = slicing.axes[i];
    const Index *length = axis.window < 0 ? index_constant(a, 1) : slices->at[axis.window];
    int along = MAX(axis.window, axis.batch);
    at[i] = along < 0 ? index_constant(a, 0) : point->at[along];
    if (axis.component < 0 || length == shape->at[i])
      continue;
    Start start = {
        clamp_start(s, emit_start(s, op, &slicing, axis.component, point), shape->at[i], length),
        index_add(a, index_subtract(a, shape->at[i], length), index_constant(a, 1)),
        place_of_start(a, op, &slicing, axis.component, point)};
    PUSH(k->arena, s->starts, start);
    at[i] = index_add(a, at[i], start.variable);
  }
  return point_create(a, at, shape->rank);
}

Address trace_gathered(Scope *s, Value *value, const Point *point) {
  const Op *op = follow_moves(s, value, &point)->op;
  return op_gathers(op) ? trace_gathered(s, op_operand(op, 0), sliced_point(s, op, point))
                        : address_of(s->k, op_operand(op, 0), point);
}

static bool moves_with(Algebra *a, const Point *point, const Index *variable) {
  for (size_t i = 0; i < point->rank; i++)
    if (index_depends_on(a, point->at[i], variable))
      return true;
  return false;
}

bool trace_slice(Scope *s, Value *value, const Point *point, const Point *axes, Address *address) {
  if (!lies_in_memory(value))
    return false;
  *address = trace_gathered(s, value, point);
  FOR_EACH (start, s->starts)
    for (size_t i = 0; i < axes->rank; i++)
      if (moves_with(s->k->algebra, start->place, axes->at[i]))
        return false;
  return true;
}
