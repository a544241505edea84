/* Lowers a convolution as implicit gemms: one, or one for each kind of phase.
 *
 *                  rows               columns          depth
 *   usually        batch, position    phase, output    tap, feature
 *   transposed     position, batch    phase, output    feature, tap
 *
 * Either way the input's channels come last, so that runs of them are contiguous. */
#include "dialects/product.h"
#include "gemm.h"

#include <math.h>

/* Each is a kernel to compile. Past this, a product visits the holes of a dilated input too. */
enum { MOST_LAUNCHES = 16 };
/* Hopper loads so many channels of one position at once. */
enum { PANEL_CHANNELS = 64 };

/* How far the next element along a dimension lies in memory, or 0 if that is not known. */
static double distance_along(Kernel *k, Value *value, int dimension) {
  const Index *at[MAX_RANK];
  double offsets[2];
  for (int step = 0; step < 2; step++) {
    Address address;
    for (int i = 0; i < type_rank(value->type); i++)
      at[i] = index_constant(k->algebra, i == dimension ? step : 0);
    if (index_highest(kernel_shape(k, value)->at[dimension]) < 2 ||
        !trace_load(k, value, point_create(k->algebra, at, value->type->shape.count), &address))
      return 0;
    offsets[step] = typical_size(address.offset);
  }
  return fabs(offsets[1] - offsets[0]);
}

static bool is_transposed(Kernel *k, const Window *w) {
  Value *input = op_operand(w->op, LHS);
  double batch = distance_along(k, input, w->c.input_batch),
         feature = distance_along(k, input, w->c.input_feature);
  if ((batch && feature) || batch == 1 || feature == 1)
    return batch && (!feature || batch < feature);
  return convolution_sums_images(&w->c);
}

/* If the input has no runs of features, the depth may as well follow the filter. */
static bool has_taps_last(Kernel *k, const Window *w) {
  return w->transposed || (distance_along(k, op_operand(w->op, LHS), w->c.input_feature) > 1 &&
                           distance_along(k, op_operand(w->op, RHS), w->c.filter_input) > 1);
}

/* A panel must not straddle two positions, so where it would, each is a batch of its own. */
static bool has_positions_in_batch(Kernel *k, const Window *w) {
  const Index *channels = window_shape(k, w)->at[BATCH_DIMENSION];
  return w->transposed && k->target->family == HOPPER &&
         index_highest(channels) >= PANEL_CHANNELS / 2 &&
         index_alignment(channels, PANEL_CHANNELS) < PANEL_CHANNELS;
}

static bool lower_window(Kernel *k, const Window *w) {
  Module *m = k->m;
  Ints none = {0}, groups = ints_intern(m, INTS(GROUP_DIMENSION)),
       batch = ints_intern(m, INTS(BATCH_DIMENSION)), features = INTS(FEATURE_DIMENSION);
  Ints rows = w->transposed ? window_dimensions(k, w, none, POSITION_DIMENSIONS, batch)
                            : window_dimensions(k, w, batch, POSITION_DIMENSIONS, none);
  Ints columns = window_dimensions(k, w, none, PHASE_DIMENSIONS, INTS(OUTPUT_DIMENSION));
  Ints depth = has_taps_last(k, w) ? window_dimensions(k, w, features, TAP_DIMENSIONS, none)
                                   : window_dimensions(k, w, none, TAP_DIMENSIONS, features);
  if (has_positions_in_batch(k, w)) {
    groups = window_dimensions(k, w, groups, POSITION_DIMENSIONS, none);
    rows = batch;
  }
  Gemm g = gemm_begin(k, w->op, NULL, fusion_stores(k));
  g.a = (Operand){op_operand(w->op, LHS), groups, rows, depth, w, LHS};
  g.b[0] = (Operand){op_operand(w->op, RHS), groups, columns, depth, w, RHS};
  g.result = (Operand){w->op->results, groups, rows, columns, w, 2};
  gemm_complete(&g);
  return gemm_lower(&g);
}

bool lower_convolution(Kernel *k) {
  Window w = {fusion_convolution(k)};
  w.c = convolution_of(k->m, w.op);
  w.transposed = is_transposed(k, &w);
  Slides slides[MAX_SPATIAL_AXES] = {0};
  size_t launches = 1;
  for (int i = 0; i < w.c.axis_count; launches *= slides[i++].count)
    slides[i] = slides_of(k->arena, &w.c.axes[i], MOST_LAUNCHES / launches);
  for (size_t launch = 0; launch < launches; launch++) {
    size_t rest = launch;
    for (int i = 0; i < w.c.axis_count; rest /= slides[i++].count)
      w.slides[i] = slides[i].at[rest % slides[i].count];
    if (!lower_window(kernel_again(k), &w))
      return false;
  }
  return true;
}
