#include "window.h"
#include "dialects/product.h"

Op *fusion_convolution(const Kernel *k) {
  Op *op = op_body(k->fusion)->first;
  while (op->kind != OP_CONVOLUTION)
    op = op->next;
  return op;
}

const Point *window_shape(Kernel *k, const Window *w) {
  Algebra *a = k->algebra;
  const Convolution *c = &w->c;
  const Point *filter = kernel_shape(k, op_operand(w->op, RHS));
  int64_t groups = c->feature_groups * c->batch_groups;
  const Index *sizes[WINDOW_RANK] = {
      [GROUP_DIMENSION] = index_constant(a, groups),
      [BATCH_DIMENSION] = kernel_shape(k, w->op->results)->at[c->output_batch],
      [OUTPUT_DIMENSION] = index_divide_by(a, filter->at[c->filter_output], groups),
      [FEATURE_DIMENSION] = filter->at[c->filter_input]};
  for (int i = 0; i < MAX_SPATIAL_AXES; i++) {
    const Slide *slide = i < c->axis_count ? &w->slides[i] : NULL;
    sizes[POSITION_DIMENSIONS + i] = index_constant(a, slide ? slide->positions.count : 1);
    sizes[PHASE_DIMENSIONS + i] = index_constant(a, slide ? slide->phases : 1);
    sizes[TAP_DIMENSIONS + i] = index_constant(a, slide ? slide->taps.count : 1);
  }
  return point_create(a, sizes, WINDOW_RANK);
}

/* first + x_step x + y_step y */
static const Index *linear(Algebra *a, int64_t first, const Index *x, int64_t x_step,
                           const Index *y, int64_t y_step) {
  return index_add(a, index_constant(a, first),
                   index_add(a, index_scale(a, x, x_step), index_scale(a, y, y_step)));
}

/* The element of the input at or before a tap, and how far `beside` that the tap falls. */
static const Index *source(Algebra *a, const Window *w, int axis, const Point *place,
                           const Index **beside) {
  const Slide *slide = &w->slides[axis];
  const Index *padded = linear(a, 0, place->at[POSITION_DIMENSIONS + axis], slide->stride,
                               place->at[TAP_DIMENSIONS + axis], slide->dilation);
  return index_floor_divide(a, padded, -slide->low, slide->spacing, beside);
}

/* A dimension of which each group has its own run, unless there is only one. */
static const Index *in_group(Kernel *k, const Window *w, const Point *place, int dimension,
                             int64_t groups) {
  const Index *start =
      index_multiply(k->algebra, place->at[GROUP_DIMENSION], window_shape(k, w)->at[dimension]);
  return groups > 1 ? index_add(k->algebra, start, place->at[dimension]) : place->at[dimension];
}

const Point *window_point(Kernel *k, const Window *w, int port, const Point *place) {
  Algebra *a = k->algebra;
  const Convolution *c = &w->c;
  const Index *output =
      in_group(k, w, place, OUTPUT_DIMENSION, c->feature_groups * c->batch_groups);
  const Index *at[2 + MAX_SPATIAL_AXES];
  if (port == LHS) {
    at[c->input_batch] = in_group(k, w, place, BATCH_DIMENSION, c->batch_groups);
    at[c->input_feature] = in_group(k, w, place, FEATURE_DIMENSION, c->feature_groups);
  } else if (port == RHS) {
    at[c->filter_input] = place->at[FEATURE_DIMENSION];
    at[c->filter_output] = output;
  } else {
    at[c->output_batch] = place->at[BATCH_DIMENSION];
    at[c->output_feature] = output;
  }
  for (int i = 0; i < c->axis_count; i++) {
    const Slide *slide = &w->slides[i];
    const Index *phase = place->at[PHASE_DIMENSIONS + i], *beside;
    if (port == LHS)
      at[c->axes[i].input] = source(a, w, i, place, &beside);
    else if (port == RHS)
      at[c->axes[i].filter] = linear(a, slide->taps.first, place->at[TAP_DIMENSIONS + i],
                                     slide->taps.step, phase, slide->phase_step);
    else
      at[c->axes[i].output] = linear(a, slide->positions.first, place->at[POSITION_DIMENSIONS + i],
                                     slide->positions.step, phase, 1);
  }
  return point_create(a, at, 2 + (size_t)c->axis_count);
}

static bool overhangs(const Window *w, int axis) {
  const Slide *slide = &w->slides[axis];
  int64_t last = (slide->positions.count - 1) * slide->stride +
                 (slide->taps.count - 1) * slide->dilation - slide->low;
  return slide->low > 0 || last >= dilated_size(w->c.axes[axis].input_size, slide->spacing);
}

bool window_is_guarded(const Window *w) {
  for (int i = 0; i < w->c.axis_count; i++)
    if (overhangs(w, i) || w->slides[i].spacing > 1)
      return true;
  return false;
}

Bounds window_bounds(Kernel *k, const Window *w, const Point *place) {
  Bounds bounds = {0};
  for (int i = 0; i < w->c.axis_count; i++) {
    const Index *beside, *element = source(k->algebra, w, i, place, &beside);
    if (overhangs(w, i))
      PUSH(k->arena, bounds, (Bound){element, w->c.axes[i].input_size});
    if (beside->count)
      PUSH(k->arena, bounds, (Bound){beside, 1});
  }
  return bounds;
}

Ints window_dimensions(Kernel *k, const Window *w, Ints before, int first, Ints after) {
  int64_t dimensions[WINDOW_RANK];
  size_t count = 0;
  for (size_t i = 0; i < before.count; i++)
    dimensions[count++] = before.at[i];
  for (int i = 0; i < w->c.axis_count; i++)
    dimensions[count++] = first + i;
  for (size_t i = 0; i < after.count; i++)
    dimensions[count++] = after.at[i];
  return ints_intern(k->m, (Ints){dimensions, count});
}
